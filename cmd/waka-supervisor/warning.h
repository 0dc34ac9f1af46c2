/* Sends the signals that are for a part of a run, such as the warning of its walltime. */
#pragma once

#include <signal.h>

#include "cmd/waka-supervisor/run_spec.h"

/* To the process that serves a task: pass the signal in its value on to the task's command. */
#define FORWARD_SIGNAL (SIGRTMIN + 1)

/* Of the processes that serve tasks. The second may be called for any process. */
void warning_add_task(pid_t pid);
void warning_drop_task(pid_t pid);

/* `script_pid` is that of the script, or of what serves an interactive job's session; or 0. `aim`
 * is as in struct control. */
void warning_aim(const struct run_spec *spec, pid_t script_pid, int signal_number, uint32_t aim);
void warning_send(const struct run_spec *spec, pid_t script_pid);
