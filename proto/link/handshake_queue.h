/* Where accepted links wait for their next step of a TLS handshake.
 *
 * A step takes about a millisecond, and a dead replica's thousands of agents arrive together. So a
 * turn of the loop takes only a few steps, and Raft's heartbeats get through. The newest goes
 * first: that finishes handshakes before it begins more, and lets in a peer or a user who comes
 * after the crowd. */
#pragma once

#include "proto/link/link.h"

struct handshake_queue;

struct handshake_queue *handshake_queue_new(uv_loop_t *loop);
void handshake_queue_free(struct handshake_queue *queue); /* It must be empty. */

/* link_shake_hands() follows, unless the link closes first. It may be repeated. */
void handshake_queue_enter(struct handshake_queue *queue, struct link *link);
