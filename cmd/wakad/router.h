/* Gets a request to the leader, here or on another replica. While there is none it holds the
 * request for up to a second, so that a client usually rides out an election without noticing. */
#pragma once

#include "cmd/lib/state/pending_request.h"
#include "proto/link/link.h"

struct router;

/* `lead` offers a request to this replica's own leader, and returns false if there is none.
 */
struct router *router_new(uv_loop_t *loop, const struct credentials *credentials,
                          bool (*lead)(void *data, struct pending_request *pending), void *data);

/* Refuses what it holds. The rest is freed when the loop next runs. */
void router_close(struct router *router);

/* Names the other replica that leads, or 0 for none, and tries what is held again. */
void router_follow(struct router *router, uint64_t leader_id, const char *address);

void router_take(struct router *router, struct pending_request *pending);
