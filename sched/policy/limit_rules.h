/* Which of the configuration's limits bind a combination of credentials. */
#pragma once

#include "sched/policy/job_policy.h"

/* Notes in a policy what one credential's settings make use of. A GHFunc. */
void limit_rules_note_settings(void *name, void *value, void *data);

/* Fills in the limits and host rules of a job's policy, from its credentials and flags. */
void limit_rules_collect(struct job_policy *job_policy);

/* What is taken under the user's own MAXPROC. */
struct limit_usage *limit_rules_user_procs(struct policy *policy, const char *user);

/* The limits on one job, less those that it is exempt from. The subject of each is set. */
GArray *limit_rules_on_each_job(const struct job_policy *job_policy);
