#include "sched/rules/chores.h"

/* Alarms come first: until they have rung, a job that has ended may still be waited for. */
static const struct chore *const chores[] = {&alarm_chore, &job_chore, &reservation_chore,
                                             &usage_chore, &migration_chore};

int64_t chores_due_s(const struct model *model, struct moment moment)
{
    int64_t earliest_s = NEVER_S;
    for (size_t i = 0; i < G_N_ELEMENTS(chores); i++) {
        int64_t due_s = chores[i]->due_s(model, moment);
        earliest_s = MIN(earliest_s, due_s);
    }
    return earliest_s;
}

void chores_run(struct draft *draft)
{
    for (size_t i = 0; i < G_N_ELEMENTS(chores); i++)
        if (chores[i]->due_s(draft->model, draft->moment) <= draft->moment.now_s)
            chores[i]->run(draft);
}
