/* The agents that are attached to this replica. Each is sent its node's run list, which says what
 * should be running there, whenever an entry changes that. This is how a start reaches its node.
 *
 * A run list is made from the model between entries, when it holds committed state alone. That is
 * why a deposed leader can launch nothing. */
#pragma once

#include "cmd/lib/state/pending_request.h"
#include "cmd/lib/state/state.h"
#include "proto/link/link.h"

struct agents;

struct agents *agents_new(struct arena *arena, struct replica_state *state);

/* The link's peer must be a node. An older link of the same node is closed. */
void agents_add(struct agents *agents, struct link *link, const Waka__Watch *watch);

/* Accepts a link that was never added. Returns the request that tells the leader, or NULL. */
struct pending_request *agents_remove(struct agents *agents, struct link *link);

/* Call before the model takes a record. */
void agents_observe(struct agents *agents, struct key key, const void *record);

/* Anything may have changed: the model was rebuilt from a snapshot. */
void agents_resend_all(struct agents *agents);

/* Sends some of what is owed. False if it is to be called again, in the loop's next turn. */
bool agents_flush(struct agents *agents);

/* The links are about to close through no fault of their nodes, so the leader is not told. */
void agents_dismiss_all(struct agents *agents);

/* Closes every link, so that the agents try other replicas. */
void agents_disconnect_all(struct agents *agents);
