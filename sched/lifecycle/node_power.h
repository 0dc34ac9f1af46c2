/* Power saving: a node's changes of state. sched/pass/power_plan.h chooses the nodes, and the
 * leader runs the site's programs for those that are between states (cmd/wakad/power_programs.h).
 *
 *            idle                  NODESUSPENDTIME                wanted
 *     on ----------> POWERING_DOWN ---------------> POWERED_DOWN --------> POWERING_UP
 *     ^                                                  |                  |      | NODERESUMETIME
 *     |             its agent is heard, and has          |                  |      v
 *     `------------ checked its health ------------------+------------------+--- FAILED
 *
 * A node that is on has no NodePower. What its agent says while POWERING_DOWN changes nothing, and
 * it is not powered up then, because it may still be shutting down. An administrator can also
 * have any node powered up that is silent and has no jobs. */
#pragma once

#include "sched/model/draft.h"

/* These three do nothing to a node whose state does not allow the change. */
void node_power_down(struct draft *draft, const struct node *node);
void node_power_up(struct draft *draft, const struct node *node);
void node_power_note_agent(struct draft *draft, const struct node *node);

/* Whether node_power_note_agent() would write anything. */
bool node_power_awaits_agent(const struct node *node);

/* When the node's time in its state is up, or NEVER_S; and what follows then. */
int64_t node_power_due_s(const struct model *model, const struct node *node, int64_t now_s);
void node_power_time_out(struct draft *draft, const struct node *node);
