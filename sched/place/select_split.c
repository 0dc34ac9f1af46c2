/* A try may use so many nodes. It takes those that the job names, and then others from the best
 * down, until they hold the job. Once it has as many as it may, a further node replaces the
 * smallest so far if it is larger. So a try ends with the largest nodes, unless better ones will
 * do.
 *
 * Example: 12 tasks on 2 nodes, where n1, n2 and n3 have room for 2, 6 and 8. n1 and n2 hold only
 * 8, so n3 replaces n1. Each gets one task, and then n2 is filled: 6 + 6.
 *
 * More nodes may count for more under the job's limits. If a try is over one, a binary search finds
 * the number of nodes that both holds the job and is allowed. */
#include "sched/place/select_split.h"

#include "sched/place/node_order.h"
#include "sched/place/split_room.h"

enum {
    STEPS_PER_TRY = 100
};

struct chosen_node {
    struct sched_node *host;
    struct split_room room, taken;
};

struct choosing {
    const struct fit_query *query;
    const struct shape_split *split;
    const struct nodeset *candidates;
    bool wants_most; /* A booking, or a preemption, is for no more than the job needs. */

    /* Of one try. */
    GArray *chosen;
    unsigned named; /* How many of the first are not to be replaced. */
    unsigned most_nodes;
    int64_t units, gpus; /* That the chosen nodes have room for. */
    struct nodeset *unseen;
    bool busy_only; /* Take only what a job that started now could not have. */
};

enum try_result {
    TRY_FITS,
    TRY_TOO_FEW,
    TRY_OVER_LIMIT,
};

static struct chosen_node *chosen_at(const struct choosing *choosing, unsigned index)
{
    return &g_array_index(choosing->chosen, struct chosen_node, index);
}

/* Choosing */

static bool holds_job(const struct choosing *choosing)
{
    const Waka__Split *asked = choosing->split->asked;
    return choosing->chosen->len >= asked->nodes_min &&
           choosing->units >= choosing->query->job->size && choosing->gpus >= asked->gpus;
}

static bool wants_more(const struct choosing *choosing)
{
    return !holds_job(choosing) ||
           (choosing->wants_most && choosing->chosen->len < choosing->most_nodes);
}

/* A node's part of the job's units plus its part of the job's GPUs, over a common denominator. */
static int64_t worth_of(const struct choosing *choosing, struct split_room room)
{
    return (int64_t)room.units * MAX(choosing->split->asked->gpus, 1) +
           (int64_t)room.gpus * choosing->query->job->size;
}

/* False if no node that may be replaced is worth less. */
static bool drop_smaller(struct choosing *choosing, struct split_room room)
{
    unsigned smallest = choosing->chosen->len;
    int64_t least = worth_of(choosing, room);
    choosing->query->map->steps += choosing->chosen->len;
    for (unsigned i = choosing->chosen->len; i-- > choosing->named;) {
        int64_t worth = worth_of(choosing, chosen_at(choosing, i)->room);
        smallest = worth < least ? i : smallest;
        least = MIN(least, worth);
    }
    if (smallest == choosing->chosen->len)
        return false;
    choosing->units -= chosen_at(choosing, smallest)->room.units;
    choosing->gpus -= chosen_at(choosing, smallest)->room.gpus;
    g_array_remove_index(choosing->chosen, smallest);
    return true;
}

static bool is_idle_until_then(const struct fit_query *query, const struct sched_node *host)
{
    struct fit_query meanwhile = *query;
    meanwhile.span.start_s = query->map->moment.now_s;
    return host->free[KIND_PROCS] > 0 && split_room_on(&meanwhile, host).units;
}

static bool consider(void *data, struct sched_node *host)
{
    struct choosing *choosing = data;
    if (!choosing->busy_only || !is_idle_until_then(choosing->query, host)) {
        nodeset_put(choosing->unseen, host->index, false);
        struct chosen_node node = {host, split_room_on(choosing->query, host)};
        if (node.room.units &&
            (choosing->chosen->len < choosing->most_nodes || drop_smaller(choosing, node.room))) {
            g_array_append_val(choosing->chosen, node);
            choosing->units += node.room.units;
            choosing->gpus += node.room.gpus;
        }
    }
    return wants_more(choosing) && !map_is_out_of_steps(choosing->query->map);
}

static void walk_unseen(struct choosing *choosing, bool busy_only)
{
    g_autofree struct nodeset *nodes = nodeset_copy(choosing->unseen);
    choosing->busy_only = busy_only;
    if (wants_more(choosing))
        node_order_walk(choosing->query, nodes, consider, choosing);
    choosing->busy_only = false;
}

static bool choose_nodes(struct choosing *choosing)
{
    const struct fit_query *query = choosing->query;
    const struct nodeset *included = choosing->split->included;
    g_array_set_size(choosing->chosen, 0);
    choosing->units = choosing->gpus = choosing->named = 0;
    memcpy(choosing->unseen, choosing->candidates, nodeset_size_bytes(choosing->candidates));
    query->map->steps += STEPS_PER_TRY + (int64_t)choosing->unseen->word_count;
    if (included) {
        for_each_member (index, included)
            consider(choosing, &query->map->hosts[index]);
        choosing->named = nodeset_count(included);
        if (choosing->chosen->len < choosing->named)
            return false;
    }
    /* A booking prefers what is busy anyway, which leaves the idle nodes to backfill. */
    if (query->span.start_s > query->map->moment.now_s)
        walk_unseen(choosing, true);
    walk_unseen(choosing, false);
    return holds_job(choosing);
}

/* Dealing */

static int32_t *count_in(struct split_room *room, bool of_gpus)
{
    return of_gpus ? &room->gpus : &room->units;
}

