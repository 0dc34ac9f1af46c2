#include "sched/rules/timers.h"

/* Alarms come first: until they have rung, a job that has ended may still be waited for. */
static const struct timer *const timers[] = {&alarm_timer, &job_timer,        &reservation_timer,
                                             &usage_timer, &migration_timer,  &reboot_timer,
                                             &power_timer, &invitation_timer, &licence_timer};

int64_t timers_due_s(const struct model *model, struct moment moment)
{
    int64_t earliest_s = NEVER_S;
    for (size_t i = 0; i < G_N_ELEMENTS(timers); i++) {
        int64_t due_s = timers[i]->due_s(model, moment);
        earliest_s = MIN(earliest_s, due_s);
    }
    return earliest_s;
}

void timers_run(struct draft *draft)
{
    for (size_t i = 0; i < G_N_ELEMENTS(timers); i++)
        if (timers[i]->due_s(draft->model, draft->moment) <= draft->moment.now_s)
            timers[i]->run(draft);
}
