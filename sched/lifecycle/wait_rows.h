/* Who waits for what, as replicated rows. Each unmet condition is a row under the id of the job
 * that it names, and each start time is a row, an alarm, under that time. So whatever happens finds
 * those who waited for it without a search. */
#pragma once

#include "sched/model/draft.h"
#include "sched/model/job.h"

struct waiter_name {
    char text[48];
};

/* The name of the row for a job's condition, given by its index in the spec. */
struct waiter_name waiter_name(uint64_t id, uint32_t condition);

void waits_add(struct draft *draft, const struct job *job, uint32_t condition);
void waits_remove(struct draft *draft, const struct job *job, uint32_t condition);
/* Whether it may have rows. */
static inline bool waits_has_any(const Waka__JobStatus *status)
{
    return status->holds & JOB_WAITS || (status->array && status->array->n_awaiting);
}

/* Forgets all that it waits for. */
void waits_drop(struct draft *draft, const struct job *job);
bool waits_is_unmet(const struct model *model, const struct job *job, uint32_t condition);

/* Has the job of that number looked at again at `time_s`: its own waits, those for it, and its
 * members. 0 is as soon as there is room. */
void alarm_set(struct draft *draft, uint64_t number, int64_t time_s);
void alarm_clear(struct draft *draft, uint64_t number, int64_t time_s);
