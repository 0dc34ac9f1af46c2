/* Choosing so many of the free cores, threads or GPUs, on as few memory nodes as possible.
 *
 * The least number of memory nodes is what the fullest ones need. Within that number, nodes are
 * taken one at a time: of those with which the rest can still be done, the nearest, then one on
 * the socket of the last, and then the one with least to offer, which leaves the large gaps for
 * large jobs.
 *
 * Say that nodes 0 to 3 have 8, 8, 3 and 1 free, and that 10 are wanted near node 3. That takes two
 * nodes. Node 3 cannot be one of them, since 1 + 8 is too few. Node 2 can, so the choice is its 3
 * and 7 of node 0. */
#pragma once

#include <glib.h>

struct candidate {
    unsigned item; /* The caller's. */
    int memory_node;
    unsigned nearness; /* Higher is better. It is the same throughout a memory node. */
    unsigned socket;
};

/* Appends the items of `wanted` candidates, or of all if there are no more, to `chosen`, which is
 * of unsigned. Within a memory node the earlier ones are taken. */
void locality_choose(const GArray *candidates, unsigned wanted, GArray *chosen);
