#include "cmd/lib/history/time_index.h"

enum {
    /* Time may run backwards by this much without being noted, as from one leader to the next. */
    SETBACK_S_MAX = 600,
    ROWS_PER_CALL_MAX = 5000,
};

/* The row of BOOKMARK_INDEXED is stamped with the last index looked at, and that of
 * BOOKMARK_LATEST with the latest time since the last setback. */
void time_index_extend(struct store *store, enum local_table series)
{
    uint64_t index = bookmark_get(store, BOOKMARK_INDEXED + series), first_index = index;
    uint64_t whole_index = series_whole_through(store, series, index);
    int64_t latest_s = (int64_t)bookmark_get(store, BOOKMARK_LATEST + series);
    struct local_row row;
    for (unsigned count = 0;
         count < ROWS_PER_CALL_MAX && local_table_next(store, series, index, &row) &&
         row.number <= whole_index;
         count++) {
        bool is_setback = row.stamp + SETBACK_S_MAX < latest_s;
        if (is_setback)
            local_table_put(store, LOCAL_TABLE_SETBACKS + series, (struct local_row){index});
        latest_s = is_setback ? row.stamp : MAX(latest_s, row.stamp);
        index = row.number;
    }
    if (index == first_index)
        return;
    bookmark_raise(store, BOOKMARK_INDEXED + series, index);
    local_table_put(store, LOCAL_TABLE_BOOKMARKS,
                    (struct local_row){BOOKMARK_LATEST + series, latest_s});
}

static uint64_t search(struct store *store, const Waka__ClockLog *clock_log,
                       enum local_table series, uint64_t low, uint64_t high, int64_t time_s)
{
    for (uint64_t last = high; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        struct local_row row;
        if (local_table_next(store, series, middle, &row) && row.number <= last &&
            clock_log_entry_date(clock_log, row.number, row.stamp) + SETBACK_S_MAX < time_s)
            low = row.number;
        else
            high = middle;
    }
    return low;
}

uint64_t time_index_find(struct store *store, const Waka__ClockLog *clock_log,
                         enum local_table series, uint64_t after_index, int64_t time_s)
{
    struct local_row setback;
    while (local_table_next(store, LOCAL_TABLE_SETBACKS + series, after_index, &setback)) {
        after_index = search(store, clock_log, series, after_index, setback.number, time_s);
        if (after_index < setback.number)
            return after_index;
    }
    return search(store, clock_log, series, after_index, store_position(store).applied_index,
                  time_s);
}
