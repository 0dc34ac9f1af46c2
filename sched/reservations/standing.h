/* Keeps the standing reservations true to the configuration and to the nodes. `cause` goes into the
 * history of each one that changes: "configuration version 4", "node n7 was lost". */
#pragma once

#include "sched/model/draft.h"

/* After the configuration has changed, in the same draft. It writes only what differs. */
void reservations_reconcile(struct draft *draft, const char *cause);

/* After one node has joined, changed, been lost or returned. It costs far less. */
void reservations_follow_node(struct draft *draft, const char *node_name, const char *cause);
