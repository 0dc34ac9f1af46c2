/* Answers a query about history with one page, from this replica's own copy. */
#pragma once

#include "proto/arena.h"
#include "sched/model/draft.h"
#include "store/store.h"

struct history_source {
    struct store *store; /* The one with the history. */
    const struct model *model;
    struct blob_reader blobs;
};

/* `request` is for runs, steps, usage, events or the audit trail. Fails with STATUS_UNAVAILABLE if
 * this replica cannot answer it yet. The page belongs to `arena`. */
Waka__HistoryPage *history_read(const struct history_source *source, const Waka__Caller *caller,
                                const Waka__HistoryRequest *request, struct arena *arena,
                                GError **error);
