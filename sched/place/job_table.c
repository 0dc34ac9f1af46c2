#include "sched/place/job_table.h"

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "proto/job_id.h"
#include "proto/message.h"
#include "sched/model/class_choices.h"
#include "sched/model/start_failures.h"
#include "sched/place/select_strategy.h"

#define SINGLE_USER WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_USER

/* Shapes are never freed one by one. This many may be left over before the job table is made anew.
 */
enum {
    SPARE_SHAPES_MAX = 10000
};

static void free_job(struct sched_job *job)
{
    message_unref(job->demand.spec);
    message_unref(job->status);
    g_free(job);
}

struct sched_job *job_table_find(const struct job_table *table, uint64_t id)
{
    return g_hash_table_lookup(table->by_id, &id);
}

/* Takes `spec`. */
static struct sched_job *new_job(struct job_table *table, uint64_t id, const Waka__JobSpec *spec)
{
    struct sched_job *job = new_struct(
        struct sched_job, .id = id, .demand = policy_demand(table->policy, spec),
        .size = spec->n_chunks == 1 ? (int32_t)CLAMP(spec->chunks[0]->count, 1, AMOUNT_MAX) : 1);
    job->flags = job->demand.policy->flags;
    job->shape = shapes_find(table->shapes, &job->demand);
    table->outgrown |= spec->node_access == SINGLE_USER && !table->by_user;
    return job;
}

static void enter_run(struct job_table *table, struct sched_job *job)
{
    const Waka__JobStatus *status = job->status;
    struct span span = {status->started_s,
                        status->started_s + status->suspended_s + job->demand.walltime_s};
    if (status->stop)
        span.end_s = MIN(span.end_s, status->stop->ordered_s + status->stop->grace_s);
    /* A new leader's clock may be behind the one that started the job. */
    span.start_s = MIN(span.start_s, table->map->moment.now_s);
    g_auto(Placement) placement = placement_of_job(table->map, status);
    job->run = allocation_add(table->map, job, span, &placement);
}

static int compare_arrivals(const void *left_slot, const void *right_slot)
{
    const struct sched_job *left = *(struct sched_job *const *)left_slot;
    const struct sched_job *right = *(struct sched_job *const *)right_slot;
    return COMPARE(left->demand.submitted_s, right->demand.submitted_s)
               ?: job_id_compare(left->id, right->id);
}

static void enqueue(struct job_table *table, struct sched_job *job)
{
    GPtrArray *queue = table->queue;
    if (job->listed)
        return;
    table->disordered |= queue->len && compare_arrivals(&queue->pdata[queue->len - 1], &job) > 0;
    job->listed = true;
    g_ptr_array_add(queue, job);
}

static void enqueue_in_other_classes(struct job_table *table, struct sched_job *job)
{
    const Waka__JobSpec *spec = job->demand.spec;
    struct sched_job *last = job;
    for (size_t i = 0; i < spec->classes->n_choices; i++) {
        Waka__JobSpec other = job_in_class(spec, spec->classes->choices[i]);
        if (g_str_equal(other.queue, spec->queue))
            continue;
        last = last->next_class = new_job(table, job->id, message_copy(&other));
        last->status = message_ref(job->status);
        last->is_other_class = true;
        last->next_class = job;
        enqueue(table, last);
    }
}

/* job_table_tidy() frees them. */
static void drop_other_classes(struct sched_job *job)
{
    for (struct sched_job *other = job->next_class; other && other != job;
         other = other->next_class)
        message_unref(g_steal_pointer(&other->status));
    job->next_class = NULL;
    job->is_spare = false;
}

static void detach(struct job_table *table, struct sched_job *job)
{
    drop_other_classes(job);
    if (job->run)
        allocation_remove(table->map, g_steal_pointer(&job->run));
    if (job->status->state == STATE(SUSPENDED))
        g_ptr_array_remove(table->suspended, job);
    message_unref(g_steal_pointer(&job->status));
}

