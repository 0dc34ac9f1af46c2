/* For `config plan`: who would lose an account, a class or a QOS.
 *
 * The cluster knows its users only from the configuration's lists and from their jobs, so one who
 * is in neither is not named. */
#pragma once

#include "sched/model/call.h"

void access_losses_add(struct arena *arena, Waka__ConfigPlan *plan, const struct model *before,
                       const struct model *after, int64_t now_s);
