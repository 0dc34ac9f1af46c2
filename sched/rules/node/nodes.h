/* What a replica calls about nodes outside any request: making a node's RunList, and declaring a
 * node lost. */
#pragma once

#include "proto/arena.h"
#include "sched/model/draft.h"

/* Declares a silent node lost, and its runs with it. Does nothing if it is lost already. */
void node_lose(struct draft *draft, const char *name);

/* What only the sender of RunList knows. */
struct orders_source {
    struct blob_reader blobs; /* For scripts and environments. */
    /* Whether earlier RunList on this connection held this run with its `spec`. */
    bool (*was_sent)(void *data, uint64_t job_id, uint32_t attempt);
    void *data;
};

/* The RunList of one node, from a model that holds only committed state, that of entry `index`.
 * They point into the model and the arena. If they are `partial`, send them and ask again. */
Waka__RunList *nodes_orders(struct arena *arena, const struct model *model, const char *name,
                            uint64_t index, struct orders_source source);
