/* The few facts about a job that a line of the queue shows. Results are in the arena, and borrow
 * from the job's records. */
#pragma once

#include "sched/model/job.h"

Waka__JobOverview *job_overview(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                                const Waka__JobStatus *status, int64_t now_s);

/* The nodes of its current or last run, with the script's first. None while it waits. */
char **job_hosts(struct arena *arena, const Waka__JobStatus *status, size_t *count);

/* The fewest nodes that it asks for, however large they are. */
uint32_t job_least_nodes(const Waka__JobSpec *spec);
