/* Work that the leader must do when a time comes, with nobody asking. sched/rules/timers.c lists
 * all the timers. */
#pragma once

#include "sched/model/draft.h"

struct timer {
    /* When there is next work to do, or NEVER_S. It is asked after every entry: keep it cheap. */
    int64_t (*due_s)(const struct model *model, struct moment moment);
    /* Does what is due, or as much of it as the draft has room for. */
    void (*run)(struct draft *draft);
};

extern const struct timer alarm_timer, job_timer, reservation_timer, usage_timer, migration_timer,
    reboot_timer, power_timer, invitation_timer, licence_timer;

/* A period that seems to begin far in the future was dated by a wrong clock, and ends at once. */
static inline int64_t period_end_s(int64_t since_s, int64_t length_s, int64_t now_s)
{
    return since_s > now_s + length_s ? now_s : since_s + length_s;
}
