#include "sched/place/node_order.h"

#include "proto/base/loops.h"

/* Nodes that are booked for later or, under LASTAVAILABLE, reserved for later. */
static struct nodeset *nodes_needed_later(const struct fit_query *query)
{
    struct nodeset *nodes = nodeset_copy(query->map->booked);
    const struct reservation_access *access = query->job->shape->access;
    if (query->map->config->node_allocation != ALLOCATE_LAST_AVAILABLE)
        return nodes;
    for_each_pointer (struct indexed_reservation, reservation, access->changing) {
        int64_t start_s = indexed_occurrence(query->map, reservation, query->span.start_s).start_s;
        if (start_s >= query->span.end_s && start_s < NEVER_S)
            nodeset_join(nodes, reservation->whole);
    }
    return nodes;
}

static bool walk_tier(const struct fit_query *query, const struct nodeset *tier,
                      node_visitor *visit, void *data)
{
    if (map_is_out_of_steps(query->map))
        return false;
    g_autofree struct nodeset *needed = nodes_needed_later(query);
    g_autofree struct nodeset *rest = nodeset_copy(tier);
    nodeset_keep(needed, tier);
    nodeset_drop(rest, needed);
    const struct select_strategy *strategy = query->map->strategy;
    return strategy->walk(query, needed, visit, data) && strategy->walk(query, rest, visit, data);
}

/* Moves out of `nodes` those in a reservation that admits the job with this affinity. */
static struct nodeset *split_off(const struct fit_query *query, struct nodeset *nodes,
                                 Waka__Affinity affinity)
{
    const struct reservation_access *access = query->job->shape->access;
    struct nodeset *tier = nodeset_new(query->map->node_count);
    for_each_pointer (struct indexed_reservation, reservation, access->admitting)
        if (access_admission(access, reservation)->affinity == affinity &&
            indexed_occurrence(query->map, reservation, query->span.start_s).start_s <
                query->span.end_s)
            nodeset_join(tier, reservation->nodes);
    nodeset_keep(tier, nodes);
    nodeset_drop(nodes, tier);
    return tier;
}

void node_order_walk(const struct fit_query *query, const struct nodeset *nodes,
                     node_visitor *visit, void *data)
{
    if (query->job->shape->access->admitting->len == 0) {
        walk_tier(query, nodes, visit, data);
        return;
    }
    g_autofree struct nodeset *unreserved = nodeset_copy(nodes);
    g_autofree struct nodeset *negative = split_off(query, unreserved, AFFINITY(NEGATIVE));
    g_autofree struct nodeset *positive = split_off(query, unreserved, AFFINITY(POSITIVE));
    g_autofree struct nodeset *neutral = split_off(query, unreserved, AFFINITY(NEUTRAL));
    const struct nodeset *tiers[] = {positive, neutral, unreserved, negative};
    for (size_t i = 0; i < G_N_ELEMENTS(tiers); i++)
        if (!walk_tier(query, tiers[i], visit, data))
            return;
}
