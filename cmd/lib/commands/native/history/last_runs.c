#include "cmd/lib/commands/native/history/last_runs.h"

#include "cmd/lib/commands/native/history/history.h"
#include "sched/model/outcome.h"

static struct last_run summary_of(const Waka__PastRun *run)
{
    static const Waka__RunUsage unused = WAKA__RUN_USAGE__INIT;
    const Waka__RunUsage *usage = run->usage ?: &unused;
    Waka__Outcome outcome = past_run_outcome(run);
    bool never_began = outcome == OUTCOME(FAILED) && run->exit_status < 0;
    return (struct last_run){.job = run->job,
                             .attempt = run->attempt,
                             .script_runs = run->attempt -
                                            MIN(run->failed_attempts + never_began, run->attempt),
                             .outcome = outcome,
                             .dialect = run->dialect,
                             .has_run = run->attempt && run->usage && !never_began,
                             .knows_memory = run->job_outcome != OUTCOME(NONE),
                             .nodes = run->n_nodes,
                             .procs = run->procs,
                             .gpus = run->gpus,
                             .memory_mb = run->memory_mb,
                             .walltime_s = run->walltime_s,
                             .elapsed_s = run->elapsed_s,
                             .cpu_ms = usage->cpu_ms,
                             .wall_ms = usage->wall_ms,
                             .memory_peak_kb = usage->memory_peak_kb};
}

static void add_page(struct cli *cli, const Waka__HistoryPage *page, void *runs)
{
    for (size_t i = 0; i < page->n_runs; i++) {
        struct last_run run = summary_of(page->runs[i]);
        g_array_append_val(runs, run);
    }
}

static int compare_jobs(const void *left_run, const void *right_run)
{
    const struct last_run *left = left_run, *right = right_run;
    return (left->job > right->job) - (left->job < right->job);
}

/* The sort is stable, so each job's runs stay in the order in which they ended. */
static void keep_last_of_each(GArray *runs)
{
    g_array_sort(runs, compare_jobs);
    unsigned kept = 0;
    for (unsigned i = 0; i < runs->len; i++) {
        struct last_run run = g_array_index(runs, struct last_run, i);
        if (kept && g_array_index(runs, struct last_run, kept - 1).job == run.job) {
            const struct last_run *earlier = &g_array_index(runs, struct last_run, --kept);
            run.attempt = MAX(run.attempt, earlier->attempt);
            run.script_runs = MAX(run.script_runs, earlier->script_runs);
        }
        g_array_index(runs, struct last_run, kept++) = run;
    }
    g_array_set_size(runs, kept);
}

GArray *last_runs_read(struct cli *cli, uint64_t id, GError **error)
{
    const Waka__Reply *present = cli_ask_verb(cli, history, present, NOTHING, error);
    if (!present)
        return NULL;
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    query.jobs = &id;
    query.n_jobs = 1;
    query.through_index = present->index;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, runs, &query);
    GArray *runs = arena_keep(cli->arena, g_array_new(false, false, sizeof(struct last_run)),
                              (GDestroyNotify)g_array_unref);
    if (!query_pages(cli, &request, &query, add_page, runs, error))
        return NULL;
    keep_last_of_each(runs);
    return runs;
}
