#include "cmd/wakad/scheduler.h"

#include "cmd/wakad/sched_thread.h"
#include "proto/base/idioms.h"

/* A copy of the model costs memory, and some work for every change. */
enum {
    UNASKED_MS_MAX = 5 * 60 * 1000
};

struct scheduler {
    uv_loop_t *loop;
    struct sched_thread *passes, *answers;
    uint64_t asked_ms; /* When a question was last seen to be open. */
};

struct scheduler *scheduler_new(uv_loop_t *loop, const struct cluster_clock *clock,
                                void (*planned)(void *data, const Waka__Plan *), void *data)
{
    return new_struct(struct scheduler, loop, sched_thread_new(loop, clock, "pass", planned, data),
                      sched_thread_new(loop, clock, "questions", NULL, NULL));
}

void scheduler_close(struct scheduler *scheduler)
{
    sched_thread_close(scheduler->passes);
    sched_thread_close(scheduler->answers);
    g_free(scheduler);
}

void scheduler_start(struct scheduler *scheduler, const struct model *model)
{
    sched_thread_start(scheduler->passes, model);
}

void scheduler_stop(struct scheduler *scheduler)
{
    sched_thread_stop(scheduler->passes);
}

void scheduler_forget(struct scheduler *scheduler)
{
    sched_thread_stop(scheduler->answers);
}

void scheduler_update(struct scheduler *scheduler, struct key key, const void *record)
{
    sched_thread_update(scheduler->passes, key, record);
    sched_thread_update(scheduler->answers, key, record);
}

void scheduler_plan_done(struct scheduler *scheduler)
{
    sched_thread_plan_done(scheduler->passes);
}

void scheduler_ask(struct scheduler *scheduler, const struct model *model,
                   struct pending_request *pending)
{
    if (!sched_thread_is_started(scheduler->answers))
        sched_thread_start(scheduler->answers, model);
    sched_thread_ask(scheduler->answers, pending);
}

bool scheduler_flush(struct scheduler *scheduler, GTimeZone *zone)
{
    if (sched_thread_has_questions(scheduler->answers))
        scheduler->asked_ms = uv_now(scheduler->loop);
    else if (uv_now(scheduler->loop) - scheduler->asked_ms > UNASKED_MS_MAX)
        sched_thread_stop(scheduler->answers);
    bool passes_have_all = sched_thread_flush(scheduler->passes, zone);
    return sched_thread_flush(scheduler->answers, zone) && passes_have_all;
}
