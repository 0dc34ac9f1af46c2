#include "sched/pass/backfill.h"

#include "sched/pass/decision.h"
#include "sched/pass/effort.h"
#include "sched/pass/eligibility.h"

/* GREEDY combines no more jobs than this; the others go in where there is room. */
enum {
    COMBINED_JOBS_MAX = 128
};

static void backfill_job(struct pass *pass, struct sched_job *job, enum limit_level level)
{
    if (!job->verdict.allocation && !job->verdict.is_superseded &&
        eligibility_within_limits(pass, job, level) && effort_fits_now(pass, job, NULL))
        decision_start(pass, job);
}

static int64_t merit_of(const struct backfill_settings *settings, const struct sched_job *job)
{
    const struct job_demand *demand = &job->demand;
    if (settings->policy == BACKFILL_SHORTEST_FIRST)
        return -demand->walltime_s;
    switch (settings->metric) {
    case METRIC_SECONDS:
        return demand->walltime_s;
    case METRIC_PROC_SECONDS:
        return demand->walltime_s * demand->procs;
    case METRIC_NODES:
        return demand->nodes;
    default:
        return demand->procs;
    }
}

static int compare_merits(const void *left_slot, const void *right_slot, void *settings)
{
    int64_t left = merit_of(settings, *(struct sched_job *const *)left_slot);
    int64_t right = merit_of(settings, *(struct sched_job *const *)right_slot);
    return (left < right) - (left > right);
}

struct combining {
    struct pass *pass;
    struct sched_job *jobs[COMBINED_JOBS_MAX];
    unsigned count;
    bool chosen[COMBINED_JOBS_MAX], best[COMBINED_JOBS_MAX];
    int64_t best_merit, tries_left;
};

static void combine(struct combining *combining, unsigned from, int64_t merit)
{
    struct pass *pass = combining->pass;
    if (merit > combining->best_merit) {
        combining->best_merit = merit;
        memcpy(combining->best, combining->chosen, sizeof combining->best);
    }
    for (unsigned i = from; i < combining->count && combining->tries_left-- > 0; i++) {
        struct sched_job *job = combining->jobs[i];
        if (!effort_fits_now(pass, job, NULL))
            continue;
        unsigned mark = pass->map->tentative->len;
        allocation_add_tentative(pass->map, job, ALLOCATION_RUNNING,
                                 fit_query_at(pass->map, job, pass->now_s).span, &pass->placement);
        combining->chosen[i] = true;
        combine(combining, i + 1, merit + merit_of(&pass->config->backfill, job));
        combining->chosen[i] = false;
        allocations_rewind(pass->map, mark);
    }
}

static void start_best_combination(struct pass *pass)
{
    struct combining combining = {pass, .tries_left = pass->config->backfill.schedules_max};
    for (unsigned i = 0; i < pass->backfill->len && combining.count < COMBINED_JOBS_MAX; i++)
        if (effort_fits_now(pass, pass->backfill->pdata[i], NULL))
            combining.jobs[combining.count++] = pass->backfill->pdata[i];
    combine(&combining, 0, 0);
    for (unsigned i = 0; i < combining.count; i++)
        if (combining.best[i])
            backfill_job(pass, combining.jobs[i], LIMIT_SOFT);
}

void backfill_chosen(struct pass *pass)
{
    const struct backfill_settings *settings = &pass->config->backfill;
    if (pass->map->free_procs == 0)
        return;
    if (settings->policy == BACKFILL_GREEDY)
        start_best_combination(pass);
    else
        g_ptr_array_sort_with_data(pass->backfill, compare_merits, (void *)settings);
    for (unsigned i = 0; i < pass->backfill->len; i++)
        backfill_job(pass, pass_job_at(pass->backfill, i), LIMIT_SOFT);
}

void backfill_to_hard_limits(struct pass *pass)
{
    if (pass->config->backfill.policy == BACKFILL_NONE ||
        !limits_have_soft(pass->job_table->policy))
        return;
    limits_drop_turns(pass->job_table->policy);
    for (unsigned i = 0; i < pass->order->len; i++) {
        struct sched_job *job = pass_job_at(pass->order, i);
        if (job->verdict.reason == REASON(LIMIT) && job->verdict.counted &&
            !(job->flags & FLAG_NO_BACKFILL))
            backfill_job(pass, job, LIMIT_HARD);
    }
}
