/* What the leader must write when a time comes, with nobody asking. */
#pragma once

#include "sched/model/draft.h"

struct chore {
    /* When there is next work to do, or NEVER_S. It is asked after every entry: keep it cheap. */
    int64_t (*due_s)(const struct model *model, struct moment moment);
    /* Does what is due, or as much of it as the draft has room for. */
    void (*run)(struct draft *draft);
};

extern const struct chore alarm_chore, job_chore, reservation_chore, usage_chore, migration_chore;

int64_t chores_due_s(const struct model *model, struct moment moment);
void chores_run(struct draft *draft);
