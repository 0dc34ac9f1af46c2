#include "sched/place/placement.h"

struct placement placement_empty(const struct resource_map *map)
{
    unsigned words = (map->kinds.count + 1) / 2;
    return (struct placement){.part_bytes =
                                  sizeof(struct allocation_part) + words * sizeof(int64_t)};
}

void placement_destroy(struct placement *placement)
{
    g_free(placement->bytes);
}

static void make_room(struct placement *placement, unsigned more)
{
    if (placement->count + more <= placement->room)
        return;
    placement->room = MAX(placement->count + more, 2 * placement->room);
    placement->bytes = g_realloc_n(placement->bytes, placement->room, placement->part_bytes);
}

struct allocation_part *placement_add(struct placement *placement, struct sched_node *host)
{
    make_room(placement, 1);
    struct allocation_part *part = placement_part(placement, placement->count++);
    memset(part, 0, placement->part_bytes);
    part->host = host;
    return part;
}

void placement_add_all(struct placement *placement, const struct placement *more)
{
    g_assert(placement->part_bytes == more->part_bytes);
    if (more->count == 0)
        return;
    make_room(placement, more->count);
    memcpy(placement_part(placement, placement->count), more->bytes,
           (size_t)more->count * more->part_bytes);
    placement->count += more->count;
}

static void add_tokens(const struct resource_map *map, struct placement *placement,
                       const Waka__Resources *tokens)
{
    for (size_t i = 0; i < tokens->n_gres; i++) {
        struct sched_node *host = map_token_pool(map, tokens->gres[i]->name);
        if (host)
            placement_add(placement, host)->amount[KIND_TOKENS] =
                amount_quantity(tokens->gres[i]->count);
    }
}

struct placement placement_of_shares(const struct resource_map *map, Waka__Share *const *shares,
                                     size_t count)
{
    struct placement placement = placement_empty(map);
    make_room(&placement, count);
    for (size_t i = 0; i < count; i++) {
        struct sched_node *host = map_node(map, shares[i]->node);
        if (host)
            kinds_pack(&map->kinds, shares[i]->resources, placement_add(&placement, host)->amount);
        else if (g_str_equal(shares[i]->node, GLOBAL_NODE))
            add_tokens(map, &placement, shares[i]->resources);
    }
    return placement;
}

struct placement placement_of_job(const struct resource_map *map, const Waka__JobStatus *status)
{
    struct placement placement = placement_of_shares(map, status->shares, status->n_shares);
    if (map->kinds.has_types)
        for_each_part (part, &placement)
            kinds_assume_types(&map->kinds, part->host->capacity, part->amount);
    return placement;
}

size_t placement_to_shares(const struct resource_map *map, const struct placement *placement,
                           struct arena *arena, Waka__Share ***shares)
{
    Waka__Share *block = arena_array(arena, Waka__Share, placement->count);
    *shares = arena_array(arena, Waka__Share *, placement->count);
    size_t count = 0;
    Waka__Resources *resources = NULL;
    Waka__Resources *tokens = NULL;
    const int32_t *last = NULL;
    for_each_part (part, placement) {
        if (!part->host->node) {
            tokens = tokens ?: arena_message(arena, waka__resources);
            gres_add(arena, tokens, part->host->name, part->amount[KIND_TOKENS]);
            continue;
        }
        /* A wide job has the same on node after node. */
        if (!last || !amount_equal(last, part->amount, map->kinds.count))
            resources = kinds_unpack(&map->kinds, part->amount, arena);
        last = part->amount;
        block[count] = (Waka__Share)WAKA__SHARE__INIT;
        block[count].node = (char *)part->host->name;
        block[count++].resources = resources;
    }
    if (tokens) {
        block[count] = (Waka__Share)WAKA__SHARE__INIT;
        block[count].node = GLOBAL_NODE;
        block[count++].resources = tokens;
    }
    for (size_t i = 0; i < count; i++)
        (*shares)[i] = &block[i];
    return count;
}
