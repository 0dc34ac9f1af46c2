/* From an address to a connected socket: each of the host's addresses is tried in turn. */
#include "proto/link/internal.h"

#include <unistd.h>

#include "proto/net/socket.h"

enum {
    CONNECT_MS = 2000,
    HANDSHAKE_MS = 10000,
};

static void try_next_address(struct link *link, const GError *last_error);

static void on_connected(int events, void *data)
{
    struct link *link = data;
    g_autoptr(GError) error = NULL;
    if (!socket_connected(link->buffered.fd, &error)) {
        try_next_address(link, error);
        return;
    }
    g_clear_pointer(&link->fd_poll, fd_poll_free);
    link_set_deadline(link, HANDSHAKE_MS);
    link->buffered.wanted_node = link->wanted_node;
    link_start_tls(link, link_shake_hands);
}

static void on_connect_timeout(uv_timer_t *timer)
{
    g_autoptr(GError) error = NULL;
    (void)fail(&error, FAILED, "cannot connect: no answer in %d ms", CONNECT_MS);
    try_next_address(timer->data, error);
}

static void try_next_address(struct link *link, const GError *last_error)
{
    const struct addrinfo *address = link->next_address;
    if (!address) {
        link_fail(link, last_error);
        return;
    }
    link->next_address = address->ai_next;
    g_clear_pointer(&link->fd_poll, fd_poll_free);
    if (link->buffered.fd >= 0)
        close(link->buffered.fd);

    g_autoptr(GError) error = NULL;
    link->buffered.fd = socket_connect_tcp(address, &error);
    if (link->buffered.fd < 0) {
        try_next_address(link, error);
        return;
    }
    link->fd_poll = fd_poll_new(link_loop(link), link->buffered.fd, on_connected, link);
    fd_poll_for(link->fd_poll, UV_WRITABLE);
    uv_timer_start(&link->deadline, on_connect_timeout, CONNECT_MS, 0);
}

static void *resolve(const void *address, GError **error)
{
    return address_resolve(address, error);
}

static void on_resolved(void *addresses, const GError *error, void *data)
{
    struct link *link = data;
    link->blocking_call = NULL;
    link->next_address = link->addresses = addresses;
    try_next_address(link, error);
}

static const struct blocking_call_kind resolving = {resolve, on_resolved,
                                                    (GDestroyNotify)freeaddrinfo};

struct link *link_connect(uv_loop_t *loop, const char *address,
                          const struct credentials *credentials, uint64_t replica_id,
                          const struct link_handler *handler, void *data)
{
    struct link *link = link_new(loop, g_strdup(address));
    link_set_handler(link, handler, data);
    link->credentials = credentials;
    link->wanted_replica_id = replica_id;
    link->blocking_call = blocking_call_start(loop, &resolving, g_strdup(address), link);
    return link;
}

struct link *link_connect_node(uv_loop_t *loop, const char *address,
                               const struct credentials *credentials, const char *node,
                               const struct link_handler *handler, void *data)
{
    struct link *link = link_connect(loop, address, credentials, 0, handler, data);
    link->wanted_node = node;
    return link;
}
