/* The part of a client that needs OpenSSL: reaching a replica on another host.
 *
 * A replica that has been removed or revoked must not be shown the token. The client knows of those
 * from its token, which lists them as of its issue, and from what replicas have told it since,
 * which it keeps in the user's cache folder. */
#include <poll.h>

#include "proto/auth/tls.h"
#include "proto/auth/token.h"
#include "proto/base/idioms.h"
#include "proto/client/servers.h"
#include "proto/net/socket.h"

struct trust {
    SSL_CTX *tls;
    const Waka__Token *token; /* NULL if it cannot be read. */
    char *cache_path;
    const Waka__Revocations *cached;
};

static void free_trust(struct trust *trust)
{
    SSL_CTX_free(trust->tls);
    message_unref(trust->token);
    message_unref(trust->cached);
    g_free(trust->cache_path);
    g_free(trust);
}

static bool prepare_trust(struct servers *servers, GError **error)
{
    if (servers->trust)
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Roots) roots = roots_load(servers->ca_path, &cause);
    if (!roots)
        return fail(error, INVALID, "WAKA_CA: %s", cause->message);
    char *path = g_strdup_printf("%s/waka/revoked-%s", g_get_user_cache_dir(), roots->cluster_id);
    servers->trust = new_struct(struct trust, tls_context_new(roots), token_peek(servers->token),
                                path, revocations_load(path));
    return true;
}

/* Without a cache folder the list still holds for as long as this client lasts. */
static void learn_revocations(struct trust *trust, const Waka__Revocations *sent)
{
    if (!revocations_are_news(sent, trust->cached))
        return;
    message_unref(trust->cached);
    trust->cached = message_copy(sent);
    g_autofree char *folder = g_path_get_dirname(trust->cache_path);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        revocations_save(sent, trust->cache_path, NULL);
}

static bool check_replica(const struct trust *trust, const struct identity *peer, GError **error)
{
    const Waka__Revocations *signed_list = trust->token ? trust->token->revoked_replicas : NULL;
    if (signed_list && trust->cached && trust->cached->incarnation > signed_list->incarnation)
        signed_list = NULL;
    /* Two clocks must agree that a certificate has expired: this host's and the signer's. */
    int64_t now_s =
        trust->token ? MIN(trust->token->issued_s, g_get_real_time() / G_USEC_PER_SEC) : 0;
    return identity_check(peer, signed_list, error) && identity_check(peer, trust->cached, error) &&
           identity_check_expiry(peer, now_s, error);
}

static bool connect_tcp(struct servers *servers, int64_t deadline_us, GError **error)
{
    g_autoptr(AddressList) found = address_resolve(servers_current(servers), error);
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        /* An address that swallows packets leaves half of the time to those after it. */
        int64_t until_us = each->ai_next ? (g_get_monotonic_time() + deadline_us) / 2 : deadline_us;
        GError **if_last = each->ai_next ? NULL : error;
        buffered_socket_clear(&servers->buffered);
        servers->buffered.fd = socket_connect_tcp(each, if_last);
        if (servers->buffered.fd >= 0 && servers_wait(servers, POLLOUT, until_us, if_last) &&
            socket_connected(servers->buffered.fd, if_last))
            return true;
    }
    return false;
}

static bool shake_hands(struct servers *servers, int64_t deadline_us, GError **error)
{
    buffered_socket_start_tls(&servers->buffered, servers->trust->tls, TLS_CONNECT);
    for (;;) {
        struct identity peer;
        enum handshake progress = buffered_socket_handshake(&servers->buffered, &peer, error);
        if (progress == HANDSHAKE_DONE || progress == HANDSHAKE_FAILED)
            return progress == HANDSHAKE_DONE && check_replica(servers->trust, &peer, error);
        short events = progress == HANDSHAKE_WANTS_READ ? POLLIN : POLLOUT;
        if (!servers_wait(servers, events, deadline_us, error))
            return false;
    }
}

static bool connect_securely(struct servers *servers, int64_t deadline_us, GError **error)
{
    return prepare_trust(servers, error) && connect_tcp(servers, deadline_us, error) &&
           shake_hands(servers, deadline_us, error);
}

struct waka_client *waka_client_new(const struct waka_client_options *options, GError **error)
{
    static const struct tcp_means tcp = {connect_securely, learn_revocations, free_trust};
    return client_new(options, &tcp, error);
}
