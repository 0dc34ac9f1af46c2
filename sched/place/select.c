#include "sched/place/select.h"

enum {
    STEPS_PER_CHUNK = 100,
    ORDERS_TRIED_MAX = 8,
};

/* What a placement has so far of one node. Nodes that were looked at in vain have one too. */
struct pick {
    struct allocation_part part;
    struct amount room; /* What is left. */
    bool has_spread_unit;
    unsigned first_chunk; /* The first in the request that uses it, or G_MAXUINT. */
};

struct placing {
    const struct fit_query *query;
    GArray *picks;
    const struct chunk *chunk;
    int32_t wanted; /* Units of that chunk. */
    bool busy_only; /* Take only what a job that started now could not have. */
    /* For a job of several chunks: nodes with no processor left, and those with a spread unit. */
    struct nodeset *full, *spread_on;
};

int32_t units_on(const struct fit_query *query, const struct chunk *chunk,
                 const struct sched_node *host, const struct amount *room, int32_t most)
{
    if (most > 1 && (chunk->spread || node_access_of(query->site, query->sched_job, host) ==
                                          WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_TASK))
        most = 1;
    return amount_units(room, &chunk->unit, most, query->site->kinds);
}

const struct allocation_part *missing_tokens(const struct fit_query *query)
{
    const struct shape *shape = query->sched_job->shape;
    for (unsigned i = 0; i < shape->token_count; i++) {
        struct amount room;
        room_on(query, shape->tokens[i].host, &room);
        if (room.of[KIND_PROCS] < shape->tokens[i].amount.of[KIND_PROCS])
            return &shape->tokens[i];
    }
    return NULL;
}

/* One node */

static struct pick *pick_of(struct placing *placing, struct sched_node *host)
{
    GArray *picks = placing->picks;
    if (host->part >= picks->len ||
        g_array_index(picks, struct pick, host->part).part.host != host) {
        struct pick pick = {.part.host = host, .first_chunk = G_MAXUINT};
        room_on(placing->query, host, &pick.room);
        host->part = picks->len;
        g_array_append_val(picks, pick);
    }
    return &g_array_index(picks, struct pick, host->part);
}

/* The units that are free all the way from now to the end of the span. */
static int32_t idle_units(const struct placing *placing, const struct sched_node *host)
{
    if (host->free.of[KIND_PROCS] <= 0)
        return 0;
    struct fit_query meanwhile = *placing->query;
    meanwhile.span.start_s = meanwhile.site->moment.now_s;
    struct amount room;
    room_on(&meanwhile, host, &room);
    return units_on(&meanwhile, placing->chunk, host, &room, AMOUNT_MAX);
}

static void take_from(struct placing *placing, struct sched_node *host)
{
    const struct fit_query *query = placing->query;
    const struct chunk *chunk = placing->chunk;
    struct pick *pick = pick_of(placing, host);
    bool used = pick->first_chunk != G_MAXUINT;
    query->site->steps += 2;
    if (placing->full && pick->room.of[KIND_PROCS] < query->useful_procs)
        nodeset_put(placing->full, host->index, true);
    if ((chunk->spread && pick->has_spread_unit) ||
        (used && node_access_of(query->site, query->sched_job, host) ==
                     WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_TASK))
        return;

    int32_t units = units_on(query, chunk, host, &pick->room, AMOUNT_MAX);
    if (units > 0 && placing->busy_only)
        units -= idle_units(placing, host);
    units = MIN(units, placing->wanted);
    if (units > 0 && query->sched_job->claim.standing->bound_to_hosts)
        units = (int32_t)limits_trial_take(&query->sched_job->claim, host->node, chunk->asked->unit,
                                           units, NULL);
    if (units <= 0)
        return;
    amount_add(&pick->part.amount, &chunk->unit, units, query->site->kinds);
    amount_add(&pick->room, &chunk->unit, -units, query->site->kinds);
    if (placing->spread_on && chunk->spread)
        nodeset_put(placing->spread_on, host->index, true);
    pick->has_spread_unit |= chunk->spread;
    pick->first_chunk = MIN(pick->first_chunk, chunk->order);
    placing->wanted -= units;
}

