/* The TLS half of buffered_socket.h. It is apart so that a program which never starts TLS need
 * not load OpenSSL. */
#include <errno.h>
#include <openssl/err.h>
#include <sys/socket.h>

#include "proto/auth/tls.h"
#include "proto/net/buffered_socket.h"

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

static ssize_t read_some(SSL *tls, uint8_t *data, size_t size, GError **error)
{
    ERR_clear_error();
    int count = SSL_read(tls, data, size);
    return count > 0 ? count : tls_is_waiting(tls, count, error) - 1;
}

static ssize_t write_some(SSL *tls, const uint8_t *data, size_t size, GError **error)
{
    ERR_clear_error();
    int count = SSL_write(tls, data, MIN(size, INT_MAX));
    return count > 0 ? count : tls_is_waiting(tls, count, error) - 1;
}

void buffered_socket_start_tls(struct buffered_socket *buffered, SSL_CTX *context,
                               enum tls_side side)
{
    static const struct tls_ops tls_ops = {read_some, write_some, SSL_free};
    buffered->tls_ops = &tls_ops;
    buffered->tls = SSL_new(context);
    SSL_set_bio(buffered->tls, BIO_new_socket(buffered->fd, BIO_NOCLOSE),
                quiet_writer_new(buffered->fd));
    if (side == TLS_ACCEPT)
        SSL_set_accept_state(buffered->tls);
    else
        SSL_set_connect_state(buffered->tls);
}

static bool identify_peer(const struct buffered_socket *buffered, struct identity *peer,
                          GError **error)
{
    const SSL *tls = buffered->tls;
    const X509 *certificate = SSL_get0_peer_certificate(tls);
    *peer = (struct identity){.role = ROLE_NONE};
    if (certificate && !certificate_identity(certificate, peer, error))
        return false;
    if (certificate)
        peer->authority = root_id(sk_X509_value(SSL_get0_verified_chain(tls), 1) ?: certificate);
    if (buffered->wanted_node)
        return (peer->role == ROLE_NODE && g_str_equal(peer->name, buffered->wanted_node)) ||
               fail(error, DENIED, "its certificate is not that of node %s", buffered->wanted_node);
    return SSL_is_server(tls) || peer->role == ROLE_REPLICA ||
           fail(error, DENIED, "its certificate is not a replica's");
}

enum handshake buffered_socket_handshake(struct buffered_socket *buffered, struct identity *peer,
                                         GError **error)
{
    ERR_clear_error();
    int result = SSL_do_handshake(buffered->tls);
    if (result == 1)
        return identify_peer(buffered, peer, error) ? HANDSHAKE_DONE : HANDSHAKE_FAILED;
    if (!tls_is_waiting(buffered->tls, result, error))
        return HANDSHAKE_FAILED;
    return SSL_want_write(buffered->tls) ? HANDSHAKE_WANTS_WRITE : HANDSHAKE_WANTS_READ;
}
