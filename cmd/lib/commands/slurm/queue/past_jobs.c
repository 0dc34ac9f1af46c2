#include "cmd/lib/commands/slurm/queue/past_jobs.h"

#include "cmd/lib/commands/native/history/pages.h"
#include "proto/base/idioms.h"
#include "sched/model/job.h"
#include "sched/model/outcome.h"
#include "sched/resource/gres.h"
#include "sched/text/ranges.h"

struct past_jobs {
    struct arena *arena;
    GPtrArray *jobs;
    GHashTable *job_of_id;
};

static Waka__JobSpec *spec_of(struct arena *arena, const Waka__PastRun *run)
{
    Waka__JobSpec *spec = run->spec ?: arena_message(arena, waka__job_spec);
    spec->name = run->name;
    spec->user = run->user;
    spec->group = run->group;
    spec->account = run->account;
    spec->queue = run->queue;
    spec->qos = run->qos;
    spec->submitted_s = run->submitted_s;
    spec->walltime_s = run->walltime_s;
    return spec;
}

static Waka__JobStatus *status_of(struct arena *arena, const Waka__PastRun *run)
{
    Waka__JobStatus *status = arena_message(arena, waka__job_status);
    status->state = STATE(COMPLETED);
    status->outcome = past_run_outcome(run);
    status->attempt = run->attempt;
    status->exit_status = run->exit_status;
    status->note = run->note;
    status->held_s = run->held_s;
    status->started_s = run->started_s;
    status->ended_s = run->ended_s;
    status->suspended_s = run->started_s ? run->ended_s - run->started_s - run->elapsed_s : 0;
    /* Only the sums over the shares are ever shown, so the first has it all. */
    for (size_t i = 0; i < run->n_nodes; i++) {
        Waka__Share *share = arena_add(arena, status, shares);
        share->node = run->nodes[i];
        share->resources = arena_message(arena, waka__resources);
    }
    if (run->n_nodes) {
        Waka__Resources *sum = status->shares[0]->resources;
        sum->procs = run->procs;
        sum->memory_mb = run->memory_mb;
        for (size_t i = 0; i < run->n_gres; i++)
            if (!run->spec ||
                !gres_find(run->spec->tokens, run->spec->n_tokens, run->gres[i]->name))
                arena_append(arena, sum, gres, run->gres[i]);
    }
    return status;
}

/* A later run of a job replaces an earlier one. */
static Waka__Job *take_run(struct past_jobs *found, const Waka__PastRun *in_page)
{
    const Waka__PastRun *run = arena_hold(found->arena, message_copy(in_page));
    Waka__Job *job = g_hash_table_lookup(found->job_of_id, &run->job);
    if (!job) {
        job = arena_message(found->arena, waka__job);
        job->id = run->job;
        g_ptr_array_add(found->jobs, job);
        g_hash_table_insert(found->job_of_id, &job->id, job);
    }
    job->spec = spec_of(found->arena, run);
    job->status = status_of(found->arena, run);
    return job;
}

static void take_unmade(struct past_jobs *found, const Waka__PastRun *run)
{
    const Waka__Job *earlier = g_hash_table_lookup(found->job_of_id, &run->job);
    const Waka__Ranges *before =
        earlier && earlier->spec->array ? earlier->spec->array->places : NULL;
    Waka__Job *array = take_run(found, run);
    array->spec->array->places = ranges_union(found->arena, before, array->spec->array->places);
    array->status->array = arena_message(found->arena, waka__array_status);
    array->status->array->cancelled = array->spec->array->places;
}

static void take_page(struct cli *cli, const Waka__HistoryPage *page, void *found)
{
    for (size_t i = 0; i < page->n_runs; i++)
        if (past_run_outcome(page->runs[i]))
            take_run(found, page->runs[i]);
    for (size_t i = 0; i < page->n_unmade; i++)
        take_unmade(found, page->unmade[i]);
}

GPtrArray *past_jobs_fetch(struct cli *cli, const GArray *ids, GError **error)
{
    struct past_jobs found = {cli->arena, arena_list(cli->arena),
                              arena_table(cli->arena, g_int64_hash, g_int64_equal)};
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    query.with_details = true;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, runs, &query);
    return query_reach_present(cli, &query, error) &&
                   query_pages_of_jobs(cli, &request, &query, ids, take_page, &found, error)
               ? found.jobs
               : NULL;
}
