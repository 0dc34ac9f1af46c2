#include "proto/gateway.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/link/internal.h"
#include "proto/packet.h"

enum {
    WAITING_BYTES_MAX = 256 << 10
};

struct side {
    struct wire wire;
    struct watch *watch;
    bool ended;
};

struct gateway {
    uv_loop_t *loop;
    const struct credentials *credentials;
    const Waka__Passage *passage;
    struct side user, node;
};

void stream_put_off(int stream_fd, const char *reason)
{
    struct packet_header header = packet_header(PACKET_NOT_YET, strlen(reason));
    send(stream_fd, &header, sizeof header, MSG_NOSIGNAL);
    send(stream_fd, reason, strlen(reason), MSG_NOSIGNAL);
    close(stream_fd);
}

static void free_gateway(struct gateway *gateway)
{
    g_clear_pointer(&gateway->user.watch, watch_free);
    g_clear_pointer(&gateway->node.watch, watch_free);
    wire_clear(&gateway->user.wire);
    wire_clear(&gateway->node.wire);
    message_unref(gateway->passage);
    g_free(gateway);
}

static bool has_room(const struct side *side)
{
    return buffer_size(&side->wire.output) < WAITING_BYTES_MAX;
}

/* False once nothing more can pass this way. */
static bool pass(struct side *from, struct side *to)
{
    if (!from->ended && has_room(to))
        from->ended = !wire_read(&from->wire, NULL);
    buffer_move(&to->wire.output, &from->wire.input);
    return wire_write(&to->wire, NULL) && (!from->ended || buffer_size(&to->wire.output));
}

static void watch_side(const struct side *side, const struct side *other)
{
    watch_for(side->watch, (!side->ended && has_room(other) ? UV_READABLE : 0) |
                               (buffer_size(&side->wire.output) ? UV_WRITABLE : 0));
}

static void on_ready(int events, void *data)
{
    struct gateway *gateway = data;
    if (!pass(&gateway->node, &gateway->user) || !pass(&gateway->user, &gateway->node)) {
        free_gateway(gateway);
        return;
    }
    watch_side(&gateway->user, &gateway->node);
    watch_side(&gateway->node, &gateway->user);
}

static void on_node_opened(struct link *link, void *data)
{
    struct gateway *gateway = data;
    gateway->node.wire.fd = link_relay(link, NULL);
    if (gateway->node.wire.fd < 0) {
        link_close(link);
        return;
    }
    link_set_handler(link, link->handler, NULL); /* The relay ends with its descriptor. */
    gateway->user.watch = watch_new(gateway->loop, gateway->user.wire.fd, on_ready, gateway);
    gateway->node.watch = watch_new(gateway->loop, gateway->node.wire.fd, on_ready, gateway);
    on_ready(0, gateway);
}

static void on_node_closed(struct link *link, const GError *reason, void *data)
{
    struct gateway *gateway = data;
    if (!gateway)
        return;
    g_autofree char *text = g_strdup_printf("its agent at %s: %s", gateway->passage->address,
                                            reason ? reason->message : "no connection");
    stream_put_off(gateway->user.wire.fd, text);
    gateway->user.wire.fd = -1;
    free_gateway(gateway);
}

/* The client speaks first, so that it cannot take a packet for a frame. */
static void on_begin(int events, void *data)
{
    static const struct link_handler handler = {.opened = on_node_opened, .closed = on_node_closed};
    struct gateway *gateway = data;
    if (!wire_read(&gateway->user.wire, NULL)) {
        free_gateway(gateway);
        return;
    }
    if (buffer_size(&gateway->user.wire.input) < sizeof(struct packet_header))
        return;
    buffer_clear(&gateway->user.wire.input);
    g_clear_pointer(&gateway->user.watch, watch_free);

    struct link *link = link_connect(gateway->loop, gateway->passage->address, gateway->credentials,
                                     0, &handler, gateway);
    link->wanted_node = gateway->passage->node;
    link_send_hello(link, WAKA__HELLO__PURPOSE__PURPOSE_REQUESTS);
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, passage, (Waka__Passage *)gateway->passage);
    link_send(link, &frame);
}

void gateway_reply(struct link *link, const Waka__Reply *reply,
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
    struct gateway *gateway = g_new(struct gateway, 1);
    *gateway = (struct gateway){.loop = link_loop(link),
                                .credentials = credentials,
                                .passage = message_copy(reply->node->reach),
                                .user.wire.fd = fd,
                                .node.wire.fd = -1};
    gateway->user.watch = watch_new(gateway->loop, fd, on_begin, gateway);
    watch_for(gateway->user.watch, UV_READABLE);
}
