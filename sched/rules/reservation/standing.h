/* Keeps the standing reservations true to the configuration and to the nodes. `cause` goes into the
 * history of each one that changes: "configuration version 4", "node n7 was lost".
 *
 * Choosing a counted reservation's nodes looks at every node, running job and other reservation, so
 * an entry has a fixed number of steps for it. Once they are spent, a reservation still takes its
 * new window and ACL and keeps its nodes, but looks for more only in a later entry. A timer does
 * that once a second, for those that have waited longest. */
#pragma once

#include "sched/model/draft.h"
#include "sched/model/selector.h"
#include "sched/model/window.h"

/* After the configuration has changed, in the same draft. It writes only what differs. */
void reservations_reconcile(struct draft *draft, const char *cause);

/* After one node has joined, changed, been lost or returned. It costs far less. `is_new_shape`
 * is whether it is new or has another profile. */
void reservations_follow_node(struct draft *draft, const char *node_name, bool is_new_shape,
                              const char *cause);

/* After an administrative reservation has gone: offers its resources to those that are short. */
void reservations_top_up(struct draft *draft, const char *cause);

/* For the timer: when counted reservations are to be placed again, or NEVER_S; and doing so. */
int64_t standing_due_s(const struct model *model, int64_t now_s);
void standing_catch_up(struct draft *draft);

/* Fills in the shares and the shortfall of `reservation`, in the arena. It keeps what it can of
 * `before`, which may be NULL. False if it should look for more but the draft has no steps left. */
bool standing_count_place(struct arena *arena, struct draft *draft, const struct selector *selector,
                          const Waka__Reservation *before, Waka__Reservation *reservation);

/* What it may not be placed on: see enum avoidance. */
unsigned standing_count_avoidance(const Waka__Reservation *reservation);
