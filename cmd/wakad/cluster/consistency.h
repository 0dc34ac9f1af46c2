/* Checks that the replicas hold the same bytes. When an entry asks for a check, each replica hashes
 * its store as of that entry, on a thread, and exchanges the hash with the others. One that differs
 * from a majority marks its data directory as diverged, and stops. See
 * proto/schema/integrity.proto. */
#pragma once

#include "cmd/lib/state/pending_request.h"
#include "sched/model/model.h"

struct replica;
struct consistency;

struct consistency *consistency_new(struct replica *replica);

/* Abandons what is under way. The rest goes with the replica's arena. */
void consistency_close(struct consistency *consistency);

/* Call with each row that an entry changes, and then once the whole entry is applied. */
void consistency_observe(struct consistency *consistency, struct key key);
void consistency_applied(struct consistency *consistency);

/* Call now and then: a leader starts a check when STATECHECKINTERVAL has passed. */
void consistency_tick(struct consistency *consistency);

/* The first answers a peer that brings its hash, and the second `waka cluster verify`. */
void consistency_answer_exchange(struct replica *replica, struct pending_request *pending);
void consistency_answer_compare(struct replica *replica, struct pending_request *pending);
