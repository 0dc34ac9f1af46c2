/* Grid Engine's resource quota sets, as `qconf -srqs` prints them.
 *
 * Projects are accounts and queues are classes. `@name` is a group among users, and a node feature
 * among hosts. */
#pragma once

#include "proto/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Far above any real quota, and far below what the arithmetic can hold. */
#define QUOTA_AMOUNT_MAX 1e15

enum quota_filter_kind {
    QUOTA_USERS,
    QUOTA_PROJECTS,
    QUOTA_PES,
    QUOTA_QUEUES,
    QUOTA_HOSTS,
    QUOTA_FILTER_COUNT
};

extern const char *const quota_filter_names[QUOTA_FILTER_COUNT];

struct quota_filter {
    char **entries; /* NULL: anything passes. */
    bool each;      /* In braces: a limit for each, instead of one that they share. */
};

enum quota_resource {
    QUOTA_SLOTS,
    QUOTA_MEMORY,
    QUOTA_GRES
};

struct quota_limit {
    char *name;
    enum quota_resource resource;
    /* The limit is the sum of these, the last two times what the host has. Memory is in MB. */
    double constant, per_processor, per_memory_mb;
};

struct quota_rule {
    char *name;  /* A rule without a name has its number. */
    char *place; /* `FILE:LINE`. */
    struct quota_filter filters[QUOTA_FILTER_COUNT];
    GArray *limits; /* Of struct quota_limit. */
};

struct quota_set {
    char *name;
    bool enabled;
    GPtrArray *rules; /* Of struct quota_rule. */
};

/* Hears of each line that is wrong (`fatal`), or that will not do what it did in Grid Engine. */
struct quota_listener {
    void (*report)(void *data, unsigned line, bool fatal, const char *message);
    void *data;
};

/* `text` runs from `{` to `}` as it stands in `file`, from line `first_line`; comments and
 * continuations are dealt with here. Returns NULL if anything fatal was reported. */
struct quota_set *quota_set_parse(struct arena *arena, const char *text, const char *file,
                                  unsigned first_line, struct quota_listener listener);
