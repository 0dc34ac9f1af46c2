#include "sched/place/shape.h"

#include "proto/message.h"

struct shapes {
    struct resource_map *site;
    struct reservation_index *reservations;
    struct pools *pools;
    bool by_user;
    struct memo *all, *families;
};

/* One job's request, while its shape is found. */
struct request {
    const Waka__JobSpec *spec;
    const struct job_policy *standing;
    struct reservation_access *access;
    const struct partition_set *partition_set;
};

struct shapes *shapes_new(struct reservation_index *reservations, bool by_user)
{
    struct resource_map *site = reservations->site;
    struct shapes *shapes = arena_array(site->arena, struct shapes, 1);
    *shapes = (struct shapes){site,    reservations,          pools_new(site),
                              by_user, memo_new(site->arena), memo_new(site->arena)};
    return shapes;
}

unsigned shapes_count(const struct shapes *shapes)
{
    return memo_count(shapes->all);
}

static const Waka__Chunk *without_host(struct arena *arena, const Waka__Chunk *chunk)
{
    Waka__Chunk *copy = arena_keep(arena, g_memdup2(chunk, sizeof *chunk), g_free);
    copy->host = "";
    return copy;
}

static void make_chunk(struct shapes *shapes, struct shape *shape, const struct request *request,
                       unsigned order)
{
    const struct resource_map *site = shapes->site;
    const Waka__Chunk *asked = request->spec->chunks[order];
    if (request->standing->flags & FLAG_IGNORE_HOSTLIST)
        asked = without_host(site->arena, asked);
    struct chunk *chunk = &shape->chunks[order];
    chunk->asked = asked;
    chunk->order = order;
    chunk->count = shape->chunk_count == 1 ? 0 : (int32_t)MIN(asked->count, AMOUNT_MAX);
    if (asked->unit && !site_amount(site, asked->unit, &chunk->unit))
        shape->lacking = !site->omits_kinds
                             ? "a generic resource that no node has"
                             : "a generic resource beyond the 14 kinds that other jobs ask for";
    chunk->unit.of[KIND_PROCS] = MAX(chunk->unit.of[KIND_PROCS], 1);
    chunk->spread = asked->layout == WAKA__CHUNK__LAYOUT__LAYOUT_NODES && !*asked->host &&
                    (chunk->unit.of[KIND_PROCS] > 1 || site->config->node_match & MATCH_EXACT_NODE);

    struct node_constraints reach = {request->partition_set, request->access,
                                     request->standing->class->hosts};
    chunk->pool = pool_of_chunk(shapes->pools, reach, asked, &chunk->unit);
}

static int compare_choice(const void *left_chunk, const void *right_chunk, void *unused)
{
    const struct chunk *left = left_chunk;
    const struct chunk *right = right_chunk;
    return (int)left->pool->node_count - (int)right->pool->node_count
               ?: right->unit.of[KIND_PROCS] - left->unit.of[KIND_PROCS];
}

static void list_tokens(const struct resource_map *site, struct shape *shape,
                        const Waka__JobSpec *spec)
{
    shape->tokens =
        spec->n_tokens ? arena_array(site->arena, struct allocation_part, spec->n_tokens) : NULL;
    for (size_t i = 0; i < spec->n_tokens; i++) {
        struct sched_node *host = site_pool(site, spec->tokens[i]->name);
        struct amount amount = {{(int32_t)MIN(spec->tokens[i]->count, AMOUNT_MAX)}};
        if (!host) {
            shape->lacking = arena_printf(site->arena, "tokens of %s, which are not declared",
                                          spec->tokens[i]->name);
            continue;
        }
        unsigned slot = 0;
        while (slot < shape->token_count && shape->tokens[slot].host != host)
            slot++;
        shape->token_count = MAX(shape->token_count, slot + 1);
        shape->tokens[slot].host = host;
        amount_add(&shape->tokens[slot].amount, &amount, 1, 1);
    }
}

static void make_chunks(struct shapes *shapes, struct shape *shape, const struct request *request)
{
    shape->least_procs = AMOUNT_MAX;
    for (unsigned i = 0; i < shape->chunk_count; i++) {
        make_chunk(shapes, shape, request, i);
        shape->least_procs = MIN(shape->least_procs, shape->chunks[i].unit.of[KIND_PROCS]);
    }
    if (shape->chunk_count == 1) {
        shape->pool = shape->chunks->pool;
        return;
    }
    g_autofree struct nodeset *usable = nodeset_new(shapes->site->node_count);
    for (unsigned i = 0; i < shape->chunk_count; i++)
        nodeset_join(usable, shape->chunks[i].pool->nodes);
    shape->pool = pool_of_nodes(shapes->pools, usable);
    g_qsort_with_data(shape->chunks, (int)shape->chunk_count, sizeof(struct chunk), compare_choice,
                      NULL);
}

