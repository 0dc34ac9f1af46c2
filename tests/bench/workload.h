/* A large cluster with a long queue, in one process. Its configuration is parsed, its jobs are
 * submitted and its nodes are filled by the product's own code. The same every time. */
#pragma once

#include "sched/pass/planner.h"

struct workload {
    const char *name;
    unsigned nodes, queued, depth;
    bool has_policy;     /* 100 reservations, and fairshare and limits for 1,000 users. */
    bool fragmented;     /* Jobs take parts of nodes, and no two have the same shape. */
    bool splits;         /* Their tasks may be split over their nodes in any way. */
    bool has_many_users; /* 20,000, who all have the limits of USERCFG[DEFAULT], and past usage. */
    /* Those users are in 5,000 accounts on four levels, with shares, limits, rates and grants. */
    bool has_accounts;
};

struct bench_cluster {
    const struct workload *workload;
    struct model *model;
    struct planner *planner;
    struct moment moment;
    GRand *random;
    GHashTable *shapes; /* Those drawn so far. */
    unsigned submitted;
};

/* Full, and at rest: a pass finds nothing to do. */
struct bench_cluster *bench_cluster_new(const struct workload *workload);
void bench_cluster_free(struct bench_cluster *cluster);

/* A minute goes by, in which jobs end at their walltime and the queue is topped up. */
void bench_cluster_advance(struct bench_cluster *cluster);

/* Takes `plan`, which may be NULL. Then runs passes until there is nothing to do. */
void bench_cluster_settle(struct bench_cluster *cluster, const Waka__Plan *plan);

/* As `waka account set` does, for a workload that has accounts. Free the draft. */
struct draft *bench_cluster_add_member(struct bench_cluster *cluster, const char *user);
