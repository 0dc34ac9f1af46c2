/* From a request to chunks, in three steps: the units, the hosts that they are tied to, and what
 * each unit needs besides processors. Then the way back, for a job with no stored request. */
#include "sched/model/job_request.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "proto/error.h"
#include "proto/message.h"
#include "sched/model/job_checks.h"
#include "sched/model/split_request.h"
#include "sched/resource/features.h"

#define LAYOUT(name) WAKA__CHUNK__LAYOUT__LAYOUT_##name

struct expansion {
    struct arena *arena;
    const Waka__ResourceRequest *request;
    const Waka__Resources *per_task, *per_node, *per_job;
    size_t n_chunks;
    Waka__Chunk **chunks;
};

Waka__Resources *job_request_scope(struct arena *arena, Waka__Resources **scope)
{
    return *scope ?: (*scope = arena_message(arena, waka__resources));
}

Waka__Chunk *job_request_new_chunk(struct arena *arena, uint32_t count, uint32_t procs,
                                   Waka__Chunk__Layout layout)
{
    Waka__Chunk *chunk = arena_message(arena, waka__chunk);
    chunk->count = count;
    chunk->layout = layout;
    job_request_scope(arena, &chunk->unit)->procs = procs;
    return chunk;
}

void job_request_remove_gres(Waka__Gres **list, size_t *count, const char *name)
{
    size_t kept = 0, length = strlen(name);
    for (size_t i = 0; i < *count; i++)
        if (g_ascii_strncasecmp(list[i]->name, name, length) != 0 ||
            !strchr(":", list[i]->name[length]))
            list[kept++] = list[i];
    *count = kept;
}

static const Waka__Resources *or_nothing(const Waka__Resources *resources)
{
    static const Waka__Resources nothing = WAKA__RESOURCES__INIT;
    return resources ?: &nothing;
}

/* Too much for a field is too much for a job, so it is refused by the check of the chunks. */
static uint32_t narrow(uint64_t amount)
{
    return MIN(amount, UINT32_MAX);
}

/* Units */

static Waka__Chunk *add_copy(struct expansion *expansion, const Waka__Chunk *group)
{
    struct arena *arena = expansion->arena;
    const Waka__Resources *unit = or_nothing(group->unit);
    Waka__Chunk *chunk = job_request_new_chunk(arena, group->count, unit->procs, group->layout);
    chunk->host = group->host;
    chunk->tasks = group->tasks;
    chunk->host_filter = group->host_filter;
    chunk->split = group->split;
    chunk->unit->memory_mb = unit->memory_mb;
    for (size_t i = 0; i < unit->n_gres; i++)
        arena_append(arena, chunk->unit, gres, unit->gres[i]);
    for (size_t i = 0; i < group->n_features; i++)
        arena_append(arena, chunk, features, group->features[i]);
    arena_append(arena, expansion, chunks, chunk);
    return chunk;
}

/* Adds `count` units of `tasks` tasks each. */
static void add_units(struct expansion *expansion, uint32_t count, uint32_t tasks,
                      Waka__Chunk__Layout layout)
{
    if (!count || !tasks)
        return;
    uint64_t procs_per_task = MAX(expansion->per_task->procs, 1);
    Waka__Chunk *chunk =
        job_request_new_chunk(expansion->arena, count, narrow(tasks * procs_per_task), layout);
    chunk->tasks = procs_per_task > 1 ? tasks : 0;
    arena_append(expansion->arena, expansion, chunks, chunk);
}

/* A chunk has one count, so of a range of nodes the job gets the fewest that hold its tasks. */
static bool add_tasks_on_nodes(struct expansion *expansion, GError **error)
{
    const Waka__ResourceRequest *request = expansion->request;
    uint32_t nodes = request->nodes_min ?: 1, per_node = request->tasks_per_node;
    uint32_t tasks = request->tasks ?: narrow((uint64_t)nodes * MAX(per_node, 1));
    if (per_node && (tasks - 1) / per_node >= nodes)
        nodes = (tasks - 1) / per_node + 1;
    if (!nodes || nodes > tasks)
        return fail(error, INVALID, "%u tasks are too few for %u nodes", tasks, nodes);
    if (request->nodes_max && nodes > request->nodes_max)
        return fail(error, INVALID, "the job needs %u nodes, and may have at most %u", nodes,
                    request->nodes_max);
    Waka__Chunk__Layout layout = nodes > 1 ? LAYOUT(APART) : LAYOUT(NODES);
    add_units(expansion, tasks % nodes, tasks / nodes + 1, layout);
    add_units(expansion, nodes - tasks % nodes, tasks / nodes, layout);
    return true;
}

static bool add_tasks(struct expansion *expansion, GError **error)
{
    const Waka__ResourceRequest *request = expansion->request;
    uint32_t tasks = request->tasks, per_node = request->tasks_per_node;
    if (request->nodes_min > 1 || (request->nodes_max && (request->nodes_max < tasks || !tasks)))
        return add_tasks_on_nodes(expansion, error);
    if (per_node) {
        add_units(expansion, tasks / per_node, per_node, LAYOUT(NODES));
        add_units(expansion, 1, tasks % per_node, LAYOUT(NODES));
    } else {
        add_units(expansion, tasks, 1, LAYOUT(ANYWHERE));
    }
    return true;
}

