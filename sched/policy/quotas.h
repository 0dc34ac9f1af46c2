/* Which rules of the quota sets bind a combination of credentials, and on which nodes. */
#pragma once

#include "sched/config/quota_set.h"
#include "sched/model/model.h"
#include "sched/policy/job_policy.h"

/* A quota rule that matches a job if its host does. */
struct host_rule {
    const struct quota_set *set;
    const struct quota_rule *rule;
    GHashTable
        *limits_of_host; /* Of GArray of struct applied_limit; under "" if hosts share the limit. */
};

/* Adds to the running limits of a job's policy, and makes its host rules. */
void quotas_collect(struct job_policy *job_policy);

/* The limits of the first rule from `*cursor` on that matches on this node, or NULL. It moves the
 * cursor, which begins at 0, on to the next set. */
GArray *quotas_next_on(const struct job_policy *job_policy, const struct node *node,
                       unsigned *cursor);
