/* Turning a child of the supervisor into the job's script.
 *
 * Whatever can hang, such as a user look-up or a file on a dead server, is done in the child, where
 * the walltime and a stop can still end it. */
#pragma once

#include "cmd/waka-agent/supervisor/description.h"

/* If the script cannot be started, exits with the status and the reason in `failure`. */
_Noreturn void script_become(const struct description *description, struct result *failure);
