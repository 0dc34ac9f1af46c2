/* Each credential's share of what was delivered, from the stored rows and the running jobs. */
#pragma once

#include "sched/policy/demand.h"

/* Adds what a running job's present stretch has used, decayed, to each of its credentials. */
void fairshare_accrue(const struct job_demand *demand, const Waka__JobStatus *status);
/* Adds the same, not decayed, to `windows`, the present one first. */
void fairshare_spread(const struct job_demand *demand, const Waka__JobStatus *status,
                      double *windows);

/* Decayed, in FSPOLICY's unit; and as a part of all usage. An account's has those below it. */
double fairshare_usage(struct policy *policy, struct credential *credential);
double fairshare_percent(struct policy *policy, struct credential *credential);
/* How far it is below its FSTARGET; negative if it is above. */
double fairshare_deviation(struct policy *policy, struct credential *credential);
bool fairshare_is_over_cap(struct policy *policy, struct credential *credential);
