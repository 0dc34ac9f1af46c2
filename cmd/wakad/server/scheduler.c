#include "cmd/wakad/server/scheduler.h"

#include "cmd/wakad/server/worker.h"

/* A copy of the model costs memory, and some work for every change. */
enum {
    UNASKED_MS_MAX = 5 * 60 * 1000
};

struct scheduler {
    uv_loop_t *loop;
    struct worker *passes, *answers;
    uint64_t asked_ms; /* When a question was last seen to be open. */
};

struct scheduler *scheduler_new(uv_loop_t *loop, const struct cluster_clock *clock,
                                void (*planned)(void *data, const Waka__Plan *), void *data)
{
    struct scheduler *scheduler = g_new(struct scheduler, 1);
    *scheduler = (struct scheduler){loop, worker_new(loop, clock, "pass", planned, data),
                                    worker_new(loop, clock, "questions", NULL, NULL)};
    return scheduler;
}

void scheduler_close(struct scheduler *scheduler)
{
    worker_close(scheduler->passes);
    worker_close(scheduler->answers);
    g_free(scheduler);
}

void scheduler_start(struct scheduler *scheduler, const struct model *model)
{
    worker_start(scheduler->passes, model);
}

void scheduler_stop(struct scheduler *scheduler)
{
    worker_stop(scheduler->passes);
}

void scheduler_forget(struct scheduler *scheduler)
{
    worker_stop(scheduler->answers);
}

void scheduler_update(struct scheduler *scheduler, struct key key, const void *record)
{
    worker_update(scheduler->passes, key, record);
    worker_update(scheduler->answers, key, record);
}

void scheduler_plan_done(struct scheduler *scheduler)
{
    worker_plan_done(scheduler->passes);
}

void scheduler_ask(struct scheduler *scheduler, const struct model *model, struct ticket *ticket)
{
    if (!worker_is_started(scheduler->answers))
        worker_start(scheduler->answers, model);
    worker_ask(scheduler->answers, ticket);
}

bool scheduler_flush(struct scheduler *scheduler, GTimeZone *zone)
{
    if (worker_has_questions(scheduler->answers))
        scheduler->asked_ms = uv_now(scheduler->loop);
    else if (uv_now(scheduler->loop) - scheduler->asked_ms > UNASKED_MS_MAX)
        worker_stop(scheduler->answers);
    bool passes_have_all = worker_flush(scheduler->passes, zone);
    return worker_flush(scheduler->answers, zone) && passes_have_all;
}
