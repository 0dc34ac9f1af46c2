#include "sched/place/chunk_search.h"

#include "sched/place/node_order.h"
#include "sched/policy/host_limits.h"

enum {
    STEPS_PER_NODE_AND_CHUNK = 8,
    STEPS_PER_HOST_LIMIT = 32,
};

struct chunk_problem {
    struct arrangement_problem problem;
    const struct fit_query *query;
    int64_t steps_left;
    const struct nodeset **candidates; /* By chunk. */

    /* By node, in the problem's order. */
    struct sched_node **hosts;
    struct arrangement_node *nodes;
    int32_t *rooms, *most;
};

static int32_t allowed_units(struct chunk_problem *search, const struct sched_node *host,
                             unsigned chunk, int32_t count)
{
    const struct sched_job *job = search->query->job;
    search->steps_left -= STEPS_PER_HOST_LIMIT;
    return (int32_t)host_limits_take(&job->demand, host->node,
                                     job->shape->chunks[chunk].asked->unit, count, NULL);
}

static bool host_limits_allow(void *data, const int32_t *units, unsigned node_count)
{
    struct chunk_problem *search = data;
    host_limits_begin(&search->query->job->demand, search->query->span.start_s);
    search->steps_left -= (int64_t)node_count * search->problem.chunk_count;
    for (unsigned node = 0; node < node_count; node++)
        for (unsigned chunk = 0; chunk < search->problem.chunk_count; chunk++, units++)
            if (*units && allowed_units(search, search->hosts[node], chunk, *units) < *units)
                return false;
    return true;
}

static int32_t most_units(struct chunk_problem *search, const struct sched_node *host,
                          const int32_t *room, unsigned chunk)
{
    const struct fit_query *query = search->query;
    if (!nodeset_has(search->candidates[chunk], host->index))
        return 0;
    int32_t most = availability_units(query, &query->job->shape->chunks[chunk], host, room,
                                      search->problem.chunks[chunk].count);
    if (!most || !search->problem.allows)
        return most;
    host_limits_begin(&query->job->demand, query->span.start_s);
    return allowed_units(search, host, chunk, most);
}

/* A node that can take no unit is left out. */
static bool add_node(void *data, struct sched_node *host)
{
    struct chunk_problem *search = data;
    struct arrangement_problem *problem = &search->problem;
    int32_t *room = search->rooms + (size_t)problem->node_count * problem->kinds;
    int32_t *most = search->most + (size_t)problem->node_count * problem->chunk_count;
    amount_copy(room, availability_on(search->query, host), problem->kinds);
    bool takes_any = false;
    for (unsigned chunk = 0; chunk < problem->chunk_count; chunk++) {
        most[chunk] = most_units(search, host, room, chunk);
        takes_any |= most[chunk] > 0;
    }
    search->hosts[problem->node_count] = host;
    search->nodes[problem->node_count] = (struct arrangement_node){
        room, most, sched_job_takes_one_unit(search->query->map, search->query->job, host)};
    problem->node_count += takes_any;
    return true;
}

/* Returns the nodes that any of them can use. */
static struct nodeset *add_chunks(struct chunk_problem *search, const struct nodeset *within,
                                  struct arena *arena)
{
    const struct sched_job *job = search->query->job;
    unsigned count = job->shape->chunk_count;
    struct arrangement_chunk *chunks = arena_array(arena, struct arrangement_chunk, count);
    struct nodeset *usable = arena_keep(arena, nodeset_new(search->query->map->node_count), g_free);
    search->candidates = arena_array(arena, const struct nodeset *, count);
    for (unsigned i = 0; i < count; i++) {
        const struct chunk *chunk = &job->shape->chunks[i];
        chunks[i] = (struct arrangement_chunk){chunk->unit, chunk_count(chunk, job), chunk->spread};
        search->candidates[i] =
            arena_keep(arena, availability_candidates(search->query, chunk, within), g_free);
        nodeset_join(usable, search->candidates[i]);
    }
    search->problem.chunks = chunks;
    search->problem.chunk_count = count;
    return usable;
}

static void list_units(const struct chunk_problem *search, const int32_t *units, GArray *found)
{
    for (unsigned node = 0; node < search->problem.node_count; node++) {
        for (unsigned chunk = 0; chunk < search->problem.chunk_count; chunk++) {
            struct chunk_units each = {search->hosts[node],
                                       &search->query->job->shape->chunks[chunk], *units++};
            if (each.count)
                g_array_append_val(found, each);
        }
    }
}

static enum arrangement_result solve(struct chunk_problem *search, const struct nodeset *within,
                                     GArray *found)
{
    g_autoptr(Arena) arena = arena_new();
    struct arrangement_problem *problem = &search->problem;
    const struct nodeset *usable = add_chunks(search, within, arena);
    size_t count = nodeset_count(usable);
    search->steps_left -= STEPS_PER_NODE_AND_CHUNK * (int64_t)count * problem->chunk_count;
    if (search->steps_left < 0)
        return ARRANGEMENT_CUT_SHORT;

    search->hosts = arena_array(arena, struct sched_node *, count);
    problem->nodes = search->nodes = arena_array(arena, struct arrangement_node, count);
    search->rooms = arena_array(arena, int32_t, count * problem->kinds);
    search->most = arena_array(arena, int32_t, count * problem->chunk_count);
    node_order_walk(search->query, usable, add_node, search);
    if (map_is_out_of_steps(search->query->map)) /* Then some nodes seemed to have no room. */
        return ARRANGEMENT_CUT_SHORT;

    int32_t *units = arena_array(arena, int32_t, count * problem->chunk_count);
    enum arrangement_result result = arrangement_find(problem, units, &search->steps_left);
    if (result == ARRANGEMENT_FOUND)
        list_units(search, units, found);
    return result;
}

enum arrangement_result chunk_search(const struct fit_query *query, const struct nodeset *within,
                                     GArray *found)
{
    struct resource_map *map = query->map;
    int64_t steps =
        query->search_steps_left ? *query->search_steps_left : chunk_search_steps_max(map);
    steps = MIN(steps, map->steps_max - map->steps);
    if (steps <= 0)
        return ARRANGEMENT_CUT_SHORT;

    struct chunk_problem search = {
        {.kinds = map->kinds.count,
         .allows = query->job->demand.has_host_limits ? host_limits_allow : NULL,
         .data = &search},
        query,
        steps};
    enum arrangement_result result = solve(&search, within, found);
    steps -= MAX(search.steps_left, -1);
    map->steps += steps;
    if (query->search_steps_left)
        *query->search_steps_left -= steps;
    return result;
}
