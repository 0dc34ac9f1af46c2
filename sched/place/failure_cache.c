#include "sched/place/failure_cache.h"

/* Looking through more would cost as much as trying the job. */
enum {
    FAILURES_MAX = 64
};

static bool is_within(const struct demand *small, const struct demand *large)
{
    return (small->size <= large->size) & (small->procs <= large->procs) &
           (small->memory_mb <= large->memory_mb) & (small->duration_s <= large->duration_s);
}

void failures_destroy(struct failure_cache *failures)
{
    g_free(failures->smallest);
}

void failures_add(struct failure_cache *failures, unsigned epoch, struct demand demand)
{
    unsigned kept = 0;
    for (unsigned i = 0; failures->epoch == epoch && i < failures->count; i++)
        if (!is_within(&demand, &failures->smallest[i]))
            failures->smallest[kept++] = failures->smallest[i];
    kept = MIN(kept, FAILURES_MAX - 1);
    if (kept == failures->count)
        failures->smallest = g_renew(struct demand, failures->smallest, kept + 1);
    failures->smallest[kept] = demand;
    failures->count = kept + 1;
    failures->epoch = epoch;
}

bool failures_cover(const struct failure_cache *failures, unsigned epoch, struct demand demand)
{
    for (unsigned i = 0; failures->epoch == epoch && i < failures->count; i++)
        if (is_within(&failures->smallest[i], &demand))
            return true;
    return false;
}
