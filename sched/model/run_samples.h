/* What running jobs use, as their nodes last said with a heartbeat. Only the leader has this, in
 * its memory, and a new one has it again within seconds. No decision may depend on it. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

struct run_samples;

struct run_samples *run_samples_new(struct arena *arena);

/* A copy replaces all that is known of the node. One with far more runs than the node has is
 * ignored. */
void run_samples_put(struct run_samples *samples, const struct node *node,
                     const Waka__RunSamples *heard, int64_t now_s);

/* Of the job's current run on one node, or NULL. `samples` may be NULL, and so may `heard_s`. */
const Waka__RunSample *run_samples_find(const struct run_samples *samples, const struct job *job,
                                        const char *node_name, int64_t *heard_s);

/* Of the current run so far, over all its nodes; NULL if nothing is known. */
Waka__RunUsage *run_samples_usage(struct arena *arena, const struct run_samples *samples,
                                  const struct job *job);

/* Adds what a run has used on one node to what it has on others. `part` may be NULL. */
void run_usage_add(Waka__RunUsage *sum, const Waka__RunUsage *part);
