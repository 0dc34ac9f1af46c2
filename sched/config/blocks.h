/* The things that block keys describe: a credential, a node, a standing reservation, a bucket. */
#pragma once

#include "sched/config/table.h"

#define STANDING_MAX 4096

struct objects {
    struct config *config;
    struct credential_draft *system;
    struct node_settings *global_node;
    GPtrArray *bucket_names;
    size_t settings_made; /* A line about a range of nodes makes one for each. */
};

struct object {
    void *fields;
    const void *fallback; /* Its [DEFAULT], or NULL. */
};

/* Makes each [DEFAULT], and sets every initial value. */
struct objects objects_new(struct config *config);

/* What `KEY[index]` names, as an array of struct object: a range of nodes is several. One that is
 * new begins as a copy of its [DEFAULT], so those must be read first. */
GArray *objects_open(struct objects *objects, enum block_id block, const char *index,
                     Waka__ConfigLine *line, GError **error);

/* Works out what depends on several lines. */
void objects_finish(struct objects *objects);
