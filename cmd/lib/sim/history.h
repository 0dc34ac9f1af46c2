/* The history of a simulated cluster. It has a store of its own, because the cluster's is rebuilt
 * from snapshots, which hold no history, and there is no peer to fetch that from. */
#pragma once

#include "cmd/lib/state/state.h"

struct sim_history;

/* Its store is in `directory`, which stays the caller's. */
struct sim_history *sim_history_new(const char *directory, GError **error);
void sim_history_free(struct sim_history *history);

/* As history_writer_observe() and history_writer_finish(). */
void sim_history_observe(struct sim_history *history, const struct model *model, struct key key,
                         const void *record);
void sim_history_finish(struct sim_history *history, const struct model *model,
                        struct moment moment, uint64_t index, const Waka__Entry *entry);

/* Answers a query as a replica would. The reply, to unref, may be a refusal. */
const Waka__Reply *sim_history_answer(const struct sim_history *history,
                                      const struct replica_state *state, struct moment moment,
                                      const Waka__Caller *caller,
                                      const Waka__HistoryRequest *request);
