/* How much a job asks for, in each of the measures that limits, priority and fairshare count. */
#pragma once

#include "sched/model/model.h"
#include "sched/policy/job_policy.h"
#include "sched/text/moment.h"

/* Processor equivalents are counted in hundredths. */
#define PE_SCALE 100

/* A job as policy sees it. Keep it, by value, for as long as the job's spec stays the same. */
struct job_demand {
    struct job_policy *policy;
    const Waka__JobSpec *spec;
    int64_t walltime_s;
    int64_t submitted_s;
    int64_t charge_rate; /* At most; 0 unless an account pays for the job. */
    uint64_t memory_mb;
    uint32_t procs;
    uint32_t nodes;       /* As requested, leaving out... */
    uint32_t loose_procs; /* ...the processors that may be anywhere. */
    uint8_t node_access;  /* The spec's, which a pass would otherwise fetch for every job. */
    bool names_reservation : 1;
    bool has_gres : 1;        /* On its nodes, or as tokens. */
    bool has_split : 1;       /* Then this is the least that it can get, until demand_of_run(). */
    bool has_host_limits : 1; /* Some limit depends on the placement: use host_limits.h. */
};

/* Its `policy` is NULL. policy_demand() makes a whole one. */
struct job_demand demand_of_spec(const Waka__JobSpec *spec);

/* For a job with a split: raises its demand to the least that the cluster's nodes allow. */
void demand_fit_to_nodes(struct job_demand *demand);

/* What the job counts once it has these shares, which for a job without a split is `demand`. */
struct job_demand demand_of_run(struct job_demand demand, Waka__Share *const *shares, size_t count);

struct cluster_size {
    bool known;
    int64_t procs, memory_mb, widest_node_procs;
    int64_t least_node_procs, least_node_memory_mb;
};

struct cluster_size demand_cluster_size(const struct model *model);
/* The job's share of the cluster's processors or of its memory, whichever is more, in processors.
 */
int64_t demand_equivalents(const struct job_demand *demand, const struct cluster_size *size);

/* What a job counts under a limit; for a measure that declines, in each second that it has left. */
int64_t demand_rate(const struct job_demand *demand, enum measure measure);
/* The same, with its whole walltime left. */
int64_t demand_amount(const struct job_demand *demand, enum measure measure);

/* How much a job asks for of a generic resource that policy names. Under a type, what may be of any
 * type does not count. */
int64_t demand_gres_of_spec(const Waka__JobSpec *spec, const char *kind);
/* How much it has been given, which always has its types. */
int64_t demand_gres_of_shares(Waka__Share *const *shares, size_t count, const char *kind);

/* The same as the first, if a job with a split has so many nodes. */
int64_t demand_gres_on(const Waka__JobSpec *spec, uint32_t nodes, const char *kind);

static inline int64_t demand_gres(const struct job_demand *demand, const char *kind)
{
    return demand->has_gres ? demand_gres_on(demand->spec, demand->nodes, kind) : 0;
}

static inline bool measure_declines(enum measure measure)
{
    return measure == MEASURE_PROC_SECONDS || measure == MEASURE_WALLTIME_S;
}
