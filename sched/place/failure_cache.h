/* The smallest requests that have failed, among jobs that differ only in size. Whatever is no
 * smaller in any way will fail too, until the map's epoch changes. So once 8 nodes for an hour have
 * failed, 10 nodes for two hours are not tried. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/arena.h"

struct job_extent {
    int32_t size;
    int32_t procs, memory_mb; /* Of each unit. */
    int64_t duration_s;
};

/* All zeros is empty. */
struct failure_cache {
    unsigned epoch;
    unsigned count, room;
    struct job_extent *smallest;
};

void failure_cache_add(struct arena *arena, struct failure_cache *failures, unsigned epoch,
                       struct job_extent extent);
bool failure_cache_covers(const struct failure_cache *failures, unsigned epoch,
                          struct job_extent extent);
