/* The smallest requests that have failed. Whatever is no smaller in any way will fail too, until
 * the site's epoch changes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct demand {
    int32_t size;
    int32_t procs, memory_mb; /* Of each unit. */
    int64_t duration_s;
};

/* All zeros is empty. */
struct failure_cache {
    unsigned epoch;
    unsigned count;
    struct demand *smallest;
};

void failures_destroy(struct failure_cache *failures);
void failures_add(struct failure_cache *failures, unsigned epoch, struct demand demand);
bool failures_cover(const struct failure_cache *failures, unsigned epoch, struct demand demand);
