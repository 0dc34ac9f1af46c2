/* A replica's state: the store, and the model that mirrors it.
 *
 * A change goes ledger_draft(), ledger_evaluate() for each request, ledger_seal(), through the
 * log, and ledger_apply() on every replica. There is no clock, socket or Raft in here, so the
 * simulator runs the same code. */
#pragma once

#include "sched/model/draft.h"

struct store;
struct ticket;

struct ledger {
    struct store *store;
    struct model *model;

    /* Any may be NULL. `observe` gets each record that an entry changes, just before the model
     * does; then `hear` gets the entry's events, and `conclude` the entry. */
    record_visitor *observe;
    void (*hear)(void *observer, const Waka__Event *event);
    void (*conclude)(void *observer, uint64_t index, const Waka__Entry *entry);
    void *observer;

    /* Set while the clock may be wrong about the age of stored replies: none is then dropped. */
    bool keeps_replies;

    /* Private. */
    GTimeZone *zone;
    char *zone_name;
    const Waka__JobSpec *lenders[1024]; /* By a hash of the user's name. */
};

/* Builds the model from `store`, which stays the caller's. */
struct ledger *ledger_open(struct store *store, GError **error);
void ledger_free(struct ledger *ledger);

/* Replaces the store and the model with a snapshot's image, unless they are already as new. */
bool ledger_restore(struct ledger *ledger, const void *image, size_t size, GError **error);

/* Applies a committed entry. `took_effect` is false for one that was applied before, or whose
 * leader had been overtaken. After a failure the process must exit. */
bool ledger_apply(struct ledger *ledger, uint64_t index, const void *data, size_t size,
                  bool *took_effect, GError **error);

/* The cluster's zone at `now_s`. The zone is valid until the next call. */
struct moment ledger_moment(struct ledger *ledger, int64_t now_s);

/* Reads scripts and environments from the store. */
struct archive ledger_archive(struct ledger *ledger);

/* Only one draft may exist at a time, and none while an entry is applied. */
struct draft *ledger_draft(struct ledger *ledger, int64_t now_s);

/* Writes the cluster's row, with the name, zone and founder of `first`, unless it has one. */
void ledger_found(struct draft *draft, const Waka__Cluster *first);

/* As rules_evaluate(), except that a write which was evaluated before gets the same reply again. */
const Waka__Reply *ledger_evaluate(struct draft *draft, const Waka__Caller *caller,
                                   const Waka__Request *request);

/* Frees the draft, and returns the entry that will do what it did. */
GBytes *ledger_seal(struct ledger *ledger, struct draft *draft, uint64_t epoch);

/* Answers from this replica's own copy, which may be behind. Whatever it writes is discarded. */
void ledger_answer_locally(struct ledger *ledger, struct ticket *ticket, int64_t now_s);