/* Each node gets one. The rest is dealt evenly, or else fills one node after another. */
static void deal(const struct choosing *choosing, bool of_gpus, int64_t total, bool evenly)
{
    int64_t nodes = choosing->chosen->len;
    g_assert(nodes > 0);
    for (int64_t each = 1; total > 0; each = evenly ? MAX(total / nodes, 1) : total) {
        for (unsigned i = 0; i < nodes && total > 0; i++) {
            struct chosen_node *node = chosen_at(choosing, i);
            int32_t *taken = count_in(&node->taken, of_gpus);
            int32_t added =
                (int32_t)MIN(MIN(each, total), *count_in(&node->room, of_gpus) - *taken);
            *taken += added;
            total -= added;
        }
    }
}

static void add_part(const struct choosing *choosing, const struct chosen_node *node,
                     struct placement *placement)
{
    const struct resource_kinds *kinds = &choosing->query->map->kinds;
    const int32_t *room = availability_on(choosing->query, node->host);
    int32_t *amount = placement_add(placement, node->host)->amount;
    split_amount(choosing->query, node->host, room, node->taken, amount);
    if (!kinds->has_types)
        return;
    g_autofree int32_t *left = g_memdup2(room, kinds->count * sizeof *room);
    amount_take(left, amount, kinds->count);
    kinds_choose_types(kinds, amount, left);
}

/* Tasks are dealt evenly where the nodes have GPUs or the like for them to share. */
static void write_placement(const struct choosing *choosing, struct placement *placement)
{
    struct resource_map *map = choosing->query->map;
    const struct sched_job *job = choosing->query->job;
    const Waka__Split *asked = choosing->split->asked;
    deal(choosing, false, asked->has_unit_per_node ? choosing->chosen->len : (int64_t)job->size,
         asked->gpus || (asked->per_node && asked->per_node->n_gres));
    deal(choosing, true, asked->gpus, true);

    /* The nodes' room is asked for again, which must not fail for want of steps. */
    int64_t steps_max = map->steps_max;
    map->steps_max = STEPS_UNLIMITED;
    placement->count = 0;
    for (unsigned i = 0; i < choosing->chosen->len; i++)
        add_part(choosing, chosen_at(choosing, i), placement);
    map->steps_max = steps_max;
    placement_add_all(placement, &job->shape->tokens);
}

/* Trying */

/* Only one that fits changes `placement`. */
static enum try_result try_nodes(struct choosing *choosing, unsigned most_nodes,
                                 struct placement *placement)
{
    const struct fit_query *query = choosing->query;
    choosing->most_nodes = most_nodes;
    if (!choose_nodes(choosing))
        return TRY_TOO_FEW;
    g_auto(Placement) tried = placement_empty(query->map);
    write_placement(choosing, &tried);
    g_autoptr(Arena) arena = arena_new();
    Waka__Share **shares;
    size_t count = placement_to_shares(query->map, &tried, arena, &shares);
    if (!limits_allow_split(&query->job->demand, query->span.start_s, shares, count))
        return TRY_OVER_LIMIT;
    placement->count = 0;
    placement_add_all(placement, &tried);
    return TRY_FITS;
}

/* The first try is with `high`, so a failure for want of room costs only that one. */
static bool search(struct choosing *choosing, unsigned low, unsigned high,
                   struct placement *placement)
{
    bool is_placed = false;
    for (unsigned nodes = high; low <= high; nodes = (low + high + 1) / 2) {
        enum try_result result = try_nodes(choosing, nodes, placement);
        is_placed |= result == TRY_FITS;
        if (is_placed && !choosing->wants_most)
            break;
        if (result == TRY_OVER_LIMIT)
            high = choosing->chosen->len - 1;
        else
            low = nodes + 1;
    }
    return is_placed;
}

static bool pays_for_each_node(const struct resource_map *map, const struct shape_split *split)
{
    return split->asked->all_procs || split->asked->all_memory || split->asked->gpus ||
           !amount_is_zero(split->per_node, map->kinds.count);
}

/* A job that has only said how many GPUs it needs most likely runs one process. So it waits for the
 * fewest nodes that could hold them. */
static bool place(struct choosing *choosing, struct placement *placement)
{
    const struct fit_query *query = choosing->query;
    const struct shape_split *split = choosing->split;
    unsigned fewest = split_fewest_nodes(query->map, query->job);
    bool is_fixed = split->asked->has_unit_per_node && !split->asked->nodes_max && !split->included;
    unsigned most = is_fixed ? fewest : (unsigned)split->most_nodes;
    if (!fewest)
        return false;
    if (fewest < most && !choosing->wants_most && pays_for_each_node(query->map, split) &&
        try_nodes(choosing, fewest, placement) == TRY_FITS)
        return true;
    return search(choosing, fewest, most, placement);
}

bool select_split(const struct fit_query *query, const struct nodeset *within,
                  struct placement *placement)
{
    const struct shape *shape = query->job->shape;
    g_autofree struct nodeset *candidates = availability_candidates(query, shape->chunks, within);
    if (query->span.start_s <= query->map->moment.now_s && !query->ignored && !query->map->yielding)
        allocations_keep_free(query->map, candidates, shape->split->least, query->map->kinds.count);
    if (!split_may_be_within(shape->split, candidates) || availability_missing_tokens(query))
        return false;
    g_autofree struct nodeset *unseen = nodeset_copy(candidates);
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(struct chosen_node));
    bool wants_most = shape->split->asked->wants_most_nodes && !query->map->yielding &&
                      query->span.start_s <= query->map->moment.now_s;
    return place(
        &(struct choosing){query, shape->split, candidates, wants_most, chosen, .unseen = unseen},
        placement);
}
