#include "sched/place/shape.h"

#include "proto/base/idioms.h"
#include "proto/message.h"
#include "sched/model/split.h"
#include "sched/resource/features.h"

struct shapes {
    struct resource_map *map;
    struct reservation_index *reservations;
    struct candidate_index *index;
    bool by_user;
    struct memo *all, *families;
};

/* One job's request, while its shape is found. */
struct shape_request {
    const Waka__JobSpec *spec;
    const struct job_policy *policy;
    struct reservation_access *access;
    const struct partition_set *partition_set;
    const struct nodeset *avoided; /* Equal sets are one pointer. NULL for none. */
    bool has_host_limits;
};

struct shapes *shapes_new(struct reservation_index *reservations, bool by_user)
{
    struct resource_map *map = reservations->map;
    return arena_struct(map->arena, struct shapes, map, reservations, candidates_index_new(map),
                        by_user, memo_new(map->arena), memo_new(map->arena));
}

unsigned shapes_count(const struct shapes *shapes)
{
    return memo_count(shapes->all);
}

bool shapes_filter_out(struct shapes *shapes, const struct chunk *chunk,
                       const struct sched_node *host)
{
    const Waka__HostFilter *filter = chunk->asked->host_filter;
    return filter && !nodeset_has(candidates_of_filter(shapes->index, filter), host->index);
}

static const int32_t *packed_need(const struct resource_map *map, struct shape *shape,
                                  const Waka__Resources *need)
{
    int32_t *amount = arena_array(map->arena, int32_t, map->kinds.count);
    if (need && !kinds_pack(&map->kinds, need, amount))
        shape->lacking = "a generic resource that no node has";
    return amount;
}

static const struct nodeset *included_nodes(struct resource_map *map, struct shape *shape,
                                            const Waka__Split *asked)
{
    struct nodeset *nodes = map_nodeset(map);
    for (size_t i = 0; i < asked->n_included_hosts; i++) {
        const struct sched_node *host = map_node(map, asked->included_hosts[i]);
        if (host)
            nodeset_put(nodes, host->index, true);
        else
            shape->lacking =
                arena_printf(map->arena, "the node %s, which is unknown", asked->included_hosts[i]);
    }
    return nodes;
}

static uint64_t memory_per_proc_of(const Waka__JobSpec *spec)
{
    return spec->request ? spec->request->memory_per_proc_mb : 0;
}

static struct shape_split *new_split(struct resource_map *map, struct shape *shape,
                                     const Waka__JobSpec *spec)
{
    const Waka__Split *asked = job_split(spec);
    int32_t *least = arena_array(map->arena, int32_t, map->kinds.count);
    struct shape_split *split = arena_struct(
        map->arena, struct shape_split, asked, packed_need(map, shape, asked->per_node),
        packed_need(map, shape, asked->gpus ? asked->per_gpu : NULL), least,
        memory_per_proc_of(spec),
        asked->n_included_hosts ? included_nodes(map, shape, asked) : NULL,
        (int32_t)split_most_nodes(spec->chunks[0]));
    for (unsigned kind = 0; kind < map->kinds.count; kind++)
        least[kind] =
            MAX(shape->chunks->unit[kind], MAX(split->per_node[kind], split->per_gpu[kind]));
    return split;
}

static struct candidate_set *without_nodes(struct shapes *shapes,
                                           const struct candidate_set *candidates,
                                           const struct nodeset *avoided)
{
    g_autofree struct nodeset *nodes = nodeset_copy(candidates->nodes);
    nodeset_drop(nodes, avoided);
    return candidates_of_nodes(shapes->index, nodes);
}

static void make_chunk(struct shapes *shapes, struct shape *shape,
                       const struct shape_request *request, unsigned order)
{
    struct resource_map *map = shapes->map;
    const Waka__Chunk *asked = request->spec->chunks[order];
    if (request->policy->flags & FLAG_IGNORE_HOSTLIST) {
        Waka__Chunk *anywhere = arena_copy(map->arena, asked);
        anywhere->host = "";
        asked = anywhere;
    }
    struct chunk *chunk = &shape->chunks[order];
    chunk->asked = asked;
    chunk->order = order;
    chunk->count = shape->chunk_count == 1 ? 0 : (int32_t)MIN(asked->count, AMOUNT_MAX);
    int32_t *unit =
        (int32_t *)(shape->chunks + shape->chunk_count) + (size_t)order * map->kinds.count;
    if (asked->unit && !kinds_pack(&map->kinds, asked->unit, unit))
        shape->lacking = "a generic resource that no node has";
    unit[KIND_PROCS] = MAX(unit[KIND_PROCS], 1);
    chunk->unit = unit;
    chunk->spread = asked->layout != WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE && !*asked->host &&
                    (chunk->unit[KIND_PROCS] > 1 || map->config->node_match & MATCH_EXACT_NODE ||
                     asked->layout == WAKA__CHUNK__LAYOUT__LAYOUT_APART);

    struct node_constraints constraints = {request->partition_set, request->access,
                                           request->policy->class->hosts};
    if (asked->split)
        shape->split = new_split(map, shape, request->spec);
    chunk->candidates = candidates_of_chunk(shapes->index, constraints, asked,
                                            shape->split ? shape->split->least : chunk->unit);
    if (request->avoided)
        chunk->candidates = without_nodes(shapes, chunk->candidates, request->avoided);
}

