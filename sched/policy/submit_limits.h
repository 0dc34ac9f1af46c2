/* MAXSUBMITJOBS: how many jobs a credential, or a user or group within one, may have that have not
 * ended. It refuses jobs, and has no part in the pass. */
#pragma once

#include "sched/policy/job_policy.h"

/* Of struct applied_limit: those that bind such jobs. Each one's usage has the present count, and
 * lasts until the next call. Unref it. */
GArray *submit_limits_of(const struct job_policy *job_policy);

/* Whether there is room for `count` more. `old` may be NULL, or is the policy that they have had:
 * under a limit that they count against already, they take no more room. */
bool submit_limits_check(const struct job_policy *job_policy, const struct job_policy *old,
                         int64_t count, GError **error);
