#include "cmd/lib/daemon/loop_call.h"

#include <glib.h>

struct loop_call {
    uv_async_t bell;
    GMutex lock;
    GCond progress;
    GQueue tasks;
    bool closed;
};

/* On the stack of the thread that waits for it. */
struct loop_task {
    void (*task)(void *data);
    void *data;
    bool done;
};

/* One task a turn, so that the loop attends to Raft between any two. */
static void on_bell(uv_async_t *bell)
{
    struct loop_call *caller = bell->data;
    g_mutex_lock(&caller->lock);
    struct loop_task *call = g_queue_pop_head(&caller->tasks);
    if (caller->tasks.length)
        uv_async_send(bell);
    g_mutex_unlock(&caller->lock);
    if (!call)
        return;

    call->task(call->data);
    g_mutex_lock(&caller->lock);
    call->done = true;
    g_cond_broadcast(&caller->progress);
    g_mutex_unlock(&caller->lock);
}

struct loop_call *loop_call_new(uv_loop_t *loop)
{
    struct loop_call *caller = g_new0(struct loop_call, 1);
    g_mutex_init(&caller->lock);
    g_cond_init(&caller->progress);
    uv_async_init(loop, &caller->bell, on_bell);
    caller->bell.data = caller;
    return caller;
}

bool loop_call_run(struct loop_call *caller, void (*task)(void *data), void *data)
{
    struct loop_task call = {task, data};
    g_mutex_lock(&caller->lock);
    if (!caller->closed) {
        g_queue_push_tail(&caller->tasks, &call);
        uv_async_send(&caller->bell);
    }
    while (!call.done && !caller->closed)
        g_cond_wait(&caller->progress, &caller->lock);
    g_mutex_unlock(&caller->lock);
    return call.done;
}

void loop_call_close(struct loop_call *caller)
{
    g_mutex_lock(&caller->lock);
    caller->closed = true;
    g_queue_clear(&caller->tasks);
    g_cond_broadcast(&caller->progress);
    g_mutex_unlock(&caller->lock);
    uv_close((uv_handle_t *)&caller->bell, NULL);
}

void loop_call_free(struct loop_call *caller)
{
    g_mutex_clear(&caller->lock);
    g_cond_clear(&caller->progress);
    g_free(caller);
}
