/* Passes and questions, each on a thread of its own (sched_thread.h), so that no question holds up
 * a pass.
 *
 * Passes are made while this replica leads. The thread for questions copies the model when the
 * first is asked, and drops the copy when nobody has asked for some minutes.
 *
 * Every call here, and every callback, is on the event loop and returns at once. */
#pragma once

#include <uv.h>

#include "cmd/lib/state/pending_request.h"
#include "cmd/wakad/cluster/cluster_clock.h"
#include "sched/model/model.h"

struct scheduler;

/* `planned` takes the plan's reference. No pass follows until scheduler_plan_done(). */
struct scheduler *scheduler_new(uv_loop_t *loop, const struct cluster_clock *clock,
                                void (*planned)(void *data, const Waka__Plan *), void *data);

/* Waits for the threads. */
void scheduler_close(struct scheduler *scheduler);

/* Starts a term, in which `model` must last. After a stop, no plan of that term is delivered. */
void scheduler_start(struct scheduler *scheduler, const struct model *model);
void scheduler_stop(struct scheduler *scheduler);

/* Before the model is replaced as a whole. Questions that are not yet answered are refused. */
void scheduler_forget(struct scheduler *scheduler);

/* These three take effect at the next flush, so no thread sees part of an entry. Every committed
 * change is to be reported, whoever leads. */
void scheduler_update(struct scheduler *scheduler, struct key key, const void *record);
void scheduler_plan_done(struct scheduler *scheduler);
void scheduler_ask(struct scheduler *scheduler, const struct model *model,
                   struct pending_request *pending);

/* False if there is more to send, for which it should be called again soon. */
bool scheduler_flush(struct scheduler *scheduler, GTimeZone *zone);
