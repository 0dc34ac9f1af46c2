/* What a job needs, apart from how many and for how long. Jobs that need the same share one shape,
 * so what a pass learns from one of them spares it the rest. Shapes belong to the map. */
#pragma once

#include "sched/place/candidates.h"
#include "sched/place/failure_cache.h"

struct chunk {
    const Waka__Chunk *asked;
    const int32_t *unit;
    int32_t count;  /* 0 for a job's only chunk, whose count is the job's size. */
    bool spread;    /* No node takes two units of the job's spread chunks. */
    unsigned order; /* Its place in the request. */
    struct candidate_set *candidates;

    /* How many units its candidates in service can hold, as of that map->up_version. */
    unsigned up_version;
    int64_t up_units;
};

/* What a job needs besides, if its only chunk has a split (sched/model/split.h). */
struct shape_split {
    const Waka__Split *asked;
    const int32_t *per_node, *per_gpu;
    const int32_t *least; /* That any of its nodes gives. */
    uint64_t memory_per_proc_mb;
    const struct nodeset *included; /* Or NULL. */
    int32_t most_nodes;

    /* As of that map->up_version: see split_room.h. */
    unsigned up_version;
    int32_t fewest_nodes; /* 0 if the nodes in service cannot hold it. */
    int32_t most_units;   /* That any of them holds. */
};

/* Shapes that differ only in the processors and memory of their one chunk's unit. */
struct shape_family {
    struct failure_cache no_start, no_booking, no_preemption;
};

struct shape {
    struct shape_family *family;
    struct reservation_access *access;
    struct candidate_set *candidates; /* All that any chunk can use. */
    struct placement tokens;
    const struct nodeset *avoided; /* Left out of its candidates, or NULL. */
    struct shape_split *split;     /* Or NULL. */
    const char *lacking;           /* A resource that the cluster does not have, or NULL. */
    const struct nodeset *const *partitions; /* In order of preference, ended by NULL. */
    unsigned chunk_count;
    unsigned cut_short_epoch;     /* See select_was_cut_short(). */
    Waka__NodeAccess node_access; /* The job's own wish, if it has one. */
    int32_t procs_per_node_max;
    int32_t least_procs;   /* That any of its units needs. */
    struct chunk chunks[]; /* Those with least choice first. Their units follow them. */
};

struct shapes;

/* `by_user`: whether a job fits may depend on whose it is. */
struct shapes *shapes_new(struct reservation_index *reservations, bool by_user);
unsigned shapes_count(const struct shapes *shapes);

/* Whether the chunk's list of nodes to use or to avoid keeps it from the host. */
bool shapes_filter_out(struct shapes *shapes, const struct chunk *chunk,
                       const struct sched_node *host);

struct shape *shapes_find(struct shapes *shapes, const struct job_demand *demand);

/* The same without some nodes. It is of another family, so that its failing to fit says nothing
 * about jobs that may use them. */
struct shape *shapes_find_avoiding(struct shapes *shapes, const struct job_demand *demand,
                                   const struct nodeset *avoided);
