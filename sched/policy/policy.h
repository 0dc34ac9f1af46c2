/* The site's policy, worked out once for each combination of credentials, so that a pass spends
 * only a few operations on a job. priority.h and limits.h ask their questions of it.
 *
 * A policy borrows its model, and belongs to one thread. It and its demands last until the
 * configuration or the format changes, or an account gets its first grant: then make a new one, and
 * new demands. */
#pragma once

#include "sched/policy/demand.h"

struct policy;
typedef struct policy Policy;

/* Cheap: everything is worked out when it is first needed. */
struct policy *policy_new(const struct model *model);
/* Good for demands and their limits, but not for a pass: it spares a look at every credential. */
struct policy *policy_for_admission(const struct model *model);
void policy_free(struct policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)

/* Call this before each pass. It forgets the last one's charges, and counts the model's running
 * jobs. It costs nothing where no limit or fairshare is set. */
void policy_begin(struct policy *policy, int64_t now_s);

/* A policy that is kept from one pass to the next must be told of each change to the usage table.
 */
void policy_follow_usage(struct policy *policy, const char *row_name);

/* After a pass: when limits, and when priorities, could next give another answer although nothing
 * has happened; or NEVER_S. */
int64_t policy_next_relief_s(const struct policy *policy);
int64_t policy_next_drift_s(const struct policy *policy);

struct job_demand policy_demand(struct policy *policy, const Waka__JobSpec *spec);

/* The same for a run that is wholly on its account's OWNNODES: no account limits it or pays for it.
 * Without such nodes it is `demand` itself. */
struct job_demand policy_demand_on_own_nodes(struct job_demand demand);
