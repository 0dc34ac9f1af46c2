#include "proto/client/servers.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "proto/net/socket.h"

/* NULL if neither is set. */
static char *setting(const char *option, const char *variable)
{
    g_autofree char *text = g_strdup(option ? option : g_getenv(variable));
    return text && *g_strstrip(text) ? g_steal_pointer(&text) : NULL;
}

static bool is_socket_path(const char *name)
{
    return strchr(name, '/') != NULL;
}

static bool check_server(const struct servers *servers, const char *name, GError **error)
{
    if (is_socket_path(name))
        return true;
    if (!address_split(name, NULL, NULL, NULL))
        return fail(error, INVALID, "WAKA_SERVER: '%s' is neither a socket's path nor HOST:PORT",
                    name);
    if (!servers->token || !servers->ca_path)
        return fail(error, INVALID,
                    "reaching %s needs WAKA_TOKEN, from `waka token`, and WAKA_CA, the path of the "
                    "cluster's ca.pem",
                    name);
    return true;
}

bool servers_init(struct servers *servers, const struct waka_client_options *options,
                  GError **error)
{
    *servers = (struct servers){.names = g_ptr_array_new_with_free_func(g_free),
                                .token = setting(options->token, "WAKA_TOKEN"),
                                .ca_path = setting(options->ca_path, "WAKA_CA"),
                                .buffered = BUFFERED_SOCKET_INIT};
    g_autofree char *list = setting(options->servers, "WAKA_SERVER");
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", -1);
    for (char **name = names; *name; name++) {
        if (!*g_strstrip(*name))
            continue;
        if (!check_server(servers, *name, error))
            return false;
        g_ptr_array_add(servers->names, g_strdup(*name));
    }
    if (servers->names->len == 0)
        g_ptr_array_add(servers->names, g_strdup(DEFAULT_SOCKET));
    return true;
}

void servers_clear(struct servers *servers)
{
    buffered_socket_clear(&servers->buffered);
    if (servers->trust)
        servers->tcp->free_trust(servers->trust);
    g_ptr_array_unref(servers->names);
    g_free(servers->token);
    g_free(servers->ca_path);
}

const char *servers_current(const struct servers *servers)
{
    return servers->names->pdata[servers->current];
}

static void learn_addresses(struct servers *servers, const Waka__Addresses *addresses)
{
    for (size_t i = 0; i < addresses->n_replicas; i++) {
        const char *address = addresses->replicas[i];
        if (address_split(address, NULL, NULL, NULL) &&
            !g_ptr_array_find_with_equal_func(servers->names, address, g_str_equal, NULL))
            g_ptr_array_add(servers->names, g_strdup(address));
    }
}

void servers_learn(struct servers *servers, const Waka__Frame *frame)
{
    if (servers->trust && frame->body_case == BODY(ADDRESSES))
        learn_addresses(servers, frame->addresses);
    if (servers->trust && frame->body_case == BODY(REVOCATIONS))
        servers->tcp->learn_revocations(servers->trust, frame->revocations);
}

void servers_move_on(struct servers *servers)
{
    buffered_socket_clear(&servers->buffered);
    servers->current = (servers->current + 1) % servers->names->len;
}

bool servers_wait(struct servers *servers, short events, int64_t deadline_us, GError **error)
{
    struct pollfd wanted = {.fd = servers->buffered.fd, .events = events};
    int ready;
    do {
        int64_t left_ms = (deadline_us - g_get_monotonic_time() + 999) / 1000;
        ready = poll(&wanted, 1, CLAMP(left_ms, 0, INT_MAX));
    } while (ready < 0 && errno == EINTR);
    return ready > 0 || fail(error, UNAVAILABLE, "it is not answering");
}

bool servers_connect(struct servers *servers, int64_t deadline_us, GError **error)
{
    struct buffered_socket *buffered = &servers->buffered;
    /* Writing to a server that left while we were idle would put the outcome in needless doubt. */
    if (buffered->fd >= 0 && buffered_socket_read(buffered, NULL))
        return true;
    buffered_socket_clear(buffered);

    Waka__Hello hello = WAKA__HELLO__INIT;
    if (is_socket_path(servers_current(servers))) {
        buffered->fd = socket_connect_unix(servers_current(servers), error);
        if (buffered->fd < 0)
            return false;
    } else {
        if (!servers->tcp->connect(servers, deadline_us, error))
            return false;
        hello.token = servers->token;
        hello.wants_addresses = hello.wants_revocations = true;
    }
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, hello, &hello);
    buffered_socket_put_frame(buffered, &frame);
    return true;
}
