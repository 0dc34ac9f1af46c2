/* The commands of Maui and Moab that show the queue. */
#pragma once

#include "cmd/lib/commands/native/queue/queue.h"

/* `Idle`, `Running`, `UserHold` and so on. */
const char *queue_state(struct cli *cli, const Waka__JobStatus *status);

command_runner run_showq, run_blocked, run_checkjob, run_showstart, run_showbf, run_checknode;
