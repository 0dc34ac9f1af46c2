/* Backfill in an order other than the queue's. First fit needs none of this. */
#include "sched/pass/pass.h"

/* GREEDY combines no more jobs than this; the others go in where there is room. */
enum {
    COMBINED_JOBS_MAX = 128
};

void backfill_job(struct pass *pass, struct sched_job *sched_job, enum limit_level limit_level)
{
    if (!sched_job->verdict.allocation && within_limits(pass, sched_job, limit_level) &&
        fits_now(pass, sched_job, NULL))
        start_job(pass, sched_job);
}

static int64_t merit_of(const struct backfill_settings *settings, const struct sched_job *sched_job)
{
    const struct job_demand *claim = &sched_job->claim;
    if (settings->policy == BACKFILL_SHORTEST_FIRST)
        return -claim->walltime_s;
    switch (settings->metric) {
    case METRIC_SECONDS:
        return claim->walltime_s;
    case METRIC_PROC_SECONDS:
        return claim->walltime_s * claim->procs;
    case METRIC_NODES:
        return claim->nodes;
    default:
        return claim->procs;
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
        struct sched_job *sched_job = combining->jobs[i];
        if (!fits_now(pass, sched_job, NULL))
            continue;
        unsigned mark = pass->site->tentative->len;
        site_suppose(pass->site, sched_job, ALLOCATION_RUNNING,
                     ask_from(pass->site, sched_job, pass->now_s).span, pass->parts);
        combining->chosen[i] = true;
        combine(combining, i + 1, merit + merit_of(&pass->config->backfill, sched_job));
        combining->chosen[i] = false;
        site_rewind(pass->site, mark);
    }
}

static void start_best_combination(struct pass *pass)
{
    struct combining combining = {pass, .tries_left = pass->config->backfill.schedules_max};
    for (unsigned i = 0; i < pass->backfill->len && combining.count < COMBINED_JOBS_MAX; i++)
        if (fits_now(pass, pass->backfill->pdata[i], NULL))
            combining.jobs[combining.count++] = pass->backfill->pdata[i];
    combine(&combining, 0, 0);
    for (unsigned i = 0; i < combining.count; i++)
        if (combining.best[i])
            backfill_job(pass, combining.jobs[i], LIMIT_SOFT);
}

void backfill_chosen(struct pass *pass)
{
    const struct backfill_settings *settings = &pass->config->backfill;
    if (pass->site->free_procs == 0)
        return;
    if (settings->policy == BACKFILL_GREEDY)
        start_best_combination(pass);
    else
        g_ptr_array_sort_with_data(pass->backfill, compare_merits, (void *)settings);
    for (unsigned i = 0; i < pass->backfill->len; i++)
        backfill_job(pass, sched_job_at(pass->backfill, i), LIMIT_SOFT);
}

void backfill_to_hard_limits(struct pass *pass)
{
    if (pass->config->backfill.policy == BACKFILL_NONE ||
        !limits_have_soft(pass->job_table->policy))
        return;
    limits_drop_turns(pass->job_table->policy);
    for (unsigned i = 0; i < pass->order->len; i++) {
        struct sched_job *sched_job = sched_job_at(pass->order, i);
        if (sched_job->verdict.reason == REASON(LIMIT) && sched_job->verdict.counted &&
            !(sched_job->flags & FLAG_NO_BACKFILL))
            backfill_job(pass, sched_job, LIMIT_HARD);
    }
}