/* The order of nodes */

struct ranked_host {
    double rank;
    struct sched_node *host;
};

static double rank_of(const struct resource_map *site, const struct sched_node *host)
{
    const struct node_settings *settings = host->settings;
    if (site->config->node_allocation == ALLOCATE_CPU_LOAD)
        return host->free.of[KIND_PROCS];
    if (!settings->formula.set)
        return (double)settings->priority;
    const double terms[NODE_TERMS] = {
        [NODE_TERM_FREE_PROCS] = host->free.of[KIND_PROCS],
        [NODE_TERM_FREE_MEMORY] = host->free.of[KIND_MEMORY_MB],
        [NODE_TERM_PROCS] = host->capacity.of[KIND_PROCS],
        [NODE_TERM_MEMORY] = host->capacity.of[KIND_MEMORY_MB],
        [NODE_TERM_JOBS] = host->allocations->len - host->awaited,
        [NODE_TERM_PRIORITY] = (double)settings->priority,
        [NODE_TERM_SPEED] = settings->speed,
    };
    double rank = 0;
    for (int term = 0; term < NODE_TERMS; term++)
        rank += settings->formula.weights[term] * terms[term];
    return rank;
}

static int compare_ranks(const void *left_host, const void *right_host)
{
    const struct ranked_host *left = left_host;
    const struct ranked_host *right = right_host;
    return (left->rank < right->rank) - (left->rank > right->rank);
}

static void take_by_rank(struct placing *placing, const struct nodeset *nodes)
{
    const struct resource_map *site = placing->query->site;
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(struct ranked_host));
    for_each_member (index, nodes) {
        struct ranked_host entry = {rank_of(site, &site->hosts[index]), &site->hosts[index]};
        g_array_append_val(ranked, entry);
    }
    g_array_sort(ranked, compare_ranks);
    placing->query->site->steps += 8 * (int64_t)ranked->len;
    for (unsigned i = 0; i < ranked->len && placing->wanted > 0; i++)
        take_from(placing, g_array_index(ranked, struct ranked_host, i).host);
}

static void take_in_order(struct placing *placing, const struct nodeset *nodes)
{
    const struct resource_map *site = placing->query->site;
    enum node_allocation policy = site->config->node_allocation;
    if (policy == ALLOCATE_CPU_LOAD || policy == ALLOCATE_PRIORITY) {
        take_by_rank(placing, nodes);
        return;
    }
    for (int i = nodeset_next(nodes, 0);
         i >= 0 && placing->wanted > 0 && !site_is_out_of_steps(site);
         i = nodeset_next(nodes, i + 1))
        take_from(placing, &site->hosts[i]);
}

/* Nodes that are spoken for later. A job that fits on them first costs the others least. */
static struct nodeset *awaited_nodes(const struct fit_query *query)
{
    struct nodeset *nodes = nodeset_copy(query->site->booked);
    const struct reservation_access *access = query->sched_job->shape->access;
    if (query->site->config->node_allocation != ALLOCATE_LAST_AVAILABLE)
        return nodes;
    for (unsigned i = 0; i < access->changing->len; i++) {
        struct indexed_reservation *reservation = g_ptr_array_index(access->changing, i);
        int64_t start_s =
            reservation_occurrence(query->site, reservation, query->span.start_s).start_s;
        if (start_s >= query->span.end_s && start_s < NEVER_S)
            nodeset_join(nodes, reservation->whole);
    }
    return nodes;
}

static void take_tier(struct placing *placing, const struct nodeset *tier)
{
    if (placing->wanted == 0 || site_is_out_of_steps(placing->query->site))
        return;
    g_autofree struct nodeset *awaited = awaited_nodes(placing->query);
    g_autofree struct nodeset *rest = nodeset_copy(tier);
    nodeset_keep(awaited, tier);
    nodeset_drop(rest, awaited);
    take_in_order(placing, awaited);
    take_in_order(placing, rest);
}