static int compare_choice(const void *left_chunk, const void *right_chunk, void *unused)
{
    const struct chunk *left = left_chunk;
    const struct chunk *right = right_chunk;
    return (int)left->candidates->node_count - (int)right->candidates->node_count
               ?: right->unit[KIND_PROCS] - left->unit[KIND_PROCS];
}

static void list_tokens(const struct resource_map *map, struct shape *shape,
                        const Waka__JobSpec *spec)
{
    shape->tokens = placement_empty(map);
    for (size_t i = 0; i < spec->n_tokens; i++) {
        const char *name = spec->tokens[i]->name;
        struct sched_node *host = map_token_pool(map, name);
        if (!host)
            shape->lacking = arena_printf(map->arena, "tokens of %s, which are not declared", name);
        else if (!gres_find(spec->tokens, i, name))
            placement_add(&shape->tokens, host)->amount[KIND_TOKENS] =
                amount_quantity(gres_count(spec->tokens, spec->n_tokens, name));
    }
    if (shape->tokens.count)
        arena_keep(map->arena, shape->tokens.bytes, g_free);
}

static void make_chunks(struct shapes *shapes, struct shape *shape,
                        const struct shape_request *request)
{
    shape->least_procs = AMOUNT_MAX;
    for (unsigned i = 0; i < shape->chunk_count; i++) {
        make_chunk(shapes, shape, request, i);
        shape->least_procs = MIN(shape->least_procs, shape->chunks[i].unit[KIND_PROCS]);
    }
    if (shape->chunk_count == 1) {
        shape->candidates = shape->chunks->candidates;
        return;
    }
    g_autofree struct nodeset *usable = nodeset_new(shapes->map->node_count);
    for (unsigned i = 0; i < shape->chunk_count; i++)
        nodeset_join(usable, shape->chunks[i].candidates->nodes);
    shape->candidates = candidates_of_nodes(shapes->index, usable);
    g_qsort_with_data(shape->chunks, (int)shape->chunk_count, sizeof(struct chunk), compare_choice,
                      NULL);
}

/* A job stays within one partition, so a common choice of features narrows its partitions. */
static const struct nodeset *const *partitions_of(struct shapes *shapes,
                                                  const struct shape_request *request)
{
    const Waka__Chunk *first = request->spec->n_chunks ? request->spec->chunks[0] : NULL;
    for (size_t i = 0; first && i < first->n_features; i++)
        if (feature_is_common_choice(first->features[i]))
            return candidates_partitions_by_feature(shapes->index, request->partition_set,
                                                    first->features[i]);
    return request->partition_set->partitions;
}

static struct shape *new_shape(struct shapes *shapes, const struct shape_request *request)
{
    struct resource_map *map = shapes->map;
    const Waka__JobSpec *spec = arena_hold(map->arena, message_ref(request->spec));
    const struct limit *per_node = &request->policy->class->procs_per_node;
    size_t chunk_bytes = sizeof(struct chunk) + map->kinds.count * sizeof(int32_t);
    struct shape *shape =
        arena_keep(map->arena, g_malloc0(sizeof *shape + spec->n_chunks * chunk_bytes), g_free);
    *shape = (struct shape){
        .access = request->access,
        .avoided = request->avoided,
        .partitions = partitions_of(shapes, request),
        .chunk_count = spec->n_chunks,
        .lacking = spec->n_chunks ? NULL : "no node",
        .node_access = request->policy->flags & FLAG_DEDICATED
                           ? MAX(spec->node_access, WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB)
                           : spec->node_access,
        .procs_per_node_max = per_node->set ? (int32_t)MIN(per_node->hard, AMOUNT_MAX) : AMOUNT_MAX,
    };
    map->has_unshared_jobs |= shape->node_access > WAKA__NODE_ACCESS__NODE_ACCESS_SHARED;
    make_chunks(shapes, shape, request);
    list_tokens(map, shape, spec);
    return shape;
}

