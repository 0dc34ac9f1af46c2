/* A connection to another replica, which answers tickets on this one's behalf. */
#pragma once

#include "cmd/wakad/ticket.h"
#include "proto/link.h"

struct channel;

/* `ended` comes once, from the loop, and the channel is freed next. It must deal with `unsent`:
 * the tickets of a channel that never opened, which nobody has seen. */
struct channel *channel_open(uv_loop_t *loop, const struct credentials *credentials,
                             uint64_t replica_id, const char *address,
                             void (*ended)(void *data, struct channel *channel, GQueue *unsent),
                             void *data);

/* A ticket that is on its way when the channel ends is refused with STATUS_INTERRUPTED. */
void channel_send(struct channel *channel, struct ticket *ticket);

void channel_close(struct channel *channel);
