/* One job as placement and the pass see it, and the rules on which of two gives way. */
#pragma once

#include "sched/place/shape.h"
#include "sched/policy/limits.h"
#include "sched/policy/priority.h"

/* What the last pass made of a job. */
struct job_verdict {
    Waka__Reason reason;
    unsigned rank;      /* Its place in the queue, from 1. */
    bool counted;       /* Among the idle jobs, by the limits. */
    bool settled;       /* Before its turn in the queue. */
    bool gave_up;       /* Its owner's allowance of work ran out (effort.h). */
    bool cut_short;     /* The search for an arrangement of its chunks stopped at its limit. */
    bool is_superseded; /* The job starts, or preempts, in another of its classes. */
    int64_t expected_s; /* When it should start, or 0 if the pass did not work that out. */
    struct allocation *allocation; /* Where it starts, is booked or resumes; or NULL. */
    union {
        struct limit_obstacle limit;     /* REASON_LIMIT */
        const struct sched_job *blocker; /* The first blocked job that it competes with. */
    };
};

struct sched_job {
    uint64_t id;
    const Waka__JobStatus *status; /* NULL once the job has ended. */
    struct job_demand demand;
    struct shape *shape;
    int32_t size;   /* The count of its only chunk, or 1. */
    unsigned flags; /* Of its credentials. */
    bool listed;    /* In table->queue. */
    /* See sched/pass/class_lists.h: it stands for the job in a class besides that of its stored
     * spec; and in this pass, it only starts if it fits. */
    bool is_other_class, is_spare;
    /* The map->up_version at which it could not do without the nodes that it has failed on. */
    unsigned needs_failed_nodes_at;
    struct allocation *run;       /* While it is running. */
    struct sched_job *next_class; /* A ring, for a queued job with several classes; or NULL. */

    int64_t priority;
    unsigned ranked_in_pass, preempted_in_pass;
    struct job_verdict verdict;
};

/* Its tier and then its priority, as one number. A system priority is above every tier. */
static inline int64_t sched_job_standing(const struct sched_job *job)
{
    int64_t tier = job->priority > PRIORITY_MAX ? UINT16_MAX : job->demand.policy->class->tier;
    return tier * 4 * PRIORITY_MAX + job->priority;
}

/* How much of its walltime a running or suspended job has left; at least a second. */
int64_t sched_job_remaining_s(const struct sched_job *job, int64_t now_s);

static inline int32_t chunk_count(const struct chunk *chunk, const struct sched_job *job)
{
    return chunk->count ?: job->size;
}

/* To be compared with others of its family. */
static inline struct job_extent sched_job_extent(const struct sched_job *job)
{
    struct job_extent extent = {job->size, .duration_s = job->demand.walltime_s};
    if (job->shape->chunk_count == 1) {
        extent.procs = job->shape->chunks->unit[KIND_PROCS];
        extent.memory_mb = job->shape->chunks->unit[KIND_MEMORY_MB];
    }
    return extent;
}

static inline bool sched_job_is_queued(const struct sched_job *job)
{
    return job->status && job->status->state == STATE(QUEUED);
}

/* The access policy that applies to a job on a node. */
static inline Waka__NodeAccess sched_job_node_access(const struct resource_map *map,
                                                     const struct sched_job *job,
                                                     const struct sched_node *host)
{
    return MAX(job->shape->node_access, host->settings->access) ?: map->config->node_access;
}

static inline bool sched_job_takes_one_unit(const struct resource_map *map,
                                            const struct sched_job *job,
                                            const struct sched_node *host)
{
    return sched_job_node_access(map, job, host) == WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_TASK;
}

/* Whether, on this host, `job` is an owner that goes before `other`. */
bool sched_job_goes_first_on(const struct resource_map *map, const struct sched_job *job,
                             const struct sched_job *other, const struct sched_node *host);

/* Whether the rules of QOS let `job` preempt `other`. Both must have been given a priority. */
bool sched_job_outranks(const struct sched_job *job, const struct sched_job *other);
