/* Where each request runs. Every request that a replica receives comes here first.
 *
 *     sessions.c, http/api.c   receive it, and say who the caller is
 *     dispatch.c               finds its row in the table, which may have this replica answer it
 *     router.c                 gets it to the leader, here or on another replica
 *     dispatch.c, there        runs the row's prepare stage, if it has one
 *     term.c                   queues it for the leader's next entry
 *     cmd/lib/state/leader.c   has its rule (sched/rules/) evaluate it into that entry
 *     raft/, then fsm.c        commit the entry, and apply it on every replica
 *     cmd/lib/state/leader.c   answers it, or hands it to a thread (sched_thread.h) to be answered
 *
 * The answer goes back the way the request came. A read takes the same way, which is what makes it
 * linearizable; a stale one is answered from this replica's own copy. */
#pragma once

#include "cmd/wakad/replica.h"

void dispatch_start(struct replica *replica);

/* Refuses the requests that wait here. */
void dispatch_stop(struct replica *replica);

void dispatch_request(void *replica, struct pending_request *pending);
