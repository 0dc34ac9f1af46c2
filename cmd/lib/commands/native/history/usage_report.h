/* The sums of `waka usage`: a line for each combination of the names that it is by. */
#pragma once

#include "cmd/lib/commands/native/history/months.h"
#include "cmd/lib/commands/native/history/run_parts.h"
#include "proto/arena.h"

struct hostlist;

/* In the order of the columns. */
enum usage_dimension {
    BY_MONTH,
    BY_USER,
    BY_GROUP,
    BY_ACCOUNT,
    BY_CLASS,
    BY_QOS,
    BY_NODE,
    BY_GPU_TYPE,
    USAGE_DIMENSIONS
};

struct usage_line {
    const char *names[USAGE_DIMENSIONS]; /* NULL for one that the report is not by. */
    /* In a tree: the accounts from the top down to its own, each followed by a newline; how many
     * are above its own; and the nearest of those, or "". */
    const char *path;
    unsigned depth;
    const char *parent;

    int64_t amounts[RUN_MEASURES];
    int64_t runs;                            /* That have a part in it. */
    int64_t waits, wait_total_s, wait_max_s; /* Of those that began their jobs in its period. */
    uint64_t last_run;                       /* Private. */
};

struct usage_report {
    bool by[USAGE_DIMENSIONS];
    bool is_tree;                 /* A run also counts under each account above its own, */
    const char *top_account;      /* up to this one, unless that is "". */
    const struct hostlist *nodes; /* Only the parts on these count. May be NULL. */
    /* Whether only the parts within the span count, and not each run whole. */
    bool splits_runs;
    int64_t since_s, until_s;
    GTimeZone *zone;

    GPtrArray *lines;

    /* Private. */
    struct arena *arena;
    GHashTable *line_of_key;
    GString *key;
    uint64_t run_count;
    struct month month; /* The last that was looked up. */
};

/* Once its settings are filled in. The lines live in `arena`. */
void usage_report_begin(struct usage_report *report, struct arena *arena);
void usage_report_add(struct usage_report *report, const Waka__PastRun *run);

/* By month, then in a tree by account, and then the largest first. */
void usage_report_sort(struct usage_report *report);
