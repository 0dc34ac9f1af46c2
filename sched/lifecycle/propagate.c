#include "sched/lifecycle/propagate.h"

#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/dependency_waits.h"
#include "sched/lifecycle/wait_rows.h"
#include "sched/model/timer.h"

static void note_array(GArray *arrays, uint64_t id)
{
    if (!arrays->len || g_array_index(arrays, uint64_t, arrays->len - 1) != id)
        g_array_append_val(arrays, id);
}

/* Whether a condition on the job may have been settled. */
static bool is_news(const Waka__JobStatus *before, const Waka__JobStatus *after)
{
    if (!after->array)
        return job_has_ended(after) != (before && job_has_ended(before)) ||
               (after->attempt && !(before && before->attempt));
    return before && (after->array->started != before->array->started ||
                      after->array->succeeded != before->array->succeeded ||
                      after->array->failed != before->array->failed);
}

static void follow(struct draft *draft, struct transition transition, GArray *arrays)
{
    const Waka__JobStatus *before = transition.before, *after = transition.after;
    if (job_is_member(transition.id))
        members_count(draft, transition);
    if (!after)
        return;
    if (after->array)
        note_array(arrays, transition.id);
    if (!job_is_waiting(after) && waits_has_any(after))
        waits_drop(draft, model_job(draft->model, transition.id));
    if (is_news(before, after))
        waits_review(draft, transition.id, transition.id);
    if (before && after->array &&
        ranges_count(after->array->cancelled) != ranges_count(before->array->cancelled))
        waits_review_members(draft, transition.id);
}

/* One array advances at a time, since each must see the counts of all that went before. */
void jobs_settle(struct draft *draft)
{
    g_autoptr(GArray) arrays = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (;;) {
        for (struct transition transition; draft_next_transition(draft, &transition);)
            follow(draft, transition, arrays);
        if (!arrays->len)
            return;
        const struct job *array =
            model_job(draft->model, g_array_index(arrays, uint64_t, arrays->len - 1));
        g_array_set_size(arrays, arrays->len - 1);
        if (array && !job_has_ended(array->status))
            members_advance(draft, array);
    }
}

static int64_t alarm_due_s(const struct model *model, struct moment moment)
{
    struct key key = KEY(ALARM, 0, "");
    return model_next(model, &key) ? (int64_t)key.number : NEVER_S;
}

static void ring_first_alarm(struct draft *draft)
{
    struct key key = KEY(ALARM, 0, "");
    uint64_t id = ((const Waka__Waiter *)model_next(draft->model, &key))->job;
    draft_delete(draft, key);
    const struct job *job = model_job(draft->model, id);
    if (job && job->status->holds & HOLD(START_TIME))
        waits_begin(draft, job, job->spec->n_conditions);
    waits_review(draft, id, id);
    waits_review_members(draft, id);
    jobs_settle(draft);
    if (job && job->status->state == STATE(ARRAY))
        members_advance(draft, job);
}

static void ring_alarms(struct draft *draft)
{
    jobs_settle(draft);
    while (!draft_is_full(draft) && alarm_due_s(draft->model, draft->moment) <= draft->moment.now_s)
        ring_first_alarm(draft);
}

const struct timer alarm_timer = {alarm_due_s, ring_alarms};
