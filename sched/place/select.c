/* Filling nodes with a job's units. availability.h says which nodes can take them, and node_order.h
 * which are best.
 *
 * Within each set of nodes that the strategy offers:
 *
 *  1. Chunks are placed one after another, the one with the fewest nodes to choose from first. Each
 *     takes all that it can of each node, in order. That settles a job of one chunk.
 *  2. A chunk that finds no room may have lost it to an earlier one, so it goes first in another
 * try. If a chunk does not fit even when it is first, the job does not fit.
 *  3. After ORDERS_TRIED_MAX tries, chunk_search.h looks through all arrangements.
 *
 * Example: `1:ppn=2:fast+2:ppn=8`, where n1 (8 processors, fast), n2 (8) and n3 (4, fast) are free.
 * The first chunk takes n1, which leaves the second one node short. In the next try the second
 * takes n1 and n2, and the first takes n3.
 *
 * A job with a split is left to select_split.h. */
#include "sched/place/select.h"

#include "sched/place/chunk_search.h"
#include "sched/place/node_order.h"
#include "sched/place/select_split.h"
#include "sched/policy/host_limits.h"

enum {
    STEPS_PER_CHUNK = 100,
    ORDERS_TRIED_MAX = 8,
};

/* What a try has so far of one node. Nodes that were looked at in vain have one too. */
struct pick {
    struct sched_node *host;
    bool has_spread_unit;
    unsigned first_chunk; /* The first in the request that uses it, or G_MAXUINT. */
    int32_t amounts[];    /* What is taken, and then the room that is left. */
};

/* One try. */
struct filling {
    const struct fit_query *query;
    unsigned kinds;
    GArray *picks; /* NULL until the first. */

    const struct chunk *chunk;
    int32_t wanted; /* Units of that chunk. */
    bool busy_only; /* Take only what a job that started now could not have. */

    /* For a job of several chunks: nodes with no processor left, and those with a spread unit. */
    struct nodeset *full, *spread_on;
};

/* One node */

static size_t pick_bytes(const struct filling *filling)
{
    return sizeof(struct pick) + 2 * filling->kinds * sizeof(int32_t);
}

static struct pick *pick_at(const struct filling *filling, unsigned index)
{
    return (void *)(filling->picks->data + index * pick_bytes(filling));
}

static int32_t *room_of(const struct filling *filling, struct pick *pick)
{
    return pick->amounts + filling->kinds;
}

static struct pick *pick_of(struct filling *filling, struct sched_node *host)
{
    GArray *picks = filling->picks =
        filling->picks ?: g_array_new(FALSE, FALSE, pick_bytes(filling));
    if (host->pick < picks->len && pick_at(filling, host->pick)->host == host)
        return pick_at(filling, host->pick);

    host->pick = picks->len;
    g_array_set_size(picks, picks->len + 1);
    struct pick *pick = pick_at(filling, host->pick);
    *pick = (struct pick){host, .first_chunk = G_MAXUINT};
    amount_copy(pick->amounts, filling->query->map->nothing, filling->kinds);
    amount_copy(room_of(filling, pick), availability_on(filling->query, host), filling->kinds);
    return pick;
}

static void take_units(struct filling *filling, struct pick *pick, const struct chunk *chunk,
                       int32_t count)
{
    int32_t *room = room_of(filling, pick);
    for (unsigned kind = 0, kinds = filling->kinds; kind < kinds; kind++) {
        pick->amounts[kind] += chunk->unit[kind] * count;
        room[kind] -= chunk->unit[kind] * count;
        g_assert(room[kind] >= 0);
    }
    pick->has_spread_unit |= chunk->spread;
    pick->first_chunk = MIN(pick->first_chunk, chunk->order);
}

/* The units that are free all the way from now to the end of the span. */
static int32_t idle_units(const struct filling *filling, const struct sched_node *host)
{
    if (host->free[KIND_PROCS] <= 0)
        return 0;
    struct fit_query meanwhile = *filling->query;
    meanwhile.span.start_s = meanwhile.map->moment.now_s;
    return availability_units(&meanwhile, filling->chunk, host, availability_on(&meanwhile, host),
                              AMOUNT_MAX);
}

