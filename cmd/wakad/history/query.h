/* Answers a query about history with one page, from this replica's own copy. */
#pragma once

#include "cmd/lib/state/state.h"
#include "proto/arena.h"

/* `request` is for runs, usage, events or the audit trail. Fails with STATUS_UNAVAILABLE if this
 * replica cannot answer it yet. The page belongs to `arena`. */
Waka__HistoryPage *history_read(const struct replica_state *state, const Waka__Caller *caller,
                                const Waka__HistoryRequest *request, struct arena *arena,
                                GError **error);
