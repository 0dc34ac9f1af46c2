/* Accepting a new job. */

#include "proto/base/idioms.h"
#include "sched/config/acl.h"
#include "sched/config/config.h"
#include "sched/lifecycle/array_members.h"
#include "sched/lifecycle/transition.h"
#include "sched/model/held_resources.h"
#include "sched/model/job_fields.h"
#include "sched/model/job_request.h"
#include "sched/model/split.h"
#include "sched/policy/admit.h"
#include "sched/policy/groups.h"
#include "sched/policy/submit_rules.h"
#include "sched/rules/job/rules.h"
#include "sched/rules/job/site_checks.h"
#include "sched/rules/job/storage_limits.h"

/* Fields that a newer client sent are dropped: stored, they would gain a meaning at an upgrade
 * without ever having been checked. */
static Waka__JobSpec *editable_copy(struct arena *arena, const Waka__JobSpec *asked)
{
    Waka__JobSpec *spec = arena_hold(arena, message_copy_known(asked));
    spec->launch = spec->launch ?: arena_message(arena, waka__launch);
    if (!spec->n_chunks) {
        spec->chunks = NULL;
        arena_append(arena, spec, chunks,
                     job_request_new_chunk(arena, 1, 0, WAKA__CHUNK__LAYOUT__LAYOUT_NODES));
    }
    for (size_t i = 0; i < spec->n_chunks; i++)
        job_request_scope(arena, &spec->chunks[i]->unit);
    if (job_split(spec))
        spec->chunks[0] = chunk_copy(arena, spec->chunks[0]);
    if (!*spec->name)
        spec->name = "STDIN";
    return spec;
}

static bool fit_format(struct call *call, Waka__JobSpec *spec, GError **error)
{
    struct job_fit fit = job_fields_fit_format(call->arena, spec, call->model->cluster->format);
    for (size_t i = 0; i < fit.n_warnings; i++)
        call_warn(call, "%s", fit.warnings[i]);
    return !fit.refused || call_require_format(call, fit.format, fit.refused, error);
}

Waka__JobSpec *checked_spec(struct call *call, Waka__Submit asked, GError **error)
{
    asked.spec = asked.spec ?: asked.format_2_spec;
    if (!asked.spec)
        return fail_null(error, INVALID, "the submission has no spec");
    Waka__JobSpec expanded = *asked.spec;
    asked.spec = &expanded;
    if (!job_request_expand(call->arena, &expanded, error) || !job_fields_validate(&asked, error))
        return NULL;
    if (expanded.request && job_request_is_implied(&expanded))
        expanded.request = NULL;
    Waka__JobSpec *spec = editable_copy(call->arena, asked.spec);
    return fit_format(call, spec, error) ? spec : NULL;
}

static bool set_owner(const struct call *call, Waka__JobSpec *spec, GError **error)
{
    const Waka__Caller *caller = call->caller;
    if (!*caller->user)
        return fail(error, DENIED, "a job needs a user");
    if (g_str_equal(caller->user, "root") && !call->model->config->allow_root_jobs &&
        !g_str_equal(call->model->cluster->founder, "root"))
        return fail(error, DENIED, "root's jobs are refused unless ALLOWROOTJOBS is TRUE");
    if (!*spec->group)
        spec->group = caller->group;
    if (!caller_is_in_group(caller, spec->group))
        return fail(error, DENIED, "%s is not in the group %s", caller->user, spec->group);
    spec->user = caller->user;
    spec->submit_host = caller->host;
    spec->submitted_s = call->moment.now_s;
    spec->revision = 0;
    spec->plain_id = 0;
    return true;
}

bool check_reservation(const struct model *model, const char *name, GError **error)
{
    if (!*name)
        return true;
    for_each_reservation (reservation, model)
        if (reservation_is_called(reservation, name))
            return true;
    return fail(error, INVALID, "advres: there is no reservation '%s'; showres lists them", name);
}

static uint64_t next_job_id(const struct model *model)
{
    return MAX(model->cluster->last_job_id + 1, (uint64_t)model->config->first_job_id);
}

static uint64_t take_job_id(struct draft *draft, const Waka__ArraySpec *array)
{
    Waka__Cluster cluster = *draft->model->cluster;
    uint64_t id = next_job_id(draft->model);
    cluster.last_job_id = array && array->has_plain_ids ? id + ranges_count(array->places) - 1 : id;
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
    return id;
}

