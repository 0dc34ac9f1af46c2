/* The jobs as the pass sees them: a job for each one that has not ended, on a site.
 *
 * A job table borrows its model, and lasts as long as a site does. */
#pragma once

#include "proto/base/short_names.h"
#include "sched/place/shape.h"
#include "sched/policy/limits.h"

/* What the last pass made of a job. */
struct verdict {
    Waka__Reason reason;
    unsigned rank;      /* Its place in the queue, from 1. */
    bool counted;       /* Among the idle jobs, by the limits. */
    bool settled;       /* Before its turn in the queue. */
    bool gave_up;       /* Its owner's allowance of work ran out (effort.h). */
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
    struct job_demand claim;
    struct shape *shape;
    int32_t size;           /* The count of its only chunk, or 1. */
    unsigned flags;         /* Of its credentials. */
    bool listed;            /* In job table->queue. */
    struct allocation *run; /* While it is running. */

    int64_t priority;
    unsigned ranked_in_pass, preempted_in_pass;
    struct verdict verdict;
};

struct job_table {
    struct resource_map *site;
    struct reservation_index *reservations;
    struct shapes *shapes;
    struct policy *policy;
    GPtrArray *queue;     /* By submission time, then id; exact only after job_table_tidy(). */
    GPtrArray *suspended; /* Likewise. */
    unsigned pass_count;
    uint64_t fingerprint; /* Of the rules that it was made under. */
    const char *zone_name;

    /* Private. */
    GHashTable *sched_jobs;
    bool by_user, disordered, suspended_disordered, outgrown;
};

typedef struct job_table JobTable;

/* With the running and suspended jobs. The queued ones come through job_table_follow(). */
struct job_table *job_table_new(const struct model *model, struct moment moment);
void job_table_free(struct job_table *job_table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobTable, job_table_free)

/* Brings one job up to date with the model. The site must have nothing tentative. */
void job_table_follow(struct job_table *job_table, uint64_t id);
void job_table_tidy(struct job_table *job_table);

/* Whether it must be made anew: it holds too much for jobs that are gone, or was made on an
 * assumption that a new job has broken. */
bool job_table_is_outgrown(const struct job_table *job_table);

/* NULL if the job has ended. */
struct sched_job *job_table_find(const struct job_table *job_table, uint64_t id);

/* How much of its walltime a running or suspended job has left; at least a second. */
int64_t sched_job_remaining_s(const struct sched_job *sched_job, int64_t now_s);

static inline int32_t chunk_count(const struct chunk *chunk, const struct sched_job *sched_job)
{
    return chunk->count ?: sched_job->size;
}

/* To be compared with others of its family. */
static inline struct demand sched_job_demand(const struct sched_job *sched_job)
{
    struct demand demand = {sched_job->size, .duration_s = sched_job->claim.walltime_s};
    if (sched_job->shape->chunk_count == 1) {
        demand.procs = sched_job->shape->chunks->unit.of[KIND_PROCS];
        demand.memory_mb = sched_job->shape->chunks->unit.of[KIND_MEMORY_MB];
    }
    return demand;
}

static inline bool sched_job_is_queued(const struct sched_job *sched_job)
{
    return sched_job->status && sched_job->status->state == WAKA__JOB_STATE__JOB_STATE_QUEUED;
}
