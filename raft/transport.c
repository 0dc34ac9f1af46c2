#include "raft/transport.h"

#include <unistd.h>

#include "proto/base/idioms.h"
#include "raft/fatal.h"

struct transport {
    struct raft_uv_transport interface;
    uv_loop_t *loop;
    struct transport_hooks hooks;
    /* NULL once libraft has begun to close, when a new connection would crash it. */
    raft_uv_accept_cb accept;
    GQueue dials;
};

struct replication_dial {
    /* NULL once libraft no longer waits for the answer. */
    struct transport *transport;
    struct raft_uv_connect *request;
    raft_id id;
    char *address;
    enum {
        WANTED,
        ASKED,
        ANSWERED
    } state;
    int fd;
};

/* libraft owns a stream, `data` field included, and frees it with raft_free. */
struct raft_stream {
    uv_pipe_t pipe;
    struct transport *transport;
    raft_id id;
    uv_read_cb read;
};

static struct raft_stream *stream_new(struct transport *transport, raft_id id, int fd)
{
    struct raft_stream *stream = allocated(raft_calloc(1, sizeof *stream));
    stream->transport = transport;
    stream->id = id;
    uv_pipe_init(transport->loop, &stream->pipe, 0);
    int status = uv_pipe_open(&stream->pipe, fd);
    g_assert(status == 0);
    return stream;
}

static void on_read(uv_stream_t *handle, ssize_t size, const uv_buf_t *buffer)
{
    struct raft_stream *stream = (struct raft_stream *)handle;
    if (size < 0)
        stream->transport->hooks.lost(stream->transport->hooks.data, stream->id);
    stream->read(handle, size, buffer);
}

void transport_accept(struct transport *transport, uint64_t id, const char *address, int fd)
{
    if (!transport->accept) {
        close(fd);
        return;
    }
    struct raft_stream *stream = stream_new(transport, id, fd);
    uv_stream_t *handle = (uv_stream_t *)stream;
    transport->accept(&transport->interface, id, address, handle);
    /* libraft has started to read, and would keep the end of the stream to itself. */
    stream->read = handle->read_cb;
    handle->read_cb = on_read;
}

static void dial_free(struct replication_dial *dial)
{
    if (dial->fd >= 0)
        close(dial->fd);
    g_free(dial->address);
    g_free(dial);
}

void replication_connected(struct replication_dial *dial, int fd)
{
    g_assert(dial->state == ASKED);
    dial->state = ANSWERED;
    dial->fd = fd;
    if (dial->transport)
        dial->transport->hooks.wake(dial->transport->hooks.data);
    else
        dial_free(dial);
}

static void deliver(struct transport *transport, struct replication_dial *dial)
{
    struct raft_stream *stream = dial->fd < 0 ? NULL : stream_new(transport, dial->id, dial->fd);
    dial->fd = -1;
    dial->request->cb(dial->request, (uv_stream_t *)stream, stream ? 0 : RAFT_NOCONNECTION);
    dial_free(dial);
}

void transport_step(struct transport *transport)
{
    for (unsigned left = transport->dials.length; left > 0; left--) {
        struct replication_dial *dial = g_queue_pop_head(&transport->dials);
        if (dial->state == WANTED) {
            dial->state = ASKED;
            transport->hooks.connect(transport->hooks.data, dial, dial->id, dial->address);
        }
        if (dial->state == ANSWERED)
            deliver(transport, dial);
        else
            g_queue_push_tail(&transport->dials, dial);
    }
}

static int on_init(struct raft_uv_transport *interface, raft_id id, const char *address)
{
    return 0;
}

static int on_listen(struct raft_uv_transport *interface, raft_uv_accept_cb accept)
{
    ((struct transport *)interface->impl)->accept = accept;
    return 0;
}

static int on_connect(struct raft_uv_transport *interface, struct raft_uv_connect *request,
                      raft_id id, const char *address, raft_uv_connect_cb connected)
{
    struct transport *transport = interface->impl;
    struct replication_dial *dial =
        new_struct(struct replication_dial, transport, request, id, g_strdup(address), WANTED, -1);
    request->cb = connected;
    g_queue_push_tail(&transport->dials, dial);
    transport->hooks.wake(transport->hooks.data);
    return 0;
}

static void on_close(struct raft_uv_transport *interface, raft_uv_transport_close_cb closed)
{
    struct transport *transport = interface->impl;
    transport->accept = NULL;
    while (transport->dials.length > 0) {
        struct replication_dial *dial = g_queue_pop_head(&transport->dials);
        dial->request->cb(dial->request, NULL, RAFT_CANCELED);
        dial->transport = NULL;
        if (dial->state != ASKED)
            dial_free(dial);
    }
    closed(interface);
}

struct transport *transport_new(uv_loop_t *loop, const struct transport_hooks *hooks)
{
    struct transport *transport = g_new(struct transport, 1);
    *transport = (struct transport){
        .interface = {.version = 1,
                      .impl = transport,
                      .init = on_init,
                      .listen = on_listen,
                      .connect = on_connect,
                      .close = on_close},
        .loop = loop,
        .hooks = *hooks,
    };
    return transport;
}

void transport_free(struct transport *transport)
{
    g_free(transport);
}

struct raft_uv_transport *transport_interface(struct transport *transport)
{
    return &transport->interface;
}
