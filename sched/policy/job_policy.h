/* Everything that follows from a job's credentials: its flags, partitions, limits and part of its
 * priority. Jobs with the same credentials share one, which their policy owns. */
#pragma once

#include "sched/policy/applied_limit.h"
#include "sched/policy/job_credentials.h"

struct job_policy {
    unsigned flags; /* Of enum credential_flag: those of all five, and the system's. */
    int bucket;     /* Of its QOS, or -1. */
    int64_t qos_priority;
    const char *user; /* Equal names are the same pointer. */
    const struct credential_settings *class;
    const struct account *account;   /* NULL unless the configuration has it. */
    const char *const *partitions;   /* That it may use, PDEF first, ended by NULL. NULL: any. */
    const char *preferred_partition; /* PDEF, or NULL. */
    bool limited;                    /* If not, every question in limits.h is answered "yes". */
    bool has_account_limits;         /* See account_limits.h. */
    bool has_own_nodes;   /* Its account has OWNNODES, and this policy is for a run elsewhere. */
    bool is_on_own_nodes; /* This one is for a run there: see policy_demand_on_own_nodes(). */

    /* The rest is for this folder, and the reports on it. */
    struct policy *site_policy;
    bool counts_whole_nodes;             /* Some limit of its does. */
    struct funds *funds;                 /* The nearest account that pays for its jobs, or NULL. */
    const struct applied_limit *closure; /* Or NULL. */
    struct credential **credentials;     /* See job_credentials.h. It ends with NULL. */
    Waka__JobSpec key;                   /* Only the credentials of the jobs that it is for. */
    const char **groups;                 /* All of the key's. */
    GArray *limits[LIMIT_SCOPES];        /* Of struct applied_limit. */
    GArray *host_rules;                  /* Of struct host_rule (quotas.h), by set and in order. */
    GArray *type_limits; /* Copies of the running limits that are on a type; NULL for none. */
    struct job_policy *on_own_nodes; /* NULL until it is needed. */
    struct credential *member;       /* With SHARES: the user within the account. */

    /* The part of a priority that is the same for all of its jobs, as of one pass. */
    unsigned summed_in_pass;
    double common_sums[COMPONENTS];
};
