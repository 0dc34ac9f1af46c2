/* A thread with a planner and its own copy of the model. It either makes a pass whenever something
 * has changed or a deadline falls due, or answers questions in the order in which they come.
 *
 * The loop and the thread share nothing that changes. The loop sends each turn's changed records in
 * one message, and the thread sends back plans and answers. After a plan it waits until the leader
 * has dealt with that, so the next pass sees what came of it:
 *
 *     loop:    job 7 submitted ->           commits the plan; job 7 running, plan done ->
 *     thread:                     pass, plan "start 7 on n1" ->                            pass
 *
 * Every call here, and every callback, is on the event loop and returns at once. */
#pragma once

#include <uv.h>

#include "cmd/lib/state/pending_request.h"
#include "cmd/wakad/cluster/cluster_clock.h"
#include "sched/model/model.h"

struct sched_thread;

/* `planned` takes the plan's reference, and no pass follows until sched_thread_plan_done(). If it
 * is NULL, no plans are made: the thread starts when the first question is asked, and drops its
 * copy of the model when nobody has asked for some minutes. */
struct sched_thread *sched_thread_new(uv_loop_t *loop, const struct cluster_clock *clock,
                                      const char *name,
                                      void (*planned)(void *data, const Waka__Plan *), void *data);

/* Waits for the thread. The rest is freed when the loop next runs. */
void sched_thread_close(struct sched_thread *sched_thread);

/* Starts with a copy of `model`, which must last until the stop. The copy is made by the next
 * flushes, a slice in each. After a stop, no earlier plan is delivered, and the questions that are
 * not yet answered are refused. */
void sched_thread_start(struct sched_thread *sched_thread, const struct model *model);
void sched_thread_stop(struct sched_thread *sched_thread);

/* These three take effect at the next flush, so that the thread never sees part of an entry. Every
 * committed change is to be reported, whoever leads; it is ignored unless the thread is started. */
void sched_thread_update(struct sched_thread *sched_thread, struct key key, const void *record);
void sched_thread_plan_done(struct sched_thread *sched_thread);
void sched_thread_ask(struct sched_thread *sched_thread, const struct model *model,
                      struct pending_request *pending);

/* False if there is more to send, for which it should be called again soon. */
bool sched_thread_flush(struct sched_thread *sched_thread, GTimeZone *zone);
