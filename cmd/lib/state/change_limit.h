/* How many changes each user may still make, by USERCHANGESPERDAY.
 *
 * Every change stores a reply, and adds to the events, the history or the audit trail, so this is
 * the limit that all of those count against. A user may spend a day's worth at once, and gets it
 * back evenly over a day. Only the leader counts, and a new leader counts afresh. */
#pragma once

#include "proto/arena.h"
#include "proto/error.h"
#include "waka.pb-c.h"

struct change_limit *change_limit_new(struct arena *arena);

/* Counts one change, or refuses it. */
bool change_limit_admit(struct change_limit *limit, const char *user, int64_t per_day,
                        int64_t steady_ms, GError **error);

/* A long reply to an admitted change counts as several. */
void change_limit_charge(struct change_limit *limit, const char *user, const Waka__Reply *reply);
