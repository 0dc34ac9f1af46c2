#include "sched/lifecycle/dependency_waits.h"

#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/control.h"
#include "sched/lifecycle/name_waits.h"
#include "sched/lifecycle/transition.h"
#include "sched/lifecycle/wait_rows.h"
#include "sched/model/outcome.h"
#include "sched/text/dates.h"

enum {
    EXIT_CALLS_OFF = 100
};

enum condition_state {
    OPEN,
    MET,
    NEVER
};

static enum condition_state state_of(bool met, bool impossible)
{
    return met ? MET : impossible ? NEVER : OPEN;
}

static enum condition_state judge_array(const Waka__Condition *condition, const struct job *array)
{
    const Waka__ArrayStatus *members = array->status->array;
    uint32_t total = ranges_count(array->spec->array->places);
    uint32_t needed = condition->count ?: total;
    bool ended = members->succeeded + members->failed == total;
    switch (condition->kind) {
    case CONDITION(STARTED):
        return state_of(members->started >= needed, ended);
    case CONDITION(SUCCEEDED):
        return state_of(members->succeeded >= needed, total - members->failed < needed);
    case CONDITION(FAILED):
        if (!condition->count)
            return state_of(ended && members->failed, ended);
        return state_of(members->failed >= needed, total - members->succeeded < needed);
    default:
        return state_of(members->succeeded + members->failed >= needed, false);
    }
}

/* Only an array needs a spec. */
static enum condition_state judge_job(const Waka__Condition *condition, const struct job *job)
{
    const Waka__JobStatus *status = job->status;
    if (job->spec && status->array)
        return judge_array(condition, job);
    bool ended = job_has_ended(status);
    switch (condition->kind) {
    case CONDITION(STARTED):
        return state_of(status->attempt, ended);
    case CONDITION(SUCCEEDED):
        return state_of(job_has_succeeded(status), ended);
    case CONDITION(FAILED):
        return state_of(ended && !job_has_succeeded(status), ended);
    default:
        return state_of(ended, false);
    }
}

/* A condition on a job that has left the queue is stored only if it was not met. */
static enum condition_state judge(const struct model *model, const Waka__Condition *condition)
{
    Waka__JobStatus scratch;
    const Waka__JobStatus *status = jobs_status_of(model, condition->job, &scratch);
    if (!status)
        return state_of(condition->kind == CONDITION(ENDED), true);
    return judge_job(condition,
                     model_job(model, condition->job) ?: &(struct job){.status = status});
}

bool waits_is_met_by(const Waka__Condition *condition, const struct job *job)
{
    return judge_job(condition, job) == MET;
}

/* Completes "waits for ...". */
static const char *condition_in_words(struct arena *arena, const struct model *model,
                                      const Waka__Condition *condition)
{
    static const char *const verbs[] = {"start", "succeed", "fail", "end"};
    if (*condition->name)
        return arena_printf(arena, "job %s and the older jobs called %s to end",
                            job_label(condition->job).text, condition->name);
    const struct job *job = model_job(model, condition->job);
    const char *members =
        condition->count ? arena_printf(arena, "%u members of ", condition->count) : "";
    return arena_printf(arena, "%s%s %s to %s", members, job && job->spec->array ? "array" : "job",
                        job_label(condition->job).text, verbs[condition->kind]);
}

/* A job's own waits */

static const char *reason_to_wait(const struct draft *draft, const struct job *job,
                                  const Waka__JobStatus *status)
{
    struct arena *arena = draft->arena;
    if (status->unmet) {
        const char *first =
            condition_in_words(arena, draft->model, job->spec->conditions[status->first_unmet]);
        return status->unmet == 1
                   ? arena_printf(arena, "waits for %s", first)
                   : arena_printf(arena, "waits for %s, and for %u more", first, status->unmet - 1);
    }
    if (status->expected)
        return arena_printf(arena, "waits for %u more to name it with depend=before...",
                            status->expected);
    g_autofree char *date = date_format(job->spec->not_before_s, draft->moment.zone);
    return arena_printf(arena, "waits until %s", date);
}

