/* Which connection each agent last registered on, as far as this leader can be sure.
 *
 * It knows of each registration in its term. Of an agent that registered earlier, it learns from a
 * heartbeat that answers a lease of this term: that connection was in use during the term, so any
 * later one has had to register here. sched/rules/node/disconnection.h says what this is for. */
#pragma once

#include "cmd/lib/state/pending_request.h"
#include "proto/arena.h"

struct connections;

struct connections *connections_new(struct arena *arena, uint64_t epoch);

/* Call as each of a node's requests is evaluated. It sets `is_latest` in a Disconnection. */
void connections_follow(struct connections *connections, struct pending_request *pending);
