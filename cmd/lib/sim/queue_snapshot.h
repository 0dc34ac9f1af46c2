/* The queue as a pass described it, kept so that what the pass then did can be checked against it.
 *
 * A queue snapshot holds its own references, and outlives changes to the model. */
#pragma once

#include "sched/model/model.h"

typedef struct queue_snapshot QueueSnapshot;

/* `page` must list the whole queue. */
struct queue_snapshot *queue_snapshot_new(const struct model *model, const Waka__WaitingPage *page);
void queue_snapshot_free(struct queue_snapshot *queue_snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QueueSnapshot, queue_snapshot_free)

/* For a pass that found nothing to do: every queued job has a reason, which its status bears out.
 */
bool check_reasons(const struct queue_snapshot *queue_snapshot, const struct model *model,
                   int64_t now_s, GError **error);

/* Once `model` has the pass's whole plan: no job that it started is in the way of the priority
 * reservation of a job ahead. Nor has it pushed one back, which can be told only if the cluster was
 * `undisturbed` since its bookings were last up to date. */
bool check_overtaking(const struct queue_snapshot *queue_snapshot, const struct model *model,
                      int64_t now_s, bool undisturbed, GError **error);
