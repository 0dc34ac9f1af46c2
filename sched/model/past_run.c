#include "sched/model/past_run.h"

#include "proto/message.h"
#include "sched/config/accounts.h"
#include "sched/model/job.h"
#include "sched/resource/gres.h"

void past_run_add_parents(struct arena *arena, const struct config *config, Waka__PastRun *run)
{
    const struct account *account =
        run->n_parent_accounts ? NULL : account_find(config, run->account);
    if (!account || !account->parent)
        return;
    run->n_parent_accounts = account->depth;
    run->parent_accounts = arena_array(arena, char *, account->depth);
    while ((account = account->parent))
        run->parent_accounts[account->depth] = (char *)account->name;
}

/* Each member of an array has a copy, and one entry may end thousands. */
enum {
    KEPT_SPEC_BYTES_MAX = 2048
};

static void drop_what_is_long(Waka__JobSpec *kept)
{
    if (waka__job_spec__get_packed_size(kept) <= KEPT_SPEC_BYTES_MAX)
        return;
    kept->request = NULL;
    kept->n_chunks = kept->n_tokens = 0;
    if (kept->launch && waka__job_spec__get_packed_size(kept) > KEPT_SPEC_BYTES_MAX)
        kept->launch->start_directory.len = 0;
}

static Waka__JobSpec *spec_to_keep(struct arena *arena, const Waka__JobSpec *spec)
{
    Waka__JobSpec *kept = arena_message(arena, waka__job_spec);
    kept->plain_id = spec->plain_id;
    kept->comment = spec->comment;
    kept->reservation = spec->reservation;
    kept->not_before_s = spec->not_before_s;
    kept->request = spec->request;
    kept->chunks = spec->chunks;
    kept->n_chunks = spec->n_chunks;
    kept->tokens = spec->tokens;
    kept->n_tokens = spec->n_tokens;
    if (spec->launch) {
        kept->launch = arena_message(arena, waka__launch);
        kept->launch->start_directory = spec->launch->start_directory;
        kept->launch->interactive = spec->launch->interactive;
    }
    return kept;
}

Waka__PastRun *past_run_of_job(struct arena *arena, const struct model *model,
                               const struct job *job, int64_t now_s)
{
    Waka__PastRun *run = arena_message(arena, waka__past_run);
    run->job = job->id;
    run->name = job->spec->name;
    run->user = job->spec->user;
    run->group = job->spec->group;
    run->account = job->spec->account;
    run->queue = job->spec->queue;
    run->qos = job->spec->qos;
    run->submitted_s = job->spec->submitted_s;
    run->walltime_s = job->spec->walltime_s;
    run->ended_s = now_s;
    if (model && !model_has_format(model, 2))
        return run;
    run->spec = spec_to_keep(arena, job->spec);
    run->held_s = job->status->held_s;
    if (model) {
        past_run_add_parents(arena, model->config, run);
        drop_what_is_long(run->spec);
    }
    return run;
}

static bool is_on_node(const Waka__Share *share)
{
    return !g_str_equal(share->node, GLOBAL_NODE);
}

static void add_resources(struct arena *arena, Waka__PastRun *run, const Waka__JobStatus *status)
{
    Waka__Resources sum = WAKA__RESOURCES__INIT;
    bool nodes_are_alike = true;
    for (size_t i = 0; i < status->n_shares; i++) {
        Waka__Resources *held = status->shares[i]->resources;
        for (size_t j = 0; j < held->n_gres; j++)
            gres_add(arena, &sum, held->gres[j]->name, held->gres[j]->count);
        if (!is_on_node(status->shares[i]))
            continue;
        run->memory_mb += held->memory_mb;
        arena_append(arena, run, node_resources, held);
        nodes_are_alike = nodes_are_alike && message_equal(held, run->node_resources[0]);
    }
    run->gres = sum.gres;
    run->n_gres = sum.n_gres;
    if (nodes_are_alike)
        run->n_node_resources = 0;
}

Waka__PastRun *past_run_so_far(struct arena *arena, const struct model *model,
                               const struct job *job, int64_t now_s)
{
    const Waka__JobStatus *status = job->status;
    Waka__PastRun *run = past_run_of_job(arena, model, job, now_s);
    run->attempt = status->attempt;
    run->started_s = status->started_s;
    run->elapsed_s = job_elapsed_s(status, now_s);
    for (size_t i = 0; i < status->n_shares; i++) {
        const Waka__Share *share = status->shares[i];
        if (!is_on_node(share))
            continue;
        arena_append(arena, run, nodes, share->node);
        run->procs += share->resources->procs;
        run->gpus += gres_count_in(share->resources, GRES_GPUS);
    }
    if (model && !model_has_format(model, 2))
        return run;
    add_resources(arena, run, status);
    run->suspensions = status->suspensions;
    if (job->spec->launch)
        run->dialect = job->spec->launch->dialect;
    return run;
}

static bool allows(const char *wanted, const char *actual)
{
    return !*wanted || g_str_equal(wanted, actual);
}

static bool is_within_account(const Waka__PastRun *run, const char *account)
{
    for (size_t i = 0; i < run->n_parent_accounts; i++)
        if (g_str_equal(run->parent_accounts[i], account))
            return true;
    return allows(account, run->account);
}

bool past_run_matches(const Waka__PastRun *run, const Waka__HistoryQuery *query)
{
    return allows(query->user, run->user) && allows(query->group, run->group) &&
           is_within_account(run, query->account);
}
