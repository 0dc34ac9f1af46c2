/* One scheduling pass. It leaves a verdict on every waiting job and tentative allocations on the
 * map; both last until the pass is freed. pass.c lists its steps. */
#pragma once

#include "sched/place/job_table.h"
#include "sched/place/select.h"

/* Called as a job's turn comes, with the map as that job finds it. */
struct turn_observer {
    uint64_t job;
    void (*look)(void *data, struct job_table *table, const struct sched_job *job);
    void *data;
    bool has_looked;
};

struct preemption {
    const struct sched_job *preemptor;
    struct sched_job *victim;
};

struct pass {
    struct arena *arena; /* Has the pass and its lists. */
    struct job_table *job_table;
    struct resource_map *map;
    const struct config *config;
    int64_t now_s;
    int64_t deadline_s;      /* When time alone could change the outcome. */
    int64_t firm_deadline_s; /* The same, if priorities did not drift. */
    struct turn_observer observer;

    GPtrArray *order;    /* Every queued job, first to last. */
    GPtrArray *started;  /* Or resumed; in order. */
    GPtrArray *blocked;  /* Those that were booked, and the first that was not for each set of
                            candidates. */
    GPtrArray *backfill; /* Those that wait for the backfill policy to choose among them. */
    GArray *preemptions; /* Of struct preemption. */
    GArray *confined;    /* See own_nodes.h. */
    GPtrArray *with_class_lists; /* See class_lists.h. */
    int64_t backfill_tries;
    int64_t steps;              /* That placement took. */
    struct placement placement; /* The placement last found. */
    GHashTable *spent_by_user;  /* See effort.h. */
};

struct pass *pass_run(struct job_table *job_table, struct moment moment,
                      struct turn_observer observer);
void pass_free(struct pass *pass);

static inline bool pass_may_start_jobs(const struct model *model)
{
    return !model->config->starts_no_jobs && !*model->cluster->paused_by &&
           !model->cluster->recovery;
}

/* For a walk down a list of jobs. In order of priority they lie all over memory, and waiting for
 * each in turn would take most of a pass. */
static inline struct sched_job *pass_job_at(const GPtrArray *sched_jobs, unsigned index)
{
    const char *ahead = sched_jobs->pdata[MIN(index + 12, sched_jobs->len - 1)];
    for (size_t offset = 0; offset < sizeof(struct sched_job) + 63; offset += 64)
        __builtin_prefetch(ahead + offset);
    const struct sched_job *nearer = sched_jobs->pdata[MIN(index + 6, sched_jobs->len - 1)];
    for (size_t offset = 0; offset < sizeof(struct shape) + sizeof(struct chunk) +
                                         sizeof(int32_t[KIND_FIRST_GRES]) + 63;
         offset += 64)
        __builtin_prefetch((const char *)nearer->shape + offset);
    return sched_jobs->pdata[index];
}

static inline void pass_note_deadline(struct pass *pass, int64_t at_s)
{
    if (at_s > pass->now_s)
        pass->deadline_s = MIN(pass->deadline_s, at_s);
}
