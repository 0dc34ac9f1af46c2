#include "sched/policy/class_sizes.h"

#include <inttypes.h>

#include "sched/config/named_limits.h"
#include "sched/model/job_request.h"
#include "sched/model/split.h"
#include "sched/policy/demand.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

static const struct credential_settings *class_of(const struct call *call,
                                                  const Waka__JobSpec *spec)
{
    const struct config *config = call->model->config;
    return config_credential(config, CREDENTIAL_CLASS,
                             *spec->queue ? spec->queue : config->default_class);
}

static bool is_route(const struct credential_settings *class)
{
    return class->route && *class->route;
}

/* Defaults */

static void copy_chunks(struct arena *arena, Waka__JobSpec *spec)
{
    Waka__Chunk **chunks = arena_array(arena, Waka__Chunk *, spec->n_chunks);
    for (size_t i = 0; i < spec->n_chunks; i++)
        chunks[i] = chunk_copy(arena, spec->chunks[i]);
    spec->chunks = chunks;
}

/* With its request stored, the job's defaults follow a later change of its size or its class. */
static void keep_request(const struct call *call, Waka__JobSpec *spec)
{
    if (!spec->request && model_has_format(call->model, 2))
        spec->request = job_request_of(call->arena, spec);
}

/* As the unit will have once the class has given its defaults. */
static int64_t procs_of(const Waka__Chunk *chunk, const struct credential_settings *class)
{
    if (chunk->unit->procs)
        return chunk->unit->procs;
    int64_t gpus = (int64_t)gres_count_called(chunk->unit->gres, chunk->unit->n_gres, GRES_GPUS);
    int64_t usual = chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE
                        ? 1
                        : MAX(class->default_tasks_per_node, 1);
    if (gpus && class->default_gpu_procs)
        usual = MIN(gpus * class->default_gpu_procs, JOB_PROCS_MAX);
    return gpus && class->gpu_procs_max ? MIN(usual, gpus * class->gpu_procs_max) : usual;
}

static void give_job_memory(const struct call *call, Waka__JobSpec *spec, int64_t memory_mb)
{
    struct job_size size = job_size(spec);
    if (size.memory_mb || !spec->n_chunks)
        return;
    const struct credential_settings *class = class_of(call, spec);
    copy_chunks(call->arena, spec);
    for (size_t i = 0; i < spec->n_chunks; i++) {
        Waka__Resources *unit = spec->chunks[i]->unit;
        unit->memory_mb = (memory_mb * MAX(unit->procs, 1) + size.procs - 1) / size.procs;
        if (class->proc_memory_max_mb)
            unit->memory_mb = MIN((int64_t)unit->memory_mb,
                                  class->proc_memory_max_mb * procs_of(spec->chunks[i], class));
    }
}

/* No job is to be refused for memory that it did not ask for. */
static int64_t within_bounds(const struct credential_settings *class, int64_t each_mb,
                             int64_t procs)
{
    each_mb = MAX(each_mb, (class->memory_min_mb + procs - 1) / procs);
    if (class->memory_max_mb)
        each_mb = MIN(each_mb, MAX(class->memory_max_mb / procs, 1));
    return MIN(each_mb, class->proc_memory_max_mb ?: (int64_t)JOB_MEMORY_MB_MAX / procs);
}

static void give_proc_memory(const struct call *call, Waka__JobSpec *spec, int64_t each_mb)
{
    const struct credential_settings *class = class_of(call, spec);
    int64_t procs = 0;
    bool lacks_memory = false;
    for (size_t i = 0; i < spec->n_chunks; i++) {
        procs += spec->chunks[i]->count * procs_of(spec->chunks[i], class);
        lacks_memory |= !spec->chunks[i]->unit->memory_mb;
    }
    if (!lacks_memory)
        return;
    keep_request(call, spec);
    copy_chunks(call->arena, spec);
    each_mb = within_bounds(class, each_mb, MAX(procs, 1));
    for (size_t i = 0; i < spec->n_chunks; i++) {
        Waka__Resources *unit = spec->chunks[i]->unit;
        unit->memory_mb = unit->memory_mb ?: (uint64_t)(each_mb * procs_of(spec->chunks[i], class));
    }
}

