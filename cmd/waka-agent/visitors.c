#include "cmd/waka-agent/visitors.h"

#include <string.h>
#include <unistd.h>

#include "proto/gateway.h"

struct visitors {
    struct supervisors *supervisors;
    struct listener *listener;
    char *address;
    GHashTable *links;
};

static bool check_passage(const struct identity *peer, const Waka__Frame *frame, GError **error)
{
    if (frame->body_case != WAKA__FRAME__BODY_PASSAGE)
        return fail(error, INVALID, "a node's port takes only a Passage");
    return peer->role == ROLE_REPLICA || peer->vouches ||
           fail(error, DENIED, "the certificate of %s does not let it vouch for users", peer->name);
}

static void on_passage(struct link *link, const Waka__Frame *frame, void *data)
{
    const struct visitors *visitors = data;
    const struct identity *peer = link_peer(link);
    g_autoptr(GError) error = NULL;
    int fd = link_check_frame(link, frame, &error) && check_passage(peer, frame, &error)
                 ? link_relay(link, &error)
                 : -1;
    if (fd < 0)
        link_refuse(link, error);
    else if (supervisors_pass_stream(visitors->supervisors, frame->passage,
                                     peer->role == ROLE_REPLICA, fd, &error))
        close(fd);
    else
        stream_put_off(fd, error->message);
}

static void on_closed(struct link *link, const GError *reason, void *visitors)
{
    g_hash_table_remove(((struct visitors *)visitors)->links, link);
}

static void on_hello(struct link *link, const Waka__Frame *frame, void *visitors)
{
    static const struct link_handler handler = {.frame = on_passage, .closed = on_closed};
    g_autoptr(GError) error = NULL;
    if (link_admit(link, frame, &error))
        link_set_handler(link, &handler, visitors);
    else
        link_refuse(link, error);
}

static void on_opened(struct link *link, void *visitors)
{
    g_hash_table_add(((struct visitors *)visitors)->links, link);
    if (link_peer(link)->role == ROLE_NONE)
        link_close(link);
}

struct visitors *visitors_listen(uv_loop_t *loop, const char *address,
                                 const struct credentials *credentials,
                                 struct supervisors *supervisors, GError **error)
{
    static const struct link_handler handler = {on_opened, on_hello, on_closed};
    struct visitors *visitors = g_new(struct visitors, 1);
    *visitors =
        (struct visitors){.supervisors = supervisors, .links = g_hash_table_new(NULL, NULL)};
    visitors->listener = link_listen_tls(loop, address, credentials, &handler, visitors, error);
    if (!visitors->listener) {
        visitors_free(visitors);
        return NULL;
    }
    g_autofree char *host = *address == '*' ? g_strdup(credentials_identity(credentials)->name)
                                            : g_strndup(address, strrchr(address, ':') - address);
    visitors->address = g_strdup_printf("%s:%u", host, listener_port(visitors->listener));
    return visitors;
}

const char *visitors_address(const struct visitors *visitors)
{
    return visitors->address;
}

static void close_link(void *link, void *unused_value, void *unused_data)
{
    link_close(link);
}

void visitors_close(struct visitors *visitors)
{
    if (!visitors)
        return;
    g_clear_pointer(&visitors->listener, listener_close);
    g_hash_table_foreach(visitors->links, close_link, NULL);
}

void visitors_free(struct visitors *visitors)
{
    if (!visitors)
        return;
    g_hash_table_unref(visitors->links);
    g_free(visitors->address);
    g_free(visitors);
}
