/* The part of a client that needs OpenSSL: reaching a replica on another host. */
#include <poll.h>

#include "proto/client/servers.h"
#include "proto/transport/socket.h"
#include "proto/trust/tls.h"

static bool prepare_tls(struct servers *servers, GError **error)
{
    if (servers->tls)
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(X509) authority = certificate_load(servers->ca_path, &cause);
    if (!authority)
        return fail(error, INVALID, "WAKA_CA: %s", cause->message);
    servers->tls = tls_context_new(authority);
    return true;
}

static bool connect_address(struct servers *servers, const struct addrinfo *address,
                            int64_t deadline_us, GError **error)
{
    wire_clear(&servers->wire);
    servers->wire.fd = socket_connect_tcp(address, error);
    return servers->wire.fd >= 0 && servers_wait(servers, POLLOUT, deadline_us, error) &&
           socket_connected(servers->wire.fd, error);
}

static bool connect_tcp(struct servers *servers, int64_t deadline_us, GError **error)
{
    g_autoptr(AddressList) found = address_resolve(servers_current(servers), error);
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        /* An address that swallows packets leaves half of the time to those after it. */
        int64_t until_us = each->ai_next ? (g_get_monotonic_time() + deadline_us) / 2 : deadline_us;
        if (connect_address(servers, each, until_us, each->ai_next ? NULL : error))
            return true;
    }
    return false;
}

static bool shake_hands(struct servers *servers, int64_t deadline_us, GError **error)
{
    wire_start_tls(&servers->wire, servers->tls, TLS_CONNECT);
    for (;;) {
        struct identity peer;
        enum handshake progress = wire_handshake(&servers->wire, &peer, error);
        if (progress == HANDSHAKE_DONE || progress == HANDSHAKE_FAILED)
            return progress == HANDSHAKE_DONE;
        short events = progress == HANDSHAKE_WANTS_READ ? POLLIN : POLLOUT;
        if (!servers_wait(servers, events, deadline_us, error))
            return false;
    }
}

static bool connect_securely(struct servers *servers, int64_t deadline_us, GError **error)
{
    return prepare_tls(servers, error) && connect_tcp(servers, deadline_us, error) &&
           shake_hands(servers, deadline_us, error);
}

struct waka_client *waka_client_new(const struct waka_client_options *options, GError **error)
{
    static const struct tcp_means tcp = {connect_securely, SSL_CTX_free};
    return client_new(options, &tcp, error);
}
