/* The requests about history that need the leader. The rest are cmd/lib/history/query.h's. */
#include "sched/model/past_run.h"
#include "sched/model/run_samples.h"
#include "sched/rules/dispatch.h"
#include "sched/text/charges.h"

/* A page of runs under way ends once those that were looked at have so many nodes. */
enum {
    PAGE_NODES_MAX = 2000
};

/* The answer is the index that every reply has. */
static bool tell_present(struct call *call, GError **error)
{
    return true;
}

static Waka__PastRun *describe_under_way(const struct call *call, const struct job *job)
{
    Waka__PastRun *run = past_run_so_far(call->arena, call->model, job, call->moment.now_s);
    run->spec = NULL;
    run->usage = run_samples_usage(call->arena, call->draft->samples, job);
    const Waka__RunCharge *held = job->status->charge;
    if (held) {
        run->charge = arena_message(call->arena, waka__run_charge);
        run->charge->rate = held->rate;
        run->charge->amount_ms = MIN(charge_for(held->rate, run->elapsed_s), held->amount_ms);
    }
    return run;
}

static bool list_under_way(struct call *call, GError **error)
{
    const Waka__HistoryQuery *query = call->request->history->under_way;
    if (query->n_jobs)
        return fail(error, INVALID, "runs under way cannot be chosen by job");
    Waka__HistoryPage *page = arena_message(call->arena, waka__history_page);
    size_t nodes = 0;
    for_each_job_from (job, jobs_after(call->model->active, query->after_job)) {
        if ((page->more = nodes >= PAGE_NODES_MAX))
            break;
        Waka__PastRun *run = describe_under_way(call, job);
        if (past_run_matches(run, query))
            arena_append(call->arena, page, runs, run);
        nodes += run->n_nodes;
        page->through_job = job->id;
    }
    oneof_set(call->reply->history, page, page);
    return true;
}

const struct rule history_rules[] = {
    {VERB_CASE(HISTORY, PRESENT), "reading history", RULE_READ, LEVEL_USER, tell_present},
    {VERB_CASE(HISTORY, UNDER_WAY), "reading history", RULE_READ, LEVEL_USER, list_under_way},
    {0},
};
