/* The scheduling thread. It owns a planner while this replica leads, runs a pass whenever
 * something has changed or a deadline falls due, and answers questions between passes.
 *
 * Every call here, and every callback, is on the event loop and returns at once. */
#pragma once

#include <uv.h>

#include "cmd/wakad/ticket.h"
#include "sched/model/model.h"

struct scheduler;

/* `planned` takes the plan's reference. No pass follows until scheduler_plan_done(). */
struct scheduler *scheduler_new(uv_loop_t *loop, void (*planned)(void *data, const Waka__Plan *),
                                void *data);

/* Waits for the thread. The rest is freed when the loop next runs. */
void scheduler_close(struct scheduler *scheduler);

/* Starts a term with a copy of `model`, which must last until the stop. The copy is made by the
 * next flushes, a slice in each. After a stop, no plan of that term is delivered. */
void scheduler_start(struct scheduler *scheduler, const struct model *model);
void scheduler_stop(struct scheduler *scheduler);

/* These three take effect at the next flush, so the thread never sees part of an entry. */
void scheduler_update(struct scheduler *scheduler, struct key key, const void *record);
void scheduler_plan_done(struct scheduler *scheduler);
void scheduler_ask(struct scheduler *scheduler, struct ticket *ticket);

/* False if there is more to send, for which it should be called again soon. */
bool scheduler_flush(struct scheduler *scheduler, GTimeZone *zone);
