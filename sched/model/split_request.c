/* The steps: settle the GPUs on one way of counting them; settle the tasks and the nodes; say what
 * each needs; and drop the split if it leaves no choice, since plain chunks are quicker to place.
 *
 *     request                                  chunk
 *     12 tasks                                 12 x 1 processor, anywhere
 *     2 nodes, 3 tasks on each, 8 GB a node    2 x (3 processors, 8 GB), apart
 *     2 nodes, 5 tasks                         5 x 1 processor, split over 2 nodes */
#include "sched/model/split_request.h"

#include "proto/base/idioms.h"
#include "sched/resource/gres.h"
#include "sched/text/hostlist.h"

struct geometry {
    struct arena *arena;
    const Waka__ResourceRequest *request;
    uint64_t tasks, tasks_per_node, nodes_min, nodes_max; /* 0: not said. */
    /* At most one is left once the GPUs are settled. */
    Waka__Gres *task_gpus, *node_gpus, *job_gpus;
    uint32_t tasks_per_gpu; /* Then `tasks` and `tasks_per_node` count groups of so many. */
    Waka__Chunk *chunk;
};

/* Too much for a field is too much for a job, so it is refused by the check of the chunk. */
static uint32_t narrow(uint64_t amount)
{
    return MIN(amount, UINT32_MAX);
}

static Waka__Resources given(const Waka__Resources *scope)
{
    return scope ? *scope : (Waka__Resources)WAKA__RESOURCES__INIT;
}

/* GPUs */

static bool is_gpus(const Waka__Gres *gres)
{
    return gres_is_called(gres->name, GRES_GPUS);
}

static Waka__Gres *first_gpus(const Waka__Resources *scope)
{
    for (size_t i = 0; scope && i < scope->n_gres; i++)
        if (is_gpus(scope->gres[i]))
            return scope->gres[i];
    return NULL;
}

/* Sets `count` to whole / part, which must agree with what it was. */
static bool derive(uint64_t *count, uint64_t whole, uint64_t part, const char *what, GError **error)
{
    if (whole % part || (*count && *count != whole / part))
        return fail(error, INVALID, "the job's GPUs do not divide evenly among its %s", what);
    *count = whole / part;
    return true;
}

/* `kept` is to stand for `dropped` too, so it takes its type. */
static bool absorb(struct arena *arena, Waka__Gres **kept, Waka__Gres **dropped, GError **error)
{
    const char *name = (*kept)->name, *other = g_steal_pointer(dropped)->name;
    if (!gres_has_type(name))
        *kept = gres_new(arena, other, (*kept)->count);
    return !gres_has_type(name) || gres_is_called(name, other) ||
           fail(error, INVALID, "the job asks for both %s and %s", name, other);
}

static bool settle_job_gpus(struct geometry *geometry, GError **error)
{
    uint32_t total = geometry->job_gpus->count;
    if (geometry->task_gpus &&
        !derive(&geometry->tasks, total, geometry->task_gpus->count, "tasks", error))
        return false;
    if (geometry->node_gpus) {
        uint64_t nodes = geometry->nodes_min == geometry->nodes_max ? geometry->nodes_min : 0;
        if (!derive(&nodes, total, geometry->node_gpus->count, "nodes", error))
            return false;
        geometry->nodes_min = geometry->nodes_max = nodes;
    }
    Waka__Gres **kept = geometry->node_gpus ? &geometry->node_gpus : &geometry->task_gpus;
    return !*kept || absorb(geometry->arena, kept, &geometry->job_gpus, error);
}

/* The tasks of one GPU become one task, which has that GPU. */
static bool group_tasks_by_gpu(struct geometry *geometry, GError **error)
{
    uint32_t each = geometry->tasks_per_gpu;
    if (geometry->task_gpus)
        return fail(error, INVALID, "give tasks for each GPU or GPUs for each task, not both");
    if (geometry->tasks % each || geometry->tasks_per_node % each)
        return fail(error, INVALID, "the job's tasks do not divide evenly among its GPUs");
    geometry->tasks /= each;
    geometry->tasks_per_node /= each;
    geometry->task_gpus = gres_new(geometry->arena, GRES_GPUS, 1);
    return true;
}

static bool settle_gpus(struct geometry *geometry, GError **error)
{
    if ((geometry->tasks_per_gpu && !group_tasks_by_gpu(geometry, error)) ||
        (geometry->job_gpus && !settle_job_gpus(geometry, error)))
        return false;
    if (!geometry->task_gpus || !geometry->node_gpus)
        return true;
    uint64_t most = geometry->node_gpus->count / geometry->task_gpus->count;
    if (MAX(geometry->tasks_per_node, 1) > most)
        return fail(error, INVALID, "the tasks on a node need more GPUs than the job has there");
    geometry->tasks_per_node = geometry->tasks_per_node ?: most;
    return absorb(geometry->arena, &geometry->node_gpus, &geometry->task_gpus, error);
}

