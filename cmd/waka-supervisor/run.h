/* Keeping a run's processes to its limits and to the agent's orders. */
#pragma once

#include <signal.h>

#include "cmd/waka-supervisor/stages.h"

/* Starts the script, and returns when the last process of the run is gone. `result` is shared with
 * children, which say in it why they could not start. The caller has blocked `run_signals()`. */
void run_supervise(const struct run_context *context, struct result *result);

const sigset_t *run_signals(void);
bool is_request_to_end(int signal_number);
