/* Changing what a job asks for. */
#include "sched/rules/job/alter.h"
#include "proto/message.h"
#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/dependency_waits.h"
#include "sched/lifecycle/name_waits.h"
#include "sched/lifecycle/wait_rows.h"
#include "sched/policy/admit.h"
#include "sched/rules/job/rules.h"
#include "sched/rules/job/storage_limits.h"

/* One that a restore took over from its node has neither script nor environment. */
static bool can_run_again(const Waka__JobSpec *spec)
{
    return !(spec->launch && spec->launch->interactive) &&
           (*spec->script_digest || *spec->environment_digest);
}

static bool check_asked(const Waka__Alter *alter, const struct job *job, GError **error)
{
    Waka__Submit submit = WAKA__SUBMIT__INIT;
    submit.spec = alter->spec;
    submit.dependencies = alter->dependencies;
    if (!submit_validate(&submit, error))
        return false;
    if (job->spec->not_rerunnable && !alter->spec->not_rerunnable && !can_run_again(job->spec))
        return fail(error, REFUSED,
                    "job %s is interactive or has lost its script, so it cannot be rerun",
                    job_label(job->id).text);
    return alter->spec->revision == job->spec->revision ||
           fail(error, WRONG_STATE, "job %s has just been altered by another request; try again",
                job_label(job->id).text);
}

static Waka__JobSpec *altered_spec(struct call *call, const Waka__JobSpec *asked,
                                   const Waka__JobSpec *old)
{
    Waka__JobSpec *spec = editable_spec(call->arena, asked);
    spec->user = old->user;
    spec->group = old->group;
    spec->n_other_groups = old->n_other_groups;
    spec->other_groups = old->other_groups;
    spec->launch->interactive = old->launch && old->launch->interactive;
    spec->submit_host = old->submit_host;
    spec->submitted_s = old->submitted_s;
    spec->blob_bytes = old->blob_bytes;
    spec->script_bytes = old->script_bytes;
    spec->environment_bytes = old->environment_bytes;
    spec->script_digest = old->script_digest;
    spec->environment_digest = old->environment_digest;
    spec->n_conditions = old->n_conditions;
    spec->conditions = old->conditions;
    spec->array =
        old->array ? copy_known(call->arena, old->array->base.descriptor, old->array) : NULL;
    if (spec->array && asked->array)
        spec->array->throttle = asked->array->throttle;
    return spec;
}

static bool admit_again(struct call *call, Waka__JobSpec *spec, const Waka__JobSpec *old,
                        GError **error)
{
    fit_host_names(call->model, spec);
    if (!fit_generic_resources(call, spec, error) || !policy_admit_change(call, spec, old, error) ||
        (asks_for_more(spec, old) && !check_reservation(call->model, spec->reservation, error)))
        return false;
    fit_warn(call, spec);
    return true;
}

static void revise_spec(struct call *call, uint64_t id, Waka__JobSpec *spec)
{
    spec->revision++;
    if (!spec->array)
        spec_expand_paths(call->arena, spec, id, call->model->cluster->name);
}

static void log_change(struct call *call, uint64_t id, const Waka__JobSpec *spec)
{
    draft_job_event(call->draft, EVENT_JOB_ALTERED, id, "%s, in class %s", spec->name, spec->queue);
}

/* Its priority reservation, and a priority that an administrator gave it, were for the job as it
 * was. */
static void put_waiting(struct call *call, const struct job *job, const Waka__JobSpec *spec)
{
    Waka__JobStatus status = *job->status;
    status.booking = NULL;
    if ((status.system_priority > 0 || status.priority_offset > 0) && call->level < LEVEL_ADMIN2 &&
        asks_for_more(spec, job->spec)) {
        status.system_priority = status.priority_offset = 0;
        call_warn(call, "job %s loses the priority that an administrator gave it",
                  job_label(job->id).text);
    }
    draft_put(call->draft, KEY(JOB_SPEC, job->id, ""), spec);
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
}

/* An array's limit, dependencies and start time bind every member, however it was altered. */
static bool passes_over_members(const Waka__JobSpec *spec, const Waka__JobSpec *old)
{
    if (!spec->array || !spec->array->n_exceptions)
        return false;
    Waka__JobSpec rest = *spec;
    rest.array = old->array;
    rest.n_conditions = old->n_conditions;
    rest.conditions = old->conditions;
    rest.not_before_s = old->not_before_s;
    rest.n_other_groups = old->n_other_groups;
    rest.other_groups = old->other_groups;
    return !message_equal(&rest, old);
}

static bool alter_waiting(struct call *call, const struct job *job, Waka__JobSpec *spec,
                          const Waka__Dependencies *dependencies, GError **error)
{
    if (!admit_again(call, spec, job->spec, error) ||
        (dependencies && !dependencies_resolve(call, dependencies, job->id, spec, error)))
        return false;
    if (spec->array)
        members_unmake(call->draft, job, spec->array->places);
    if (dependencies)
        waits_drop(call->draft, job);
    if (job->spec->not_before_s)
        alarm_clear(call->draft, job->id, job->spec->not_before_s);
    if (passes_over_members(spec, job->spec))
        call_warn(call, "members that were altered by themselves stay as they are");
    log_change(call, job->id, spec);
    if (!job_revise(call, job, spec, error))
        return false;
    if (dependencies)
        return dependencies_begin(call, job, dependencies, error);
    waits_begin(call->draft, job, spec->n_conditions);
    return true;
}

