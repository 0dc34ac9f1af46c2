/* Changing what a job asks for. */
#include "proto/message.h"
#include "sched/jobs/changes.h"
#include "sched/jobs/requests.h"
#include "sched/policy/admit.h"
#include "sched/reservations/acl.h"
#include "sched/reservations/holdings.h"
#include "sched/reservations/window.h"

static bool check_asked(const Waka__Alter *alter, const struct job *job, GError **error)
{
    Waka__Submit submit = WAKA__SUBMIT__INIT;
    submit.spec = alter->spec;
    submit.dependencies = alter->dependencies;
    if (!submit_validate(&submit, error))
        return false;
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
    spec->submit_host = old->submit_host;
    spec->submitted_s = old->submitted_s;
    spec->blob_bytes = old->blob_bytes;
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

static bool check_started(const struct job *job, const Waka__Alter *alter,
                          const Waka__JobSpec *spec, GError **error)
{
    Waka__JobSpec rest = *spec;
    rest.name = job->spec->name;
    rest.mail = job->spec->mail;
    rest.not_rerunnable = job->spec->not_rerunnable;
    rest.walltime_s = job->spec->walltime_s;
    rest.resource_list = job->spec->resource_list;
    return (!alter->dependencies && message_equal(&rest, job->spec)) ||
           fail(error, WRONG_STATE,
                "job %s has started, so only its walltime, -N, -m, -M and -r can change",
                job_label(job->id).text);
}

/* A QOS that an administrator gave the job is not taken away by an unrelated change. */
static bool admit_again(struct call *call, Waka__JobSpec *spec, const Waka__JobSpec *old,
                        GError **error)
{
    bool same_access = g_str_equal(spec->qos, old->qos) && g_str_equal(spec->account, old->account);
    __auto_type admit = !g_str_equal(spec->queue, old->queue) ? policy_admit
                        : same_access                         ? policy_admit_with_qos
                                                              : policy_admit_to_class;
    fit_host_names(call->model, spec);
    if ((!g_str_equal(spec->reservation, old->reservation) &&
         !check_reservation(call->model, spec->reservation, error)) ||
        !fit_generic_resources(call, spec, error) || !admit(call, spec, error))
        return false;
    fit_warn(call, spec);
    return true;
}

static void revise_spec(struct call *call, uint64_t id, Waka__JobSpec *spec)
{
    spec->revision++;
    if (!spec->array)
        spec_expand_paths(call->arena, spec, id, call->model->cluster->name);
    draft_job_event(call->draft, "job.altered", id, "%s, in class %s", spec->name, spec->queue);
}

static void put_spec(struct call *call, const struct job *job, Waka__JobSpec *spec)
{
    revise_spec(call, job->id, spec);
    draft_put(call->draft, KEY(JOB_SPEC, job->id, ""), spec);
}

static void drop_booking(struct draft *draft, const struct job *job)
{
    Waka__JobStatus status = *job->status;
    status.booking = NULL;
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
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
    put_spec(call, job, spec);
    drop_booking(call->draft, job);
    if (dependencies)
        return dependencies_begin(call, job, dependencies, error);
    waits_begin(call->draft, job, spec->n_conditions);
    return true;
}

static bool holds_any_of(struct shares held, const Waka__JobStatus *status)
{
    for (size_t i = 0; i < held.count; i++)
        for (size_t j = 0; j < status->n_shares; j++)
            if (g_str_equal(held.items[i]->node, status->shares[j]->node))
                return true;
    return false;
}

/* An administrator's word stands over reservations, but not without their knowing. */
static void warn_of_reservations(struct call *call, const struct job *job, int64_t walltime_s)
{
    struct moment moment = call->draft->moment;
    int64_t start_s = moment.now_s - job_elapsed_s(job->status, moment.now_s);
    struct applicant applicant = applicant_of(job->spec);
    for_each_reservation (reservation, call->model) {
        struct span next;
        if (window_occurrence(reservation->window, start_s + job->spec->walltime_s, moment.zone,
                              &next) &&
            span_overlap_s(next, (struct span){start_s, start_s + walltime_s}) >
                reservation_admits(reservation, &applicant).overlap_max_s &&
            holds_any_of(reservation_shares(call->model, reservation, call->arena), job->status))
            call_warn(call, "job %s may now run into reservation %s", job_label(job->id).text,
                      reservation->id);
    }
}

static bool check_walltime(struct call *call, const struct job *job, int64_t walltime_s,
                           GError **error)
{
    if (walltime_s <= job_elapsed_s(job->status, call->draft->moment.now_s))
        return fail(error, INVALID, "job %s has already run for that long; cancel it to end it now",
                    job_label(job->id).text);
    if (walltime_s < job->spec->walltime_s)
        return true;
    if (!call_require(call, LEVEL_ADMIN2, "giving a running job more walltime", error))
        return false;
    warn_of_reservations(call, job, walltime_s);
    return true;
}

static bool alter_started(struct call *call, const struct job *job, Waka__JobSpec *spec,
                          GError **error)
{
    bool retimes = spec->walltime_s != job->spec->walltime_s;
    if (!check_started(job, call->request->job->alter, spec, error) ||
        (retimes && !check_walltime(call, job, spec->walltime_s, error)))
        return false;
    put_spec(call, job, spec);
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
    revise_spec(call, job->id, spec);
    if (made) {
        draft_put(call->draft, KEY(JOB_SPEC, job->id, ""), spec);
        drop_booking(call->draft, job);
    }
    return job->status->attempt || put_exception(call, array, place, spec, error);
}

bool jobs_alter(struct call *call, GError **error)
{
    const Waka__Alter *alter = call->request->job->alter;
    const struct job *job =
        unfinished_job(call, job_number(alter->id), "altering another user's job", error);
    if (!job || !check_job_bytes(call->model, job->spec->user, error))
        return false;
    if (job_is_member(alter->id))
        return alter_member(call, job, error);
    if (!check_asked(alter, job, error))
        return false;
    Waka__JobSpec *spec = altered_spec(call, alter->spec, job->spec);
    warn_if_no_mail(call, spec);
    return job_is_waiting(job->status) ? alter_waiting(call, job, spec, alter->dependencies, error)
                                       : alter_started(call, job, spec, error);
}
