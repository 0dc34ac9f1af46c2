/* A connection on which this replica sends requests to another, and gets their answers. */
#pragma once

#include "cmd/lib/state/pending_request.h"
#include "proto/link/link.h"

struct peer_client;

/* `ended` comes once, from the loop, and the peer client is freed next. It must deal with `unsent`:
 * the requests that were never sent, because the connection never opened. */
struct peer_client *peer_client_open(uv_loop_t *loop, const struct credentials *credentials,
                                     uint64_t replica_id, const char *address,
                                     void (*ended)(void *data, struct peer_client *peer_client,
                                                   GQueue *unsent),
                                     void *data);

/* A request that is on its way when the connection ends is refused with
 * STATUS_INTERRUPTED. */
void peer_client_send(struct peer_client *peer_client, struct pending_request *pending);

void peer_client_close(struct peer_client *peer_client);
