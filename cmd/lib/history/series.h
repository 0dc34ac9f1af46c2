/* How history is kept in the store's local tables, and which of it this replica lacks.
 *
 * There are four series: accounting lines, runs, the audit trail and events. Each has a row for
 * every entry that had something for it, numbered by the entry's index and stamped with its time.
 * Entries that a snapshot skipped are a gap in each, until they are fetched from a peer. */
#pragma once

#include "store/local_tables.h"

/* Stored, and sent between replicas. */
enum local_table {
    LOCAL_TABLE_ACCOUNTING = 0, /* Lines of the accounting log. The other series hold Records. */
    LOCAL_TABLE_RUNS = 1,
    LOCAL_TABLE_AUDIT = 2,
    LOCAL_TABLE_EVENTS = 3,
    SERIES_COUNT,
    LOCAL_TABLE_GAPS =
        16, /* Plus a series: the last index of a gap, stamped with the one before it. */
    LOCAL_TABLE_BOOKMARKS = 32,
    LOCAL_TABLE_DAYS = 33,       /* accounting_files.c's. */
    LOCAL_TABLE_ENDED_JOBS = 34, /* ended_jobs.c's. */
    LOCAL_TABLE_SETBACKS = 48,   /* Plus a series: the last index before time went back. */
};

/* Indexes to remember. Each begins as 0. */
enum bookmark {
    BOOKMARK_SEEN = 1,       /* Every entry up to it is recorded, or in a gap. */
    BOOKMARK_LOGGED = 2,     /* Accounting lines up to it are in their files. */
    BOOKMARK_ENDED_JOBS = 3, /* Runs up to it are in ended_jobs.c's index. */
    BOOKMARK_DROPPED = 16,   /* Plus a series: the last entry whose row is gone for good. */
    BOOKMARK_TIME = 8,       /* Not an index: the time of retention.h. */
    BOOKMARK_INDEXED = 32,   /* Plus a series: time_index.c's, as is the next. */
    BOOKMARK_LATEST = 48,
};

uint64_t bookmark_get(struct store *store, unsigned bookmark);
void bookmark_raise(struct store *store, unsigned bookmark, uint64_t index);

struct series_gap {
    enum local_table series;
    uint64_t after_index, through_index;
};

/* Makes a gap of the entries up to `index` that have not been seen, if there are any. */
void series_skip_to(struct store *store, uint64_t index);

/* The first gap that ends after `index`. */
bool series_next_gap(struct store *store, enum local_table series, uint64_t index,
                     struct series_gap *gap);

/* Closes a gap as far as `index`. */
void series_close_gap(struct store *store, struct series_gap gap, uint64_t index);

/* How far the series runs unbroken after `index`. */
uint64_t series_whole_through(struct store *store, enum local_table series, uint64_t index);

/* The time of the last event; 0 if there is none. */
int64_t series_latest_s(struct store *store);
