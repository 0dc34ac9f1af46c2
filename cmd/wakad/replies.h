/* Replies stored with their effects, so that a write takes effect once however often it is sent.
 *
 * They are keyed by the time at which the client made the request. Dropping all before some time,
 * and recording that time, tells a late retry apart from a new request without trusting that
 * messages arrive promptly. */
#pragma once

#include "sched/model/draft.h"

struct store;

/* Returns the stored reply, or evaluates the write and stores that. The caller unrefs it. */
const Waka__Reply *replies_evaluate_once(struct draft *draft, const Waka__Caller *caller,
                                         const Waka__Request *request);

/* Drops some of the replies that have been kept long enough. */
void replies_expire(struct draft *draft, struct store *store);
