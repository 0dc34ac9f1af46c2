/* Allocations: which job is on which hosts of a map, and when.
 *
 * Running jobs' allocations last from one pass to the next. A pass adds tentative ones, for the
 * jobs that it starts or books, and allocations_rewind() takes those back. */
#pragma once

#include "sched/place/placement.h"

struct sched_job;

enum allocation_kind {
    ALLOCATION_RUNNING,
    ALLOCATION_BOOKED,     /* A priority reservation. */
    ALLOCATION_PREEMPTING, /* What is being freed for a preemptor. */
    ALLOCATION_KEPT,       /* The place of an owner or of a job booked before, until its turn. */
    ALLOCATION_SUSPENDED,  /* What a suspended job still holds. */
    ALLOCATION_RESUMING,   /* The processors that it will take back. */
    ALLOCATION_CANCELLED,
};

/* How a running job would give way, while a preemption is tried out. */
enum yield {
    YIELD_PROCS = 1,
    YIELD_REST = 2,
    YIELD_TO_OWNER = 4, /* Only as much as the owner's reservation holds. */
};

/* A job on its hosts for a span. */
struct allocation {
    struct sched_job *job;
    enum allocation_kind kind;
    unsigned yields;
    struct span span;
    uint64_t serial;
    struct placement placement; /* It never changes, and lies in the same block of memory. */
};

/* An allocation as one of its hosts sees it. */
struct allocation_on_node {
    const struct allocation *allocation;
    struct allocation_part *part;
    bool fills; /* It is a booking, at whose start the host has no processor left. */
};

#define for_each_allocation_on(name, host)                                                         \
    for (struct allocation_on_node *name = (void *)(host)->allocations->data,                      \
                                   *name##_end = (host)->allocations->len                          \
                                                     ? (name) + (host)->allocations->len           \
                                                     : (name);                                     \
         (name) != name##_end; (name)++)

/* A running job comes and goes, while there is nothing tentative. */
struct allocation *allocation_add(struct resource_map *map, struct sched_job *job, struct span span,
                                  const struct placement *placement);
void allocation_remove(struct resource_map *map, struct allocation *allocation);

/* A tentative allocation. */
struct allocation *allocation_add_tentative(struct resource_map *map, struct sched_job *job,
                                            enum allocation_kind kind, struct span span,
                                            const struct placement *placement);
/* For a tentative allocation that is neither running nor booked. */
void allocation_cancel(struct resource_map *map, struct allocation *allocation);
/* Takes back all but the first `count`. Bookings go only when all do. */
void allocations_rewind(struct resource_map *map, unsigned count);

/* A job that has outlived its walltime is expected to end at any moment. */
static inline int64_t allocation_end_s(const struct resource_map *map,
                                       const struct allocation *allocation)
{
    return MAX(allocation->span.end_s, map->moment.now_s + 1);
}

/* Filters, which may let through a node that will not do, but never stop one that will. */
void allocations_keep_free(const struct resource_map *map, struct nodeset *nodes,
                           const int32_t *unit, unsigned kinds);
void allocations_drop_booked(struct resource_map *map, struct nodeset *nodes, int64_t duration_s);
