/* A replica's state: the store, and the model that mirrors it.
 *
 * A change goes state_draft(), state_evaluate() for each request, state_seal(), through the
 * log, and state_apply() on every replica. There is no clock, socket or Raft in here, so the
 * simulator runs the same code. */
#pragma once

#include "sched/model/draft.h"

struct store;
struct pending_request;

struct replica_state {
    struct store *store;
    struct model *model;

    /* Either may be NULL. `on_record` gets each record that an entry changes, just before the model
     * does, and then `on_entry` gets the entry. */
    record_visitor *on_record;
    void (*on_entry)(void *observer, uint64_t index, const Waka__Entry *entry);
    void *observer;

    /* Set while the clock may be wrong about the age of stored replies: none is then dropped. */
    bool keeps_replies;

    const struct run_samples *samples; /* The leader's, for its drafts; or NULL. */

    /* Private. */
    GTimeZone *zone;
    char *zone_name;
};

/* Builds the model from `store`, which stays the caller's. */
struct replica_state *state_open(struct store *store, GError **error);
void state_free(struct replica_state *state);

/* Replaces the store and the model with a snapshot's image, unless they are already as new. */
bool state_restore(struct replica_state *state, const void *image, size_t size, GError **error);

/* Applies a committed entry. `took_effect` is false for one that was applied before, or whose
 * leader had been overtaken. After a failure the process must exit. */
bool state_apply(struct replica_state *state, uint64_t index, const void *data, size_t size,
                 bool *took_effect, GError **error);

/* The same in two steps. The first returns a message to unref. */
const Waka__Entry *state_unpack_entry(uint64_t index, const void *data, size_t size,
                                      GError **error);
bool state_apply_entry(struct replica_state *state, uint64_t index, const Waka__Entry *entry,
                       bool *took_effect, GError **error);

/* A message to unref: the configuration that applying this entry would have to parse, if any. */
const Waka__ConfigVersion *state_unparsed_config(const struct replica_state *state, uint64_t index,
                                                 const Waka__Entry *entry);

/* The cluster's zone at `now_s`. The zone is valid until the next call. */
struct moment state_moment(struct replica_state *state, int64_t now_s);

/* Reads scripts and environments from the store. */
struct blob_reader state_blob_reader(const struct replica_state *state);

/* Only one draft may exist at a time, and none while an entry is applied. */
struct draft *state_draft(struct replica_state *state, int64_t now_s);

/* Writes the cluster's row, with the name, zone and founder of `first`, unless it has one. */
void state_found(struct draft *draft, const Waka__Cluster *first);

/* As rules_evaluate(), except that a write which was evaluated before gets the same reply again. */
const Waka__Reply *state_evaluate(struct draft *draft, const Waka__Caller *caller,
                                  const Waka__Request *request);

/* Frees the draft, and returns the entry that will do what it did. */
GBytes *state_seal(struct replica_state *state, struct draft *draft, uint64_t epoch);

/* Answers from this replica's own copy, which may be behind. Whatever it writes is discarded. */
void state_answer_locally(struct replica_state *state, struct pending_request *pending,
                          int64_t now_s);
