/* Every field that sinfo and scontrol have for some nodes of a partition: one, several or none. */
#pragma once

#include "cmd/lib/commands/slurm/queue/site.h"
#include "cmd/lib/commands/slurm/text/columns.h"

/* The flags of the fields. Nodes share a line if they agree in those that are shown. */
enum {
    FIELD_OF_PARTITION = 1 << 0,
    FIELD_OF_NODE = 1 << 1,
    FIELD_OF_SIZE = 1 << 2, /* Where they differ, it is the least and a `+`. */
    FIELD_OF_STATE = 1 << 3,
};

extern const struct slurm_field slurm_node_fields[];

struct node_line {
    const struct slurm_site *site;
    const Waka__ClassView *class; /* May be NULL. */
    void *const *members;         /* Indices into the site's nodes. */
    size_t count;
    const char *partitions; /* For scontrol: those of its one node. */
};

/* A record for a table of those fields, in the arena. */
const void *node_line_record(struct arena *arena, const struct node_line *group);
