/* The node's end of a stream (proto/net/stream_packet.h), in a process that has nothing else to do.
 * Calls block, and end the process if the client has gone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "cmd/waka-supervisor/protocol.h"
#include "proto/net/stream_packet.h"

struct packet {
    enum packet_kind kind;
    size_t size;
    char data[PACKET_BYTES_MAX + 1]; /* Followed by a NUL. */
};

/* Moves `fd` to STREAM_FD, and closes all above that. */
void stream_adopt(int fd);

void stream_send(enum packet_kind kind, const void *data, size_t size);
void stream_receive(struct packet *packet);

/* Sends what `fd` has ready. False at its end. */
bool stream_forward(int fd, enum packet_kind kind);

/* In the supervisor, for a stream that it will not serve. It does not wait. */
void stream_refuse(int fd, enum packet_kind kind, const char *reason);

/* Sends the last packet, and ends the process once the client has taken it. */
_Noreturn void stream_exit(int status);
_Noreturn void stream_fail(const char *reason);
