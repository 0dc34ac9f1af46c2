/* Parsing a reservation's task, the unit in which it is measured, such as `PROCS:2,MEM:512`. */
#pragma once

#include <stdbool.h>

#include "proto/arena.h"
#include "reservation.pb-c.h"

#define TASK_GRES_MAX 8

/* `PROCS:2,MEM:512`, `PROCS=ALL;GPUS=1`, `gres:acusim:2`, `GRES=gpus:h100:2`. The task lives in the
 * arena. NULL, with STATUS_INVALID, if the text is not such a list or asks for nothing. SWAP and
 * DISK are refused with STATUS_UNSUPPORTED. */
Waka__Task *task_parse(struct arena *arena, const char *text, GError **error);

/* For a task that came over the wire. */
bool task_check(const Waka__Task *task, GError **error);

/* `PROCS: [ALL]  acusim: 2`. NULL is a whole node. */
char *task_format(const Waka__Task *task);
