/* Makes a node's RunList from the model: every run that should be on it, and what is to happen
 * to each. This is how an agent learns that a job has started. */
#pragma once

#include "sched/model/draft.h"

/* What only the sender of a RunList knows. */
struct run_list_source {
    struct blob_reader blobs; /* For scripts and environments. */
    /* Whether an earlier one on this connection held this run with its `spec`. */
    bool (*was_sent)(void *data, uint64_t job_id, uint32_t attempt);
    void *data;
};

/* The RunList of one node, from a model that holds only committed state, that of entry `index`.
 * It points into the model and the arena. If it is `partial`, send it and ask again. */
Waka__RunList *run_list_of(struct arena *arena, const struct model *model, const char *name,
                           uint64_t index, struct run_list_source source);
