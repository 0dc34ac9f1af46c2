/* Runs all the timers (sched/model/timer.h) that are due. */
#pragma once

#include "sched/model/timer.h"

int64_t timers_due_s(const struct model *model, struct moment moment);
void timers_run(struct draft *draft);
