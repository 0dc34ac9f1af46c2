/* How history lies in the store, and which of it this replica lacks.
 *
 * Four series hold a leaf for each entry that had something for them, numbered by its index and
 * stamped with its time. Entries that a snapshot skipped are a gap in each, until they are fetched.
 */
#pragma once

#include "store/shelves.h"

/* Stored, and sent between replicas. */
enum shelf {
    SHELF_ACCOUNTING = 0, /* Lines of the accounting log. The other series hold Chapters. */
    SHELF_RUNS = 1,
    SHELF_AUDIT = 2,
    SHELF_EVENTS = 3,
    SERIES_COUNT,
    SHELF_GAPS = 16, /* Plus a series: the last index of a gap, stamped with the one before it. */
    SHELF_BOOKMARKS = 32,
    SHELF_DAYS = 33,       /* logbook.c's. */
    SHELF_ENDED_JOBS = 34, /* ended_jobs.c's. */
    SHELF_SETBACKS = 48,   /* Plus a series: the last index before time went back. */
};

/* Indexes to remember. Each begins as 0. */
enum bookmark {
    BOOKMARK_SEEN = 1,       /* Every entry up to it is recorded, or in a gap. */
    BOOKMARK_LOGGED = 2,     /* Accounting lines up to it are in their files. */
    BOOKMARK_ENDED_JOBS = 3, /* Runs up to it are in ended_jobs.c's index. */
    BOOKMARK_DROPPED = 16,   /* Plus a series: the last entry whose leaf is gone for good. */
    BOOKMARK_TIME = 8,       /* Not an index: the time of retention.h. */
    BOOKMARK_INDEXED = 32,   /* Plus a series: time_index.c's, as is the next. */
    BOOKMARK_LATEST = 48,
};

uint64_t bookmark_get(struct store *store, unsigned bookmark);
void bookmark_raise(struct store *store, unsigned bookmark, uint64_t index);

struct gap {
    enum shelf series;
    uint64_t after_index, through_index;
};

/* Makes a gap of the entries up to `index` that have not been seen, if there are any. */
void annals_skip_to(struct store *store, uint64_t index);

/* The first gap that ends after `index`. */
bool annals_next_gap(struct store *store, enum shelf series, uint64_t index, struct gap *gap);

/* Closes a gap as far as `index`. */
void annals_close_gap(struct store *store, struct gap gap, uint64_t index);

/* How far the series runs unbroken after `index`. */
uint64_t annals_whole_through(struct store *store, enum shelf series, uint64_t index);

/* The time of the last event; 0 if there is none. */
int64_t annals_latest_s(struct store *store);
