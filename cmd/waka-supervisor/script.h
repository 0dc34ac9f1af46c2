/* Turning a child of the supervisor into the job's script, or another process of its owner's.
 *
 * Whatever can hang, such as a user look-up or a file on a dead server, is done in the child, where
 * the walltime and a stop can still end it. */
#pragma once

#include "cmd/waka-supervisor/stages.h"

/* What the child sends its parent once the node is ready for the job's processes. */
#define PREPARED_SIGNAL SIGUSR1

/* If the script cannot be started, exits with the status and the reason in `failure`. A run that
 * has no script only prepares the node, and exits. */
_Noreturn void script_become(const struct run_context *context, struct result *failure);

_Noreturn void script_become_task(const struct run_context *context, int stream_fd);

/* If it cannot, `stream_fd` is told why. The rest is as step_orders.h says. */
_Noreturn void script_become_step_server(const struct run_context *context, int stream_fd,
                                         int orders_fd, uint32_t next_step);

/* Each becomes the owner to do what output.h says. The first exits with 0 if nothing is left. */
_Noreturn void script_deliver_output(const struct run_spec *spec);
_Noreturn void script_send_output(const struct run_spec *spec);
_Noreturn void script_add_reason(const struct run_spec *spec, const char *reason, int exit_status);
