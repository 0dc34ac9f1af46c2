/* Changing what a job asks for. */
#include "sched/jobs/changes.h"
#include "sched/jobs/requests.h"
#include "sched/policy/admit.h"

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
    return (!alter->dependencies && message_equal(&rest, job->spec)) ||
           fail(error, WRONG_STATE, "job %s has started, so only -N, -m, -M and -r can change",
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

static void put_spec(struct call *call, const struct job *job, Waka__JobSpec *spec)
{
    spec->revision++;
    if (!spec->array)
        spec_expand_paths(call->arena, spec, job->id, call->model->cluster->name);
    draft_job_event(call->draft, "job.altered", job->id, "%s, in class %s", spec->name,
                    spec->queue);
    draft_put(call->draft, KEY(JOB_SPEC, job->id, ""), spec);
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
    put_spec(call, job, spec);

    Waka__JobStatus status = *job->status;
    status.booking = NULL;
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    if (dependencies)
        return dependencies_begin(call, job, dependencies, error);
    waits_begin(call->draft, job, spec->n_conditions);
    return true;
}

bool jobs_alter(struct call *call, GError **error)
{
    const Waka__Alter *alter = call->request->job->alter;
    if (job_is_member(alter->id))
        return fail(error, INVALID, "a member cannot be altered by itself; alter its array, %s[]",
                    job_label(job_number(alter->id)).text);
    const struct job *job = unfinished_job(call, alter->id, "altering another user's job", error);
    if (!job || !check_asked(alter, job, error))
        return false;
    Waka__JobSpec *spec = altered_spec(call, alter->spec, job->spec);
    warn_if_no_mail(call, spec);
    if (job_is_waiting(job->status))
        return alter_waiting(call, job, spec, alter->dependencies, error);
    if (!check_started(job, alter, spec, error))
        return false;
    put_spec(call, job, spec);
    return true;
}
