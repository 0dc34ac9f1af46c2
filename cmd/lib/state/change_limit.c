#include "cmd/lib/state/change_limit.h"

#include <inttypes.h>

#include "proto/base/idioms.h"

enum {
    DAY_MS = 86400 * 1000,
    REPLY_BYTES_PER_CHANGE = 128,
};

struct change_limit {
    GHashTable *spending_of_user;
};

struct spending {
    double changes; /* That have not been given back yet. */
    int64_t at_ms;
};

struct change_limit *change_limit_new(struct arena *arena)
{
    return arena_struct(arena, struct change_limit,
                        arena_table_full(arena, g_str_hash, g_str_equal, g_free, g_free));
}

/* The refusal is not stored, so it cannot speak for another copy of the same request. */
bool change_limit_admit(struct change_limit *limit, const char *user, int64_t per_day,
                        int64_t steady_ms, GError **error)
{
    struct spending *spending = g_hash_table_lookup(limit->spending_of_user, user);
    if (!spending) {
        spending = g_new0(struct spending, 1);
        g_hash_table_insert(limit->spending_of_user, g_strdup(user), spending);
    }
    double per_ms = (double)per_day / DAY_MS;
    spending->changes = MAX(spending->changes - per_ms * (double)(steady_ms - spending->at_ms), 0);
    spending->at_ms = steady_ms;
    double excess = spending->changes + 1 - (double)per_day;
    if (excess > 0)
        return fail(error, OUTCOME_UNKNOWN,
                    "not done, unless this was a retry: %s has made as many changes as "
                    "USERCHANGESPERDAY allows, %" PRId64 ". Stop any loop, and try again in %.0f s",
                    user, per_day, excess / per_ms / 1000 + 1);
    spending->changes++;
    return true;
}

void change_limit_charge(struct change_limit *limit, const char *user, const Waka__Reply *reply)
{
    struct spending *spending = g_hash_table_lookup(limit->spending_of_user, user);
    size_t more = waka__reply__get_packed_size(reply) / REPLY_BYTES_PER_CHANGE;
    spending->changes += (double)more;
}
