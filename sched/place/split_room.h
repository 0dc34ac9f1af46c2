/* What nodes can hold of a job with a split (sched/model/split.h). */
#pragma once

#include "sched/place/availability.h"

/* Both are 0 on a node that is of no use to the job. */
struct split_room {
    int32_t units;
    int32_t gpus; /* Of those that are counted for the job as a whole. */
};

/* Throughout the query's span. */
struct split_room split_room_on(const struct fit_query *query, const struct sched_node *host);

/* What the job takes of a node, out of `room`, when it has so much there. */
void split_amount(const struct fit_query *query, const struct sched_node *host, const int32_t *room,
                  struct split_room taken, int32_t *amount);

/* The fewest of the nodes in service that would hold it if they were empty; 0 if none would. Where
 * both its tasks and its GPUs need several nodes, that may be too low. */
int32_t split_fewest_nodes(const struct resource_map *map, const struct sched_job *job);

/* False if there are too few of `nodes`, or they lack one that it must have. */
bool split_may_be_within(const struct shape_split *split, const struct nodeset *nodes);
