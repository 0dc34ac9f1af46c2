/* Processes that outlast SIGKILL, as those do that wait for a file system that hangs. They can
 * never again run their own code, so after a time the run ends without them, and its node goes
 * offline. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "cmd/waka-supervisor/run_spec.h"

/* Once, before any fork. `result` is shared with the processes that follow. */
void stuck_init(const struct run_spec *spec, struct result *result);

/* How long a process may outlast SIGKILL. */
int stuck_timeout_ms(void);

/* Gives the result its node's fault, unless it has one. `what` is such as "its processes". */
void stuck_report(const char *what);

/* Waits for a child, and returns what wait() gives. After `limit_ms` it is killed, with its process
 * group if it leads one. If that does not end it, it is reported as `what`, and left behind. */
int stuck_await(pid_t pid, int limit_ms, const char *what);
