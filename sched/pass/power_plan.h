/* Power saving: which nodes to power down and up, given the places that a pass has handed out.
 *
 * The pass plans on nodes that are powered down as on any other, but starts no job there
 * (readiness.h). A node is wanted from the time when a job has a place on it, or a reservation with
 * a beginning holds it. It is powered up NODERESUMETIME before that. One that has been idle for
 * long enough is powered down, unless it is wanted before it could be down and up again.
 *
 * Example: NODERESUMETIME is 10 minutes and NODESUSPENDTIME 2. A job is booked on n1 and n2 from
 * 3:00. n1 is idle, and may be powered down until 2:48. It is powered up at 2:50.
 *
 * Leases need witnesses (sched/rules/node/lease_terms.h). So two nodes stay up while any job runs,
 * and so do the witnesses of a node that has jobs and is silent. */
#pragma once

#include "sched/pass/pass.h"

/* Returns a plan to unref: `plan`, which it takes and which may be NULL, with the nodes to switch.
 * Brings the pass's deadline forward to when time alone would switch another.
 *
 * `idle_since` is kept from one pass to the next, and begins empty. It has since when each node has
 * been idle, by struct node, which lasts as long as its model. It is not replicated: a new leader
 * counts afresh. */
const Waka__Plan *power_plan_add(const Waka__Plan *plan, struct pass *pass, GHashTable *idle_since);
