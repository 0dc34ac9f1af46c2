#include "proto/link/stream_tunnel.h"

#include <sys/socket.h>

#include "proto/base/idioms.h"
#include "proto/link/internal.h"
#include "proto/net/packet_buffer.h"

enum {
    WAITING_BYTES_MAX = 256 << 10,
    IDLE_MS = 30000,
    IDLE_TUNNELS_MAX = 256,
};

struct tunnel_end {
    struct buffered_socket buffered;
    struct fd_poll *fd_poll;
};

struct stream_tunnel {
    struct link *link;
    struct tunnel_end carrier, stream;
    bool has_sent_end, has_heard_end; /* Both, while it is idle. */
    struct queue_place among_all, among_idle;
    char *node;          /* On the side that has dialled. */
    stream_passer *pass; /* On the other. */
    void *data;
};

static GQueue all_tunnels, idle_tunnels;
static bool is_shutting_down;

static void on_ready(int events, void *data);

static void close_end(struct tunnel_end *end)
{
    g_clear_pointer(&end->fd_poll, fd_poll_free);
    buffered_socket_clear(&end->buffered);
}

static void close_tunnel(struct stream_tunnel *tunnel)
{
    queue_place_leave(&tunnel->among_all);
    queue_place_leave(&tunnel->among_idle);
    close_end(&tunnel->carrier);
    close_end(&tunnel->stream);
    link_close(tunnel->link);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    g_autofree struct stream_tunnel *tunnel = data;
    close_tunnel(tunnel);
    g_free(tunnel->node);
}

/* Streams */

static void begin_stream(struct stream_tunnel *tunnel, struct buffered_socket *stream)
{
    tunnel->stream.buffered = *stream;
    tunnel->stream.fd_poll = fd_poll_new(link_loop(tunnel->link), stream->fd, on_ready, tunnel);
    *stream = BUFFERED_SOCKET_INIT;
    tunnel->has_sent_end = tunnel->has_heard_end = false;
}

static bool accept_stream(struct stream_tunnel *tunnel, const Waka__Passage *passage)
{
    int pair[2];
    if (!passage || passage->purpose != REACH(STEPS) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) != 0)
        return false;
    begin_stream(tunnel, &(struct buffered_socket){.fd = pair[0]});
    packet_put(&tunnel->stream.buffered.output, PACKET_BEGIN, "", 0);
    tunnel->pass(tunnel->data, tunnel->link, passage, pair[1]);
    return true;
}

static void end_stream(struct stream_tunnel *tunnel)
{
    close_end(&tunnel->stream);
    packet_put(&tunnel->carrier.buffered.output, PACKET_EXIT, "", 0);
    tunnel->has_sent_end = true;
    if (tunnel->node)
        link_set_deadline(tunnel->link, IDLE_MS);
}

static bool is_idle(const struct stream_tunnel *tunnel)
{
    return tunnel->has_sent_end && tunnel->has_heard_end;
}

/* Moving bytes */

static bool has_room(const struct tunnel_end *end)
{
    return buffer_size(&end->buffered.output) < WAITING_BYTES_MAX;
}

static bool take_packet(struct stream_tunnel *tunnel, struct packet_view packet)
{
    if (is_idle(tunnel)) {
        scoped_message const Waka__Passage *passage =
            message_unpack(&waka__passage__descriptor, packet.data, packet.size);
        return tunnel->pass && packet.kind == PACKET_BEGIN && accept_stream(tunnel, passage);
    }
    tunnel->has_heard_end |= packet.kind == PACKET_EXIT;
    if (packet.kind == PACKET_OUTPUT && !tunnel->has_sent_end)
        buffer_append(&tunnel->stream.buffered.output, packet.data, packet.size);
    if (packet.kind == PACKET_EXIT && !tunnel->has_sent_end && tunnel->pass)
        packet_put(&tunnel->stream.buffered.output, PACKET_EXIT, "", 0);
    return packet.kind == PACKET_OUTPUT || packet.kind == PACKET_EXIT;
}

static bool read_carrier(struct stream_tunnel *tunnel)
{
    struct buffered_socket *carrier = &tunnel->carrier.buffered;
    bool is_open = !has_room(&tunnel->stream) || buffered_socket_read(carrier, NULL);
    g_autoptr(GError) error = NULL;
    for (struct packet_view packet; packet_peek(&carrier->input, &packet, &error);) {
        if (!take_packet(tunnel, packet))
            return false;
        packet_consume(&carrier->input, packet);
    }
    return is_open && !error;
}

