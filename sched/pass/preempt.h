/* Making room for a job by stopping or suspending others. `among` narrows the nodes, unless it is
 * NULL. */
#pragma once

#include "sched/pass/pass.h"

/* Orders the victims out and starts the job, or keeps its place until they have left. False, with
 * nothing done, if the job would still not fit. */
bool preempt_for(struct pass *pass, struct sched_job *job, const struct nodeset *among);
/* The same question. It changes nothing but pass->placement. */
bool preempt_is_possible(struct pass *pass, struct sched_job *job, const struct nodeset *among);

/* The nodes on which the job goes first, as an owner; NULL if it owns nothing now. Free the set. */
struct nodeset *preempt_owned_nodes(const struct pass *pass, const struct sched_job *job);

/* From now until the job would end, with the victims' grace period. */
struct span preempt_span(const struct pass *pass, const struct sched_job *job);
