/* The one exact question, on which all placement rests: how much of a host may this job have,
 * throughout this span? Everything else in the pass is a way to ask it less often. */
#pragma once

#include "sched/place/sched_job.h"

/* Things to leave out, to learn which of them is in the way. */
enum ignore_flags {
    IGNORE_BOOKINGS = 1,
    IGNORE_RESERVATIONS = 2,
    IGNORE_SHARING_RULES = 4,
};

struct fit_query {
    struct resource_map *map;
    const struct sched_job *job;
    struct span span;
    unsigned ignored;
    /* With fewer processors than this a node is of no use, and its room need not be exact. */
    int32_t useful_procs;
    /* Steps that the searches of chunk_search.h share; if NULL, each has its own. */
    int64_t *search_steps_left;
};

static inline struct fit_query fit_query_at(struct resource_map *map, const struct sched_job *job,
                                            int64_t start_s)
{
    return (struct fit_query){map,
                              job,
                              {start_s, start_s + MAX(job->demand.walltime_s, 1)},
                              .useful_procs = job->shape->least_procs};
}

/* The job's room on the host: a packed amount, which lasts until the next call. */
const int32_t *availability_on(const struct fit_query *query, const struct sched_node *host);

/* On a node that is draining: whether the job would begin before its jobs end, and end after. */
bool availability_delays_reboot(const struct fit_query *query, const struct sched_node *host);

/* How many of a chunk's units, up to `most`, one node may take out of `room`. */
static inline int32_t availability_units(const struct fit_query *query, const struct chunk *chunk,
                                         const struct sched_node *host, const int32_t *room,
                                         int32_t most)
{
    if (most > 1 && (chunk->spread || sched_job_takes_one_unit(query->map, query->job, host)))
        most = 1;
    return amount_units(room, chunk->unit, most, query->map->kinds.count);
}

/* The first of the job's pools of tokens that has too few, or NULL. */
const struct allocation_part *availability_missing_tokens(const struct fit_query *query);

/* Those of the nodes `within` that are worth asking about a chunk: none that has room is left out.
 * Free the set. */
struct nodeset *availability_candidates(const struct fit_query *query, const struct chunk *chunk,
                                        const struct nodeset *within);