/* A stream that takes no more may still have last words. */
static void serve_stream(struct stream_tunnel *tunnel)
{
    struct buffered_socket *stream = &tunnel->stream.buffered;
    if (!buffered_socket_write(stream, NULL))
        buffer_clear(&stream->output);
    bool is_open = !has_room(&tunnel->carrier) || buffered_socket_read(stream, NULL);
    for (size_t size; (size = MIN(buffer_size(&stream->input), PACKET_BYTES_MAX));) {
        packet_put(&tunnel->carrier.buffered.output, PACKET_OUTPUT, buffer_data(&stream->input),
                   size);
        buffer_consume(&stream->input, size);
    }
    if (!is_open || (tunnel->has_heard_end && !buffer_size(&stream->output)))
        end_stream(tunnel);
}

static void poll_end(const struct tunnel_end *end, const struct tunnel_end *other)
{
    if (end->fd_poll)
        fd_poll_for(end->fd_poll, (has_room(other) ? UV_READABLE : 0) |
                                      (buffer_size(&end->buffered.output) ? UV_WRITABLE : 0));
}

static void on_ready(int events, void *data)
{
    struct stream_tunnel *tunnel = data;
    bool was_idle = is_idle(tunnel), is_open = read_carrier(tunnel);
    if (!tunnel->has_sent_end)
        serve_stream(tunnel);
    if (!is_open || !buffered_socket_write(&tunnel->carrier.buffered, NULL)) {
        close_tunnel(tunnel);
        return;
    }
    poll_end(&tunnel->carrier, &tunnel->stream);
    poll_end(&tunnel->stream, &tunnel->carrier);
    if (tunnel->node && is_idle(tunnel) && !was_idle)
        queue_place_append(&tunnel->among_idle, &idle_tunnels, tunnel);
    if (idle_tunnels.length > IDLE_TUNNELS_MAX)
        close_tunnel(g_queue_peek_head(&idle_tunnels));
}

/* Tunnels */

/* NULL on failure, and the link is then closed. */
static struct stream_tunnel *take_link(struct link *link)
{
    static const struct link_handler handler = {.closed = on_closed};
    int fd = is_shutting_down ? -1 : link_relay(link, NULL);
    struct stream_tunnel *tunnel =
        new_struct(struct stream_tunnel, link, .carrier.buffered.fd = fd, .stream.buffered.fd = -1);
    link_set_handler(link, &handler, tunnel);
    if (fd < 0) {
        link_close(link);
        return NULL;
    }
    tunnel->carrier.fd_poll = fd_poll_new(link_loop(link), fd, on_ready, tunnel);
    queue_place_append(&tunnel->among_all, &all_tunnels, tunnel);
    return tunnel;
}

void stream_tunnel_dial(struct link *link, const char *node, struct buffered_socket *stream)
{
    struct stream_tunnel *tunnel = take_link(link);
    if (!tunnel)
        return;
    tunnel->node = g_strdup(node);
    begin_stream(tunnel, stream);
    on_ready(0, tunnel);
}

void stream_tunnel_accept(struct link *link, const Waka__Passage *passage, stream_passer *pass,
                          void *data)
{
    struct stream_tunnel *tunnel = take_link(link);
    if (!tunnel)
        return;
    tunnel->pass = pass;
    tunnel->data = data;
    if (accept_stream(tunnel, passage))
        on_ready(0, tunnel);
    else
        close_tunnel(tunnel);
}

bool stream_tunnel_reuse(const Waka__Passage *passage, struct buffered_socket *stream)
{
    const GList *at = idle_tunnels.tail;
    while (at && !g_str_equal(((struct stream_tunnel *)at->data)->node, passage->node))
        at = at->prev;
    if (!at)
        return false;
    struct stream_tunnel *tunnel = at->data;
    queue_place_leave(&tunnel->among_idle);
    uv_timer_stop(&tunnel->link->deadline);
    g_autoptr(GBytes) packed = message_pack(passage);
    packet_put(&tunnel->carrier.buffered.output, PACKET_BEGIN, g_bytes_get_data(packed, NULL),
               g_bytes_get_size(packed));
    begin_stream(tunnel, stream);
    on_ready(0, tunnel);
    return true;
}

void stream_tunnels_close(void)
{
    is_shutting_down = true;
    while (all_tunnels.length)
        close_tunnel(g_queue_peek_head(&all_tunnels));
}
