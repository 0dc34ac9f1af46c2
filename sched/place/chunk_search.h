/* Placing a job of several chunks that does not fit chunk by chunk. This puts the question to
 * arrangement.h: with the nodes in the job's order of preference, and the room that each has. */
#pragma once

#include "sched/place/arrangement.h"
#include "sched/place/availability.h"

/* The most steps that one search may take. A step takes a few nanoseconds. */
static inline int64_t chunk_search_steps_max(const struct resource_map *map)
{
    return 1000000 + 1000 * (int64_t)map->node_count;
}

struct chunk_units {
    struct sched_node *host;
    const struct chunk *chunk;
    int32_t count;
};

/* Appends what it finds to `found`, an array of struct chunk_units. */
enum arrangement_result chunk_search(const struct fit_query *query, const struct nodeset *within,
                                     GArray *found);
