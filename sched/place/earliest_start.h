/* When a job could first start, and where. `placement` and `among` are as in select.h. */
#pragma once

#include "sched/place/select.h"

/* The first instant from now at which the job fits and its limits allow it, or NEVER_S. It gives up
 * at map->steps_max, which it raises by what any search must do. */
int64_t earliest_start(struct resource_map *map, const struct sched_job *job,
                       const struct nodeset *among, struct placement *placement);

/* The same, if no limit but those on hosts held the job back. */
int64_t earliest_start_unlimited(struct resource_map *map, const struct sched_job *job,
                                 struct placement *placement);
