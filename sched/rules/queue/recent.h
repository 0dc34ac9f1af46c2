/* Why jobs wait, for commands that are run all day. A long queue's verdicts are kept for some
 * seconds, so that any number of questions cost one pass in that time.
 *
 * Most of a long queue is bursts of like jobs. So unless jobs are named, one is left out if all
 * that would be said of it but its rank was said of the one before. One that was not queued at the
 * pass has no reason. */
#pragma once

#include "sched/rules/dispatch.h"

bool queue_list_recent(struct call *call, GError **error);
