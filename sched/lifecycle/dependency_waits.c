#include "sched/lifecycle/dependency_waits.h"

#include "sched/config/config.h"
#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/conditions.h"
#include "sched/lifecycle/control.h"
#include "sched/lifecycle/counterparts.h"
#include "sched/lifecycle/name_waits.h"
#include "sched/lifecycle/transition.h"
#include "sched/lifecycle/wait_rows.h"
#include "sched/text/dates.h"

/* Judging one condition of a job */

static void put_condition(struct draft *draft, const struct job *job, uint32_t index,
                          Waka__Condition condition)
{
    Waka__JobSpec spec = *job->spec;
    g_autofree Waka__Condition **conditions =
        g_memdup2(spec.conditions, spec.n_conditions * sizeof(Waka__Condition *));
    conditions[index] = &condition;
    spec.conditions = conditions;
    draft_put(draft, KEY(JOB_SPEC, job->id, ""), &spec);
}

/* The latest that it can have been. */
static int64_t met_at_s(const struct draft *draft, const Waka__Condition *condition)
{
    const struct job *job = model_job(draft->model, condition->job);
    int64_t now_s = draft->moment.now_s;
    if (!job)
        return job_is_member(condition->job) ? now_s
                                             : now_s - draft->model->config->keep_completed_s;
    bool is_start =
        condition->kind == CONDITION(STARTED) || condition->kind == CONDITION(LEFT_QUEUE);
    int64_t started_s = is_start && !job->status->array ? job->status->started_s : 0;
    return MIN(started_s ?: job->status->ended_s ?: now_s, now_s);
}

/* The end of a delay is stored, since the job that it counts from may leave the queue. */
static enum condition_state judge(struct draft *draft, const struct job *job, uint32_t index)
{
    Waka__Condition condition = *job->spec->conditions[index];
    if (!condition.due_s) {
        enum condition_state state = condition_judge(draft->model, &condition);
        if (state != CONDITION_MET || !condition.delay_s)
            return state;
        condition.due_s = met_at_s(draft, &condition) + condition.delay_s;
        put_condition(draft, job, index, condition);
    }
    if (condition.due_s <= draft->moment.now_s)
        return CONDITION_MET;
    alarm_set(draft, job_number(condition.job), condition.due_s);
    return CONDITION_OPEN;
}

/* A job's own waits */

static const char *reason_to_wait(const struct draft *draft, const struct job *job,
                                  const Waka__JobStatus *status)
{
    struct arena *arena = draft->arena;
    if (status->unmet) {
        const Waka__Condition *condition = job->spec->conditions[status->first_unmet];
        const char *first = condition_in_words(arena, draft->model, condition);
        if (status->unmet == 1)
            return arena_printf(arena, "waits for %s", first);
        return arena_printf(arena, "waits for %s, %s %u more", first,
                            condition->is_alternative ? "or for any of" : "and for",
                            status->unmet - 1);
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
    while (status.unmet && (job->spec->conditions[status.first_unmet]->by_index ||
                            !waits_is_unmet(draft->model, job, status.first_unmet)))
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

/* A job that is not cancelled waits until it is, or is given other dependencies. */
static void give_up(struct draft *draft, const struct job *job, const Waka__Condition *condition)
{
    const char *note = arena_printf(
        draft->arena, "its dependency can never be met: it waited for %s%s",
        condition_in_words(draft->arena, draft->model, condition),
        condition_is_called_off(draft->model, job, condition) ? " with a status other than 100"
                                                              : "");
    waits_drop(draft, job);
    if (!condition_cancels(draft->model, condition)) {
        Waka__JobStatus status = *job->status;
        status.note = (char *)note;
        status_set_holds(&status, status.holds | HOLD(DEPENDENCY) | HOLD(FAILED_DEPENDENCY),
                         draft->moment.now_s);
        draft_job_event(draft, EVENT_JOB_HELD, job->id, "%s", note);
        draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
    } else if (job->spec->array) {
        members_cancel(draft, job, job->spec->array->places, 0, note);
    } else {
        job_cancel(draft, job, 0, note);
    }
}

/* Either all of a job's conditions are alternatives, or none is. */
static void drop_alternatives(struct draft *draft, const struct job *job, Waka__JobStatus *status)
{
    for (uint32_t i = 0; i < job->spec->n_conditions; i++)
        waits_remove(draft, job, i);
    status->unmet = 0;
}

/* Counts the open ones in `status`. Returns one that leaves the job no hope, or NULL. */
static const Waka__Condition *add_conditions(struct draft *draft, const struct job *job,
                                             size_t first_new, Waka__JobStatus *status)
{
    const Waka__Condition *hopeless = NULL;
    for (uint32_t i = first_new; i < job->spec->n_conditions; i++) {
        const Waka__Condition *condition = job->spec->conditions[i];
        enum condition_state state = condition->by_index ? CONDITION_MET : judge(draft, job, i);
        if (state == CONDITION_OPEN) {
            waits_add(draft, job, i);
            status->unmet++;
        } else if (state == CONDITION_NEVER && condition->is_alternative) {
            hopeless = condition;
        } else if (state == CONDITION_NEVER) {
            return condition;
        } else if (condition->is_alternative) {
            drop_alternatives(draft, job, status);
            return NULL;
        }
    }
    return status->unmet ? NULL : hopeless;
}

void waits_begin(struct draft *draft, const struct job *job, size_t first_new)
{
    if (job->status->holds & HOLD(FAILED_DEPENDENCY))
        return;
    Waka__JobStatus status = *job->status;
    const Waka__Condition *hopeless = add_conditions(draft, job, first_new, &status);
    put_waiting(draft, job, status);
    if (hopeless)
        give_up(draft, job, hopeless);
    for (uint32_t i = first_new; i < job->spec->n_conditions && !hopeless; i++)
        if (job->spec->conditions[i]->by_index)
            counterparts_begin(draft, job, i);
}

/* Those who wait for a job */

/* False if no older job has the condition's name: see name_waits.h. */
static bool move_to_older_job(struct draft *draft, const struct job *job, uint32_t index)
{
    Waka__Condition condition = *job->spec->conditions[index];
    const struct job *older =
        *condition.name ? named_before(draft->model, job->spec->user, &condition, condition.job)
                        : NULL;
    if (!older)
        return false;
    condition.job = older->id;
    put_condition(draft, job, index, condition);
    waits_add(draft, job, index);
    return true;
}

static void review_condition(struct draft *draft, const struct job *job, uint32_t index)
{
    const Waka__Condition *condition = job->spec->conditions[index];
    enum condition_state state = judge(draft, job, index);
    if (state == CONDITION_OPEN)
        return;
    bool is_met = state == CONDITION_MET && !condition_is_called_off(draft->model, job, condition);
    Waka__JobStatus status = *job->status;
    if (!is_met && (!condition->is_alternative || status.unmet == 1)) {
        give_up(draft, job, condition);
        return;
    }
    waits_remove(draft, job, index);
    if (!is_met || !move_to_older_job(draft, job, index)) {
        status.unmet--;
        if (is_met && condition->is_alternative)
            drop_alternatives(draft, job, &status);
    }
    put_waiting(draft, job, status);
}

static void review_one(struct draft *draft, const Waka__Waiter *waiter)
{
    const struct job *job = model_job(draft->model, waiter->job);
    if (!job_is_waiting(job->status))
        waits_drop(draft, job);
    else if (job->spec->conditions[waiter->condition]->by_index)
        counterparts_review(draft, job, waiter->condition);
    else
        review_condition(draft, job, waiter->condition);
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
