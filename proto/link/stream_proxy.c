#include "proto/link/stream_proxy.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/base/idioms.h"
#include "proto/link/internal.h"
#include "proto/link/stream_tunnel.h"
#include "proto/net/stream_packet.h"

enum {
    WAITING_BYTES_MAX = 256 << 10
};

struct proxy_side {
    struct buffered_socket buffered;
    struct fd_poll *fd_poll;
    bool ended;
};

struct stream_proxy {
    uv_loop_t *loop;
    const struct credentials *credentials;
    const Waka__Passage *passage;
    struct proxy_side user, node;
};

void stream_turn_down(int stream_fd, bool may_retry, const char *reason)
{
    struct packet_header header =
        packet_header(may_retry ? PACKET_NOT_YET : PACKET_FAILED, strlen(reason));
    send(stream_fd, &header, sizeof header, MSG_NOSIGNAL);
    send(stream_fd, reason, strlen(reason), MSG_NOSIGNAL);
    close(stream_fd);
}

static void free_stream_proxy(struct stream_proxy *proxy)
{
    g_clear_pointer(&proxy->user.fd_poll, fd_poll_free);
    g_clear_pointer(&proxy->node.fd_poll, fd_poll_free);
    buffered_socket_clear(&proxy->user.buffered);
    buffered_socket_clear(&proxy->node.buffered);
    message_unref(proxy->passage);
    g_free(proxy);
}

static bool has_room(const struct proxy_side *side)
{
    return buffer_size(&side->buffered.output) < WAITING_BYTES_MAX;
}

/* False once nothing more can pass this way. */
static bool pass(struct proxy_side *from, struct proxy_side *to)
{
    if (!from->ended && has_room(to))
        from->ended = !buffered_socket_read(&from->buffered, NULL);
    buffer_move(&to->buffered.output, &from->buffered.input);
    return buffered_socket_write(&to->buffered, NULL) &&
           (!from->ended || buffer_size(&to->buffered.output));
}

static void fd_poll_side(const struct proxy_side *side, const struct proxy_side *other)
{
    fd_poll_for(side->fd_poll, (!side->ended && has_room(other) ? UV_READABLE : 0) |
                                   (buffer_size(&side->buffered.output) ? UV_WRITABLE : 0));
}

static void on_ready(int events, void *data)
{
    struct stream_proxy *proxy = data;
    if (!pass(&proxy->node, &proxy->user) || !pass(&proxy->user, &proxy->node)) {
        free_stream_proxy(proxy);
        return;
    }
    fd_poll_side(&proxy->user, &proxy->node);
    fd_poll_side(&proxy->node, &proxy->user);
}

static void on_node_opened(struct link *link, void *data)
{
    struct stream_proxy *proxy = data;
    if (proxy->passage->purpose == REACH(STEPS)) {
        stream_tunnel_dial(link, proxy->passage->node, &proxy->user.buffered);
        free_stream_proxy(proxy);
        return;
    }
    proxy->node.buffered.fd = link_relay(link, NULL);
    if (proxy->node.buffered.fd < 0) {
        link_close(link);
        return;
    }
    link_set_handler(link, link->handler, NULL); /* The relay ends with its descriptor. */
    proxy->user.fd_poll = fd_poll_new(proxy->loop, proxy->user.buffered.fd, on_ready, proxy);
    proxy->node.fd_poll = fd_poll_new(proxy->loop, proxy->node.buffered.fd, on_ready, proxy);
    on_ready(0, proxy);
}

static void on_node_closed(struct link *link, const GError *reason, void *data)
{
    struct stream_proxy *proxy = data;
    if (!proxy)
        return;
    g_autofree char *text = g_strdup_printf("its agent at %s: %s", proxy->passage->address,
                                            reason ? reason->message : "no connection");
    stream_turn_down(proxy->user.buffered.fd, true, text);
    proxy->user.buffered.fd = -1;
    free_stream_proxy(proxy);
}

/* The client speaks first, so that it cannot take a packet for a frame. */
static void on_begin(int events, void *data)
{
    static const struct link_handler handler = {.opened = on_node_opened, .closed = on_node_closed};
    struct stream_proxy *proxy = data;
    if (!buffered_socket_read(&proxy->user.buffered, NULL)) {
        free_stream_proxy(proxy);
        return;
    }
    if (buffer_size(&proxy->user.buffered.input) < sizeof(struct packet_header))
        return;
    g_clear_pointer(&proxy->user.fd_poll, fd_poll_free);
    if (proxy->passage->purpose != REACH(STEPS)) {
        buffer_clear(&proxy->user.buffered.input);
    } else if (stream_tunnel_reuse(proxy->passage, &proxy->user.buffered)) {
        free_stream_proxy(proxy);
        return;
    }

    struct link *link = link_connect_node(proxy->loop, proxy->passage->address, proxy->credentials,
                                          proxy->passage->node, &handler, proxy);
    link_send_hello(link, HELLO(REQUESTS));
    link_send_body(link, passage, (Waka__Passage *)proxy->passage);
}

void stream_proxy_reply(struct link *link, const Waka__Reply *reply,
                        const struct credentials *credentials)
{
    link_send_reply(link, reply);
    if (reply->noun_case != WAKA__REPLY__NOUN_NODE ||
        reply->node->verb_case != WAKA__NODE_REPLY__VERB_REACH || link->peer.role != ROLE_NONE)
        return;
    int fd = link_relay(link, NULL);
    if (fd < 0) {
        link_close(link);
        return;
    }
    struct stream_proxy *proxy =
        new_struct(struct stream_proxy, .loop = link_loop(link), .credentials = credentials,
                   .passage = message_copy(reply->node->reach), .user.buffered.fd = fd,
                   .node.buffered.fd = -1);
    proxy->user.fd_poll = fd_poll_new(proxy->loop, fd, on_begin, proxy);
    fd_poll_for(proxy->user.fd_poll, UV_READABLE);
}
