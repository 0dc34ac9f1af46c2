/* The strategies of NODEALLOCATIONPOLICY. Most policies give a fixed order, which is that of the
 * map's hosts. CPULOAD and PRIORITY depend on what is running, so they sort at each placement. */
#include "sched/place/availability.h"
#include "sched/place/select_strategy.h"

enum {
    STEPS_PER_RANK = 8
};

static bool walk_by_index(const struct fit_query *query, const struct nodeset *nodes,
                          node_visitor *visit, void *data)
{
    for_each_member (index, nodes)
        if (!visit(data, &query->map->hosts[index]))
            return false;
    return true;
}

struct ranked_host {
    double rank;
    struct sched_node *host;
};

static double rank_of(const struct resource_map *map, const struct sched_node *host)
{
    const struct node_settings *settings = host->settings;
    if (map->config->node_allocation == ALLOCATE_CPU_LOAD)
        return host->free[KIND_PROCS];
    if (!settings->formula.set)
        return (double)settings->priority;
    const double terms[NODE_TERMS] = {
        [NODE_TERM_FREE_PROCS] = host->free[KIND_PROCS],
        [NODE_TERM_FREE_MEMORY] = host->free[KIND_MEMORY_MB],
        [NODE_TERM_PROCS] = host->capacity[KIND_PROCS],
        [NODE_TERM_MEMORY] = host->capacity[KIND_MEMORY_MB],
        [NODE_TERM_JOBS] = host->allocations->len - host->planned,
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

static bool walk_by_rank(const struct fit_query *query, const struct nodeset *nodes,
                         node_visitor *visit, void *data)
{
    struct resource_map *map = query->map;
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(struct ranked_host));
    for_each_member (index, nodes) {
        struct ranked_host entry = {rank_of(map, &map->hosts[index]), &map->hosts[index]};
        g_array_append_val(ranked, entry);
    }
    g_array_sort(ranked, compare_ranks);
    map->steps += STEPS_PER_RANK * (int64_t)ranked->len;
    for (unsigned i = 0; i < ranked->len; i++)
        if (!visit(data, g_array_index(ranked, struct ranked_host, i).host))
            return false;
    return true;
}

const struct select_strategy *select_by_policy(const struct config *config)
{
    static const struct select_strategy by_index = {.walk = walk_by_index};
    static const struct select_strategy by_rank = {.walk = walk_by_rank};
    enum node_allocation policy = config->node_allocation;
    return policy == ALLOCATE_CPU_LOAD || policy == ALLOCATE_PRIORITY ? &by_rank : &by_index;
}
