/* When a run was suspended, so that a bill can give each day the time that the run had in it.
 *
 * Only a suspension that the run came back from is listed: after any other, it ran no more. A run
 * may be suspended any number of times. So once the list is long, those that lie within one day of
 * the cluster's zone share a span, which keeps every midnight exact. */
#pragma once

#include "job.pb-c.h"
#include "proto/arena.h"
#include "sched/text/moment.h"

/* Those of a suspended job, with the present one, which ends now. */
Waka__Suspensions *suspensions_on_resuming(struct arena *arena, const Waka__JobStatus *status,
                                           struct moment moment);

/* How much of a run's first `offset_s` was outside them. `suspensions` may be NULL. */
int64_t suspensions_ran_s(const Waka__Suspensions *suspensions, int64_t offset_s);
