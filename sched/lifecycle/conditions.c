#include "sched/lifecycle/conditions.h"

#include "sched/config/config.h"
#include "sched/lifecycle/array_members.h"
#include "sched/model/outcome.h"
#include "sched/text/units.h"

enum {
    EXIT_CALLS_OFF = 100
};

static enum condition_state state_of(bool met, bool impossible)
{
    return met ? CONDITION_MET : impossible ? CONDITION_NEVER : CONDITION_OPEN;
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
    case CONDITION(LEFT_QUEUE):
        return state_of(members->active + members->succeeded + members->failed >= needed, false);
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
    case CONDITION(LEFT_QUEUE):
        return state_of(status->attempt || ended, false);
    case CONDITION(SUCCEEDED):
        return state_of(job_has_succeeded(status), ended);
    case CONDITION(FAILED):
        return state_of(ended && !job_has_succeeded(status), ended);
    default:
        return state_of(ended, false);
    }
}

/* A condition on a job that has left the queue is stored only if it was not met. */
enum condition_state condition_judge(const struct model *model, const Waka__Condition *condition)
{
    Waka__JobStatus scratch;
    const Waka__JobStatus *status = jobs_status_of(model, condition->job, &scratch);
    if (!status)
        return state_of(condition_is_met_by_any_end(condition), true);
    return judge_job(condition,
                     model_job(model, condition->job) ?: &(struct job){.status = status});
}

bool condition_is_met_by(const Waka__Condition *condition, const struct job *job)
{
    return judge_job(condition, job) == CONDITION_MET;
}

const char *condition_in_words(struct arena *arena, const struct model *model,
                               const Waka__Condition *condition)
{
    static const char *const verbs[] = {"start", "succeed", "fail", "end"};
    const char *verb =
        verbs[condition->kind == CONDITION(LEFT_QUEUE) ? CONDITION(STARTED) : condition->kind];
    if (*condition->name)
        return arena_printf(arena, "job %s and the older jobs called %s to end",
                            job_label(condition->job).text, condition->name);
    const struct job *job = model_job(model, condition->job);
    const char *members =
        condition->count ? arena_printf(arena, "%u members of ", condition->count) : "";
    g_autofree char *delay = condition->delay_s ? duration_format(condition->delay_s) : NULL;
    return arena_printf(arena, "%s%s %s to %s%s%s", members,
                        job && job->spec->array ? "array" : "job", job_label(condition->job).text,
                        verb, delay ? ", and then for " : "", delay ?: "");
}

static bool is_grid_engines(const struct job *job)
{
    return job->spec->launch && job->spec->launch->dialect == DIALECT(GRID_ENGINE);
}

bool condition_is_called_off(const struct model *model, const struct job *waiting,
                             const Waka__Condition *condition)
{
    const struct job *awaited = model_job(model, condition->job);
    return condition->kind == CONDITION(ENDED) && awaited &&
           awaited->status->exit_status == EXIT_CALLS_OFF && is_grid_engines(awaited) &&
           is_grid_engines(waiting);
}

bool condition_cancels(const struct model *model, const Waka__Condition *condition)
{
    return !condition->keeps_waiting || model->config->kills_invalid_depend;
}
