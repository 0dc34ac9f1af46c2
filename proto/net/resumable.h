/* One end of a step's stream, which may be cut and carried on over another connection.
 *
 * Each end keeps what it has sent until the other has acknowledged it. A connection begins with the
 * count of bytes that each has received: the dialler's in its StepResume, and the other's in a
 * PACKET_READY. Neither those nor the PACKET_RECEIVED that follow are themselves counted. */
#pragma once

#include "proto/net/packet_buffer.h"

struct resumable {
    struct buffer unacknowledged;
    uint64_t acknowledged_bytes, received_bytes, told_bytes;
};

/* `output` is that of the connection, or NULL while there is none. */
void resumable_put(struct resumable *end, struct buffer *output, enum packet_kind kind,
                   const void *data, size_t size);

/* If not, the other end is slow, and what can wait should. */
bool resumable_has_room(const struct resumable *end);

void resumable_count(struct resumable *end, struct packet_view received);

/* Puts a PACKET_READY; or a PACKET_RECEIVED, if enough has come for one. */
void resumable_greet(struct resumable *end, struct buffer *output);
void resumable_acknowledge(struct resumable *end, struct buffer *output);

/* Each takes the other end's count. The second is for a new connection, and puts what it lacks. */
void resumable_forget(struct resumable *end, uint64_t peers_received_bytes);
void resumable_resend(struct resumable *end, struct buffer *output, uint64_t peers_received_bytes);