static int32_t units_to_take(const struct filling *filling, struct pick *pick)
{
    const struct fit_query *query = filling->query;
    const struct chunk *chunk = filling->chunk;
    if ((chunk->spread && pick->has_spread_unit) ||
        (pick->first_chunk != G_MAXUINT &&
         sched_job_takes_one_unit(query->map, query->job, pick->host)))
        return 0;
    int32_t units =
        availability_units(query, chunk, pick->host, room_of(filling, pick), AMOUNT_MAX);
    if (units > 0 && filling->busy_only)
        units -= idle_units(filling, pick->host);
    units = MIN(units, filling->wanted);
    if (units <= 0 || !query->job->demand.has_host_limits)
        return units;
    return (int32_t)host_limits_take(&query->job->demand, pick->host->node, chunk->asked->unit,
                                     units, NULL);
}

static bool take_from(void *data, struct sched_node *host)
{
    struct filling *filling = data;
    struct pick *pick = pick_of(filling, host);
    filling->query->map->steps += 2;
    if (filling->full && room_of(filling, pick)[KIND_PROCS] < filling->query->useful_procs)
        nodeset_put(filling->full, host->index, true);
    int32_t units = units_to_take(filling, pick);
    if (units > 0) {
        take_units(filling, pick, filling->chunk, units);
        filling->wanted -= units;
        if (filling->spread_on && filling->chunk->spread)
            nodeset_put(filling->spread_on, host->index, true);
    }
    return filling->wanted > 0 && !map_is_out_of_steps(filling->query->map);
}

/* One chunk */

/* Most attempts at backfill fail, and to see that takes no ordering of the nodes. */
static bool could_hold(const struct filling *filling, const struct nodeset *nodes)
{
    const struct fit_query *query = filling->query;
    int32_t wanted = filling->wanted;
    for (int i = nodeset_next(nodes, 0); i >= 0 && wanted > 0 && !map_is_out_of_steps(query->map);
         i = nodeset_next(nodes, i + 1)) {
        const struct sched_node *host = &query->map->hosts[i];
        wanted -=
            availability_units(query, filling->chunk, host, availability_on(query, host), wanted);
    }
    return wanted <= 0;
}

static bool place_chunk(struct filling *filling, const struct chunk *chunk,
                        const struct nodeset *within)
{
    const struct fit_query *query = filling->query;
    g_autofree struct nodeset *nodes = availability_candidates(query, chunk, within);
    bool is_now = query->span.start_s <= query->map->moment.now_s;
    query->map->steps += STEPS_PER_CHUNK + (int64_t)nodes->word_count;
    if (filling->full)
        nodeset_drop(nodes, filling->full);
    if (filling->spread_on && chunk->spread)
        nodeset_drop(nodes, filling->spread_on);
    filling->chunk = chunk;
    filling->wanted = chunk_count(chunk, query->job);
    if (nodeset_count(nodes) < (unsigned)(chunk->spread ? filling->wanted : 1) ||
        (query->job->verdict.blocker && is_now && !could_hold(filling, nodes)))
        return false;

    /* A booking prefers what is busy anyway, which leaves the idle nodes to backfill. */
    filling->busy_only = !is_now;
    if (filling->busy_only)
        node_order_walk(query, nodes, take_from, filling);
    filling->busy_only = false;
    if (filling->wanted > 0)
        node_order_walk(query, nodes, take_from, filling);
    return filling->wanted == 0;
}

/* The whole job */

static int compare_picks(const void *left_pick, const void *right_pick)
{
    const struct pick *left = left_pick;
    const struct pick *right = right_pick;
    return (left->first_chunk > right->first_chunk) - (left->first_chunk < right->first_chunk);
}

static void write_placement(const struct filling *filling, struct placement *placement)
{
    const struct shape *shape = filling->query->job->shape;
    const struct resource_kinds *kinds = &filling->query->map->kinds;
    if (shape->chunk_count > 1)
        g_array_sort(filling->picks, compare_picks);
    placement->count = 0;
    for (unsigned i = 0; i < filling->picks->len; i++) {
        struct pick *pick = pick_at(filling, i);
        if (pick->first_chunk == G_MAXUINT)
            continue;
        if (kinds->has_types)
            kinds_choose_types(kinds, pick->amounts, room_of(filling, pick));
        amount_copy(placement_add(placement, pick->host)->amount, pick->amounts, filling->kinds);
    }
    placement_add_all(placement, &shape->tokens);
}

/* Returns how many chunks it placed, in `order` or, if that is NULL, in the shape's; 0 if it is
 * tokens that are lacking. */
