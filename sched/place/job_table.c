#include "sched/place/job_table.h"

#include "proto/base/compare.h"
#include "proto/job_id.h"
#include "proto/message.h"

#define SINGLE_USER WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_USER

/* Shapes are never freed one by one. This many may be left over before the job table is made anew.
 */
enum {
    SPARE_SHAPES_MAX = 10000
};

static void free_sched_job(struct sched_job *sched_job)
{
    message_unref(sched_job->claim.spec);
    message_unref(sched_job->status);
    g_free(sched_job);
}

struct sched_job *job_table_find(const struct job_table *job_table, uint64_t id)
{
    return g_hash_table_lookup(job_table->sched_jobs, &id);
}

static struct sched_job *issue_sched_job(struct job_table *job_table, const struct job *job)
{
    const Waka__JobSpec *spec = message_ref(job->spec);
    struct sched_job *sched_job = g_new(struct sched_job, 1);
    *sched_job = (struct sched_job){
        .id = job->id,
        .claim = policy_claim(job_table->policy, spec),
        .size = spec->n_chunks == 1 ? (int32_t)CLAMP(spec->chunks[0]->count, 1, AMOUNT_MAX) : 1,
    };
    sched_job->flags = sched_job->claim.standing->flags;
    sched_job->shape = shapes_find(job_table->shapes, &sched_job->claim);
    job_table->outgrown |= spec->node_access == SINGLE_USER && !job_table->by_user;
    g_hash_table_insert(job_table->sched_jobs, &sched_job->id, sched_job);
    return sched_job;
}

int64_t sched_job_remaining_s(const struct sched_job *sched_job, int64_t now_s)
{
    const Waka__JobStatus *status = sched_job->status;
    if (status->state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED)
        now_s = status->suspended_since_s;
    return MAX(status->started_s + status->suspended_s + sched_job->claim.walltime_s - now_s, 1);
}

static void enter_run(struct job_table *job_table, struct sched_job *sched_job)
{
    const Waka__JobStatus *status = sched_job->status;
    struct span span = {status->started_s,
                        status->started_s + status->suspended_s + sched_job->claim.walltime_s};
    if (status->stop)
        span.end_s = MIN(span.end_s, status->stop->ordered_s + status->stop->grace_s);
    /* A new leader's clock may be behind the one that started the job. */
    span.start_s = MIN(span.start_s, job_table->site->moment.now_s);
    g_autoptr(GArray) parts = parts_of_shares(job_table->site, status->shares, status->n_shares);
    sched_job->run = site_enter(job_table->site, sched_job, span, parts);
}

static int compare_arrivals(const void *left_slot, const void *right_slot)
{
    const struct sched_job *left = *(struct sched_job *const *)left_slot;
    const struct sched_job *right = *(struct sched_job *const *)right_slot;
    return COMPARE(left->claim.submitted_s, right->claim.submitted_s)
               ?: job_id_compare(left->id, right->id);
}

static void enqueue(struct job_table *job_table, struct sched_job *sched_job)
{
    GPtrArray *queue = job_table->queue;
    if (sched_job->listed)
        return;
    job_table->disordered |=
        queue->len && compare_arrivals(&queue->pdata[queue->len - 1], &sched_job) > 0;
    sched_job->listed = true;
    g_ptr_array_add(queue, sched_job);
}

static void vacate(struct job_table *job_table, struct sched_job *sched_job)
{
    if (sched_job->run)
        site_leave(job_table->site, g_steal_pointer(&sched_job->run));
    if (sched_job->status->state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED)
        g_ptr_array_remove(job_table->suspended, sched_job);
    message_unref(g_steal_pointer(&sched_job->status));
}

