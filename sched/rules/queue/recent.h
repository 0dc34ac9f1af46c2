/* Why jobs wait, for commands that are run all day. A long queue's verdicts are kept for some
 * seconds, so that any number of questions cost one pass in that time. */
#pragma once

#include "sched/rules/dispatch.h"

bool queue_list_recent(struct call *call, GError **error);
