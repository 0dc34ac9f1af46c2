/* A job that has a node to itself keeps all of that node from others. So it counts all of the
 * node's processors and generic resources under the limits on running jobs, and not just what it
 * asks for.
 *
 * The difference is its *extra*, in processors or in the limit's resource, and it depends on the
 * nodes that the job gets. Until they are chosen the job counts the least extra that it could have,
 * so that it keeps a turn like any other. host_limits.h then holds each node against the limits.
 *
 * Example, with MAXPROC=32 and nodes of 8 and of 32. `nodes=2:ppn=1` with SINGLEJOB counts 16 while
 * it waits, and is given only nodes of 8. */
#pragma once

#include "sched/policy/demand.h"

static inline bool access_is_unshared(const struct config *config, Waka__NodeAccess access)
{
    return (access ?: config->node_access) >= WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB;
}

/* By the job's own wish, or the node's or the site's NODEACCESSPOLICY. `node` may be NULL. */
static inline bool whole_node_is_taken(const struct config *config, const Waka__JobSpec *spec,
                                       const struct node *node)
{
    return node && node->profile && !g_str_equal(node->name, GLOBAL_NODE) &&
           access_is_unshared(config,
                              MAX(spec->node_access, config_node(config, node->name)->access));
}

/* Whether that may be so on any node. */
bool whole_nodes_may_be_taken(const struct job_demand *demand);

/* The processors, or the limit's resource. */
int64_t whole_nodes_amount_in(const struct applied_limit *applied,
                              const Waka__Resources *resources);
int64_t whole_nodes_asked(const struct applied_limit *applied, const struct job_demand *demand);

int64_t whole_nodes_least_extra(const struct applied_limit *applied,
                                const struct job_demand *demand);

/* What the job counts under the limit with so much extra, as demand_rate() does. */
int64_t whole_nodes_rate(const struct applied_limit *applied, const struct job_demand *demand,
                         int64_t extra);
