#include "sched/place/failure_cache.h"

/* Looking through more would cost as much as trying the job. */
enum {
    FAILURES_MAX = 64
};

static bool is_within(const struct job_extent *small, const struct job_extent *large)
{
    return (small->size <= large->size) & (small->procs <= large->procs) &
           (small->memory_mb <= large->memory_mb) & (small->duration_s <= large->duration_s);
}

void failure_cache_add(struct arena *arena, struct failure_cache *failures, unsigned epoch,
                       struct job_extent extent)
{
    unsigned kept = 0;
    for (unsigned i = 0; failures->epoch == epoch && i < failures->count; i++)
        if (!is_within(&extent, &failures->smallest[i]))
            failures->smallest[kept++] = failures->smallest[i];
    kept = MIN(kept, FAILURES_MAX - 1);
    if (kept == failures->room)
        failures->smallest = arena_grow(arena, failures->smallest, failures->room++, sizeof extent);
    failures->smallest[kept] = extent;
    failures->count = kept + 1;
    failures->epoch = epoch;
}

bool failure_cache_covers(const struct failure_cache *failures, unsigned epoch,
                          struct job_extent extent)
{
    for (unsigned i = 0; failures->epoch == epoch && i < failures->count; i++)
        if (is_within(&failures->smallest[i], &extent))
            return true;
    return false;
}
