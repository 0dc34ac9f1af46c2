/* The rolling reboot. All of its state is in the cluster's record and the nodes', so it goes on
 * under any leader.
 *
 *     WAITING ---------------> DRAINING --------------> REBOOTING ----------------> done
 *             it has a turn             its last job    |         a new boot id, and
 *                                       has ended       |         a health check that passes
 *                                                       `--> failed, at the time limit
 *
 * Only so many nodes have a turn at once, and the next goes to the one whose jobs end first. A node
 * that is draining still takes jobs that end before those (sched/place/availability.c). A node
 * that is rebooting finds the order in its run list.
 *
 * Example: two at once. n1 is idle, n2 is busy until 3:00 and n3 until 5:00. n1 reboots, and n2
 * drains. When n1 is back, at 0:05, n3 begins to drain. Had n1 failed, the reboot would have
 * stopped, and n2 would have gone back to waiting. */
#pragma once

#include "sched/model/call.h"

/* The node's agent has reported its health, or that the reboot program has failed. */
void reboot_note_health(struct draft *draft, const struct node *node, const char *fault);
void reboot_note_program_fault(struct draft *draft, const struct node *node, const char *fault);

/* The rules. */
bool reboot_change(struct call *call, GError **error);
bool reboot_tell_status(struct call *call, GError **error);
