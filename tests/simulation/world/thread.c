#include "tests/simulation/world/thread.h"

#include <ucontext.h>

enum {
    STACK_BYTES = 1 << 20
};

struct thread {
    struct host *host;
    GThreadFunc run;
    void *data;
    ucontext_t context, caller;
    void *stack;
    GAsyncQueue *awaited; /* NULL once something is on its way. */
    struct event *waking;
    bool ended;
};

static GSList *threads;
static struct thread *running;

int64_t thread_delay_ms(const struct host *host)
{
    return in_force(host->lags_until_ms) ? draw(0, 1200) : draw(0, 4);
}

static void resume(void *data)
{
    running = data;
    running->waking = NULL;
    running->awaited = NULL;
    swapcontext(&running->caller, &running->context);
    running = NULL;
}

static void wake_in(struct thread *thread, int64_t delay_ms)
{
    event_cancel(&thread->waking);
    thread->waking = later(thread->host, delay_ms, resume, thread);
}

static void begin(void)
{
    running->run(running->data);
    running->ended = true;
}

GThread *g_thread_new(const char *name, GThreadFunc run, void *data)
{
    struct thread *thread = g_new(struct thread, 1);
    *thread = (struct thread){world.here, run, data, .stack = g_malloc(STACK_BYTES)};
    getcontext(&thread->context);
    thread->context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = STACK_BYTES};
    thread->context.uc_link = &thread->caller;
    makecontext(&thread->context, begin, 0);
    threads = g_slist_prepend(threads, thread);
    wake_in(thread, 0);
    return (GThread *)thread;
}

void *g_thread_join(GThread *handle)
{
    struct thread *thread = (struct thread *)handle;
    event_cancel(&thread->waking);
    resume(thread);
    g_assert(thread->ended);
    threads = g_slist_remove(threads, thread);
    g_free(thread->stack);
    g_free(thread);
    return NULL;
}

void g_async_queue_push(GAsyncQueue *queue, void *item)
{
    g_async_queue_lock(queue);
    g_async_queue_push_unlocked(queue, item);
    g_async_queue_unlock(queue);
    for (GSList *each = threads; each; each = each->next) {
        struct thread *thread = each->data;
        if (thread->awaited == queue) {
            thread->awaited = NULL;
            wake_in(thread, thread_delay_ms(thread->host));
        }
    }
}

/* Waits for ever if `timeout_ms` is negative. */
static void *await(GAsyncQueue *queue, int64_t timeout_ms)
{
    void *item = g_async_queue_try_pop(queue);
    if (item)
        return item;
    running->awaited = queue;
    if (timeout_ms >= 0)
        wake_in(running, timeout_ms);
    swapcontext(&running->context, &running->caller);
    return g_async_queue_try_pop(queue);
}

void *g_async_queue_pop(GAsyncQueue *queue)
{
    return await(queue, -1);
}

void *g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout_us)
{
    return await(queue, (int64_t)(timeout_us / 1000) + 1);
}
