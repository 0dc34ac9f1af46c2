/* What keeps one user's jobs from stalling a pass.
 *
 * The map counts the steps that placement takes. Steps that lead nowhere, or that go beyond what a
 * job must touch, are charged to the job's owner, who has an allowance of each kind in each pass.
 * Once that is spent, the owner's other jobs are tried only as far as is cheap, and wait otherwise.
 * It is a count and not a time, so a pass has the same result on any machine. */
#pragma once

#include "sched/pass/pass.h"

enum effort {
    EFFORT_START,  /* Trying to start now. */
    EFFORT_SEARCH, /* Searching the future, or choosing victims. */
    EFFORTS
};

/* A user's whole allowance of either kind. */
int64_t effort_allowance(const struct resource_map *map);

/* Of the job's owner. It is 0 or less once it is spent. */
int64_t effort_left(const struct pass *pass, const struct sched_job *job, enum effort effort);
void effort_charge(struct pass *pass, const struct sched_job *job, enum effort effort,
                   int64_t steps);

/* select_nodes() for a start now, and earliest_start(), into pass->placement. They set the
 * verdict's `gave_up` if they fail for want of allowance. */
bool effort_fits_now(struct pass *pass, struct sched_job *job, const struct nodeset *among);
int64_t effort_search_future(struct pass *pass, struct sched_job *job, const struct nodeset *among);
