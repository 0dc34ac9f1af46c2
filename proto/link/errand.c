#include "proto/link/errand.h"

#include <stdbool.h>

enum {
    THREADS_MAX = 32
};

/* The loop and the thread each hold a reference. */
struct errand {
    uv_async_t finished;
    const struct errand_kind *kind;
    void *question;
    void *data;

    GMutex lock; /* For the rest. */
    bool cancelled;
    void *answer;
    GError *error;
};

static void errand_clear(void *pointer)
{
    struct errand *errand = pointer;
    if (errand->answer)
        errand->kind->free_answer(errand->answer);
    g_clear_error(&errand->error);
    g_free(errand->question);
    g_mutex_clear(&errand->lock);
}

static bool is_cancelled(struct errand *errand)
{
    g_mutex_lock(&errand->lock);
    bool cancelled = errand->cancelled;
    g_mutex_unlock(&errand->lock);
    return cancelled;
}

static void run(void *pointer, void *unused)
{
    struct errand *errand = pointer;
    GError *error = NULL;
    void *answer = is_cancelled(errand) ? NULL : errand->kind->run(errand->question, &error);

    g_mutex_lock(&errand->lock);
    errand->answer = answer;
    errand->error = error;
    if (!errand->cancelled)
        uv_async_send(&errand->finished);
    g_mutex_unlock(&errand->lock);
    g_atomic_rc_box_release_full(errand, errand_clear);
}

static void on_closed(uv_handle_t *handle)
{
    g_atomic_rc_box_release_full(handle->data, errand_clear);
}

void errand_cancel(struct errand *errand)
{
    g_mutex_lock(&errand->lock);
    errand->cancelled = true;
    g_mutex_unlock(&errand->lock);
    uv_close((uv_handle_t *)&errand->finished, on_closed);
}

static void on_finished(uv_async_t *handle)
{
    struct errand *errand = handle->data;
    errand_cancel(errand);
    errand->kind->done(g_steal_pointer(&errand->answer), errand->error, errand->data);
}

struct errand *errand_start(uv_loop_t *loop, const struct errand_kind *kind, void *question,
                            void *data)
{
    static GThreadPool *pool;
    if (g_once_init_enter(&pool))
        g_once_init_leave(&pool, g_thread_pool_new(run, NULL, THREADS_MAX, false, NULL));

    struct errand *errand = g_atomic_rc_box_new(struct errand);
    *errand = (struct errand){.kind = kind, .question = question, .data = data};
    g_mutex_init(&errand->lock);
    uv_async_init(loop, &errand->finished, on_finished);
    errand->finished.data = errand;
    g_thread_pool_push(pool, g_atomic_rc_box_acquire(errand), NULL);
    return errand;
}