/* Moves out of `nodes` those in a reservation that admits the job with this affinity. */
static struct nodeset *split_off(const struct fit_query *query, struct nodeset *nodes,
                                 Waka__Affinity affinity)
{
    const struct reservation_access *access = query->sched_job->shape->access;
    struct nodeset *tier = nodeset_new(query->site->node_count);
    for (unsigned i = 0; i < access->admitting->len; i++) {
        struct indexed_reservation *reservation = g_ptr_array_index(access->admitting, i);
        if (admission_to(access, reservation)->affinity == affinity &&
            reservation_occurrence(query->site, reservation, query->span.start_s).start_s <
                query->span.end_s)
            nodeset_join(tier, reservation->nodes);
    }
    nodeset_keep(tier, nodes);
    nodeset_drop(nodes, tier);
    return tier;
}

static void take_by_affinity(struct placing *placing, const struct nodeset *nodes)
{
    const struct fit_query *query = placing->query;
    if (query->sched_job->shape->access->admitting->len == 0) {
        take_tier(placing, nodes);
        return;
    }
    g_autofree struct nodeset *unreserved = nodeset_copy(nodes);
    g_autofree struct nodeset *negative = split_off(query, unreserved, AFFINITY(NEGATIVE));
    g_autofree struct nodeset *positive = split_off(query, unreserved, AFFINITY(POSITIVE));
    g_autofree struct nodeset *neutral = split_off(query, unreserved, AFFINITY(NEUTRAL));
    take_tier(placing, positive);
    take_tier(placing, neutral);
    take_tier(placing, unreserved);
    take_tier(placing, negative);
}

/* Chunks */

static struct nodeset *candidates_for(const struct fit_query *query, const struct chunk *chunk,
                                      const struct nodeset *within)
{
    struct resource_map *site = query->site;
    const struct sched_job *sched_job = query->sched_job;
    struct nodeset *nodes = nodeset_copy(chunk->pool->nodes);
    nodeset_keep(nodes, within);
    nodeset_keep(nodes, site->up);
    if (query->span.start_s > site->moment.now_s || query->ignored_sets)
        return nodes;

    int64_t duration_s = query->span.end_s - query->span.start_s;
    if (!site->yielding)
        site_keep_free(site, nodes, &chunk->unit);
    if (!site->yielding && !sched_job->shape->access->owns)
        site_drop_booked(site, nodes, duration_s);
    access_drop_closed(site, sched_job->shape->access, nodes, duration_s);
    return nodes;
}

/* Most attempts at backfill fail, and to see that takes no ordering of the nodes. */
static bool could_hold(const struct placing *placing, const struct nodeset *nodes)
{
    const struct fit_query *query = placing->query;
    int32_t wanted = placing->wanted;
    for (int i = nodeset_next(nodes, 0); i >= 0 && wanted > 0 && !site_is_out_of_steps(query->site);
         i = nodeset_next(nodes, i + 1)) {
        struct amount room;
        room_on(query, &query->site->hosts[i], &room);
        wanted -= units_on(query, placing->chunk, &query->site->hosts[i], &room, wanted);
    }
    return wanted <= 0;
}

static bool place_chunk(struct placing *placing, const struct chunk *chunk,
                        const struct nodeset *within)
{
    const struct fit_query *query = placing->query;
    g_autofree struct nodeset *nodes = candidates_for(query, chunk, within);
    bool is_now = query->span.start_s <= query->site->moment.now_s;
    query->site->steps += STEPS_PER_CHUNK + (int64_t)nodes->word_count;
    if (placing->full)
        nodeset_drop(nodes, placing->full);
    if (placing->spread_on && chunk->spread)
        nodeset_drop(nodes, placing->spread_on);
    placing->chunk = chunk;
    placing->wanted = chunk_count(chunk, query->sched_job);
    if (nodeset_count(nodes) < (unsigned)(chunk->spread ? placing->wanted : 1) ||
        (query->sched_job->verdict.blocker && is_now && !could_hold(placing, nodes)))
        return false;

    placing->picks = placing->picks ?: g_array_new(FALSE, FALSE, sizeof(struct pick));
    /* A booking prefers what is busy anyway, which leaves the idle nodes to backfill. */
    placing->busy_only = !is_now;
    if (placing->busy_only)
        take_by_affinity(placing, nodes);
    placing->busy_only = false;
    take_by_affinity(placing, nodes);
    return placing->wanted == 0;
}

