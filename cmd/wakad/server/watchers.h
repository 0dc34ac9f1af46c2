/* The agents attached to this replica, and the orders that they are owed.
 *
 * Orders are made from the model between entries, when it holds committed state alone. That is
 * why a deposed leader can launch nothing. */
#pragma once

#include "cmd/wakad/ledger.h"
#include "proto/link.h"

struct watchers;

struct watchers *watchers_new(struct ledger *ledger);
void watchers_free(struct watchers *watchers);

/* The link's peer must be a node. An older link of the same node is closed. */
void watchers_add(struct watchers *watchers, struct link *link, uint64_t from_index);

/* Accepts a link that was never added. */
void watchers_remove(struct watchers *watchers, struct link *link);

/* Call before the model takes a record. */
void watchers_observe(struct watchers *watchers, struct key key, const void *record);

/* Anything may have changed: the model was rebuilt from a snapshot. */
void watchers_doubt_all(struct watchers *watchers);

/* Sends what is owed. */
void watchers_flush(struct watchers *watchers);

/* Closes every link, so that the agents try other replicas. */
void watchers_dismiss(struct watchers *watchers);
