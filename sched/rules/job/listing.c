/* Reading jobs: pages of them, counts by class, and one job's script. */
#include <string.h>

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/lifecycle/array_members.h"
#include "sched/model/array.h"
#include "sched/model/job_fields.h"
#include "sched/model/job_overview.h"
#include "sched/model/run_samples.h"
#include "sched/rules/job/rules.h"

/* A page ends at the first of these, so that no listing holds up a replica for long. */
enum {
    PAGE_BYTES_MAX = 1 << 20,
    PAGE_VISITS_MAX = 20000,
};

struct pager {
    struct call *call;
    const Waka__ListJobs *filter;
    Waka__JobPage *page;
    uint64_t last_id;
    size_t bytes;
    unsigned visits;
};

/* To all but `waka rerun`, a kept array leaves when any other job would, with its members. */
static bool has_left_listings(const struct call *call, const struct job *job)
{
    if (!job_has_ended(job->status))
        return false;
    if (job_is_member(job->id))
        job = model_job(call->model, job_number(job->id)) ?: job;
    return array_is_kept(job->status) && call->moment.now_s - job->status->ended_s >=
                                             MAX(call->model->config->keep_completed_s, 1);
}

static bool matches(const struct pager *pager, const struct job *job)
{
    const Waka__ListJobs *filter = pager->filter;
    if (filter->only_own && !g_str_equal(pager->call->caller->user, job->spec->user))
        return false;
    if (filter->only_placed && !job->status->n_shares && !job->status->booking)
        return false;
    if (filter->with_completed && !filter->with_kept && has_left_listings(pager->call, job))
        return false;
    if (job->status->array && !filter->with_arrays && !filter->n_ids)
        return false;
    return (filter->with_completed || job->status->state != STATE(COMPLETED)) &&
           (!*filter->user || g_str_equal(filter->user, job->spec->user)) &&
           (!*filter->queue || g_str_equal(filter->queue, job->spec->queue));
}

/* A digest would let others confirm a guess at the script or the environment. */
static Waka__JobSpec *visible_spec(struct call *call, const Waka__JobSpec *spec)
{
    if (call->level >= LEVEL_ADMIN3 || g_str_equal(spec->user, call->caller->user))
        return (Waka__JobSpec *)spec;
    Waka__JobSpec *public = arena_copy(call->arena, spec);
    for_each_job_field (field)
        if (field->is_private)
            job_field_copy(field, public, NULL);
    public->script_digest = public->environment_digest = "";
    if (spec->array && spec->array->n_exceptions) {
        public->array = arena_copy(call->arena, spec->array);
        public->array->n_exceptions = 0;
    }
    return public;
}

/* A running job is shown with what it has used so far. */
static Waka__JobStatus *status_to_show(const struct call *call, const struct job *job)
{
    bool is_active = job->status->state == STATE(RUNNING) || job->status->state == STATE(SUSPENDED);
    if (!is_active || !call->draft || !call->draft->samples)
        return (Waka__JobStatus *)job->status;
    Waka__JobStatus *shown = arena_copy(call->arena, job->status);
    shown->usage = run_samples_usage(call->arena, call->draft->samples, job);
    return shown;
}

static void add_line(struct pager *pager, const struct job *job)
{
    Waka__JobLine *line = arena_array(pager->call->arena, Waka__JobLine, 1);
    *line = job_line(pager->call->arena, job->id, job->spec, status_to_show(pager->call, job));
    arena_append(pager->call->arena, pager->page, lines, line);
    pager->bytes += waka__job_line__get_packed_size(line);
}

static void add_job(struct pager *pager, const struct job *job)
{
    Waka__Job *entry = arena_add(pager->call->arena, pager->page, jobs);
    entry->id = job->id;
    entry->spec = visible_spec(pager->call, job->spec);
    entry->status = status_to_show(pager->call, job);
    pager->bytes += waka__job__get_packed_size(entry);
}

static void add_overview(struct pager *pager, const struct job *job)
{
    Waka__JobOverview *overview = job_overview(pager->call->arena, job->id, job->spec, job->status,
                                               pager->call->moment.now_s);
    arena_append(pager->call->arena, pager->page, overviews, overview);
    pager->bytes += waka__job_overview__get_packed_size(overview);
}

