/* Replies stored with their effects, so that a write takes effect once however often it is sent.
 *
 * They are keyed by the time at which the client made the request. Dropping all before some time,
 * and recording that time, tells a late retry apart from a new request without trusting that
 * messages arrive promptly. */
#pragma once

#include "sched/model/draft.h"

struct store;

enum {
    REPLY_KEEP_S = 600
};

/* For a write that is turned away before it is looked at. The caller unrefs it. */
const Waka__Reply *reply_cache_refuse_unstored(const struct draft *draft, const GError *error);

/* False for a write that has been answered before, or has no valid id. */
bool reply_cache_would_evaluate(struct store *store, const Waka__Caller *caller,
                                const Waka__Request *request);

/* Returns the stored reply, or evaluates the write and stores that. The caller unrefs it. */
const Waka__Reply *reply_cache_evaluate_once(struct draft *draft, const Waka__Caller *caller,
                                             const Waka__Request *request);

/* If a clock that was ahead has dropped the replies of times yet to come, takes that back: no
 * request of those times can have been made by a right clock. */
void reply_cache_reopen(struct draft *draft);

/* Drops some of the replies that have been kept long enough. */
void reply_cache_expire(struct draft *draft, struct store *store);
