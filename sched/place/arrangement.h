/* Whether the units of a job's chunks can be spread over some nodes at all, and how.
 * It is plain arithmetic, and knows nothing of time or policy. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct arrangement_chunk {
    const int32_t *unit; /* A packed amount, with at least one processor. */
    int32_t count;
    bool spread; /* No node takes two units of the spread chunks. */
};

struct arrangement_node {
    const int32_t *room;
    const int32_t *most; /* For each chunk: units that the node could take if it took no other. */
    bool takes_one_unit;
};

struct arrangement_problem {
    unsigned kinds, chunk_count, node_count;
    const struct arrangement_chunk *chunks;
    const struct arrangement_node *nodes; /* The best first. */

    /* A further condition, or NULL. It is asked about the units on the first so many nodes, and
     * what it refuses, it must also refuse with more units. */
    bool (*allows)(void *data, const int32_t *units, unsigned node_count);
    void *data;
};

enum arrangement_result {
    ARRANGEMENT_FOUND,
    ARRANGEMENT_NONE,      /* There is none. */
    ARRANGEMENT_CUT_SHORT, /* The steps ran out, so there may be one. */
};

/* `units` has node_count rows of chunk_count zeros, and gets the arrangement if one is found. The
 * work done is taken from `steps_left`. */
enum arrangement_result arrangement_find(const struct arrangement_problem *problem, int32_t *units,
                                         int64_t *steps_left);
