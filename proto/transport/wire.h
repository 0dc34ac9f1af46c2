/* Buffered bytes over a non-blocking socket, plain or TLS. No call waits or raises SIGPIPE: links
 * wait on a loop, and the client library in poll(). An idle wire holds no buffer. */
#pragma once

#include "proto/frame.h"
#include "proto/trust/credentials.h"

struct buffer {
    GByteArray *bytes; /* NULL while empty. */
    size_t start;
};

size_t buffer_size(const struct buffer *buffer);
void buffer_clear(struct buffer *buffer);

const uint8_t *buffer_data(const struct buffer *buffer);
void buffer_consume(struct buffer *buffer, size_t size);

/* Appends all of `from` to `to`. */
void buffer_move(struct buffer *to, struct buffer *from);

struct wire {
    int fd; /* -1 if there is none. */
    struct ssl_st *tls;
    const struct cipher *cipher;
    const char *wanted_node; /* Borrowed for the handshake. */
    struct buffer input;
    struct buffer output;
};
#define WIRE_INIT ((struct wire){.fd = -1})

/* Closes the socket and drops the buffers. The wire can then be used again. */
void wire_clear(struct wire *wire);

enum tls_side {
    TLS_ACCEPT,
    TLS_CONNECT
};
void wire_start_tls(struct wire *wire, struct ssl_ctx_st *context, enum tls_side side);

enum handshake {
    HANDSHAKE_FAILED, /* With STATUS_DENIED if the peer's certificate is at fault. */
    HANDSHAKE_WANTS_READ,
    HANDSHAKE_WANTS_WRITE,
    HANDSHAKE_DONE,
};

/* Sets `peer` when it is done. A connecting side accepts only a replica, or else `wanted_node`. */
enum handshake wire_handshake(struct wire *wire, struct identity *peer, GError **error);

/* Adds what has arrived to the input, a bounded amount at a time. The end of the stream is a
 * failure too; the input may have grown even so. */
bool wire_read(struct wire *wire, GError **error);

/* Writes as much of the output as the socket takes. */
bool wire_write(struct wire *wire, GError **error);

void wire_put_frame(struct wire *wire, const Waka__Frame *frame);

/* As frame_parse(), from the input. */
const Waka__Frame *wire_take_frame(struct wire *wire, size_t bytes_max, GError **error);
