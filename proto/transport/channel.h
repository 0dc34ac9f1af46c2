/* Buffered bytes over a non-blocking socket, plain or TLS. No call waits or raises SIGPIPE: links
 * wait on a loop, and the client library in poll(). An idle channel holds no buffer. */
#pragma once

#include "proto/frame.h"
#include "proto/trust/credentials.h"

struct buffer {
    GByteArray *bytes; /* NULL while empty. */
    size_t start;
};

size_t buffer_size(const struct buffer *buffer);
void buffer_clear(struct buffer *buffer);

/* Appends all of `from` to `to`. */
void buffer_move(struct buffer *to, struct buffer *from);

struct channel {
    int fd; /* -1 if there is none. */
    struct ssl_st *tls;
    struct buffer input;
    struct buffer output;
};
#define CHANNEL_INIT ((struct channel){.fd = -1})

/* Closes the socket and drops the buffers. The channel can then be used again. */
void channel_clear(struct channel *channel);

enum tls_side {
    TLS_ACCEPT,
    TLS_CONNECT
};
void channel_start_tls(struct channel *channel, struct ssl_ctx_st *context, enum tls_side side);

enum handshake {
    HANDSHAKE_FAILED, /* With STATUS_DENIED if the peer's certificate is at fault. */
    HANDSHAKE_WANTS_READ,
    HANDSHAKE_WANTS_WRITE,
    HANDSHAKE_DONE,
};

/* Sets `peer` when it is done. A connecting side accepts only a replica. */
enum handshake channel_handshake(struct channel *channel, struct identity *peer, GError **error);

/* Adds what has arrived to the input, a bounded amount at a time. The end of the stream is a
 * failure too; the input may have grown even so. */
bool channel_read(struct channel *channel, GError **error);

/* Writes as much of the output as the socket takes. */
bool channel_write(struct channel *channel, GError **error);

void channel_put_frame(struct channel *channel, const Waka__Frame *frame);

/* As frame_parse(), from the input. */
const Waka__Frame *channel_take_frame(struct channel *channel, size_t bytes_max, GError **error);
