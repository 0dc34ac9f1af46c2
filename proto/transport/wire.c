#include "proto/transport/wire.h"

#include <errno.h>
#include <openssl/err.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/trust/tls.h"

enum {
    /* No less than a TLS record, so that OpenSSL keeps back no data that poll() cannot see. */
    READ_BYTES = 64 << 10,
    /* Lets other connections have their turn. */
    READ_BYTES_PER_CALL = 256 << 10,
};

size_t buffer_size(const struct buffer *buffer)
{
    return buffer->bytes ? buffer->bytes->len - buffer->start : 0;
}

void buffer_clear(struct buffer *buffer)
{
    g_clear_pointer(&buffer->bytes, g_byte_array_unref);
    buffer->start = 0;
}

const uint8_t *buffer_data(const struct buffer *buffer)
{
    return buffer->bytes ? buffer->bytes->data + buffer->start : NULL;
}

/* The array to append to. Closing the gap only once it is half keeps the copying linear. */
static GByteArray *buffer_tail(struct buffer *buffer)
{
    if (!buffer->bytes)
        buffer->bytes = g_byte_array_new();
    if (buffer->start > buffer_size(buffer)) {
        g_byte_array_remove_range(buffer->bytes, 0, buffer->start);
        buffer->start = 0;
    }
    return buffer->bytes;
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    buffer->start += size;
    if (buffer_size(buffer) == 0)
        buffer_clear(buffer);
}

void buffer_move(struct buffer *to, struct buffer *from)
{
    if (!to->bytes) {
        *to = *from;
        *from = (struct buffer){0};
        return;
    }
    g_byte_array_append(buffer_tail(to), buffer_data(from), buffer_size(from));
    buffer_clear(from);
}

void wire_clear(struct wire *wire)
{
    g_clear_pointer(&wire->tls, SSL_free);
    if (wire->fd >= 0)
        close(wire->fd);
    wire->fd = -1;
    buffer_clear(&wire->input);
    buffer_clear(&wire->output);
}

/* OpenSSL's own socket BIO would raise SIGPIPE in a program that uses the client library. */
static int bio_write(BIO *bio, const char *data, int size)
{
    ssize_t sent = send(GPOINTER_TO_INT(BIO_get_data(bio)), data, size, MSG_NOSIGNAL);
    BIO_clear_retry_flags(bio);
    if (sent < 0 && errno == EAGAIN)
        BIO_set_retry_write(bio);
    return sent;
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
    return command == BIO_CTRL_FLUSH;
}

static BIO *quiet_writer_new(int fd)
{
    static BIO_METHOD *method;
    if (g_once_init_enter(&method)) {
        BIO_METHOD *made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "quiet socket");
        BIO_meth_set_write(made, bio_write);
        BIO_meth_set_ctrl(made, bio_control);
        g_once_init_leave(&method, made);
    }
    BIO *bio = BIO_new(method);
    BIO_set_data(bio, GINT_TO_POINTER(fd));
    BIO_set_init(bio, true);
    return bio;
}

void wire_start_tls(struct wire *wire, SSL_CTX *context, enum tls_side side)
{
    wire->tls = SSL_new(context);
    SSL_set_bio(wire->tls, BIO_new_socket(wire->fd, BIO_NOCLOSE), quiet_writer_new(wire->fd));
    if (side == TLS_ACCEPT)
        SSL_set_accept_state(wire->tls);
    else
        SSL_set_connect_state(wire->tls);
}

static bool fail_closed(GError **error)
{
    return fail(error, UNAVAILABLE, "the other side closed the connection");
}

static bool fail_broken(GError **error)
{
    return fail(error, UNAVAILABLE, "the connection broke: %s", g_strerror(errno));
}

