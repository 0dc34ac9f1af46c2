/* Jobs whose account has OWNNODES. A run wholly on those is free and outside the account's limits,
 * so in each pass such a job is tried in one of two ways:
 *
 *  - confined to those nodes, if it fits there now, or if its account's limits or allocation would
 *    keep it from starting anywhere else. It may then preempt there, or be booked there;
 *  - otherwise like any other job.
 *
 * What a start really costs is decided from its nodes when it is committed. */
#pragma once

#include "sched/pass/pass.h"

/* A job that is confined in this pass, with what it had before. */
struct confined_job {
    struct sched_job *job;
    struct job_policy *policy;
    struct shape *shape;
};

/* For a job whose policy `has_own_nodes`, before eligibility_check(). To confine it is to give it
 * another demand and shape. */
void own_nodes_choose(struct pass *pass, struct sched_job *job);

/* Gives the confined jobs their own again, as the pass is freed. */
void own_nodes_release(struct pass *pass);
