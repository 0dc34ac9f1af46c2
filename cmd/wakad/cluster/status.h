/* `waka cluster status`: what this replica says of itself, and what it finds by asking the others.
 * Neither needs a leader. */
#pragma once

#include "cmd/wakad/cluster/peer_poll.h"
#include "cmd/wakad/replica.h"

/* This replica in full, and the other members as unreachable until they are polled. */
Waka__ClusterStatus *status_known(const struct replica *replica, struct arena *arena);

/* Adds a replica for a poll to ask. */
Waka__Replica *status_add(struct arena *arena, Waka__ClusterStatus *status, uint64_t id,
                          const char *address);

/* Polls the members. */
void status_poll(struct replica *replica, peer_poll_done *done, void *data);

/* The first answers a client, after a poll. The second answers another replica's poll. */
void status_answer_cluster(struct replica *replica, struct pending_request *pending);
void status_answer_self(struct replica *replica, struct pending_request *pending);
