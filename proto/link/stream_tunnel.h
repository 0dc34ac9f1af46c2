/* A link to a node's agent that carries the streams of steps, one after another.
 *
 * A TLS handshake takes longer than all the rest of a step, so the daemon that has dialled keeps
 * the link for a while, and sends the next Passage to that node over it. Within the link's relay, a
 * stream is a PACKET_BEGIN that holds the Passage, any PACKET_OUTPUT either way, and a PACKET_EXIT
 * from each side. The first stream's Passage is the link's last frame. */
#pragma once

#include "proto/link/link.h"
#include "proto/net/buffered_socket.h"

/* Each takes over the opened link, with its handler. */

/* Takes `stream` too, with what has been read from it. */
void stream_tunnel_dial(struct link *link, const char *node, struct buffered_socket *stream);

/* `pass` is called for each stream, first with `passage`. It must close `stream_fd`. */
typedef void stream_passer(void *data, struct link *link, const Waka__Passage *passage,
                           int stream_fd);
void stream_tunnel_accept(struct link *link, const Waka__Passage *passage, stream_passer *pass,
                          void *data);

/* Takes `stream` if there is an idle tunnel to that node, and returns whether there was. */
bool stream_tunnel_reuse(const Waka__Passage *passage, struct buffered_socket *stream);

/* All of this process's, as it shuts down. */
void stream_tunnels_close(void);