static bool alter_started(struct call *call, const struct job *job, Waka__JobSpec *spec,
                          GError **error)
{
    if (!check_started_change(call, job, spec, error))
        return false;
    revise_spec(call, job->id, spec);
    log_change(call, job->id, spec);
    draft_put(call->draft, KEY(JOB_SPEC, job->id, ""), spec);
    return true;
}

/* Members that have started or ended need their exceptions no longer. */
static bool put_exception(struct call *call, const struct job *array, uint32_t place,
                          Waka__JobSpec *member, GError **error)
{
    Waka__ArraySpec__Exception added = WAKA__ARRAY_SPEC__EXCEPTION__INIT;
    added.place = place;
    added.spec = member;
    const Waka__ArraySpec *old = array->spec->array;
    Waka__ArraySpec members = *old;
    members.exceptions =
        arena_array(call->arena, Waka__ArraySpec__Exception *, old->n_exceptions + 1);
    members.n_exceptions = 0;
    size_t before = 0;
    for (size_t i = 0; i < old->n_exceptions; i++) {
        Waka__JobStatus scratch;
        uint32_t other = old->exceptions[i]->place;
        const Waka__JobStatus *status = jobs_status_of(
            call->model, job_member_id(array->id, array_index_at(old, other)), &scratch);
        if (other != place && status && !status->attempt && !job_has_ended(status)) {
            members.exceptions[members.n_exceptions++] = old->exceptions[i];
            before += other < place;
        }
    }
    for (size_t i = members.n_exceptions++; i > before; i--)
        members.exceptions[i] = members.exceptions[i - 1];
    members.exceptions[before] = &added;
    if (waka__array_spec__get_packed_size(&members) > ARRAY_EXCEPTIONS_BYTES_MAX)
        return fail(
            error, REFUSED,
            "too many waiting members of %s[] have been altered by themselves; alter the array",
            job_label(array->id).text);
    Waka__JobSpec spec = *array->spec;
    spec.array = &members;
    draft_put(call->draft, KEY(JOB_SPEC, array->id, ""), &spec);
    return true;
}

/* A member that has never run may be unmade and made again, so its array keeps the change. */
bool job_revise(struct call *call, const struct job *job, Waka__JobSpec *spec, GError **error)
{
    revise_spec(call, job->id, spec);
    if (model_job(call->model, job->id))
        put_waiting(call, job, spec);
    if (!job_is_member(job->id) || job->status->attempt)
        return true;
    const struct job *array = model_job(call->model, job_number(job->id));
    return put_exception(call, array, job_index(job->id) / array->spec->array->step, spec, error);
}

static bool alter_member(struct call *call, const struct job *array, GError **error)
{
    const Waka__Alter *alter = call->request->job->alter;
    Waka__JobStatus scratch;
    const Waka__JobStatus *status = jobs_status_of(call->model, alter->id, &scratch);
    if (!status)
        return fail(error, NOT_FOUND, "there is no job %s", job_label(alter->id).text);
    if (job_has_ended(status))
        return fail(error, WRONG_STATE, "job %s has already completed", job_label(alter->id).text);
    uint32_t place = job_index(alter->id) / array->spec->array->step;
    Waka__JobSpec unmade = array_member_spec(array->spec, place);
    const struct job *made = model_job(call->model, alter->id);
    const struct job *job = made ?: &(struct job){alter->id, &unmade, status};
    if (!check_asked(alter, job, error))
        return false;
    Waka__JobSpec *spec = altered_spec(call, alter->spec, job->spec);
    if (alter->dependencies || spec->not_before_s != job->spec->not_before_s)
        return fail(error, INVALID,
                    "dependencies and the start time are the whole array's; alter %s[]",
                    job_label(array->id).text);
    warn_if_no_mail(call, spec);
    if (!job_is_waiting(status))
        return alter_started(call, job, spec, error);
    if (!admit_again(call, spec, job->spec, error))
        return false;
    log_change(call, job->id, spec);
    return job_revise(call, job, spec, error);
}

bool jobs_alter(struct call *call, GError **error)
{
    const Waka__Alter *alter = call->request->job->alter;
    const struct job *job =
        unfinished_job(call, job_number(alter->id), "altering another user's job", error);
    if (!job || !storage_limits_check_size(call->model, job->spec->user, error))
        return false;
    if (job_is_member(alter->id))
        return alter_member(call, job, error);
    if (!check_asked(alter, job, error))
        return false;
    Waka__JobSpec *spec = altered_spec(call, alter->spec, job->spec);
    if (!named_check_rename(call->model, job, spec->name, error))
        return false;
    warn_if_no_mail(call, spec);
    return job_is_waiting(job->status) ? alter_waiting(call, job, spec, alter->dependencies, error)
                                       : alter_started(call, job, spec, error);
}
