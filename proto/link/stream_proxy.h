/* Joining a user's connection to a node, once the leader has granted a Reach. The stream goes
 * straight from this host to the node's agent, so it outlasts any other replica. */
#pragma once

#include "proto/link/link.h"

/* Sends `reply`. If that grants a passage, the link is a stream from then on: it delivers no more
 * frames, and ends when either side does. */
void stream_proxy_reply(struct link *link, const Waka__Reply *reply,
                        const struct credentials *credentials);

/* Writes PACKET_NOT_YET or PACKET_FAILED to a new stream from link_relay(), and closes it. */
void stream_turn_down(int stream_fd, bool may_retry, const char *reason);