/* The default for each processor goes with each need's processors. A job that has all of a node's
 * processors has all of its memory with them. */
static void give_split_memory(const struct call *call, Waka__JobSpec *spec,
                              struct default_memory memory)
{
    const struct credential_settings *class = class_of(call, spec);
    struct job_size size = job_size(spec);
    if (size.memory_mb || job_split(spec)->all_memory)
        return;
    copy_chunks(call->arena, spec);
    Waka__Split *split = job_split(spec);
    if (!memory.is_per_proc) {
        uint64_t most_mb = class->proc_memory_max_mb * size.procs ?: UINT64_MAX;
        split->per_node->memory_mb = MAX(MIN((uint64_t)memory.size_mb, most_mb) / size.units, 1);
    } else if (split->all_procs && !class->memory_max_mb) {
        split->all_memory = true;
    } else {
        int64_t each_mb = within_bounds(class, memory.size_mb, (int64_t)size.procs);
        for_each_need (need, spec->chunks[0])
            need->each->memory_mb = each_mb * need->each->procs;
    }
}

void class_sizes_give_memory(const struct call *call, Waka__JobSpec *spec,
                             struct default_memory memory)
{
    if (memory.size_mb && job_split(spec))
        give_split_memory(call, spec, memory);
    else if (memory.size_mb)
        (memory.is_per_proc ? give_proc_memory : give_job_memory)(call, spec, memory.size_mb);
}

static bool says_procs(const Waka__ResourceRequest *request)
{
    return !request || (request->per_task && request->per_task->procs) ||
           (request->per_gpu && request->per_gpu->procs) || request->memory_per_proc_mb;
}

static void give_split_gpu_procs(Waka__Chunk *chunk, const struct credential_settings *class)
{
    int64_t each = MIN(class->default_gpu_procs, class->gpu_procs_max ?: INT64_MAX);
    for_each_need (need, chunk) {
        uint64_t gpus = gres_count_called(need->each->gres, need->each->n_gres, GRES_GPUS);
        need->each->procs = CLAMP(gpus * each, need->each->procs, JOB_PROCS_MAX);
    }
}

static void give_gpu_procs(const struct call *call, Waka__JobSpec *spec)
{
    const struct credential_settings *class = class_of(call, spec);
    if ((!class->default_gpu_procs && !class->gpu_procs_max) ||
        !demand_gres_of_spec(spec, GRES_GPUS))
        return;
    copy_chunks(call->arena, spec);
    for (size_t i = 0; i < spec->n_chunks; i++)
        spec->chunks[i]->unit->procs = procs_of(spec->chunks[i], class);
    if (job_split(spec) && !says_procs(spec->request))
        give_split_gpu_procs(spec->chunks[0], class);
}

void class_sizes_give_defaults(const struct call *call, Waka__JobSpec *spec)
{
    const struct credential_settings *class = class_of(call, spec);
    if (is_route(class)) {
        if (!class->default_memory.is_per_proc)
            class_sizes_give_memory(call, spec, class->default_memory);
        return;
    }
    give_gpu_procs(call, spec);
    class_sizes_give_memory(call, spec, class->default_memory);
    class_sizes_give_memory(call, spec, (struct default_memory){class->proc_memory_max_mb, true});
}

static void take_sizes(Waka__Chunk *chunk, const Waka__Chunk *asked)
{
    struct chunk_needs ours = chunk_needs_on(chunk, 0), theirs = chunk_needs_on(asked, 0);
    for (size_t i = 0; i < MIN(ours.count, theirs.count); i++) {
        ours.items[i].each->procs = theirs.items[i].each->procs;
        ours.items[i].each->memory_mb = theirs.items[i].each->memory_mb;
    }
    chunk->split->all_memory = asked->split->all_memory;
    chunk->split->nodes_max = asked->split->nodes_max;
}

