#include "proto/link/blocking_call.h"

#include <stdbool.h>

enum {
    THREADS_MAX = 32
};

/* The loop and the thread each hold a reference. */
struct blocking_call {
    uv_async_t finished;
    const struct blocking_call_kind *kind;
    void *question;
    void *data;

    GMutex lock;            /* For the rest. */
    _Atomic bool cancelled; /* Also read without it, to skip the work. */
    void *answer;
    GError *error;
};

static void blocking_call_clear(void *pointer)
{
    struct blocking_call *call = pointer;
    if (call->answer)
        call->kind->free_answer(call->answer);
    g_clear_error(&call->error);
    g_free(call->question);
    g_mutex_clear(&call->lock);
}

static void run(void *pointer, void *unused)
{
    struct blocking_call *call = pointer;
    GError *error = NULL;
    void *answer = call->cancelled ? NULL : call->kind->run(call->question, &error);

    g_mutex_lock(&call->lock);
    call->answer = answer;
    call->error = error;
    if (!call->cancelled)
        uv_async_send(&call->finished);
    g_mutex_unlock(&call->lock);
    g_atomic_rc_box_release_full(call, blocking_call_clear);
}

static void on_closed(uv_handle_t *handle)
{
    g_atomic_rc_box_release_full(handle->data, blocking_call_clear);
}

void blocking_call_cancel(struct blocking_call *call)
{
    g_mutex_lock(&call->lock);
    call->cancelled = true;
    g_mutex_unlock(&call->lock);
    uv_close((uv_handle_t *)&call->finished, on_closed);
}

static void on_finished(uv_async_t *handle)
{
    struct blocking_call *call = handle->data;
    blocking_call_cancel(call);
    call->kind->done(g_steal_pointer(&call->answer), call->error, call->data);
}

struct blocking_call *blocking_call_start(uv_loop_t *loop, const struct blocking_call_kind *kind,
                                          void *question, void *data)
{
    static GThreadPool *pool;
    if (g_once_init_enter(&pool))
        g_once_init_leave(&pool, g_thread_pool_new(run, NULL, THREADS_MAX, false, NULL));

    struct blocking_call *call = g_atomic_rc_box_new(struct blocking_call);
    *call = (struct blocking_call){.kind = kind, .question = question, .data = data};
    g_mutex_init(&call->lock);
    uv_async_init(loop, &call->finished, on_finished);
    call->finished.data = call;
    g_thread_pool_push(pool, g_atomic_rc_box_acquire(call), NULL);
    return call;
}
