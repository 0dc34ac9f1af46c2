#include "cmd/wakad/http/porter.h"

#include <glib.h>

struct porter {
    uv_async_t bell;
    GMutex lock;
    GCond progress;
    GQueue chores;
    bool closed;
};

/* On the stack of the thread that waits for it. */
struct chore {
    void (*task)(void *data);
    void *data;
    bool done;
};

/* One chore a turn, so that the loop attends to Raft between any two. */
static void on_bell(uv_async_t *bell)
{
    struct porter *porter = bell->data;
    g_mutex_lock(&porter->lock);
    struct chore *chore = g_queue_pop_head(&porter->chores);
    if (porter->chores.length)
        uv_async_send(bell);
    g_mutex_unlock(&porter->lock);
    if (!chore)
        return;

    chore->task(chore->data);
    g_mutex_lock(&porter->lock);
    chore->done = true;
    g_cond_broadcast(&porter->progress);
    g_mutex_unlock(&porter->lock);
}

struct porter *porter_new(uv_loop_t *loop)
{
    struct porter *porter = g_new0(struct porter, 1);
    g_mutex_init(&porter->lock);
    g_cond_init(&porter->progress);
    uv_async_init(loop, &porter->bell, on_bell);
    porter->bell.data = porter;
    return porter;
}

bool porter_run(struct porter *porter, void (*task)(void *data), void *data)
{
    struct chore chore = {task, data};
    g_mutex_lock(&porter->lock);
    if (!porter->closed) {
        g_queue_push_tail(&porter->chores, &chore);
        uv_async_send(&porter->bell);
    }
    while (!chore.done && !porter->closed)
        g_cond_wait(&porter->progress, &porter->lock);
    g_mutex_unlock(&porter->lock);
    return chore.done;
}

void porter_close(struct porter *porter)
{
    g_mutex_lock(&porter->lock);
    porter->closed = true;
    g_queue_clear(&porter->chores);
    g_cond_broadcast(&porter->progress);
    g_mutex_unlock(&porter->lock);
    uv_close((uv_handle_t *)&porter->bell, NULL);
}

void porter_free(struct porter *porter)
{
    g_mutex_clear(&porter->lock);
    g_cond_clear(&porter->progress);
    g_free(porter);
}