/* Tasks and nodes */

/* A list of more nodes than the job can have is one to choose from. */
static bool include_hosts(struct geometry *geometry, GError **error)
{
    char *text = geometry->request->included_hosts;
    if (!*text)
        return true;
    char **names = hostlist_expand(text, error);
    if (!names)
        return false;
    Waka__Split *split = geometry->chunk->split;
    GHashTable *seen = arena_table(geometry->arena, g_str_hash, g_str_equal);
    for (char **name = arena_words(geometry->arena, names); *name; name++)
        if (g_hash_table_add(seen, *name))
            arena_append(geometry->arena, split, included_hosts, *name);
    size_t count = split->n_included_hosts;
    if (count <= (geometry->nodes_max ?: count) && count <= (geometry->tasks ?: count)) {
        geometry->nodes_min = MAX(geometry->nodes_min, count);
        return true;
    }
    const Waka__HostFilter *filter = geometry->request->host_filter;
    if (filter && *filter->allowed)
        return fail(error, INVALID, "the job names more nodes than it can have");
    split->n_included_hosts = 0;
    geometry->chunk->host_filter = arena_message(geometry->arena, waka__host_filter);
    geometry->chunk->host_filter->allowed = text;
    geometry->chunk->host_filter->excluded = filter ? filter->excluded : "";
    return true;
}

/* No node is left without a task. */
static bool settle_nodes(struct geometry *geometry, GError **error)
{
    Waka__Split *split = geometry->chunk->split;
    uint64_t tasks = geometry->tasks, per_node = geometry->tasks_per_node;
    uint64_t least = MAX(geometry->nodes_min, 1), most = geometry->nodes_max;
    if (most && most < least)
        return fail(error, INVALID, "the range of nodes runs backwards");
    if (tasks && per_node)
        least = MAX(least, (tasks + per_node - 1) / per_node);
    if (most && most < least)
        return fail(error, INVALID, "the job needs %u nodes, and may have at most %u",
                    narrow(least), narrow(most));
    if (!most && (tasks ? per_node > 0 : !geometry->job_gpus))
        most = least;
    uint64_t useful = MIN(tasks ?: UINT32_MAX, split->gpus ?: UINT32_MAX);
    split->nodes_min = narrow(MIN(least, tasks ?: least));
    split->nodes_max = narrow(most || split->nodes_min == useful ? MIN(most ?: useful, useful) : 0);
    split->wants_most_nodes = split->nodes_max > split->nodes_min;
    split->has_unit_per_node = !tasks;
    split->units_per_node_max = tasks ? narrow(per_node) : 0;
    geometry->chunk->count = narrow(tasks) ?: split->nodes_min;
    return split->nodes_min <= useful ||
           fail(error, INVALID, "%u GPUs are too few for %u nodes", split->gpus, split->nodes_min);
}

/* Needs */

/* Gives `need` what `times` of the scope's generic resources come to, with `gpus` for its first
 * GPUs, and then the processors and memory that go with them. */
static void fill_need(const struct geometry *geometry, Waka__Resources *need,
                      const Waka__Resources *scope, const Waka__Gres *gpus, uint64_t times)
{
    struct arena *arena = geometry->arena;
    if (gpus)
        gres_add(arena, need, gpus->name, narrow(gpus->count * times));
    for (size_t i = 0; scope && i < scope->n_gres; i++)
        if (scope->gres[i] != first_gpus(scope))
            gres_add(arena, need, scope->gres[i]->name, narrow(scope->gres[i]->count * times));

    Waka__Resources per_gpu = given(geometry->request->per_gpu);
    uint64_t count = narrow(gres_count_called(need->gres, need->n_gres, GRES_GPUS));
    need->procs = narrow(MAX(need->procs, count * per_gpu.procs));
    need->memory_mb = MAX(need->memory_mb, count * narrow(per_gpu.memory_mb));
    need->memory_mb =
        MAX(need->memory_mb, (uint64_t)need->procs * narrow(geometry->request->memory_per_proc_mb));
}

static void fill_needs(const struct geometry *geometry)
{
    const Waka__ResourceRequest *request = geometry->request;
    Waka__Chunk *chunk = geometry->chunk;
    Waka__Split *split = chunk->split;
    uint64_t groups = split->has_unit_per_node ? MAX(geometry->tasks_per_node, 1) : 1;
    chunk->tasks = narrow(groups * MAX(geometry->tasks_per_gpu, 1));

    Waka__Resources task = given(request->per_task);
    chunk->unit->procs = narrow((uint64_t)chunk->tasks * MAX(task.procs, 1));
    chunk->unit->memory_mb = (uint64_t)chunk->tasks * narrow(task.memory_mb);
    fill_need(geometry, chunk->unit, request->per_task, geometry->task_gpus, groups);
    split->per_node->memory_mb = given(request->per_node).memory_mb;
    fill_need(geometry, split->per_node, request->per_node, geometry->node_gpus, 1);
    if (geometry->job_gpus)
        fill_need(geometry, split->per_gpu, NULL,
                  gres_new(geometry->arena, geometry->job_gpus->name, 1), 1);

    /* The job's memory is spread over its units, of which there are at least so many. */
    uint64_t job_mb = given(request->per_job).memory_mb;
    chunk->unit->memory_mb =
        MAX(chunk->unit->memory_mb, (job_mb + chunk->count - 1) / chunk->count);
}