void job_table_follow(struct job_table *job_table, uint64_t id)
{
    const struct job *job = model_job(job_table->site->model, id);
    if (job && job->status->state >= WAKA__JOB_STATE__JOB_STATE_COMPLETED)
        job = NULL;
    struct sched_job *sched_job = job_table_find(job_table, id);
    bool same_spec = sched_job && job && sched_job->claim.spec == job->spec;
    if (same_spec && sched_job->status == job->status)
        return;
    if (sched_job)
        vacate(job_table, sched_job);
    if (sched_job && !same_spec) {
        g_hash_table_remove(job_table->sched_jobs, &id);
        if (!sched_job->listed)
            free_sched_job(sched_job);
    }
    if (!job)
        return;

    sched_job = same_spec ? sched_job : issue_sched_job(job_table, job);
    sched_job->status = message_ref(job->status);
    if (sched_job_is_queued(sched_job)) {
        enqueue(job_table, sched_job);
    } else if (job->status->state == WAKA__JOB_STATE__JOB_STATE_RUNNING) {
        enter_run(job_table, sched_job);
    } else {
        g_ptr_array_add(job_table->suspended, sched_job);
        job_table->suspended_disordered = true;
    }
}

void job_table_tidy(struct job_table *job_table)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < job_table->queue->len; i++) {
        struct sched_job *sched_job = g_ptr_array_index(job_table->queue, i);
        sched_job->listed = sched_job_is_queued(sched_job);
        if (sched_job->listed)
            job_table->queue->pdata[kept++] = sched_job;
        else if (!sched_job->status)
            free_sched_job(sched_job);
    }
    g_ptr_array_set_size(job_table->queue, (int)kept);
    if (job_table->disordered)
        g_ptr_array_sort(job_table->queue, compare_arrivals);
    if (job_table->suspended_disordered)
        g_ptr_array_sort(job_table->suspended, compare_arrivals);
    job_table->disordered = job_table->suspended_disordered = false;
}

bool job_table_is_outgrown(const struct job_table *job_table)
{
    return job_table->outgrown || site_lacks_a_kind(job_table->site) ||
           shapes_count(job_table->shapes) >
               2 * g_hash_table_size(job_table->sched_jobs) + SPARE_SHAPES_MAX;
}

/* Whether a node may take one user's job and refuse another's. */
static bool nodes_tell_users_apart(const struct resource_map *site)
{
    if (site->config->node_access == SINGLE_USER)
        return true;
    for (unsigned i = 0; i < site->node_count; i++) {
        const struct node_settings *settings = site->hosts[i].settings;
        if (settings->access == SINGLE_USER || settings->max_jobs_per_user ||
            settings->max_procs_per_user)
            return true;
    }
    for_each_job (job, site->model->jobs)
        if (job->spec && job->spec->node_access == SINGLE_USER)
            return true;
    return false;
}

struct job_table *job_table_new(const struct model *model, struct moment moment)
{
    struct job_table *job_table = g_new0(struct job_table, 1);
    job_table->site = site_new(model, moment);
    job_table->zone_name =
        arena_printf(job_table->site->arena, "%s", g_time_zone_get_identifier(moment.zone));
    job_table->reservations = reservation_index_new(job_table->site);
    job_table->by_user = nodes_tell_users_apart(job_table->site);
    job_table->shapes = shapes_new(job_table->reservations, job_table->by_user);
    job_table->policy = policy_new(model);
    job_table->queue = g_ptr_array_new();
    job_table->suspended = g_ptr_array_new();
    job_table->sched_jobs = g_hash_table_new(g_int64_hash, g_int64_equal);
    for_each_job (job, model->active)
        job_table_follow(job_table, job->id);
    return job_table;
}

void job_table_free(struct job_table *job_table)
{
    job_table_tidy(job_table);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, job_table->sched_jobs);
    for (void *sched_job; g_hash_table_iter_next(&iterator, NULL, &sched_job);)
        free_sched_job(sched_job);
    g_hash_table_unref(job_table->sched_jobs);
    g_ptr_array_unref(job_table->queue);
    g_ptr_array_unref(job_table->suspended);
    policy_free(job_table->policy);
    site_free(job_table->site);
    g_free(job_table);
}
