/* The one exact question, on which all placement rests: how much of a host may this job have,
 * throughout this span? Everything else in the pass is a way to ask it less often. */
#pragma once

#include "sched/place/job_table.h"

/* Things to leave out, to learn which of them is in the way. */
enum ignore_flags {
    IGNORE_BOOKINGS = 1,
    IGNORE_RESERVATIONS = 2,
    IGNORE_SHARING_RULES = 4,
};

struct fit_query {
    struct resource_map *site;
    const struct sched_job *sched_job;
    struct span span;
    unsigned ignored_sets;
    /* With fewer processors than this a node is of no use, and its room need not be exact. */
    int32_t useful_procs;
};

static inline struct fit_query ask_from(struct resource_map *site,
                                        const struct sched_job *sched_job, int64_t start_s)
{
    return (struct fit_query){site,
                              sched_job,
                              {start_s, start_s + MAX(sched_job->claim.walltime_s, 1)},
                              .useful_procs = sched_job->shape->least_procs};
}

void room_on(const struct fit_query *query, const struct sched_node *host, struct amount *room);

/* The access policy that applies to a job on a node. */
Waka__NodeAccess node_access_of(const struct resource_map *site, const struct sched_job *sched_job,
                                const struct sched_node *host);

/* Whether, on this host, `job` is an owner that goes before `other`. */
bool goes_first_on(const struct resource_map *site, const struct sched_job *sched_job,
                   const struct sched_job *other, const struct sched_node *host);

/* Whether the rules of QOS let `job` preempt `other`. Both must have been given a priority. */
bool outranks_by_qos(const struct sched_job *sched_job, const struct sched_job *other);