static struct shape *new_shape(struct shapes *shapes, const struct request *request)
{
    struct resource_map *site = shapes->site;
    const Waka__JobSpec *spec =
        arena_keep(site->arena, message_ref(request->spec), (GDestroyNotify)message_unref);
    const struct limit *per_node = &request->standing->class->procs_per_node;
    struct shape *shape = arena_keep(
        site->arena, g_malloc0(sizeof *shape + spec->n_chunks * sizeof(struct chunk)), g_free);
    *shape = (struct shape){
        .access = request->access,
        .partitions = request->partition_set->partitions,
        .chunk_count = spec->n_chunks,
        .lacking = spec->n_chunks ? NULL : "no node",
        .node_access = request->standing->flags & FLAG_DEDICATED
                           ? MAX(spec->node_access, WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB)
                           : spec->node_access,
        .procs_per_node_max = per_node->set ? (int32_t)MIN(per_node->hard, AMOUNT_MAX) : AMOUNT_MAX,
    };
    site->has_unshared_jobs |= shape->node_access > WAKA__NODE_ACCESS__NODE_ACCESS_SHARED;
    make_chunks(shapes, shape, request);
    list_tokens(site, shape, spec);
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

/* Everything that new_shape() reads, and all else that decides whether a job fits, but for the
 * sizes of its chunks. */
static void key_request(struct memo *memo, const struct request *request, bool by_user)
{
    const Waka__JobSpec *spec = request->spec;
    const struct job_policy *standing = request->standing;
    memo_add_pointer(memo, request->access);
    memo_add_pointer(memo, request->partition_set);
    memo_add_pointer(memo, standing->class);
    memo_add_pointer(memo, standing->bound_to_hosts ? standing : NULL);
    memo_add_pointer(memo, by_user ? standing->user : NULL);
    memo_add(memo, (uint64_t)standing->flags << 8 | spec->node_access);
    key_gres(memo, spec->tokens, spec->n_tokens);
    for (size_t i = 0; i < spec->n_chunks; i++) {
        const Waka__Chunk *chunk = spec->chunks[i];
        memo_add(memo, chunk->layout);
        key_gres(memo, unit_of(chunk)->gres, unit_of(chunk)->n_gres);
        memo_add_wishes(memo, chunk);
    }
}

static void key_sizes(struct memo *memo, const Waka__JobSpec *spec)
{
    for (size_t i = 0; i < spec->n_chunks; i++) {
        const Waka__Chunk *chunk = spec->chunks[i];
        uint64_t count = spec->n_chunks > 1 ? chunk->count : 0;
        memo_add(memo, count << 32 | unit_of(chunk)->procs);
        memo_add(memo, unit_of(chunk)->memory_mb);
    }
}

static void free_family(void *data)
{
    struct family *family = data;
    failures_destroy(&family->no_start);
    failures_destroy(&family->no_booking);
    failures_destroy(&family->no_preemption);
    g_free(family);
}

static struct family *new_family(struct shapes *shapes)
{
    return arena_keep(shapes->site->arena, g_new0(struct family, 1), free_family);
}

/* Chunks that compete, or a quota on hosts, can fail a small unit and let a larger one by. */
static struct family *find_family(struct shapes *shapes, const struct request *request,
                                  const struct shape *shape)
{
    if (shape->chunk_count != 1 || request->standing->bound_to_hosts)
        return new_family(shapes);
    key_request(shapes->families, request, shapes->by_user);
    memo_add_pointer(shapes->families, shape->pool);
    memo_add(shapes->families, shape->chunks->spread);
    void **slot = memo_slot(shapes->families);
    return *slot = *slot ?: new_family(shapes);
}

struct shape *shapes_find(struct shapes *shapes, const struct job_demand *claim)
{
    struct request request = {claim->spec, claim->standing,
                              reservations_access(shapes->reservations, claim),
                              partition_set_of(shapes->pools, claim)};
    key_request(shapes->all, &request, shapes->by_user);
    key_sizes(shapes->all, claim->spec);
    void **slot = memo_slot(shapes->all);
    if (*slot)
        return *slot;
    struct shape *shape = *slot = new_shape(shapes, &request);
    shape->family = find_family(shapes, &request, shape);
    return shape;
}
