#include "tests/simulation/checks/times.h"

#include "cmd/lib/history/series.h"
#include "sched/model/members.h"
#include "tests/simulation/checks/entry_checks.h"
#include "tests/simulation/drivers/clocks.h"
#include "tests/simulation/world/tally.h"

enum {
    /* A clock that was just put right and one that was just put wrong may agree by chance. */
    AHEAD_S_MAX = 60,
    DAY_S = 86400,
};

/* Such history does look old, to a replica that has no earlier time to go by. */
static bool has_entry_from_past;

/* A replica that is left alone has nobody to correct it. */
static bool has_had_peers(void)
{
    static bool was_alone;
    unsigned kept = 0, removed = 0;
    const Waka__Member *member;
    for_each_member_row (member, entry_checks_model()) {
        kept += !member->removed;
        removed += member->removed;
    }
    was_alone |= removed && kept < 2;
    return !was_alone;
}

void times_check_entry(const Waka__Entry *entry)
{
    int64_t ahead_s = entry->time_s - world_true_time_s();
    has_entry_from_past |= ahead_s < -DAY_S;
    if (!clocks_are_mostly_right() || !has_had_peers())
        return;
    if (ahead_s > AHEAD_S_MAX)
        breach("one clock is believed: an entry is dated %" PRId64 " s ahead", ahead_s);
    tally("entries held to the true time");
}

void times_check_history(struct store *store)
{
    if (world.history_is_lost || has_entry_from_past)
        return;
    for (unsigned series = 0; series < SERIES_COUNT; series++)
        if (bookmark_get(store, BOOKMARK_DROPPED + series))
            breach("history is deleted, though it is only minutes old");
}
