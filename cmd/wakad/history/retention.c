#include "cmd/wakad/history/retention.h"

#include "cmd/lib/history/series.h"
#include "cmd/wakad/history/accounting_files.h"
#include "proto/base/idioms.h"

enum {
    PACE_MAX = 2,
    ROWS_PER_TRIM_MAX = 2000,
    /* A row that is further than this past the present was stamped by a wrong clock. */
    FUTURE_S = 600,
};

struct retention {
    struct store *store;
    int64_t entry_s; /* 0 until an entry has been seen. */

    /* The time that ages are reckoned from, and when that was so by the steady clock. */
    int64_t now_ms;
    int64_t steady_ms;

    /* Of each series: up to here, all rows are from the future. */
    uint64_t future_through[SERIES_COUNT];
};

/* A store that was upgraded or restored has no time of its own yet. */
struct retention *retention_new(struct store *store)
{
    int64_t now_s = (int64_t)bookmark_get(store, BOOKMARK_TIME) ?: series_latest_s(store);
    return new_struct(struct retention, .store = store, .now_ms = now_s * 1000,
                      .steady_ms = g_get_monotonic_time() / 1000);
}

void retention_see_entry(struct retention *retention, int64_t entry_s)
{
    retention->entry_s = entry_s;
    retention->now_ms = retention->now_ms ?: entry_s * 1000;
    bookmark_raise(retention->store, BOOKMARK_TIME, retention->now_ms / 1000);
}

void retention_advance(struct retention *retention, int64_t cluster_ms)
{
    int64_t steady_ms = g_get_monotonic_time() / 1000;
    int64_t paced_ms = retention->now_ms + PACE_MAX * (steady_ms - retention->steady_ms);
    if (retention->now_ms)
        retention->now_ms = CLAMP(cluster_ms, retention->now_ms, paced_ms);
    retention->steady_ms = steady_ms;
}

/* Rows go in the order of the log. One from the future has no age to go by, so it goes with the
 * next that has. */
static void trim_series(struct retention *retention, enum local_table series, int64_t before_s,
                        uint64_t last_index)
{
    struct store *store = retention->store;
    uint64_t *future_through = &retention->future_through[series];
    struct local_row dated, first;
    for (unsigned count = 0; count < ROWS_PER_TRIM_MAX; count++) {
        if (!local_table_next(store, series, *future_through, &dated) || dated.number > last_index)
            return;
        if (dated.stamp > MAX(retention->entry_s, retention->now_ms / 1000) + FUTURE_S) {
            *future_through = dated.number;
            continue;
        }
        if (dated.stamp >= before_s || !local_table_next(store, series, 0, &first))
            return;
        local_table_delete(store, series, first.number);
        bookmark_raise(store, BOOKMARK_DROPPED + series, first.number);
    }
}

/* Never past the last entry: a replica that is replaying an old part of the log has an old
 * configuration too. */
void retention_trim(struct retention *retention, const struct retention_settings *keep,
                    const char *directory)
{
    if (!retention->entry_s)
        return;
    int64_t now_s = MIN(retention->now_ms / 1000, retention->entry_s);
    trim_series(retention, LOCAL_TABLE_EVENTS, now_s - keep->events_s, UINT64_MAX);
    trim_series(retention, LOCAL_TABLE_RUNS, now_s - keep->runs_s, UINT64_MAX);
    trim_series(retention, LOCAL_TABLE_AUDIT, now_s - keep->audit_s, UINT64_MAX);
    trim_series(retention, LOCAL_TABLE_ACCOUNTING, now_s - keep->accounting_s,
                bookmark_get(retention->store, BOOKMARK_LOGGED));
    accounting_files_trim(retention->store, directory, now_s - keep->accounting_s);
}
