/* This replica's terms as leader. This is where a failover happens.
 *
 * Raft elects a leader and commits a barrier under it, so that the new leader has every entry of
 * the old one. term_follow_raft() then hears of it on every replica:
 *
 *   - A replica that led ends its term: it stops the scheduling thread, and tells each client that
 *     waits whether its request may have taken effect. Clients retry, and stored replies make that
 *     safe (cmd/lib/state/reply_cache.h).
 *   - The new leader begins its term with a fresh `struct leader` and a copy of the model for the
 *     scheduling thread. Nothing is handed over: all that must last is replicated.
 *   - Every replica points its router at the new leader, which releases the requests that it held.
 *
 * Within a term, requests and plans queue in cmd/lib/state/leader.c, and term_propose() gives Raft
 * one entry at a time. */
#pragma once

#include "cmd/wakad/replica.h"

/* Call whenever Raft's status changes. */
void term_follow_raft(void *replica, struct replication_status status);

/* Call a few times a second. Begins a term that had to wait, and keeps the router up to date. */
void term_tick(struct replica *replica);

/* Does nothing unless this replica leads. */
void term_end(struct replica *replica);

/* Queues a request for the next entry. It is refused unless this replica leads. */
void term_evaluate(struct replica *replica, struct pending_request *pending);

/* The same for a node's heartbeat, which mostly needs no entry. Only while this replica leads. */
void term_take_heartbeat(struct replica *replica, struct pending_request *pending);

/* For the scheduling thread's plans, whose reference it takes. */
void term_take_plan(void *replica, const Waka__Plan *plan);

/* Has a thread answer a question from this replica's model, whether or not it leads. */
void term_ask(void *replica, struct pending_request *pending);

/* Proposes the next entry, if this replica leads, has work, and has no entry in flight. */
void term_propose(struct replica *replica);
