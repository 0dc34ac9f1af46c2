#include "proto/link/watch.h"

#include <glib.h>

struct watch {
    uv_poll_t poll;
    int events;
    watch_callback *ready;
    void *data;
};

struct watch *watch_new(uv_loop_t *loop, int fd, watch_callback *ready, void *data)
{
    struct watch *watch = g_new(struct watch, 1);
    *watch = (struct watch){.ready = ready, .data = data};
    int code = uv_poll_init(loop, &watch->poll, fd);
    if (code != 0)
        g_error("cannot watch a socket: %s", uv_strerror(code));
    watch->poll.data = watch;
    return watch;
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct watch *watch = poll->data;
    if (status < 0) {
        watch->events = 0; /* libuv has stopped the handle. */
        events = UV_READABLE | UV_WRITABLE;
    }
    watch->ready(events, watch->data);
}

void watch_for(struct watch *watch, int events)
{
    if (events != watch->events)
        uv_poll_start(&watch->poll, events, on_poll);
    watch->events = events;
}

static void on_closed(uv_handle_t *handle)
{
    g_free(handle->data);
}

void watch_free(struct watch *watch)
{
    uv_close((uv_handle_t *)&watch->poll, on_closed);
}