/* False once the page is full. `job` is NULL for an id that is not known. */
static bool visit(struct pager *pager, uint64_t id, const struct job *job)
{
    size_t listed = pager->page->n_jobs + pager->page->n_lines + pager->page->n_overviews;
    if (pager->bytes >= PAGE_BYTES_MAX || pager->visits++ >= PAGE_VISITS_MAX ||
        (pager->filter->limit && listed >= pager->filter->limit)) {
        pager->page->next_after_id = pager->last_id;
        return false;
    }
    pager->last_id = id;
    if (!job || !matches(pager, job))
        return true;
    if (pager->filter->as_overviews && !job->spec->array)
        add_overview(pager, job);
    else
        (pager->filter->brief ? add_line : add_job)(pager, job);
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* A member that is not made is listed as the job that it will be. */
static const struct job *job_or_member(struct call *call, uint64_t id)
{
    Waka__JobStatus *scratch = arena_array(call->arena, Waka__JobStatus, 1);
    if (jobs_status_of(call->model, id, scratch) != scratch)
        return model_job(call->model, id);
    const Waka__JobSpec *array = model_job(call->model, job_number(id))->spec;
    Waka__JobSpec *spec = arena_message(call->arena, waka__job_spec);
    *spec = array_member_spec(array, job_index(id) / array->array->step);
    spec->plain_id =
        array_plain_id(array->array, job_number(id), job_index(id) / array->array->step);
    spec->n_conditions = array->n_conditions;
    spec->conditions = array->conditions;
    return arena_struct(call->arena, struct job, id, spec, scratch);
}

static void visit_all(struct pager *pager)
{
    const Waka__ListJobs *filter = pager->filter;
    uint64_t last_id = filter->without_members ? JOB_NUMBER_MAX : UINT64_MAX;
    if (filter->members_of && filter->with_arrays && !filter->after_id)
        visit(pager, filter->members_of, model_job(pager->call->model, filter->members_of));
    if (filter->members_of) {
        pager->last_id = MAX(pager->last_id, job_member_id(filter->members_of, 0) - 1);
        last_id = job_member_id(filter->members_of, JOB_INDEX_MAX);
    }
    for_each_job_from (job, jobs_after(pager->call->model->jobs, pager->last_id))
        if (job->id > last_id || !visit(pager, job->id, job))
            break;
}

static void visit_named(struct pager *pager)
{
    size_t count = pager->filter->n_ids;
    g_autofree uint64_t *ids = g_memdup2(pager->filter->ids, count * sizeof *ids);
    qsort(ids, count, sizeof *ids, compare_ids);
    for (size_t i = 0; i < count; i++)
        if (ids[i] > pager->last_id && !visit(pager, ids[i], job_or_member(pager->call, ids[i])))
            return;
}

bool jobs_list(struct call *call, GError **error)
{
    const Waka__ListJobs *filter = call->request->job->list;
    if (filter->n_ids > JOB_IDS_MAX)
        return fail(error, INVALID, "a listing may name at most %d jobs", JOB_IDS_MAX);
    struct pager pager = {call, filter, arena_message(call->arena, waka__job_page),
                          filter->after_id};
    oneof_set(call->reply->job, list, pager.page);
    (filter->n_ids ? visit_named : visit_all)(&pager);
    return true;
}

static ProtobufCBinaryData read_blob(struct call *call, const char *digest)
{
    GBytes *blob = *digest ? draft_read_bytes(call->draft, KEY(BLOB, 0, digest)) : NULL;
    if (!blob)
        return (ProtobufCBinaryData){0};
    return binary_of_bytes(arena_keep(call->arena, blob, (GDestroyNotify)g_bytes_unref));
}

bool jobs_script(struct call *call, GError **error)
{
    const struct job *job = call_own_job(call, job_number(call->request->job->script->id),
                                         LEVEL_ADMIN3, "reading another user's script", error);
    if (!job)
        return false;
    Waka__JobScript *script = call_answer(call, job, script);
    script->script = read_blob(call, job->spec->script_digest);
    script->environment = read_blob(call, job->spec->environment_digest);
    return true;
}

static Waka__ClassSummary *class_row(struct arena *arena, GTree *rows, const char *name)
{
    Waka__ClassSummary *row = g_tree_lookup(rows, name);
    if (!row) {
        row = arena_message(arena, waka__class_summary);
        row->name = (char *)name;
        g_tree_insert(rows, row->name, row);
    }
    return row;
}

static void count_job(Waka__ClassSummary *row, const struct job *job)
{
    uint64_t counts[PHASES] = {0};
    if (job->status->array)
        array_tally(job->status, counts);
    else
        counts[job_phase(job->status)]++;
    row->queued += counts[PHASE_QUEUED];
    row->held += counts[PHASE_HELD];
    row->waiting += counts[PHASE_WAITING];
    row->running += counts[PHASE_RUNNING];
    row->suspended += counts[PHASE_SUSPENDED];
    row->exiting += counts[PHASE_EXITING];
    row->completed += counts[PHASE_COMPLETED];
}

static int64_t hard_limit(struct limit limit)
{
    return limit.set ? limit.hard : 0;
}

static void describe_class(Waka__ClassSummary *row, const struct config *config)
{
    const struct credential_settings *class =
        config_credential(config, CREDENTIAL_CLASS, row->name);
    row->walltime_max_s = hard_limit(class->job_walltime_s);
    row->memory_max_mb = class->memory_max_mb;
    row->disabled = class->disabled;
    row->stopped = class->stopped;
    row->tier = class->tier;
    row->routes = class->route && *class->route;
    row->nodes_max = hard_limit(class->job_nodes);
    row->running_max = hard_limit(class->running[MEASURE_JOBS]);
}

bool jobs_summarise(struct call *call, GError **error)
{
    g_autoptr(GTree) rows = g_tree_new((GCompareFunc)strcmp);
    const struct config *config = call->model->config;
    class_row(call->arena, rows, DEFAULT_CLASS);
    g_autoptr(GList) names = g_hash_table_get_keys(config->credentials[CREDENTIAL_CLASS]);
    for (GList *name = names; name; name = name->next)
        if (!g_str_equal(name->data, DEFAULT_NAME))
            class_row(call->arena, rows, name->data);
    for_each_job (job, call->model->jobs)
        if (!job_is_member(job->id) && !has_left_listings(call, job))
            count_job(class_row(call->arena, rows, job->spec->queue), job);

    Waka__JobSummary *summary = call_answer(call, job, summary);
    for (GTreeNode *row = g_tree_node_first(rows); row; row = g_tree_node_next(row)) {
        Waka__ClassSummary *class = g_tree_node_value(row);
        describe_class(class, config);
        arena_append(call->arena, summary, classes, class);
    }
    summary->paused = *call->model->cluster->paused_by != '\0';
    return true;
}
