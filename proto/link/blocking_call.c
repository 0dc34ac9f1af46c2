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

    GMutex lock; /* For the rest. */
    bool cancelled;
    void *answer;
    GError *error;
};

static void blocking_call_clear(void *pointer)
{
    struct blocking_call *blocking_call = pointer;
    if (blocking_call->answer)
        blocking_call->kind->free_answer(blocking_call->answer);
    g_clear_error(&blocking_call->error);
    g_free(blocking_call->question);
    g_mutex_clear(&blocking_call->lock);
}

static bool is_cancelled(struct blocking_call *blocking_call)
{
    g_mutex_lock(&blocking_call->lock);
    bool cancelled = blocking_call->cancelled;
    g_mutex_unlock(&blocking_call->lock);
    return cancelled;
}

static void run(void *pointer, void *unused)
{
    struct blocking_call *blocking_call = pointer;
    GError *error = NULL;
    void *answer = is_cancelled(blocking_call)
                       ? NULL
                       : blocking_call->kind->run(blocking_call->question, &error);

    g_mutex_lock(&blocking_call->lock);
    blocking_call->answer = answer;
    blocking_call->error = error;
    if (!blocking_call->cancelled)
        uv_async_send(&blocking_call->finished);
    g_mutex_unlock(&blocking_call->lock);
    g_atomic_rc_box_release_full(blocking_call, blocking_call_clear);
}

static void on_closed(uv_handle_t *handle)
{
    g_atomic_rc_box_release_full(handle->data, blocking_call_clear);
}

void blocking_call_cancel(struct blocking_call *blocking_call)
{
    g_mutex_lock(&blocking_call->lock);
    blocking_call->cancelled = true;
    g_mutex_unlock(&blocking_call->lock);
    uv_close((uv_handle_t *)&blocking_call->finished, on_closed);
}

static void on_finished(uv_async_t *handle)
{
    struct blocking_call *blocking_call = handle->data;
    blocking_call_cancel(blocking_call);
    blocking_call->kind->done(g_steal_pointer(&blocking_call->answer), blocking_call->error,
                              blocking_call->data);
}

struct blocking_call *blocking_call_start(uv_loop_t *loop, const struct blocking_call_kind *kind,
                                          void *question, void *data)
{
    static GThreadPool *pool;
    if (g_once_init_enter(&pool))
        g_once_init_leave(&pool, g_thread_pool_new(run, NULL, THREADS_MAX, false, NULL));

    struct blocking_call *blocking_call = g_atomic_rc_box_new(struct blocking_call);
    *blocking_call = (struct blocking_call){.kind = kind, .question = question, .data = data};
    g_mutex_init(&blocking_call->lock);
    uv_async_init(loop, &blocking_call->finished, on_finished);
    blocking_call->finished.data = blocking_call;
    g_thread_pool_push(pool, g_atomic_rc_box_acquire(blocking_call), NULL);
    return blocking_call;
}