void warn_if_no_mail(struct call *call, const Waka__JobSpec *spec)
{
    const Waka__Mail *mail = spec->mail;
    if (mail && (mail->at_begin || mail->at_end || mail->at_abort || mail->at_failure) &&
        !call->model->config->mail_program)
        call_warn(call, "no mail will be sent: this site has set no MAILPROGRAM");
}

/* Returns the digest, which is "" for no bytes. */
static char *store_blob(struct call *call, ProtobufCBinaryData content, uint32_t *added_bytes)
{
    if (!content.len)
        return "";
    char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, content.data, content.len);
    if (model_blob_users(call->model, digest) == 0) {
        g_autoptr(GBytes) bytes = g_bytes_new(content.data, content.len);
        draft_put_bytes(call->draft, KEY(BLOB, 0, digest), bytes);
        *added_bytes += content.len;
    }
    return arena_keep(call->arena, digest, g_free);
}

static uint64_t store_job(struct call *call, const Waka__Submit *submit, Waka__JobSpec *spec)
{
    uint64_t id = take_job_id(call->draft, spec->array);
    if (!spec->array)
        spec_expand_paths(call->arena, spec, id, call->model->cluster->name);
    spec->blob_bytes = 0;
    spec->script_digest = store_blob(call, submit->script, &spec->blob_bytes);
    spec->environment_digest = store_blob(call, submit->environment, &spec->blob_bytes);
    bool has_sizes = model_has_format(call->model, 2);
    spec->blob_bytes = has_sizes ? 0 : spec->blob_bytes;
    spec->script_bytes = has_sizes ? submit->script.len : 0;
    spec->environment_bytes = has_sizes ? submit->environment.len : 0;

    Waka__JobStatus status = job_first_status(spec);
    Waka__ArrayStatus members = WAKA__ARRAY_STATUS__INIT;
    if (spec->array) {
        members.pending = spec->array->places;
        members.user_held = submit->held ? members.pending : NULL;
        status.array = &members;
    }
    status.priority_offset = -(int64_t)submit->nice;
    status_set_holds(&status, submit->held ? HOLD(USER) : 0, call->moment.now_s);
    draft_put(call->draft, KEY(JOB_SPEC, id, ""), spec);
    draft_put(call->draft, KEY(JOB_STATUS, id, ""), &status);
    draft_job_event(call->draft, EVENT_JOB_SUBMITTED, id, "%s, to class %s", spec->name,
                    spec->queue);
    return id;
}

static bool admit(struct call *call, Waka__JobSpec *spec, const struct job *none, GError **error)
{
    const Waka__JobSpec asked = *spec;
    submit_rules_give_defaults(call, spec, NULL);
    int64_t count = spec->array ? ranges_count(spec->array->places) : 1;
    return check_reservation(call->model, spec->reservation, error) &&
           policy_admit(call, spec, error) && policy_admit_count(call, spec, NULL, count, error) &&
           site_checks_pass(call, spec, &asked, NULL, error) &&
           feasibility_check(call, spec, error);
}

bool jobs_submit(struct call *call, GError **error)
{
    const Waka__Submit *submit = call->request->job->submit;
    Waka__JobSpec *spec = checked_spec(call, *submit, error);
    if (!spec)
        return false;
    resolve_host_names(call, spec);
    if (!set_owner(call, spec, error) ||
        !storage_limits_check_count(call->model, spec->user, error) ||
        !storage_limits_check_size(call->model, spec->user, error) ||
        !resolve_generic_resources(call, spec, error) ||
        !classes_admit(call, spec, spec->queue, admit, NULL, error) ||
        !dependencies_resolve(call, submit->dependencies, 0, spec, error))
        return false;
    policy_warn_if_unpaid(call, spec);
    warn_if_no_mail(call, spec);

    Waka__Submitted *submitted = call_answer(call, job, submit);
    if (submit->test_only) {
        submitted->id = next_job_id(call->model);
        submitted->spec = spec;
        return true;
    }
    submitted->id = store_job(call, submit, spec);
    return dependencies_begin(call, model_job(call->model, submitted->id), submit->dependencies,
                              error);
}
