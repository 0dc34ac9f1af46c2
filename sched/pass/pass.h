/* One scheduling pass. It leaves a verdict on every waiting job's job and tentative allocations on
 * the site; both last until the pass is freed. */
#pragma once

#include "sched/place/select.h"

/* Called as a job's turn comes, with the site as that job finds it. */
struct watcher {
    uint64_t job;
    void (*look)(void *data, struct resource_map *site, const struct sched_job *sched_job);
    void *data;
};

struct preemption {
    const struct sched_job *preemptor;
    struct sched_job *victim;
};

struct pass {
    struct job_table *job_table;
    struct resource_map *site;
    const struct config *config;
    int64_t now_s;
    int64_t deadline_s;      /* When time alone could change the outcome. */
    int64_t firm_deadline_s; /* The same, if priorities did not drift. */
    struct watcher watcher;

    GPtrArray *order;    /* Every queued job, first to last. */
    GPtrArray *started;  /* Or resumed; in order. */
    GPtrArray *blocked;  /* Those that were booked, and the first that was not in each pool. */
    GPtrArray *backfill; /* Those that wait for the backfill policy to choose among them. */
    GArray *preemptions; /* Of struct preemption. */
    int64_t backfill_tries;
    int64_t steps;             /* That placement took. */
    GArray *parts;             /* The placement last found. */
    GHashTable *spent_by_user; /* See effort.h. */
};

struct pass *pass_run(struct job_table *job_table, struct moment moment, struct watcher watcher);
void pass_free(struct pass *pass);

/* planner.c: the pass as of now, which is run again only if need be or if there is a watcher. It
 * lasts until the next call of the planner's. */
struct planner;
struct pass *planner_look(struct planner *planner, struct moment moment,
                          const struct watcher *watcher);

static inline bool may_start_jobs(const struct model *model)
{
    return !model->config->starts_no_jobs && !*model->cluster->paused_by &&
           !model->cluster->recovery;
}

/* For a walk down a list of jobs. In order of priority they lie all over memory, and waiting for
 * each in turn would take most of a pass. */
static inline struct sched_job *sched_job_at(const GPtrArray *sched_jobs, unsigned index)
{
    const char *ahead = sched_jobs->pdata[MIN(index + 12, sched_jobs->len - 1)];
    for (size_t offset = 0; offset < sizeof(struct sched_job) + 63; offset += 64)
        __builtin_prefetch(ahead + offset);
    const struct sched_job *nearer = sched_jobs->pdata[MIN(index + 6, sched_jobs->len - 1)];
    for (size_t offset = 0; offset < sizeof(struct shape) + sizeof(struct chunk) + 63; offset += 64)
        __builtin_prefetch((const char *)nearer->shape + offset);
    return sched_jobs->pdata[index];
}

/* plan.c: what the pass wants done, to unref; NULL if nothing. */
const Waka__Plan *pass_plan(const struct pass *pass);
Waka__Action *action_to_start(const struct resource_map *site, const struct allocation *allocation,
                              struct arena *arena);

/* commit.c */
uint64_t rules_fingerprint(const struct model *model);
uint32_t action_fingerprint(const struct model *model, const Waka__JobSpec *spec,
                            Waka__Share *const *shares, size_t share_count);

/* The steps, which the files of the pass share. */

/* order.c */
void order_queue(struct pass *pass);
/* For a job that is not queued. */
void rank_sched_job(const struct pass *pass, struct sched_job *sched_job);

/* schedule_job.c */
bool is_eligible(struct pass *pass, struct sched_job *sched_job);
bool within_limits(struct pass *pass, struct sched_job *sched_job, enum limit_level limit_level);
/* A quick test, which lets through some jobs that the search then finds no place for. */
bool could_ever_run(const struct resource_map *site, const struct sched_job *sched_job);
bool fits_now(struct pass *pass, struct sched_job *sched_job, const struct nodeset *among);
/* These act on pass->parts. */
void start_job(struct pass *pass, struct sched_job *sched_job);
void hold_place(struct pass *pass, struct sched_job *sched_job, enum allocation_kind kind,
                struct span span);
void book_at(struct pass *pass, struct sched_job *sched_job, int64_t start_s);
/* False if the job gets no booking. */
bool book(struct pass *pass, struct sched_job *sched_job);
void take_turn(struct pass *pass, struct sched_job *sched_job);
void note_blocked(struct pass *pass, struct sched_job *sched_job);
void note_deadline(struct pass *pass, int64_t at_s);

/* backfill.c */
void backfill_job(struct pass *pass, struct sched_job *sched_job, enum limit_level limit_level);
void backfill_chosen(struct pass *pass);
void backfill_to_hard_limits(struct pass *pass);

/* preempt.c. The first changes nothing but pass->parts. */
bool could_preempt(struct pass *pass, struct sched_job *sched_job, const struct nodeset *among);
bool preempt(struct pass *pass, struct sched_job *sched_job, const struct nodeset *among);
struct span preemptor_span(const struct pass *pass, const struct sched_job *sched_job);

/* resume.c */
void hold_for_suspended(struct pass *pass);
void resume_suspended(struct pass *pass);