void job_table_follow(struct job_table *table, uint64_t id)
{
    const struct job *stored = model_job(table->map->model, id);
    if (stored && stored->status->state >= STATE(COMPLETED))
        stored = NULL;
    struct sched_job *job = job_table_find(table, id);
    bool same_spec = job && stored && job->demand.spec == stored->spec;
    if (same_spec && job->status == stored->status)
        return;
    if (job)
        detach(table, job);
    if (job && !same_spec) {
        g_hash_table_remove(table->by_id, &id);
        if (!job->listed)
            free_job(job);
    }
    if (!stored)
        return;

    if (!same_spec) {
        job = new_job(table, id, message_ref(stored->spec));
        g_hash_table_insert(table->by_id, &job->id, job);
    }
    job->status = message_ref(stored->status);
    table->has_start_failures |= job->status->n_start_failures > 0;
    if (job->shape->avoided)
        job->shape = shapes_find(table->shapes, &job->demand);
    if (sched_job_is_queued(job)) {
        enqueue(table, job);
        if (stored->spec->classes)
            enqueue_in_other_classes(table, job);
    } else if (stored->status->state == STATE(RUNNING)) {
        enter_run(table, job);
    } else {
        g_ptr_array_add(table->suspended, job);
        table->suspended_disordered = true;
    }
}

void job_table_tidy(struct job_table *table)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < table->queue->len; i++) {
        struct sched_job *job = g_ptr_array_index(table->queue, i);
        job->listed = sched_job_is_queued(job);
        if (job->listed)
            table->queue->pdata[kept++] = job;
        else if (!job->status)
            free_job(job);
    }
    g_ptr_array_set_size(table->queue, (int)kept);
    if (table->disordered)
        g_ptr_array_sort(table->queue, compare_arrivals);
    if (table->suspended_disordered)
        g_ptr_array_sort(table->suspended, compare_arrivals);
    table->disordered = table->suspended_disordered = false;
}

static void avoid_failed_nodes(struct job_table *table, struct sched_job *job)
{
    const struct resource_map *map = table->map;
    g_autofree struct nodeset *failed = nodeset_new(map->node_count);
    for (size_t i = 0; i < job->status->n_start_failures; i++) {
        const struct node *node = start_failure_node(map->model, job->status->start_failures[i]);
        if (node)
            nodeset_put(failed, map_node(map, node->name)->index, true);
    }
    job->shape =
        shapes_find_avoiding(table->shapes, &job->demand, nodeset_count(failed) ? failed : NULL);
}

void job_table_avoid_failed_nodes(struct job_table *table)
{
    if (!table->has_start_failures)
        return;
    table->has_start_failures = false;
    for (unsigned i = 0; i < table->queue->len; i++) {
        struct sched_job *job = g_ptr_array_index(table->queue, i);
        if (!job->status->n_start_failures)
            continue;
        table->has_start_failures = true;
        if (job->needs_failed_nodes_at != table->map->up_version)
            avoid_failed_nodes(table, job);
    }
}

bool job_table_is_outgrown(const struct job_table *table)
{
    return table->outgrown || map_lacks_a_kind(table->map) ||
           shapes_count(table->shapes) >
               2 * MAX(g_hash_table_size(table->by_id), table->queue->len) + SPARE_SHAPES_MAX;
}

/* Whether a node may take one user's job and refuse another's. */
static bool nodes_tell_users_apart(const struct resource_map *map)
{
    if (map->config->node_access == SINGLE_USER)
        return true;
    for (unsigned i = 0; i < map->node_count; i++) {
        const struct node_settings *settings = map->hosts[i].settings;
        if (settings->access == SINGLE_USER || settings->max_jobs_per_user ||
            settings->max_procs_per_user)
            return true;
    }
    for_each_job (stored, map->model->jobs)
        if (stored->spec && stored->spec->node_access == SINGLE_USER)
            return true;
    return false;
}

struct job_table *job_table_new(const struct model *model, struct moment moment)
{
    struct arena *arena = arena_new();
    struct job_table *table = arena_array(arena, struct job_table, 1);
    table->map = map_new(arena, model, moment, select_by_policy(model->config));
    table->zone_name = arena_printf(arena, "%s", g_time_zone_get_identifier(moment.zone));
    table->reservations = reservation_index_new(table->map);
    table->by_user = nodes_tell_users_apart(table->map);
    table->shapes = shapes_new(table->reservations, table->by_user);
    table->confined_shapes = memo_new(arena);
    table->policy = policy_new(model);
    table->queue = arena_list(arena);
    table->suspended = arena_list(arena);
    table->by_id = arena_table(arena, g_int64_hash, g_int64_equal);
    for_each_job (stored, model->active)
        job_table_follow(table, stored->id);
    return table;
}

void job_table_free(struct job_table *table)
{
    for (unsigned i = 0; i < table->queue->len; i++)
        if (!((struct sched_job *)table->queue->pdata[i])->is_other_class)
            drop_other_classes(table->queue->pdata[i]);
    job_table_tidy(table);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table->by_id);
    for (void *job; g_hash_table_iter_next(&iterator, NULL, &job);)
        free_job(job);
    policy_free(table->policy);
    arena_free(table->map->arena);
}
