#include "tests/simulation/world/loop.h"

#include "tests/simulation/world/thread.h"

enum {
    ACTIVE = 1,
    CLOSING = 2
};

void loop_init(struct loop *loop, struct host *host)
{
    *loop = (struct loop){.host = host, .handles = g_ptr_array_new()};
}

void loop_clear(struct loop *loop)
{
    g_ptr_array_unref(loop->handles);
}

bool loop_has_ended(const struct loop *loop)
{
    return !loop->handles->len && !loop->work_count;
}

static void run_active(const struct loop *loop, uv_handle_type type)
{
    for (unsigned i = 0; i < loop->handles->len; i++) {
        uv_handle_t *handle = loop->handles->pdata[i];
        if (handle->type == type && handle->flags == ACTIVE && type == UV_IDLE)
            ((uv_idle_t *)handle)->idle_cb((uv_idle_t *)handle);
        else if (handle->type == type && handle->flags == ACTIVE)
            ((uv_prepare_t *)handle)->prepare_cb((uv_prepare_t *)handle);
    }
}

void loop_turn(struct loop *loop)
{
    run_active(loop, UV_IDLE);
    run_active(loop, UV_PREPARE);
    for (unsigned i = loop->handles->len; i-- > 0;) {
        uv_handle_t *handle = loop->handles->pdata[i];
        if (handle->type == UV_IDLE && handle->flags == ACTIVE)
            host_wake(loop->host);
        if (handle->flags != CLOSING)
            continue;
        g_ptr_array_remove_index(loop->handles, i);
        if (handle->close_cb)
            handle->close_cb(handle);
        host_wake(loop->host);
    }
}

uint64_t uv_now(const uv_loop_t *loop)
{
    return world.now_ms;
}

/* Handles */

static struct event **event_of(void *handle)
{
    return (struct event **)&((uv_handle_t *)handle)->u.reserved[0];
}

static int open_handle(uv_loop_t *loop, void *memory, uv_handle_type type)
{
    uv_handle_t *handle = memory;
    *handle = (uv_handle_t){.data = handle->data, .loop = loop, .type = type};
    *event_of(handle) = NULL;
    g_ptr_array_add(((struct loop *)loop)->handles, handle);
    return 0;
}

static int set_active(void *memory, bool active)
{
    uv_handle_t *handle = memory;
    event_cancel(event_of(handle));
    if (handle->flags != CLOSING)
        handle->flags = active ? ACTIVE : 0;
    return 0;
}

void uv_close(uv_handle_t *handle, uv_close_cb closed)
{
    g_assert(handle->flags != CLOSING);
    set_active(handle, false);
    handle->flags = CLOSING;
    handle->close_cb = closed;
    host_wake(loop_host(handle->loop));
}

int uv_is_active(const uv_handle_t *handle)
{
    return handle->flags == ACTIVE;
}

int uv_is_closing(const uv_handle_t *handle)
{
    return handle->flags == CLOSING;
}

int uv_idle_init(uv_loop_t *loop, uv_idle_t *idle)
{
    return open_handle(loop, idle, UV_IDLE);
}

int uv_idle_start(uv_idle_t *idle, uv_idle_cb run)
{
    idle->idle_cb = run;
    return set_active(idle, true);
}

int uv_idle_stop(uv_idle_t *idle)
{
    return set_active(idle, false);
}

int uv_prepare_init(uv_loop_t *loop, uv_prepare_t *prepare)
{
    return open_handle(loop, prepare, UV_PREPARE);
}

int uv_prepare_start(uv_prepare_t *prepare, uv_prepare_cb run)
{
    prepare->prepare_cb = run;
    return set_active(prepare, true);
}

int uv_timer_init(uv_loop_t *loop, uv_timer_t *timer)
{
    return open_handle(loop, timer, UV_TIMER);
}

static void ring(void *data)
{
    uv_timer_t *timer = data;
    *event_of(timer) = NULL;
    set_active(timer, false);
    if (timer->repeat)
        uv_timer_start(timer, timer->timer_cb, timer->repeat, timer->repeat);
    timer->timer_cb(timer);
}

int uv_timer_start(uv_timer_t *timer, uv_timer_cb run, uint64_t delay_ms, uint64_t repeat_ms)
{
    if (timer->flags == CLOSING)
        return UV_EINVAL;
    set_active(timer, true);
    timer->timer_cb = run;
    timer->repeat = repeat_ms;
    *event_of(timer) = later(loop_host(timer->loop), (int64_t)delay_ms, ring, timer);
    return 0;
}

int uv_timer_stop(uv_timer_t *timer)
{
    return set_active(timer, false);
}

/* What comes back from other threads */

int uv_async_init(uv_loop_t *loop, uv_async_t *async, uv_async_cb run)
{
    async->async_cb = run;
    return open_handle(loop, async, UV_ASYNC);
}

static void take_async(void *data)
{
    uv_async_t *async = data;
    *event_of(async) = NULL;
    async->async_cb(async);
}

int uv_async_send(uv_async_t *async)
{
    struct host *host = loop_host(async->loop);
    if (!*event_of(async))
        *event_of(async) = later(host, thread_delay_ms(host), take_async, async);
    return 0;
}

static void do_work(void *data)
{
    uv_work_t *work = data;
    ((struct loop *)work->loop)->work_count--;
    work->work_cb(work);
    work->after_work_cb(work, 0);
}

int uv_queue_work(uv_loop_t *loop, uv_work_t *work, uv_work_cb run, uv_after_work_cb done)
{
    work->loop = loop;
    work->work_cb = run;
    work->after_work_cb = done;
    ((struct loop *)loop)->work_count++;
    later(loop_host(loop), 20 * thread_delay_ms(loop_host(loop)) % 1000, do_work, work);
    return 0;
}
