/* The site's policy, worked out once for each combination of credentials, so that a pass spends
 * only a few operations on a job. priority.h and limits.h ask their questions of it.
 *
 * A policy borrows its model, and belongs to one thread. It and its claims last until the
 * configuration changes: then make a new one, and new claims. */
#pragma once

#include "sched/model/model.h"
#include "sched/text/moment.h"

struct policy;
typedef struct policy Policy;

/* Cheap: everything is worked out when it is first needed. */
struct policy *policy_new(const struct model *model);
void policy_free(struct policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)

/* Call this before each pass. It forgets the last one's charges, and counts the model's running
 * jobs. It costs nothing where no limit or fairshare is set. */
void policy_begin(struct policy *policy, int64_t now_s);

/* After a pass: when limits, and when priorities, could next give another answer although nothing
 * has happened; or NEVER_S. */
int64_t policy_next_relief_s(const struct policy *policy);
int64_t policy_next_drift_s(const struct policy *policy);

/* What follows from a user, group, account, class and QOS. Jobs with the same five share one. */
struct job_policy {
    unsigned flags; /* Of enum credential_flag: those of all five, and the system's. */
    int bucket;     /* Of its QOS, or -1. */
    int64_t qos_priority;
    const char *user; /* Equal names are the same pointer. */
    const struct credential_settings *class;
    const char *const *partitions;   /* That it may use, PDEF first, ended by NULL. NULL: any. */
    const char *preferred_partition; /* PDEF, or NULL. */
    bool limited;                    /* If not, every question in limits.h is answered "yes". */
    bool bound_to_hosts; /* Some limit depends on the placement: use limits_trial_*(). */
};

/* A job as policy sees it. Keep it, by value, for as long as the job's spec stays the same. */
struct job_demand {
    struct job_policy *standing;
    const Waka__JobSpec *spec;
    int64_t walltime_s;
    int64_t submitted_s;
    uint64_t memory_mb;
    uint32_t procs;
    uint32_t nodes;       /* As requested, leaving out... */
    uint32_t loose_procs; /* ...the processors that may be anywhere. */
    bool names_reservation;
};

struct job_demand policy_claim(struct policy *policy, const Waka__JobSpec *spec);
