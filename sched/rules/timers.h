/* What the leader must write when a time comes, with nobody asking. */
#pragma once

#include "sched/model/draft.h"

struct timer {
    /* When there is next work to do, or NEVER_S. It is asked after every entry: keep it cheap. */
    int64_t (*due_s)(const struct model *model, struct moment moment);
    /* Does what is due, or as much of it as the draft has room for. */
    void (*run)(struct draft *draft);
};

extern const struct timer alarm_timer, job_timer, reservation_timer, usage_timer, migration_timer;

int64_t timers_due_s(const struct model *model, struct moment moment);
void timers_run(struct draft *draft);
