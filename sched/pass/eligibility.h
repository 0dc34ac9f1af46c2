/* What keeps a job waiting before any node is looked at. */
#pragma once

#include "sched/pass/pass.h"

/* These two set the verdict's reason when they say no. The first looks at holds, deferral, negative
 * priority and the limits on idle jobs. The second keeps the job's turn under the limit in its way.
 */
bool eligibility_check(struct pass *pass, struct sched_job *job);
bool eligibility_within_limits(struct pass *pass, struct sched_job *job, enum limit_level level);

/* A quick test, which lets through some jobs that the search then finds no place for. */
bool eligibility_could_ever_run(const struct resource_map *map, const struct sched_job *job);
