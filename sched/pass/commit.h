/* Writing a plan into a draft. This is where jobs start, resume and are preempted. */
#pragma once

#include "sched/model/draft.h"

/* Checks each action of a plan against the draft's model, which may have moved on since, and
 * writes those that still hold, until the draft is full. False if any was left out: then another
 * pass must follow, even if nothing was written. */
bool plan_commit(struct draft *draft, const Waka__Plan *plan);
