/* Buffered bytes over a non-blocking socket, plain or TLS. No call waits or raises SIGPIPE: links
 * wait on a loop, and the client library in poll(). An idle one holds no buffer. */
#pragma once

#include "proto/auth/credentials.h"
#include "proto/net/frame.h"

struct buffer {
    GByteArray *bytes; /* NULL while empty. */
    size_t start;
};

size_t buffer_size(const struct buffer *buffer);
void buffer_clear(struct buffer *buffer);

const uint8_t *buffer_data(const struct buffer *buffer);
void buffer_consume(struct buffer *buffer, size_t size);

void buffer_append(struct buffer *buffer, const void *data, size_t size);

/* Appends all of `from` to `to`. */
void buffer_move(struct buffer *to, struct buffer *from);

struct ssl_st;

/* How a buffered socket reaches TLS, so that a program that never starts it needs no OpenSSL. */
struct tls_ops {
    /* Both return the number of bytes moved, 0 if the socket is not ready, and -1 on failure. */
    ssize_t (*read)(struct ssl_st *tls, uint8_t *data, size_t size, GError **error);
    ssize_t (*write)(struct ssl_st *tls, const uint8_t *data, size_t size, GError **error);
    void (*free)(struct ssl_st *tls);
};

/* The ways in which a connection ends, the second by errno. Always false. */
bool fail_closed(GError **error);
bool fail_broken(GError **error);

struct buffered_socket {
    int fd; /* -1 if there is none. */
    struct ssl_st *tls;
    const struct tls_ops *tls_ops;
    const char *wanted_node; /* Borrowed for the handshake. */
    struct buffer input;
    struct buffer output;
};
#define BUFFERED_SOCKET_INIT ((struct buffered_socket){.fd = -1})

/* Closes the socket and drops the buffers. The wire can then be used again. */
void buffered_socket_clear(struct buffered_socket *buffered);

enum tls_side {
    TLS_ACCEPT,
    TLS_CONNECT
};
void buffered_socket_start_tls(struct buffered_socket *buffered, struct ssl_ctx_st *context,
                               enum tls_side side);

enum handshake {
    HANDSHAKE_FAILED, /* With STATUS_DENIED if the peer's certificate is at fault. */
    HANDSHAKE_WANTS_READ,
    HANDSHAKE_WANTS_WRITE,
    HANDSHAKE_DONE,
};

/* Sets `peer` when it is done. A connecting side accepts only a replica, or else `wanted_node`. */
enum handshake buffered_socket_handshake(struct buffered_socket *buffered, struct identity *peer,
                                         GError **error);

/* Adds what has arrived to the input, a bounded amount at a time. The end of the stream is a
 * failure too; the input may have grown even so. */
bool buffered_socket_read(struct buffered_socket *buffered, GError **error);

/* Writes as much of the output as the socket takes. */
bool buffered_socket_write(struct buffered_socket *buffered, GError **error);

void buffered_socket_put_frame(struct buffered_socket *buffered, const Waka__Frame *frame);

/* As frame_parse(), from the input. */
const Waka__Frame *buffered_socket_take_frame(struct buffered_socket *buffered, size_t bytes_max,
                                              GError **error);
