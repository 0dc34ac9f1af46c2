/* Which nodes are best for a job, apart from which of them can hold it.
 *
 * A strategy only chooses the order in which things are tried. It must offer every node in the end,
 * since the pass concludes from one job's failure that larger ones fail too. Starts, bookings,
 * preemption and `waka why` all place through select_within(), and so all follow the map's
 * strategy. To add one, write a file like select_by_policy.c and name it in job_table_new(). */
#pragma once

#include <stdbool.h>

struct config;
struct fit_query;
struct nodeset;
struct sched_node;

/* Returns whether it wants another node. */
typedef bool node_visitor(void *data, struct sched_node *host);
/* Returns whether the job has been placed within these nodes. */
typedef bool nodeset_trial(void *data, const struct nodeset *nodes);

struct select_strategy {
    /* Offers subsets of `nodes` for the whole job, such as those under one switch, from the best to
     * `nodes` itself. True as soon as one is taken. If it is NULL, only `nodes` is offered. */
    bool (*try_sets)(const struct fit_query *query, const struct nodeset *nodes,
                     nodeset_trial *try_set, void *data);

    /* Visits `nodes` from the best to the worst. False as soon as the visitor wants no more. */
    bool (*walk)(const struct fit_query *query, const struct nodeset *nodes, node_visitor *visit,
                 void *data);
};

/* select_by_policy.c: the one for the configuration's NODEALLOCATIONPOLICY. */
const struct select_strategy *select_by_policy(const struct config *config);
