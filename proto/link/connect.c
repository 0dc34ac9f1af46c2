/* From an address to a connected socket: each of the host's addresses is tried in turn. */
#include "proto/link/internal.h"

#include <unistd.h>

#include "proto/transport/socket.h"

enum {
    CONNECT_MS = 2000,
    HANDSHAKE_MS = 10000,
};

static void try_next_address(struct link *link, const GError *last_error);

static void on_connected(int events, void *data)
{
    struct link *link = data;
    g_autoptr(GError) error = NULL;
    if (!socket_connected(link->wire.fd, &error)) {
        try_next_address(link, error);
        return;
    }
    g_clear_pointer(&link->watch, watch_free);
    link_set_deadline(link, HANDSHAKE_MS);
    link->wire.wanted_node = link->wanted_node;
    link_start_tls(link);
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
    g_clear_pointer(&link->watch, watch_free);
    if (link->wire.fd >= 0)
        close(link->wire.fd);

    g_autoptr(GError) error = NULL;
    link->wire.fd = socket_connect_tcp(address, &error);
    if (link->wire.fd < 0) {
        try_next_address(link, error);
        return;
    }
    link->watch = watch_new(link_loop(link), link->wire.fd, on_connected, link);
    watch_for(link->watch, UV_WRITABLE);
    uv_timer_start(&link->deadline, on_connect_timeout, CONNECT_MS, 0);
}

static void *resolve(const void *address, GError **error)
{
    return address_resolve(address, error);
}

static void on_resolved(void *addresses, const GError *error, void *data)
{
    struct link *link = data;
    link->errand = NULL;
    link->next_address = link->addresses = addresses;
    try_next_address(link, error);
}

static const struct errand_kind resolving = {resolve, on_resolved, (GDestroyNotify)freeaddrinfo};

struct link *link_connect(uv_loop_t *loop, const char *address,
                          const struct credentials *credentials, uint64_t replica_id,
                          const struct link_handler *handler, void *data)
{
    struct link *link = link_new(loop, g_strdup(address));
    link_set_handler(link, handler, data);
    link->credentials = credentials;
    link->wanted_replica_id = replica_id;
    link->errand = errand_start(loop, &resolving, g_strdup(address), link);
    return link;
}