static int compare_picks(const void *left_pick, const void *right_pick)
{
    const struct pick *left = left_pick;
    const struct pick *right = right_pick;
    return (left->first_chunk > right->first_chunk) - (left->first_chunk < right->first_chunk);
}

static void list_parts(const struct shape *shape, GArray *picks, GArray *parts)
{
    if (shape->chunk_count > 1)
        g_array_sort(picks, compare_picks);
    g_array_set_size(parts, picks->len);
    unsigned count = 0;
    for (unsigned i = 0; i < picks->len; i++)
        if (g_array_index(picks, struct pick, i).first_chunk != G_MAXUINT)
            g_array_index(parts, struct allocation_part, count++) =
                g_array_index(picks, struct pick, i).part;
    g_array_set_size(parts, count);
    g_array_append_vals(parts, shape->tokens, shape->token_count);
}

/* Returns how many chunks it placed, in `order` or, if that is NULL, in the shape's. */
static unsigned place_in_order(const struct fit_query *query, const struct nodeset *nodes,
                               const unsigned *order, GArray *parts)
{
    const struct sched_job *sched_job = query->sched_job;
    const struct shape *shape = sched_job->shape;
    if (sched_job->claim.standing->bound_to_hosts)
        limits_trial_begin(&sched_job->claim, query->span.start_s);
    bool has_several = shape->chunk_count > 1;
    g_autofree struct nodeset *full = has_several ? nodeset_new(query->site->node_count) : NULL;
    g_autofree struct nodeset *spread_on = has_several ? nodeset_copy(full) : NULL;
    struct placing placing = {query, .full = full, .spread_on = spread_on};
    unsigned placed = 0;
    while (placed < shape->chunk_count && !site_is_out_of_steps(query->site) &&
           place_chunk(&placing, &shape->chunks[order ? order[placed] : placed], nodes))
        placed++;
    if (!placing.picks)
        return 0;
    if (placed == shape->chunk_count && missing_tokens(query))
        placed = 0;
    if (placed == shape->chunk_count)
        list_parts(shape, placing.picks, parts);
    g_array_unref(placing.picks);
    return placed;
}

/* A chunk that finds no room may have lost it to an earlier one, so it goes first in the next try.
 */
bool place_within(const struct fit_query *query, const struct nodeset *nodes, GArray *parts)
{
    unsigned count = query->sched_job->shape->chunk_count;
    unsigned placed =
        query->sched_job->shape->lacking ? 0 : place_in_order(query, nodes, NULL, parts);
    if (placed == 0 || placed == count)
        return placed > 0;

    g_autofree unsigned *order = g_new(unsigned, count);
    for (unsigned i = 0; i < count; i++)
        order[i] = i;
    for (unsigned tried = 1; tried < ORDERS_TRIED_MAX && 0 < placed && placed < count; tried++) {
        unsigned failed = order[placed];
        memmove(order + 1, order, placed * sizeof *order);
        order[0] = failed;
        placed = place_in_order(query, nodes, order, parts);
    }
    return placed == count;
}

bool place(const struct fit_query *query, const struct nodeset *among, GArray *parts)
{
    for (const struct nodeset *const *partition = query->sched_job->shape->partitions; *partition;
         partition++) {
        g_autofree struct nodeset *narrowed = among ? nodeset_copy(among) : NULL;
        if (narrowed)
            nodeset_keep(narrowed, *partition);
        if (place_within(query, narrowed ?: *partition, parts))
            return true;
    }
    return false;
}