/* Plain chunks */

static bool is_same_on_each_node(const Waka__Chunk *chunk)
{
    const Waka__Split *split = chunk->split;
    uint64_t nodes = split->nodes_min;
    return nodes == split->nodes_max &&
           (nodes == 1 ||
            ((!split->gpus || split->gpus == nodes) &&
             (chunk->count == nodes || chunk->count == nodes * split->units_per_node_max)));
}

static void make_unit_per_node(const struct geometry *geometry)
{
    Waka__Chunk *chunk = geometry->chunk;
    uint32_t nodes = chunk->split->nodes_min;
    Waka__Resources *whole = arena_message(geometry->arena, waka__resources);
    for_each_need (need, chunk) {
        uint64_t times = need->times / nodes;
        whole->procs = narrow(MAX(whole->procs, times * need->each->procs));
        whole->memory_mb = MAX(whole->memory_mb, times * narrow(need->each->memory_mb));
        for (size_t i = 0; i < need->each->n_gres; i++)
            arena_append(geometry->arena, whole, gres,
                         gres_new(geometry->arena, need->each->gres[i]->name,
                                  narrow(times * need->each->gres[i]->count)));
    }
    chunk->tasks = narrow((uint64_t)chunk->tasks * (chunk->count / nodes));
    chunk->count = nodes;
    chunk->unit = whole;
    chunk->layout =
        nodes > 1 ? WAKA__CHUNK__LAYOUT__LAYOUT_APART : WAKA__CHUNK__LAYOUT__LAYOUT_NODES;
    chunk->split = NULL;
}

static void drop_needless_split(const struct geometry *geometry)
{
    Waka__Chunk *chunk = geometry->chunk;
    const Waka__Split *split = chunk->split;
    if (split->all_procs || split->all_memory || split->n_included_hosts)
        return;
    if (is_same_on_each_node(chunk))
        make_unit_per_node(geometry);
    else if (split->nodes_min == 1 && !split->nodes_max && !split->gpus &&
             !split->per_node->memory_mb && !split->per_node->n_gres)
        chunk->split = NULL;
}

/* A lone task with GPUs, whose processors nobody has counted, gets its class's default. */
static void leave_defaults(const struct geometry *geometry)
{
    const Waka__ResourceRequest *request = geometry->request;
    Waka__Chunk *chunk = geometry->chunk;
    if (!chunk->split && chunk->unit->procs == 1 && first_gpus(chunk->unit) &&
        !given(request->per_task).procs && !given(request->per_gpu).procs &&
        !request->memory_per_proc_mb)
        chunk->unit->procs = 0;
    else if (!chunk->split && chunk->tasks == chunk->unit->procs)
        chunk->tasks = 0;
}

Waka__Chunk *split_request_chunk(struct arena *arena, const Waka__ResourceRequest *request,
                                 GError **error)
{
    struct geometry geometry = {
        arena,
        request,
        request->tasks,
        request->tasks_per_node,
        request->nodes_min,
        request->nodes_max,
        first_gpus(request->per_task),
        first_gpus(request->per_node),
        first_gpus(request->per_job),
        request->tasks_per_gpu,
        arena_message(arena, waka__chunk),
    };
    if (request->n_groups || request->n_hosts)
        return fail_null(error, INVALID,
                         "nodes, select and hostlist spell out each node, so they do not go with "
                         "an option that leaves the split over nodes open");
    if (given(request->per_job).n_gres > (geometry.job_gpus ? 1 : 0))
        return fail_null(error, INVALID, "only one kind of GPU can be counted for the whole job");

    Waka__Chunk *chunk = geometry.chunk;
    chunk->layout = WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;
    chunk->host_filter = request->host_filter;
    chunk->unit = arena_message(arena, waka__resources);
    Waka__Split *split = chunk->split = arena_message(arena, waka__split);
    split->per_node = arena_message(arena, waka__resources);
    split->per_gpu = arena_message(arena, waka__resources);
    split->all_procs = request->all_procs;
    split->all_memory = request->all_memory;
    if (!settle_gpus(&geometry, error) || !include_hosts(&geometry, error))
        return NULL;
    split->gpus = geometry.job_gpus ? geometry.job_gpus->count : 0;
    if (!settle_nodes(&geometry, error))
        return NULL;
    fill_needs(&geometry);
    drop_needless_split(&geometry);
    leave_defaults(&geometry);
    return chunk;
}