static bool make_units(struct expansion *expansion, GError **error)
{
    const Waka__ResourceRequest *request = expansion->request;
    for (size_t i = 0; i < request->n_groups; i++)
        add_copy(expansion, request->groups[i]);
    if (!add_tasks(expansion, error))
        return false;
    if (!expansion->n_chunks)
        add_copy(expansion, job_request_new_chunk(expansion->arena, MAX(request->n_hosts, 1), 0,
                                                  LAYOUT(NODES)));

    /* A unit that is left with no processors gets its class's default. */
    uint64_t per_task = expansion->per_task->procs, per_node = request->tasks_per_node;
    for (size_t i = 0; i < expansion->n_chunks; i++) {
        Waka__Resources *unit = expansion->chunks[i]->unit;
        if (!unit->procs && (per_task || per_node || request->memory_per_proc_mb))
            unit->procs = narrow(MAX(per_task, 1) * MAX(per_node, 1));
    }
    return true;
}

/* One host takes all of a chunk that may share a node; otherwise there is a host for each unit. */
static bool tie_to_hosts(struct expansion *expansion, GError **error)
{
    size_t count = expansion->request->n_hosts;
    if (!count)
        return true;
    Waka__Chunk *first = expansion->chunks[0];
    if (expansion->n_chunks > 1 || *first->host ||
        (first->count != count && (count > 1 || chunk_is_spread(first))))
        return fail(error, INVALID,
                    "hostlist, or a host after the class's @, must name one host for each node "
                    "that the job asks for; or write nodes=HOST:ppn=N+HOST:ppn=N");
    first->count /= count;
    for (size_t i = 0; i < count; i++)
        (i ? add_copy(expansion, first) : first)->host = expansion->request->hosts[i];
    return true;
}

/* What each unit needs */

static uint64_t tasks_in_unit(const struct expansion *expansion, const Waka__Chunk *chunk)
{
    return chunk->tasks ?: MAX(chunk->unit->procs / MAX(expansion->per_task->procs, 1), 1);
}

/* The job's memory is spread over its processors. Of the ways of asking, the largest applies. */
static void give_memory(const struct expansion *expansion, Waka__Chunk *chunk, uint64_t job_procs)
{
    uint64_t procs = MAX(chunk->unit->procs, 1);
    const uint64_t asked_mb[] = {
        (expansion->per_job->memory_mb * procs + job_procs - 1) / job_procs,
        expansion->per_node->memory_mb,
        expansion->per_task->memory_mb * tasks_in_unit(expansion, chunk),
        expansion->request->memory_per_proc_mb * procs,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(asked_mb); i++)
        chunk->unit->memory_mb = MAX(chunk->unit->memory_mb, asked_mb[i]);
}

/* Adds `times` / `parts` of each generic resource of `scope`. */
static bool give_gres(struct arena *arena, Waka__Chunk *chunk, const Waka__Resources *scope,
                      uint64_t times, uint64_t parts, GError **error)
{
    for (size_t i = 0; i < scope->n_gres; i++) {
        Waka__Gres *gres = arena_copy(arena, scope->gres[i]);
        if (gres->count % parts)
            return fail(error, INVALID,
                        "%u of %s cannot be shared evenly by %" PRIu64 " nodes or tasks",
                        gres->count, gres->name, parts);
        gres->count = narrow(gres->count * times / parts);
        arena_append(arena, chunk->unit, gres, gres);
    }
    return true;
}

static bool equip_units(const struct expansion *expansion, struct job_size size, GError **error)
{
    struct arena *arena = expansion->arena;
    for (size_t i = 0; i < expansion->n_chunks; i++) {
        Waka__Chunk *chunk = expansion->chunks[i];
        give_memory(expansion, chunk, size.procs);
        chunk->host_filter = expansion->request->host_filter ?: chunk->host_filter;
        if (!give_gres(arena, chunk, expansion->per_task, tasks_in_unit(expansion, chunk), 1,
                       error) ||
            !give_gres(arena, chunk, expansion->per_node, 1, 1, error) ||
            !give_gres(arena, chunk, expansion->per_job, 1, size.units, error))
            return false;
    }
    return true;
}

static void give_features(const struct expansion *expansion)
{
    struct arena *arena = expansion->arena;
    for (size_t i = 0; i < expansion->request->n_features; i++)
        for (char **part = arena_words(arena, features_split_list(expansion->request->features[i]));
             *part; part++)
            for (size_t j = 0; j < expansion->n_chunks; j++)
                arena_append(arena, expansion->chunks[j], features, *part);
}

static bool make_spelt_chunks(struct expansion *expansion, GError **error)
{
    const Waka__ResourceRequest *request = expansion->request;
    if (*request->included_hosts || request->all_procs || request->all_memory || request->per_gpu ||
        request->tasks_per_gpu)
        return fail(error, INVALID, "the request has parts that need `splits_freely`");
    if (!make_units(expansion, error) || !tie_to_hosts(expansion, error))
        return false;
    /* This check bounds the numbers that are multiplied next. */
    Waka__JobSpec sized = {.n_chunks = expansion->n_chunks, .chunks = expansion->chunks};
    return job_check_chunks(&sized, error) && equip_units(expansion, job_size(&sized), error);
}

