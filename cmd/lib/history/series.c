#include "cmd/lib/history/series.h"

uint64_t bookmark_get(struct store *store, unsigned bookmark)
{
    struct local_row row;
    bool found = local_table_next(store, LOCAL_TABLE_BOOKMARKS, bookmark - 1, &row) &&
                 row.number == bookmark;
    return found ? row.stamp : 0;
}

void bookmark_raise(struct store *store, unsigned bookmark, uint64_t index)
{
    if (index > bookmark_get(store, bookmark))
        local_table_put(store, LOCAL_TABLE_BOOKMARKS, (struct local_row){bookmark, (int64_t)index});
}

void series_skip_to(struct store *store, uint64_t index)
{
    uint64_t seen = bookmark_get(store, BOOKMARK_SEEN);
    if (index <= seen)
        return;
    for (unsigned series = 0; series < SERIES_COUNT; series++)
        local_table_put(store, LOCAL_TABLE_GAPS + series, (struct local_row){index, (int64_t)seen});
    bookmark_raise(store, BOOKMARK_SEEN, index);
}

bool series_next_gap(struct store *store, enum local_table series, uint64_t index,
                     struct series_gap *gap)
{
    struct local_row row;
    if (!local_table_next(store, LOCAL_TABLE_GAPS + series, index, &row))
        return false;
    *gap = (struct series_gap){series, row.stamp, row.number};
    return true;
}

void series_close_gap(struct store *store, struct series_gap gap, uint64_t index)
{
    if (index >= gap.through_index)
        local_table_delete(store, LOCAL_TABLE_GAPS + gap.series, gap.through_index);
    else
        local_table_put(store, LOCAL_TABLE_GAPS + gap.series,
                        (struct local_row){gap.through_index, (int64_t)index});
}

uint64_t series_whole_through(struct store *store, enum local_table series, uint64_t index)
{
    struct series_gap gap;
    if (series_next_gap(store, series, index, &gap))
        return gap.after_index;
    struct store_position position = store_position(store);
    uint64_t seen = bookmark_get(store, BOOKMARK_SEEN);
    return seen < position.effective_index ? seen : position.applied_index;
}

int64_t series_latest_s(struct store *store)
{
    struct local_row latest = {0}, next;
    for (uint64_t stride = UINT64_C(1) << 62; stride; stride /= 2)
        if (local_table_next(store, LOCAL_TABLE_EVENTS, latest.number + stride - 1, &next))
            latest = next;
    return latest.stamp;
}
