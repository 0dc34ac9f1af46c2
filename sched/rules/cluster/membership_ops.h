/* The rules for adding, removing and restarting replicas, for moving the lead and for raising the
 * format. They only decide, and write the decision as a row; cmd/wakad/cluster/membership.h carries
 * it out. Each relies on the state of the replicas, which the leader has put in the request's Step.
 */
#pragma once

#include "sched/model/members.h"
#include "sched/rules/dispatch.h"

/* The request's Step; NULL if it is not one of those. */
const Waka__Step *step_of(const Waka__Request *request);