static bool make_free_chunk(struct expansion *expansion, GError **error)
{
    Waka__Chunk *chunk = split_request_chunk(expansion->arena, expansion->request, error);
    if (chunk)
        arena_append(expansion->arena, expansion, chunks, chunk);
    return chunk != NULL;
}

bool job_request_expand(struct arena *arena, Waka__JobSpec *spec, GError **error)
{
    const Waka__ResourceRequest *request = spec->request;
    if (!request)
        return true;
    struct expansion expansion = {arena, request, or_nothing(request->per_task),
                                  or_nothing(request->per_node), or_nothing(request->per_job)};
    if (!job_check_request(spec, error) ||
        !(request->splits_freely ? make_free_chunk : make_spelt_chunks)(&expansion, error))
        return false;
    give_features(&expansion);
    Waka__JobSpec sized = *spec;
    sized.n_chunks = expansion.n_chunks;
    sized.chunks = expansion.chunks;
    sized.n_tokens = request->n_gres;
    sized.tokens = request->gres;
    if (!job_check_chunks(&sized, error))
        return false;
    *spec = sized;
    return true;
}

/* From chunks to a request. What all chunks have alike goes into the request as a whole, where it
 * outlasts a change of the groups. */

static bool has_alike(const Waka__Chunk *group, const Waka__Chunk *first)
{
    Waka__Chunk ours = WAKA__CHUNK__INIT, theirs = WAKA__CHUNK__INIT;
    Waka__Resources our_unit = *group->unit, their_unit = *first->unit;
    our_unit.procs = their_unit.procs = 0;
    our_unit.memory_mb = their_unit.memory_mb = 0;
    ours.unit = &our_unit;
    ours.n_features = group->n_features;
    ours.features = group->features;
    theirs.unit = &their_unit;
    theirs.n_features = first->n_features;
    theirs.features = first->features;
    return message_equal(&ours, &theirs);
}

static void share_features_and_gres(struct arena *arena, Waka__ResourceRequest *request)
{
    const Waka__Chunk *first = request->groups[0];
    for (size_t i = 1; i < request->n_groups; i++)
        if (!has_alike(request->groups[i], first))
            return;
    request->n_features = first->n_features;
    request->features = first->features;
    job_request_scope(arena, &request->per_node)->n_gres = first->unit->n_gres;
    request->per_node->gres = first->unit->gres;
    for (size_t i = 0; i < request->n_groups; i++)
        request->groups[i]->n_features = request->groups[i]->unit->n_gres = 0;
}

/* Only the text of a job from format 1 tells that its memory is to grow with its processors. */
static void share_memory(struct arena *arena, Waka__ResourceRequest *request,
                         const Waka__JobSpec *spec)
{
    struct job_size size = job_size(spec);
    for (size_t i = 0; i < request->n_groups; i++) {
        const Waka__Resources *unit = request->groups[i]->unit;
        if (unit->memory_mb * size.procs != size.memory_mb * unit->procs)
            return;
    }
    if (strstr(spec->resource_list, "pmem="))
        request->memory_per_proc_mb = (size.memory_mb + size.procs - 1) / size.procs;
    else
        job_request_scope(arena, &request->per_job)->memory_mb = size.memory_mb;
    for (size_t i = 0; i < request->n_groups; i++)
        request->groups[i]->unit->memory_mb = 0;
}

bool job_request_is_implied(const Waka__JobSpec *spec)
{
    const Waka__ResourceRequest *request = spec->request;
    const Waka__Resources *per_job = or_nothing(request->per_job);
    Waka__ResourceRequest rest = *request;
    rest.n_groups = 0;
    rest.per_job = NULL;
    if (request->n_groups != 1 || waka__resource_request__get_packed_size(&rest) ||
        per_job->n_gres || per_job->memory_mb != job_size(spec).memory_mb)
        return false;
    const Waka__Resources *unit = or_nothing(request->groups[0]->unit);
    return unit->procs && !unit->memory_mb && !unit->n_gres && !request->groups[0]->n_features;
}

Waka__ResourceRequest *job_request_of(struct arena *arena, const Waka__JobSpec *spec)
{
    Waka__ResourceRequest from_chunks = WAKA__RESOURCE_REQUEST__INIT;
    from_chunks.n_groups = spec->n_chunks;
    from_chunks.groups = spec->chunks;
    from_chunks.n_gres = spec->n_tokens;
    from_chunks.gres = spec->tokens;
    Waka__ResourceRequest *request =
        arena_hold(arena, message_copy_known(spec->request ?: &from_chunks));
    for (size_t i = 0; i < request->n_groups; i++)
        job_request_scope(arena, &request->groups[i]->unit);
    if (!spec->request && request->n_groups) {
        share_features_and_gres(arena, request);
        share_memory(arena, request, spec);
    }
    return request;
}
