/* Changing what a job asks for. The fields that an Alter names are laid over the job's own, and the
 * result is checked and admitted as a new submission would be. */
#include "sched/rules/job/alter.h"

#include <string.h>

#include "proto/base/idioms.h"
#include "proto/message.h"
#include "sched/config/config.h"
#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/dependency_waits.h"
#include "sched/lifecycle/name_waits.h"
#include "sched/lifecycle/wait_rows.h"
#include "sched/model/class_choices.h"
#include "sched/model/job_fields.h"
#include "sched/policy/admit.h"
#include "sched/policy/run_charge.h"
#include "sched/policy/submit_rules.h"
#include "sched/rules/job/rules.h"
#include "sched/rules/job/site_checks.h"
#include "sched/rules/job/storage_limits.h"
#include "sched/rules/node/loss.h"

/* One that a restore took over from its node has neither script nor environment. */
static bool can_run_again(const Waka__JobSpec *spec)
{
    return !(spec->launch && spec->launch->interactive) &&
           (*spec->script_digest || *spec->environment_digest);
}

/* A compound field was made from the job as its sender read it, so it could undo a later change. */
static bool take_field(Waka__JobSpec *spec, const struct job_field *field, const Waka__Alter *alter,
                       GError **error)
{
    if (field->type == JOB_FIELD_COMPOUND && alter->spec->revision != spec->revision)
        return fail(error, WRONG_STATE,
                    "job %s has just been altered by another request; try again",
                    job_label(alter->id).text);
    job_field_copy(field, spec, alter->spec);
    return true;
}

static bool apply_patch(Waka__JobSpec *spec, const Waka__Alter *alter, GError **error)
{
    if (!alter->spec)
        return fail(error, INVALID, "the alteration has no spec");
    for (size_t i = 0; i < alter->n_fields; i++) {
        const struct job_field *field = job_field_named(alter->fields[i]);
        if (!field || field->change == JOB_FIELD_FIXED)
            return fail(error, INVALID, "a job has no field '%.64s' that can be changed",
                        g_str_is_ascii(alter->fields[i]) ? alter->fields[i] : "?");
        if (!take_field(spec, field, alter, error))
            return false;
    }
    /* A client of 0.1.0 names none, and may have dropped the fields that it does not know. */
    for_each_job_field (field)
        if (!alter->n_fields && field->change != JOB_FIELD_FIXED &&
            (!field->format || job_field_is_set(field, alter->spec)) &&
            !take_field(spec, field, alter, error))
            return false;
    return true;
}

static bool differs(const char *name, const Waka__JobSpec *spec, const Waka__JobSpec *old)
{
    return job_field_differs(job_field_named(name), spec, old);
}

/* A client of 0.1.0 makes a job's chunks anew from its resource list, and sees no request. */
static bool list_tells_request(const Waka__JobSpec *spec)
{
    const Waka__ResourceRequest *request = spec->request;
    const Waka__Resources *task = request->per_task, *node = request->per_node;
    const char *list = spec->resource_list;
    return !request->nodes_min && !(task && (task->memory_mb || task->n_gres)) &&
           !(node && node->memory_mb) &&
           (!request->n_groups || strstr(list, "nodes=") || strstr(list, "select=")) &&
           (!request->tasks || strstr(list, "procs=")) &&
           (!request->tasks_per_node || strstr(list, "tpn=")) &&
           (!task || !task->procs || strstr(list, "ncpus="));
}

/* Only a new request is expanded: the chunks have what the job's class added to them. An old one is
 * kept unless the chunks were changed without it. */
static Waka__JobSpec *checked_patch(struct call *call, Waka__JobSpec patched,
                                    const Waka__JobSpec *old, GError **error)
{
    bool has_new_request = differs("request", &patched, old);
    bool has_new_size = differs("chunks", &patched, old) || differs("tokens", &patched, old);
    if (has_new_size && !has_new_request && !call->request->job->alter->n_fields && old->request &&
        !list_tells_request(old))
        return fail_null(
            error, REFUSED,
            "this client cannot read all that the job asks for; change its resources with a "
            "newer one");
    if (!has_new_request)
        patched.request = NULL;
    Waka__Submit asked = WAKA__SUBMIT__INIT;
    asked.spec = &patched;
    asked.dependencies = call->request->job->alter->dependencies;
    Waka__JobSpec *spec = checked_spec(call, asked, error);
    if (spec && !has_new_request && !has_new_size)
        spec->request = old->request;
    return spec;
}

static Waka__JobSpec *altered_spec(struct call *call, const struct job *job, GError **error)
{
    const Waka__JobSpec *old = job->spec;
    Waka__JobSpec patched = *old;
    patched.array = NULL;
    Waka__JobSpec *spec = apply_patch(&patched, call->request->job->alter, error)
                              ? checked_patch(call, patched, old, error)
                              : NULL;
    if (!spec)
        return NULL;
    if (old->not_rerunnable && !spec->not_rerunnable && !can_run_again(old))
        return fail_null(error, REFUSED,
                         "job %s is interactive or has lost its script, so it cannot be rerun",
                         job_label(job->id).text);
    if (differs("mail", spec, old))
        warn_if_no_mail(call, spec);
    spec->launch->interactive = old->launch && old->launch->interactive;
    spec->array = old->array;
    if (old->array && patched.array) {
        spec->array = arena_keep(call->arena, g_memdup2(old->array, sizeof *old->array), g_free);
        spec->array->throttle = patched.array->throttle;
    }
    return spec;
}

/* An array's change reaches the members that have not started. */
static int64_t jobs_changed(const struct job *job)
{
    const Waka__ArrayStatus *members = job->status->array;
    return members ? ranges_count(members->pending) + members->queued : 1;
}

