#include "cmd/wakad/history/annals.h"

uint64_t bookmark_get(struct store *store, unsigned bookmark)
{
    struct leaf leaf;
    bool found = shelf_next(store, SHELF_BOOKMARKS, bookmark - 1, &leaf) && leaf.number == bookmark;
    return found ? leaf.stamp : 0;
}

void bookmark_raise(struct store *store, unsigned bookmark, uint64_t index)
{
    if (index > bookmark_get(store, bookmark))
        shelf_put(store, SHELF_BOOKMARKS, (struct leaf){bookmark, (int64_t)index});
}

void annals_skip_to(struct store *store, uint64_t index)
{
    uint64_t seen = bookmark_get(store, BOOKMARK_SEEN);
    if (index <= seen)
        return;
    for (unsigned series = 0; series < SERIES_COUNT; series++)
        shelf_put(store, SHELF_GAPS + series, (struct leaf){index, (int64_t)seen});
    bookmark_raise(store, BOOKMARK_SEEN, index);
}

bool annals_next_gap(struct store *store, enum shelf series, uint64_t index, struct gap *gap)
{
    struct leaf leaf;
    if (!shelf_next(store, SHELF_GAPS + series, index, &leaf))
        return false;
    *gap = (struct gap){series, leaf.stamp, leaf.number};
    return true;
}

void annals_close_gap(struct store *store, struct gap gap, uint64_t index)
{
    if (index >= gap.through_index)
        shelf_delete(store, SHELF_GAPS + gap.series, gap.through_index);
    else
        shelf_put(store, SHELF_GAPS + gap.series, (struct leaf){gap.through_index, (int64_t)index});
}

uint64_t annals_whole_through(struct store *store, enum shelf series, uint64_t index)
{
    struct gap gap;
    if (annals_next_gap(store, series, index, &gap))
        return gap.after_index;
    struct store_position position = store_position(store);
    uint64_t seen = bookmark_get(store, BOOKMARK_SEEN);
    return seen < position.effective_index ? seen : position.applied_index;
}

int64_t annals_latest_s(struct store *store)
{
    struct leaf latest = {0}, next;
    for (uint64_t stride = UINT64_C(1) << 62; stride; stride /= 2)
        if (shelf_next(store, SHELF_EVENTS, latest.number + stride - 1, &next))
            latest = next;
    return latest.stamp;
}
