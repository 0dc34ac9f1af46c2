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
    struct loop_call *loop_call = bell->data;
    g_mutex_lock(&loop_call->lock);
    struct loop_task *call = g_queue_pop_head(&loop_call->tasks);
    if (loop_call->tasks.length)
        uv_async_send(bell);
    g_mutex_unlock(&loop_call->lock);
    if (!call)
        return;

    call->task(call->data);
    g_mutex_lock(&loop_call->lock);
    call->done = true;
    g_cond_broadcast(&loop_call->progress);
    g_mutex_unlock(&loop_call->lock);
}

struct loop_call *loop_call_new(uv_loop_t *loop)
{
    struct loop_call *loop_call = g_new0(struct loop_call, 1);
    g_mutex_init(&loop_call->lock);
    g_cond_init(&loop_call->progress);
    uv_async_init(loop, &loop_call->bell, on_bell);
    loop_call->bell.data = loop_call;
    return loop_call;
}

bool loop_call_run(struct loop_call *loop_call, void (*task)(void *data), void *data)
{
    struct loop_task call = {task, data};
    g_mutex_lock(&loop_call->lock);
    if (!loop_call->closed) {
        g_queue_push_tail(&loop_call->tasks, &call);
        uv_async_send(&loop_call->bell);
    }
    while (!call.done && !loop_call->closed)
        g_cond_wait(&loop_call->progress, &loop_call->lock);
    g_mutex_unlock(&loop_call->lock);
    return call.done;
}

void loop_call_close(struct loop_call *loop_call)
{
    g_mutex_lock(&loop_call->lock);
    loop_call->closed = true;
    g_queue_clear(&loop_call->tasks);
    g_cond_broadcast(&loop_call->progress);
    g_mutex_unlock(&loop_call->lock);
    uv_close((uv_handle_t *)&loop_call->bell, NULL);
}

void loop_call_free(struct loop_call *loop_call)
{
    g_mutex_clear(&loop_call->lock);
    g_cond_clear(&loop_call->progress);
    g_free(loop_call);
}