void class_sizes_drop_defaults(const struct call *call, Waka__JobSpec *spec, const char *old_class)
{
    const struct credential_settings *class =
        config_credential(call->model->config, CREDENTIAL_CLASS, old_class);
    Waka__JobSpec asked = *spec;
    if (!spec->request || !job_request_expand(call->arena, &asked, NULL) ||
        asked.n_chunks != spec->n_chunks)
        return;
    if (job_split(spec) && job_split(&asked))
        take_sizes(spec->chunks[0], asked.chunks[0]);
    else if (job_split(spec) && !job_split(spec)->per_node->memory_mb &&
             !job_split(spec)->per_node->n_gres)
        spec->chunks[0]->split = NULL;
    for (size_t i = 0; i < spec->n_chunks; i++) {
        Waka__Resources *unit = spec->chunks[i]->unit;
        if (class->default_gpu_procs && gres_count_called(unit->gres, unit->n_gres, GRES_GPUS))
            unit->procs = asked.chunks[i]->unit->procs;
        if (class->default_memory.is_per_proc || class->proc_memory_max_mb)
            unit->memory_mb = asked.chunks[i]->unit->memory_mb;
    }
}

/* Bounds */

/* The processors and the memory of the class's largest nodes, or of its smallest. */
static Waka__Resources node_size(const struct call *call, const Waka__JobSpec *spec,
                                 bool is_largest)
{
    const struct credential_settings *class = class_of(call, spec);
    g_autoptr(GPtrArray) nodes = model_nodes_in(call->model, class->hosts);
    Waka__Resources size = WAKA__RESOURCES__INIT;
    for (unsigned i = 0; i < nodes->len; i++) {
        const Waka__Resources *capacity = ((const struct node *)nodes->pdata[i])->profile->capacity;
        if (i == 0 || (capacity->procs > size.procs) == is_largest)
            size.procs = capacity->procs;
        if (i == 0 || (capacity->memory_mb > size.memory_mb) == is_largest)
            size.memory_mb = capacity->memory_mb;
    }
    if (class->procs_per_node.set)
        size.procs = MIN(size.procs, class->procs_per_node.hard);
    return size;
}

Waka__JobSpec class_sizes_extreme(const struct call *call, const Waka__JobSpec *spec,
                                  bool is_largest)
{
    Waka__JobSpec sized = *spec;
    if (!job_split(spec))
        return sized;
    copy_chunks(call->arena, &sized);
    Waka__Chunk *chunk = sized.chunks[0];
    Waka__Split *split = chunk->split;
    if (is_largest && (split->nodes_max || !split->has_unit_per_node))
        split->nodes_min =
            MAX(MIN(split_most_nodes(chunk), call->model->nodes->len), split->nodes_min);
    if (split->has_unit_per_node)
        chunk->count = split->nodes_min;
    if (split->all_procs || split->all_memory) {
        Waka__Resources whole = node_size(call, spec, is_largest);
        split->per_node->procs = split->all_procs ? whole.procs : split->per_node->procs;
        split->per_node->memory_mb =
            split->all_memory ? whole.memory_mb : split->per_node->memory_mb;
    }
    return sized;
}

/* Takes `limit` and `asked`. */
static bool refuse(const Waka__JobSpec *spec, const char *name, char *limit, char *asked,
                   GError **error)
{
    (void)fail(error, REFUSED, "%s of class %s is %s, and this job asks for %s", name, spec->queue,
               limit, asked);
    g_free(limit);
    g_free(asked);
    return false;
}

static char *count_format(uint64_t count)
{
    return g_strdup_printf("%" PRIu64, count);
}

