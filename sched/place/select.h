/* Choosing hosts for a job. Nothing here changes the site. `parts` is an array of struct part,
 * which a success fills anew and a failure leaves alone. */
#pragma once

#include "sched/place/availability.h"

/* For the ask's span, within one partition. `among` narrows the nodes, unless it is NULL. The
 * first part is on a node of the job's first chunk. */
bool place(const struct fit_query *query, const struct nodeset *among, GArray *parts);

/* The same within the given nodes, which are taken to be of one partition. */
bool place_within(const struct fit_query *query, const struct nodeset *nodes, GArray *parts);

/* The first instant from now at which the job fits and its limits allow it, or NEVER_S. It gives up
 * at site->steps_max, which it raises by what any search must do. */
int64_t place_earliest(struct resource_map *site, const struct sched_job *sched_job,
                       const struct nodeset *among, GArray *parts);

/* The same, if no limit but those on hosts held the job back. */
int64_t place_earliest_unlimited(struct resource_map *site, const struct sched_job *sched_job,
                                 GArray *parts);

/* The first of the job's pools of tokens that has too few for the span, or NULL. */
const struct allocation_part *missing_tokens(const struct fit_query *query);

/* How many of a chunk's units, up to `most`, one node may take out of `room`. */
int32_t units_on(const struct fit_query *query, const struct chunk *chunk,
                 const struct sched_node *host, const struct amount *room, int32_t most);