/* After a TLS call that did not succeed: true if it is only waiting for the socket. */
static bool tls_is_waiting(SSL *tls, int result, GError **error)
{
    switch (SSL_get_error(tls, result)) {
    case SSL_ERROR_WANT_READ:
    case SSL_ERROR_WANT_WRITE:
        return true;
    case SSL_ERROR_ZERO_RETURN:
        return fail_closed(error);
    case SSL_ERROR_SYSCALL:
        return fail_broken(error);
    default:
        if (SSL_get_verify_result(tls) == X509_V_OK)
            return fail_openssl(error, "TLS failed");
        return fail(error, DENIED, "its certificate is not valid in this cluster: %s",
                    X509_verify_cert_error_string(SSL_get_verify_result(tls)));
    }
}

static bool identify_peer(const struct wire *wire, struct identity *peer, GError **error)
{
    const SSL *tls = wire->tls;
    const X509 *certificate = SSL_get0_peer_certificate(tls);
    *peer = (struct identity){.role = ROLE_NONE};
    if (certificate && !certificate_identity(certificate, peer, error))
        return false;
    if (wire->wanted_node)
        return (peer->role == ROLE_NODE && g_str_equal(peer->name, wire->wanted_node)) ||
               fail(error, DENIED, "its certificate is not that of node %s", wire->wanted_node);
    return SSL_is_server(tls) || peer->role == ROLE_REPLICA ||
           fail(error, DENIED, "its certificate is not a replica's");
}

enum handshake wire_handshake(struct wire *wire, struct identity *peer, GError **error)
{
    ERR_clear_error();
    int result = SSL_do_handshake(wire->tls);
    if (result == 1)
        return identify_peer(wire, peer, error) ? HANDSHAKE_DONE : HANDSHAKE_FAILED;
    if (!tls_is_waiting(wire->tls, result, error))
        return HANDSHAKE_FAILED;
    return SSL_want_write(wire->tls) ? HANDSHAKE_WANTS_WRITE : HANDSHAKE_WANTS_READ;
}

/* Both return the number of bytes moved, 0 if the socket is not ready, and -1 on failure. */
static ssize_t read_some(struct wire *wire, uint8_t *data, size_t size, GError **error)
{
    if (wire->tls) {
        ERR_clear_error();
        int count = SSL_read(wire->tls, data, size);
        return count > 0 ? count : tls_is_waiting(wire->tls, count, error) - 1;
    }
    ssize_t count = recv(wire->fd, data, size, 0);
    if (count > 0)
        return count;
    return (count == 0 ? fail_closed(error) : errno == EAGAIN || fail_broken(error)) - 1;
}

static ssize_t write_some(struct wire *wire, const uint8_t *data, size_t size, GError **error)
{
    if (wire->tls) {
        ERR_clear_error();
        int count = SSL_write(wire->tls, data, MIN(size, INT_MAX));
        return count > 0 ? count : tls_is_waiting(wire->tls, count, error) - 1;
    }
    ssize_t count = send(wire->fd, data, size, MSG_NOSIGNAL);
    return count >= 0 ? count : (errno == EAGAIN || fail_broken(error)) - 1;
}

bool wire_read(struct wire *wire, GError **error)
{
    uint8_t data[READ_BYTES];
    for (size_t total = 0; total < READ_BYTES_PER_CALL;) {
        ssize_t count = read_some(wire, data, sizeof data, error);
        if (count <= 0)
            return count == 0;
        g_byte_array_append(buffer_tail(&wire->input), data, count);
        total += count;
    }
    return true;
}

bool wire_write(struct wire *wire, GError **error)
{
    struct buffer *output = &wire->output;
    while (buffer_size(output) > 0) {
        ssize_t count = write_some(wire, buffer_data(output), buffer_size(output), error);
        if (count <= 0)
            return count == 0;
        buffer_consume(output, count);
    }
    return true;
}

void wire_put_frame(struct wire *wire, const Waka__Frame *frame)
{
    frame_append(buffer_tail(&wire->output), frame);
}

const Waka__Frame *wire_take_frame(struct wire *wire, size_t bytes_max, GError **error)
{
    struct buffer *input = &wire->input;
    size_t used;
    const Waka__Frame *frame =
        frame_parse(buffer_data(input), buffer_size(input), bytes_max, &used, error);
    if (frame)
        buffer_consume(input, used);
    return frame;
}
