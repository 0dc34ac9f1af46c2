/* Choosing hosts for a job, for the span of a query. Nothing here changes the map. A success fills
 * `placement` anew, and a failure leaves it alone. */
#pragma once

#include "sched/place/availability.h"

/* Within one partition. `among` narrows the nodes, unless it is NULL. The first part is on a node
 * of the job's first chunk. */
bool select_nodes(const struct fit_query *query, const struct nodeset *among,
                  struct placement *placement);
/* The same within the given nodes, which are taken to be of one partition. */
bool select_within(const struct fit_query *query, const struct nodeset *nodes,
                   struct placement *placement);

/* Whether the search for an arrangement of the job's chunks has stopped at its limit since the
 * map's epoch began. If so, a failure does not show that the job cannot fit. */
static inline bool select_was_cut_short(const struct resource_map *map, const struct sched_job *job)
{
    return job->shape->cut_short_epoch == map->epoch;
}