static unsigned place_in_order(const struct fit_query *query, const struct nodeset *nodes,
                               const unsigned *order, struct placement *placement)
{
    const struct shape *shape = query->job->shape;
    if (query->job->demand.has_host_limits)
        host_limits_begin(&query->job->demand, query->span.start_s);
    bool has_several = shape->chunk_count > 1;
    g_autofree struct nodeset *full = has_several ? nodeset_new(query->map->node_count) : NULL;
    g_autofree struct nodeset *spread_on = has_several ? nodeset_copy(full) : NULL;
    struct filling filling = {query, query->map->kinds.count, .full = full, .spread_on = spread_on};
    unsigned placed = 0;
    while (placed < shape->chunk_count && !map_is_out_of_steps(query->map) &&
           place_chunk(&filling, &shape->chunks[order ? order[placed] : placed], nodes))
        placed++;
    if (!filling.picks)
        return 0;
    if (placed && availability_missing_tokens(query))
        placed = 0;
    if (placed == shape->chunk_count)
        write_placement(&filling, placement);
    g_array_unref(filling.picks);
    return placed;
}

/* After a first try that placed so many. Returns the same of the last. */
static unsigned place_in_other_orders(const struct fit_query *query, const struct nodeset *nodes,
                                      unsigned placed, struct placement *placement)
{
    unsigned count = query->job->shape->chunk_count;
    g_autofree unsigned *order = g_new(unsigned, count);
    for (unsigned i = 0; i < count; i++)
        order[i] = i;
    for (unsigned tried = 1; tried < ORDERS_TRIED_MAX && 0 < placed && placed < count; tried++) {
        unsigned failed = order[placed];
        memmove(order + 1, order, placed * sizeof *order);
        order[0] = failed;
        placed = place_in_order(query, nodes, order, placement);
    }
    return placed;
}

static bool place_by_search(const struct fit_query *query, const struct nodeset *nodes,
                            struct placement *placement)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct chunk_units));
    enum arrangement_result result = chunk_search(query, nodes, found);
    if (result == ARRANGEMENT_CUT_SHORT)
        query->job->shape->cut_short_epoch = query->map->epoch;
    if (result != ARRANGEMENT_FOUND)
        return false;

    /* The nodes' room is asked for again, which must not fail for want of steps. */
    int64_t steps_max = query->map->steps_max;
    query->map->steps_max = STEPS_UNLIMITED;
    struct filling filling = {query, query->map->kinds.count};
    for (unsigned i = 0; i < found->len; i++) {
        const struct chunk_units *units = &g_array_index(found, struct chunk_units, i);
        take_units(&filling, pick_of(&filling, units->host), units->chunk, units->count);
    }
    query->map->steps_max = steps_max;
    g_assert(filling.picks);
    write_placement(&filling, placement);
    g_array_unref(filling.picks);
    return true;
}

struct select_call {
    const struct fit_query *query;
    struct placement *placement;
};

static bool try_set(void *data, const struct nodeset *nodes)
{
    const struct fit_query *query = ((struct select_call *)data)->query;
    struct placement *placement = ((struct select_call *)data)->placement;
    if (query->job->shape->split)
        return select_split(query, nodes, placement);
    unsigned count = query->job->shape->chunk_count;
    unsigned placed = place_in_order(query, nodes, NULL, placement);
    if (0 < placed && placed < count)
        placed = place_in_other_orders(query, nodes, placed, placement);
    return placed == count || (placed > 0 && place_by_search(query, nodes, placement));
}

bool select_within(const struct fit_query *query, const struct nodeset *nodes,
                   struct placement *placement)
{
    if (query->job->shape->lacking)
        return false;
    const struct select_strategy *strategy = query->map->strategy;
    struct select_call call = {query, placement};
    return strategy->try_sets ? strategy->try_sets(query, nodes, try_set, &call)
                              : try_set(&call, nodes);
}

bool select_nodes(const struct fit_query *query, const struct nodeset *among,
                  struct placement *placement)
{
    for (const struct nodeset *const *partition = query->job->shape->partitions; *partition;
         partition++) {
        g_autofree struct nodeset *narrowed = among ? nodeset_copy(among) : NULL;
        if (narrowed)
            nodeset_keep(narrowed, *partition);
        if (select_within(query, narrowed ?: *partition, placement))
            return true;
    }
    return false;
}
