#include "sched/lifecycle/wait_rows.h"

#include <inttypes.h>

#include "proto/base/idioms.h"
#include "sched/lifecycle/transition.h"

struct waiter_name waiter_name(uint64_t id, uint32_t condition)
{
    struct waiter_name name;
    g_snprintf(name.text, sizeof name.text, "%" PRIu64 "/%u", id, condition);
    return name;
}

#define DEPENDENT_KEY(waiting, index)                                                              \
    KEY(DEPENDENT, (waiting)->spec->conditions[index]->job, waiter_name((waiting)->id, index).text)
#define ALARM_KEY(number, time_s) KEY(ALARM, time_s, waiter_name(number, 0).text)

static void put_waiter(struct draft *draft, struct key key, uint64_t id, uint32_t condition)
{
    Waka__Waiter waiter = WAKA__WAITER__INIT;
    waiter.job = id;
    waiter.condition = condition;
    if (!model_record(draft->model, key))
        draft_put(draft, key, &waiter);
}

static void delete_waiter(struct draft *draft, struct key key)
{
    if (model_record(draft->model, key))
        draft_delete(draft, key);
}

void alarm_set(struct draft *draft, uint64_t number, int64_t time_s)
{
    put_waiter(draft, ALARM_KEY(number, time_s), number, 0);
}

void alarm_clear(struct draft *draft, uint64_t number, int64_t time_s)
{
    delete_waiter(draft, ALARM_KEY(number, time_s));
}

void waits_add(struct draft *draft, const struct job *job, uint32_t condition)
{
    put_waiter(draft, DEPENDENT_KEY(job, condition), job->id, condition);
}

void waits_remove(struct draft *draft, const struct job *job, uint32_t condition)
{
    delete_waiter(draft, DEPENDENT_KEY(job, condition));
}

bool waits_is_unmet(const struct model *model, const struct job *job, uint32_t condition)
{
    return model_record(model, DEPENDENT_KEY(job, condition));
}

void waits_drop(struct draft *draft, const struct job *job)
{
    Waka__JobStatus status = *job->status;
    if (!waits_has_any(&status))
        return;
    if (status.array) {
        status.array = arena_copy(draft->arena, status.array);
        status.array->n_awaiting = 0;
    }
    for (uint32_t i = 0; i < job->spec->n_conditions; i++)
        waits_remove(draft, job, i);
    if (job->spec->not_before_s)
        alarm_clear(draft, job->id, job->spec->not_before_s);
    status.unmet = status.first_unmet = status.expected = 0;
    if (!job_has_ended(&status))
        status.note = "";
    status_set_holds(&status, status.holds & ~JOB_WAITS, draft->moment.now_s);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}
