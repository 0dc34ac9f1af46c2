/* What a replica knows of itself and of the others, and the requests that ask for it. */
#pragma once

#include "cmd/lib/state/pending_request.h"
#include "cmd/wakad/cluster/peer_poll.h"
#include "proto/arena.h"
#include "raft/replication.h"

struct replica;

/* As this replica's log has it; the role is REPLICATION_ABSENT if it is not there. */
struct replication_member status_member(const struct replica *replica, uint64_t id);

/* Whether it has been removed, and has left Raft. */
bool status_has_left(const struct replica *replica, uint64_t id);

/* Adds a replica for a poll to ask. */
Waka__Replica *status_add(struct arena *arena, Waka__ClusterStatus *status, uint64_t id,
                          const char *address);

/* Takes a poll of the members. */
void status_take(struct replica *replica, peer_poll_done *done, void *data);

/* Both answer the pending request. */
void status_of_cluster(struct replica *replica, struct pending_request *pending);
void status_describe(struct replica *replica, struct pending_request *pending);

/* For a leader: puts what it finds into the pending request's request, which is a step or revokes a
 * replica, then has it evaluated. */
void status_for_step(struct replica *replica, struct pending_request *pending);
