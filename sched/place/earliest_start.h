/* When a job could first start, and where. `placement` and `among` are as in select.h. */
#pragma once

#include "sched/place/select.h"

/* The first instant from now at which the job fits and its limits allow it, or NEVER_S. Without
 * `heeds_limits`, no limit but those on hosts holds it back. It gives up at map->steps_max, which
 * it raises by what any search must do. */
int64_t earliest_start(struct resource_map *map, const struct sched_job *job,
                       const struct nodeset *among, bool heeds_limits, struct placement *placement);
