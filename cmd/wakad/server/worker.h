/* A thread with a planner and a copy of the model. It either makes a pass whenever something has
 * changed or a deadline falls due, or answers questions in the order in which they come.
 *
 * Every call here, and every callback, is on the event loop and returns at once. */
#pragma once

#include <uv.h>

#include "cmd/wakad/server/cluster_clock.h"
#include "cmd/wakad/ticket.h"
#include "sched/model/model.h"

struct worker;

/* `planned` takes the plan's reference, and no pass follows until worker_plan_done(). If it is
 * NULL, no plans are made. */
struct worker *worker_new(uv_loop_t *loop, const struct cluster_clock *clock, const char *name,
                          void (*planned)(void *data, const Waka__Plan *), void *data);

/* Waits for the thread. The rest is freed when the loop next runs. */
void worker_close(struct worker *worker);

/* Starts with a copy of `model`, which must last until the stop. The copy is made by the next
 * flushes, a slice in each. After a stop, no earlier plan is delivered. */
void worker_start(struct worker *worker, const struct model *model);
void worker_stop(struct worker *worker);
bool worker_is_started(const struct worker *worker);

/* These three take effect at the next flush. An update is ignored unless it is started. */
void worker_update(struct worker *worker, struct key key, const void *record);
void worker_plan_done(struct worker *worker);
void worker_ask(struct worker *worker, struct ticket *ticket);

/* Whether any is not yet answered. */
bool worker_has_questions(const struct worker *worker);

/* False if there is more to send, for which it should be called again soon. */
bool worker_flush(struct worker *worker, GTimeZone *zone);
