/* The rules for adding, removing and restarting replicas, and for moving the lead. They only
 * decide, and write the decision as a row; cmd/wakad/cluster/membership.h carries it out. Each
 * relies on the state of the replicas, which the leader has put in the request's Step. */
#pragma once

#include "sched/model/members.h"
#include "sched/rules/dispatch.h"

bool cluster_add(struct call *call, GError **error);
bool cluster_remove(struct call *call, GError **error);
bool cluster_transfer(struct call *call, GError **error);
bool cluster_restart(struct call *call, GError **error);
bool cluster_finalize(struct call *call, GError **error);

/* The request's Step; NULL if it is not one of those. */
const Waka__Step *step_of(const Waka__Request *request);

/* Fails unless what was `found` shows every change that has been decided on. */
bool check_settled(const struct call *call, const Waka__ClusterStatus *found, GError **error);