/* Puts `status` with the holds and the note that its waits call for. */
static void put_waiting(struct draft *draft, const struct job *job, Waka__JobStatus status)
{
    while (status.unmet && !waits_is_unmet(draft->model, job, status.first_unmet))
        status.first_unmet++;
    uint32_t waits = (status.unmet || status.expected ? HOLD(DEPENDENCY) : 0) |
                     (job->spec->not_before_s > draft->moment.now_s ? HOLD(START_TIME) : 0);
    if (!waits && !(status.holds & JOB_WAITS))
        return;
    /* Every time: a clock that has gone back brings the hold back too. */
    if (waits & HOLD(START_TIME))
        alarm_set(draft, job->id, job->spec->not_before_s);
    status.note = waits ? (char *)reason_to_wait(draft, job, &status) : "";
    status_set_holds(&status, (status.holds & ~JOB_WAITS) | waits, draft->moment.now_s);
    if (!waits)
        draft_job_event(draft, EVENT_JOB_RELEASED, job->id, "it has nothing more to wait for");
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

static bool is_grid_engines(const struct job *job)
{
    return job->spec->launch && job->spec->launch->dialect == DIALECT(GRID_ENGINE);
}

/* Among Grid Engine's jobs, exit status 100 is how one keeps those that wait for it from running.
 */
static bool is_called_off(const struct model *model, const struct job *job,
                          const Waka__Condition *condition)
{
    const struct job *awaited = model_job(model, condition->job);
    return condition->kind == CONDITION(ENDED) && awaited &&
           awaited->status->exit_status == EXIT_CALLS_OFF && is_grid_engines(awaited) &&
           is_grid_engines(job);
}

static void give_up(struct draft *draft, const struct job *job, const Waka__Condition *condition)
{
    const char *note = arena_printf(
        draft->arena, "its dependency can never be met: it waited for %s%s",
        condition_in_words(draft->arena, draft->model, condition),
        is_called_off(draft->model, job, condition) ? " with a status other than 100" : "");
    waits_drop(draft, job);
    if (job->spec->array)
        members_cancel(draft, job, job->spec->array->places, 0, note);
    else
        job_cancel(draft, job, 0, note);
}

void waits_begin(struct draft *draft, const struct job *job, size_t first_new)
{
    Waka__JobStatus status = *job->status;
    const Waka__Condition *hopeless = NULL;
    for (uint32_t i = first_new; i < job->spec->n_conditions && !hopeless; i++) {
        enum condition_state state = judge(draft->model, job->spec->conditions[i]);
        if (state == NEVER) {
            hopeless = job->spec->conditions[i];
        } else if (state == OPEN) {
            waits_add(draft, job, i);
            status.unmet++;
        }
    }
    put_waiting(draft, job, status);
    if (hopeless)
        give_up(draft, job, hopeless);
}

/* Those who wait for a job */

/* False if no older job has the condition's name: see name_waits.h. */
static bool move_to_older_job(struct draft *draft, const struct job *job, uint32_t index)
{
    Waka__JobSpec spec = *job->spec;
    Waka__Condition condition = *spec.conditions[index];
    const struct job *older =
        *condition.name ? named_before(draft->model, spec.user, condition.name, condition.job)
                        : NULL;
    if (!older)
        return false;
    g_autofree Waka__Condition **conditions =
        g_memdup2(spec.conditions, spec.n_conditions * sizeof(Waka__Condition *));
    condition.job = older->id;
    conditions[index] = &condition;
    spec.conditions = conditions;
    draft_put(draft, KEY(JOB_SPEC, job->id, ""), &spec);
    waits_add(draft, job, index);
    return true;
}

static void review_one(struct draft *draft, const Waka__Waiter *waiter)
{
    const struct job *job = model_job(draft->model, waiter->job);
    if (!job_is_waiting(job->status)) {
        waits_drop(draft, job);
        return;
    }
    const Waka__Condition *condition = job->spec->conditions[waiter->condition];
    enum condition_state state = judge(draft->model, condition);
    if (state == NEVER || (state == MET && is_called_off(draft->model, job, condition))) {
        give_up(draft, job, condition);
    } else if (state == MET) {
        Waka__JobStatus status = *job->status;
        waits_remove(draft, job, waiter->condition);
        status.unmet -= !move_to_older_job(draft, job, waiter->condition);
        put_waiting(draft, job, status);
    }
}

void waits_review(struct draft *draft, uint64_t first_id, uint64_t last_id)
{
    struct waiter_name name;
    const Waka__Waiter *waiter;
    for (struct key key = KEY(DEPENDENT, first_id, "");
         (waiter = model_next(draft->model, &key)) && key.number <= last_id;) {
        if (draft_is_full(draft)) {
            alarm_set(draft, job_number(first_id), 0);
            return;
        }
        /* The row may go, and its name with it. */
        name = waiter_name(waiter->job, waiter->condition);
        key.name = name.text;
        review_one(draft, waiter);
    }
}

void waits_review_members(struct draft *draft, uint64_t number)
{
    waits_review(draft, job_member_id(number, 0), job_member_id(number, JOB_INDEX_MAX));
}
