/* A link whose bytes are passed, unread, to and from one end of a socket pair. libraft wants
 * a plain descriptor, and this is how its traffic gets TLS. */
#include "proto/link/internal.h"

#include <sys/socket.h>

enum {
    /* A side is not read while this much waits for the other. */
    WAITING_BYTES_MAX = 256 << 10
};

static int events_of(const struct buffered_socket *side, const struct buffered_socket *other,
                     bool ended)
{
    bool has_room = buffer_size(&other->output) < WAITING_BYTES_MAX;
    return (has_room && !ended ? UV_READABLE : 0) | (buffer_size(&side->output) ? UV_WRITABLE : 0);
}

static void relay_step(struct link *link)
{
    struct buffered_socket *remote = &link->buffered, *local = &link->local;
    buffer_move(&local->output, &remote->input);

    g_autoptr(GError) error = NULL;
    if (!buffered_socket_write(local, &error) || !buffered_socket_write(remote, &error)) {
        link_fail(link, error);
    } else if (link->input_end && buffer_size(&local->output) == 0) {
        link_fail(link, link->input_end);
    } else {
        fd_poll_for(link->fd_poll, events_of(remote, local, link->input_end));
        fd_poll_for(link->local_fd_poll, events_of(local, remote, false));
    }
}

static void on_local_ready(int events, void *data)
{
    struct link *link = data;
    bool ended = events & UV_READABLE && !buffered_socket_read(&link->local, NULL);
    buffer_move(&link->buffered.output, &link->local.input);
    if (ended)
        link_finish(link);
    else
        relay_step(link);
}

int link_relay(struct link *link, GError **error)
{
    if (link->state != LINK_OPEN) {
        (void)fail(error, UNAVAILABLE, "the connection is not open");
        return -1;
    }
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) != 0) {
        set_errno_error(error, "cannot make a socket pair");
        return -1;
    }
    link->state = LINK_RELAYING;
    link->take_step = relay_step;
    link->local.fd = pair[0];
    link->local_fd_poll = fd_poll_new(link_loop(link), pair[0], on_local_ready, link);
    uv_timer_stop(&link->deadline);
    link_wake(link);
    return pair[1];
}
