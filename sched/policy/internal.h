/* The inside of a policy, for the files of this folder and the reports on them.
 *
 * Each file calls only those in the lines below its own:
 *
 *     admit                                        what may be submitted
 *     route, submit_rules, submit_limits
 *     rule_fields
 *     class_sizes
 *     policy                                       set-up, for the configuration and for each pass
 *     priority
 *     limits, share_tree
 *     host_limits
 *     reserved_usage, limit_text
 *     limit_rules, fairshare
 *     account_limits
 *     quotas, usage, membership, run_charge
 *     groups
 *     access
 *     whole_nodes
 *     limit_usage, demand, job_credentials
 *     usage_profile, grants, charge_rate */
#pragma once

#include "proto/arena.h"
#include "sched/policy/demand.h"

struct policy {
    const struct model *model;
    const struct config *config;
    unsigned config_changes; /* The model's count when this was made. */
    struct arena *arena;
    GHashTable *job_policies; /* By the credentials in a spec. */
    GHashTable *credentials;  /* By row name. */
    GHashTable *limit_usages;
    struct credential everybody;   /* Of no kind. */
    struct credential **accounts;  /* By their index, as they are needed. */
    struct share_tree *share_tree; /* Likewise. */

    /* What the configuration makes use of. */
    bool has_limits, has_soft_limits;
    bool has_unshared_nodes;                      /* By a NODECFG. */
    unsigned overridden_running, overridden_idle; /* Bits of the measures that a QOS overrides. */
    GPtrArray *overridden_gres; /* Likewise a struct named_limit for each resource. */
    uint32_t weighted_factors;  /* Bits. */
    bool has_qos_weights;

    unsigned pass;
    int64_t now_s;
    int64_t usage_period; /* See usage_period(). */
    int64_t next_relief_s;
    GHashTable *beyond_soft_idle; /* The limit that each such job's spec is beyond. */

    struct cluster_size size;
    GPtrArray *node_kinds; /* One struct node of each, for whole_nodes.c. Empty until needed. */

    struct {
        unsigned number;
        int64_t start_s;
        bool has_node;
        int64_t extra_procs;     /* See charge_extra_procs(). */
        GHashTable *whole_nodes; /* Those taken so far that the job would have to itself. */
    } trial;
};

static inline struct policy *site_policy_of(const struct job_demand *demand)
{
    return demand->policy->site_policy;
}
