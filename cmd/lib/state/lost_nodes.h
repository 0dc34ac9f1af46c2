/* The lost nodes that still have runs, and what this leader knows of whether those have stopped.
 * sched/rules/node/lease_terms.h has the argument. None of this is replicated: a new leader finds
 * it all out again, which takes it NODELOSTTIME. */
#pragma once

#include "cmd/lib/state/liveness.h"
#include "sched/model/draft.h"

struct lost_nodes;

/* Borrows `liveness`. */
struct lost_nodes *lost_nodes_new(struct arena *arena, const struct liveness *liveness);

/* This leader has granted the node no lease since `since_ms`. */
void lost_nodes_add(struct lost_nodes *lost, const struct node *node, int64_t since_ms);

/* Whether lost_nodes_give_up_runs() has anything to do. It looks only a few times a second. */
bool lost_nodes_are_due(struct lost_nodes *lost, const struct model *model,
                        struct blob_reader blobs, int64_t now_ms, int64_t now_s);
void lost_nodes_give_up_runs(struct lost_nodes *lost, struct draft *draft, int64_t now_ms);

/* A node for the fence program, or NULL. Each comes again after NODELOSTTIME if it is still here.
 */
const struct node *lost_nodes_next_to_fence(struct lost_nodes *lost, const struct model *model,
                                            int64_t now_ms);

/* The fence program has powered it off. `returns` is from its record when that began. */
void lost_nodes_fenced(struct lost_nodes *lost, const char *name, uint64_t returns);