/* As in Torque, a job that does not say how much memory it needs passes both limits on it. */
static bool check_totals(const struct credential_settings *class, const Waka__JobSpec *spec,
                         GError **error)
{
    struct job_size size = job_size(spec);
    int64_t memory_mb = (int64_t)size.memory_mb;
    /* Each chunk's share of `mem` was rounded up. */
    if (class->memory_max_mb && memory_mb - (int64_t)size.units >= class->memory_max_mb)
        return refuse(spec, "MAX.MEM", size_format(class->memory_max_mb), size_format(memory_mb),
                      error);
    if (memory_mb && memory_mb < class->memory_min_mb)
        return refuse(spec, "MIN.MEM", size_format(class->memory_min_mb), size_format(memory_mb),
                      error);
    if (spec->walltime_s < class->walltime_min_s)
        return refuse(spec, "MIN.WCLIMIT", duration_format(class->walltime_min_s),
                      duration_format(spec->walltime_s), error);
    if ((int64_t)size.procs < class->procs_min)
        return refuse(spec, "MIN.PROC", count_format(class->procs_min), count_format(size.procs),
                      error);
    return (int64_t)size.units >= class->nodes_min ||
           refuse(spec, "MIN.NODE", count_format(class->nodes_min), count_format(size.units),
                  error);
}

static bool check_memory_of(const Waka__JobSpec *spec, uint64_t most_mb, uint64_t memory_mb,
                            uint64_t procs, GError **error)
{
    uint64_t procs_needed = (memory_mb + most_mb - 1) / most_mb;
    if (procs_needed <= procs)
        return true;
    g_autofree char *memory = size_format(memory_mb);
    return refuse(spec, "MAX.PMEM", size_format(most_mb),
                  g_strdup_printf("%s with %" PRIu64 " processor%s; that memory needs %" PRIu64,
                                  memory, procs, procs == 1 ? "" : "s", procs_needed),
                  error);
}

/* A job with a split is judged as a whole, unless it leaves no processor without memory. */
static bool check_proc_memory(const struct credential_settings *class, const Waka__JobSpec *spec,
                              GError **error)
{
    uint64_t most_mb = class->proc_memory_max_mb;
    const Waka__Split *split = job_split(spec);
    if (!most_mb || (split && split->all_procs))
        return true;
    if (split && split->all_memory)
        return refuse(spec, "MAX.PMEM", size_format(most_mb),
                      g_strdup("all of a node's memory without all of its processors"), error);
    if (split)
        return check_memory_of(spec, most_mb, job_size(spec).memory_mb, job_size(spec).procs,
                               error);
    for (size_t i = 0; i < spec->n_chunks; i++)
        if (!check_memory_of(spec, most_mb, spec->chunks[i]->unit->memory_mb,
                             spec->chunks[i]->unit->procs, error))
            return false;
    return true;
}

static bool check_gpu_procs(const struct credential_settings *class, const Waka__JobSpec *spec,
                            GError **error)
{
    int64_t gpus = class->gpu_procs_max ? demand_gres_of_spec(spec, GRES_GPUS) : 0;
    int64_t procs = gpus ? (int64_t)job_size(spec).procs : 0;
    return procs <= gpus * class->gpu_procs_max ||
           refuse(spec, "MAX.PROCPERGPU", count_format(class->gpu_procs_max),
                  g_strdup_printf("%" PRId64 " processors with %" PRId64 " GPU%s", procs, gpus,
                                  gpus == 1 ? "" : "s"),
                  error);
}

static bool check_least_gres(const struct credential_settings *class, const Waka__JobSpec *spec,
                             GError **error)
{
    g_autoptr(GPtrArray) limits = named_limits_of(class, NAMED_JOB_MIN, WHOLE_CREDENTIAL);
    for_each_named_limit (named, limits) {
        int64_t asked = demand_gres_of_spec(spec, named->gres);
        if (asked < named->limit.hard)
            return refuse(spec, named->limit.name, count_format(named->limit.hard),
                          asked ? count_format(asked) : g_strdup("none"), error);
    }
    return true;
}

/* On a route, a job has yet to get its processors. */
bool class_sizes_check(const struct call *call, const Waka__JobSpec *spec, GError **error)
{
    const struct credential_settings *class = class_of(call, spec);
    Waka__JobSpec least = class->memory_max_mb || class->gpu_procs_max
                              ? class_sizes_extreme(call, spec, false)
                              : *spec;
    return check_totals(class, &least, error) &&
           (!class->named_limits || check_least_gres(class, spec, error)) &&
           (is_route(class) ||
            (check_proc_memory(class, spec, error) && check_gpu_procs(class, &least, error)));
}