/* In another of its classes, what the change leaves alone stays as that class had it. */
static const Waka__JobSpec *rebase_on_class(struct call *call, Waka__JobSpec *spec,
                                            const Waka__JobSpec *old)
{
    const ClassChoice *choice = class_choice_named(old, spec->queue);
    if (!choice || g_str_equal(spec->queue, old->queue))
        return old;
    Waka__JobSpec there = job_in_class(old, choice);
    const Waka__JobSpec *copy = arena_hold(call->arena, message_copy(&there));
    for_each_job_field (field)
        if (!field->asks_for_nothing && !job_field_differs(field, spec, old))
            job_field_copy(field, spec, copy);
    return arena_copy(call->arena, &there);
}

static bool admit_to_class(struct call *call, Waka__JobSpec *spec, const struct job *job,
                           GError **error)
{
    const Waka__JobSpec *old = rebase_on_class(call, spec, job->spec);
    const Waka__JobSpec asked = *spec;
    submit_rules_give_defaults(call, spec, old);
    if (!policy_admit_change(call, spec, old, error) ||
        !policy_admit_count(call, spec, old, jobs_changed(job), error) ||
        (job_fields_ask_for_more(spec, old) &&
         !check_reservation(call->model, spec->reservation, error)) ||
        !site_checks_pass(call, spec, &asked, job, error))
        return false;
    if (!job_fields_ask_for_more(spec, old))
        return true;
    policy_warn_if_unpaid(call, spec);
    return feasibility_check(call, spec, error);
}

static bool names_class(const Waka__Alter *alter)
{
    for (size_t i = 0; i < alter->n_fields; i++)
        if (g_str_equal(alter->fields[i], "class"))
            return true;
    return false;
}

static bool admit_again(struct call *call, Waka__JobSpec *spec, const struct job *job,
                        GError **error)
{
    bool keeps_classes =
        g_str_equal(spec->queue, job->spec->queue) && !names_class(call->request->job->alter);
    const char *list = keeps_classes ? job_classes_text(call->arena, job->spec) : spec->queue;
    resolve_host_names(call, spec);
    return resolve_generic_resources(call, spec, error) &&
           classes_admit(call, spec, list, admit_to_class, job, error);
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
        job_fields_ask_for_more(spec, job->spec)) {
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
    if (!admit_again(call, spec, job, error) ||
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

/* Not even --force takes an account over its allocation. */
static bool pay_for_walltime(struct call *call, uint64_t id, const Waka__JobSpec *spec,
                             GError **error)
{
    const struct job *job = model_job(call->model, id);
    Waka__JobStatus status = *job->status;
    if (spec->walltime_s == job->spec->walltime_s || !status.charge)
        return true;
    if (!run_charge_follow_walltime(call->draft, call->arena, spec, &status, error))
        return false;
    draft_put(call->draft, KEY(JOB_STATUS, id, ""), &status);
    return true;
}

static bool alter_started(struct call *call, const struct job *job, Waka__JobSpec *spec,
                          GError **error)
{
    if (!check_started_change(call, job, spec, error) ||
        !site_checks_pass(call, spec, spec, job, error) ||
        !pay_for_walltime(call, job->id, spec, error))
        return false;
    run_keep_old_terms(call->draft, job, spec);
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
        if (other != place && status && !status->started_s && !job_has_ended(status)) {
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
    if (!job_is_member(job->id) || job->status->started_s)
        return true;
    const struct job *array = model_job(call->model, job_number(job->id));
    return put_exception(call, array, job_index(job->id) / array->spec->array->step, spec, error);
}

/* An administrator may give any QOS that the site has. */
static bool admit_with_new_qos(struct call *call, Waka__JobSpec *spec, const struct job *job,
                               GError **error)
{
    char *qos = spec->qos;
    const Waka__JobSpec *old = rebase_on_class(call, spec, job->spec);
    spec->qos = qos;
    bool is_granted = call->level >= LEVEL_ADMIN2 &&
                      g_hash_table_contains(call->model->config->credentials[CREDENTIAL_QOS], qos);
    return (is_granted ? policy_admit_with_qos(call, spec, error)
                       : policy_admit_change(call, spec, old, error)) &&
           policy_admit_count(call, spec, old, 1, error) &&
           site_checks_pass(call, spec, spec, job, error);
}

bool job_set_qos(struct call *call, const struct job *job, char *qos, GError **error)
{
    Waka__JobSpec spec = *job->spec;
    spec.qos = qos;
    if (!classes_admit(call, &spec, job_classes_text(call->arena, job->spec), admit_with_new_qos,
                       job, error))
        return false;
    draft_job_event(call->draft, EVENT_JOB_CHANGED, job->id, "QOS %s", spec.qos);
    return job_revise(call, job, &spec, error);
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
    Waka__JobSpec *spec = altered_spec(call, job, error);
    if (!spec)
        return false;
    if (alter->dependencies || spec->not_before_s != job->spec->not_before_s)
        return fail(error, INVALID,
                    "dependencies and the start time are the whole array's; alter %s[]",
                    job_label(array->id).text);
    if (!job_is_waiting(status))
        return alter_started(call, job, spec, error);
    if (!admit_again(call, spec, job, error))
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
    Waka__JobSpec *spec = altered_spec(call, job, error);
    if (!spec)
        return false;
    if (!named_check_rename(call->model, job, spec->name, error))
        return false;
    return job_is_waiting(job->status) ? alter_waiting(call, job, spec, alter->dependencies, error)
                                       : alter_started(call, job, spec, error);
}
