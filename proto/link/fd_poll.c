#include "proto/link/fd_poll.h"

#include "proto/base/idioms.h"

struct fd_poll {
    uv_poll_t poll; /* First, so that to free it is to free the whole. */
    int events;
    fd_poll_callback *ready;
    void *data;
};

struct fd_poll *fd_poll_new(uv_loop_t *loop, int fd, fd_poll_callback *ready, void *data)
{
    struct fd_poll *fd_poll = new_struct(struct fd_poll, .ready = ready, .data = data);
    int code = uv_poll_init(loop, &fd_poll->poll, fd);
    if (code != 0)
        g_error("cannot watch a socket: %s", uv_strerror(code));
    fd_poll->poll.data = fd_poll;
    return fd_poll;
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct fd_poll *fd_poll = poll->data;
    if (status < 0) {
        fd_poll->events = 0; /* libuv has stopped the handle. */
        events = UV_READABLE | UV_WRITABLE;
    }
    fd_poll->ready(events, fd_poll->data);
}

void fd_poll_for(struct fd_poll *fd_poll, int events)
{
    if (events != fd_poll->events)
        uv_poll_start(&fd_poll->poll, events, on_poll);
    fd_poll->events = events;
}

void fd_poll_free(struct fd_poll *fd_poll)
{
    uv_close((uv_handle_t *)&fd_poll->poll, (uv_close_cb)g_free);
}