static void key_gres(struct memo *memo, Waka__Gres *const *gres, size_t count)
{
    memo_add(memo, count);
    for (size_t i = 0; i < count; i++) {
        memo_add_text(memo, gres[i]->name);
        memo_add(memo, gres[i]->count);
    }
}

static const Waka__Resources *unit_of(const Waka__Chunk *chunk)
{
    static const Waka__Resources nothing = WAKA__RESOURCES__INIT;
    return chunk->unit ?: &nothing;
}

/* The job's limits bear on the size that it gets. */
static void key_split(struct memo *memo, const struct shape_request *request,
                      const Waka__Chunk *chunk)
{
    const Waka__Split *split = chunk->split;
    const uint32_t numbers[] = {
        split->nodes_min, split->nodes_max,  split->wants_most_nodes,  split->units_per_node_max,
        split->all_procs, split->all_memory, split->has_unit_per_node, split->gpus};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        memo_add(memo, numbers[i]);
    memo_add_pointer(memo, request->policy);
    memo_add(memo, memory_per_proc_of(request->spec));
    for_each_need (need, chunk) {
        memo_add(memo, need->times << 32 | need->each->procs);
        memo_add(memo, need->each->memory_mb);
        key_gres(memo, need->each->gres, need->each->n_gres);
    }
    memo_add(memo, split->n_included_hosts);
    for (size_t i = 0; i < split->n_included_hosts; i++)
        memo_add_text(memo, split->included_hosts[i]);
}

/* Everything that new_shape() reads, and all else that decides whether a job fits, but for the
 * sizes of its chunks. */
static void key_request(struct memo *memo, const struct shape_request *request, bool by_user)
{
    const Waka__JobSpec *spec = request->spec;
    const struct job_policy *policy = request->policy;
    memo_add_pointer(memo, request->access);
    memo_add_pointer(memo, request->partition_set);
    memo_add_pointer(memo, request->avoided);
    memo_add_pointer(memo, policy->class);
    memo_add_pointer(memo, request->has_host_limits ? policy : NULL);
    memo_add_pointer(memo, by_user ? policy->user : NULL);
    memo_add(memo, (uint64_t)policy->flags << 8 | spec->node_access);
    key_gres(memo, spec->tokens, spec->n_tokens);
    for (size_t i = 0; i < spec->n_chunks; i++) {
        const Waka__Chunk *chunk = spec->chunks[i];
        memo_add(memo, chunk->layout << 1 | (chunk->split != NULL));
        if (chunk->split)
            key_split(memo, request, chunk);
        key_gres(memo, unit_of(chunk)->gres, unit_of(chunk)->n_gres);
        candidates_add_to_key(memo, chunk);
    }
}

/* Chunks that compete, or a quota on hosts, can fail a small unit and let a larger one by. */
static struct shape_family *find_family(struct shapes *shapes, const struct shape_request *request,
                                        const struct shape *shape)
{
    if (shape->chunk_count != 1 || request->has_host_limits || shape->split)
        return arena_array(shapes->map->arena, struct shape_family, 1);
    key_request(shapes->families, request, shapes->by_user);
    memo_add_pointer(shapes->families, shape->candidates);
    memo_add(shapes->families, shape->chunks->spread);
    void **slot = memo_slot(shapes->families);
    return *slot = *slot ?: arena_array(shapes->map->arena, struct shape_family, 1);
}

struct shape *shapes_find(struct shapes *shapes, const struct job_demand *demand)
{
    return shapes_find_avoiding(shapes, demand, NULL);
}

struct shape *shapes_find_avoiding(struct shapes *shapes, const struct job_demand *demand,
                                   const struct nodeset *avoided)
{
    struct shape_request request = {
        demand->spec, demand->policy, reservation_index_access(shapes->reservations, demand),
        candidates_partitions(shapes->index, demand), .has_host_limits = demand->has_host_limits};
    if (avoided)
        request.avoided = candidates_of_nodes(shapes->index, avoided)->nodes;
    key_request(shapes->all, &request, shapes->by_user);
    for (size_t i = 0; i < demand->spec->n_chunks; i++) {
        const Waka__Chunk *chunk = demand->spec->chunks[i];
        uint64_t count = demand->spec->n_chunks > 1 ? chunk->count : 0;
        memo_add(shapes->all, count << 32 | unit_of(chunk)->procs);
        memo_add(shapes->all, unit_of(chunk)->memory_mb);
    }
    void **slot = memo_slot(shapes->all);
    if (*slot)
        return *slot;
    struct shape *shape = *slot = new_shape(shapes, &request);
    shape->family = find_family(shapes, &request, shape);
    return shape;
}
