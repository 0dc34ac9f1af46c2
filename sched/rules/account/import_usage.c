#include "sched/rules/account/import_usage.h"

#include <string.h>

#include "sched/model/events.h"
#include "sched/policy/charge_rate.h"
#include "sched/policy/grants.h"
#include "sched/policy/usage.h"

enum {
    NAME_BYTES_MAX = 64,
    PROCS_MAX = 100000000,
};

static int64_t end_of(const Waka__ForeignRun *run)
{
    return (int64_t)(run->position >> 32);
}

static bool check_run(const struct call *call, const Waka__ForeignRun *run, GError **error)
{
    const char *const names[] = {run->user, run->group, run->account, run->queue, run->qos};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strlen(names[i]) > NAME_BYTES_MAX)
            return fail(error, INVALID, "a name has at most %d bytes", NAME_BYTES_MAX);
    if (!*run->user || !run->held || run->held->procs > PROCS_MAX || run->started_s <= 0 ||
        run->started_s > end_of(run))
        return fail(error, INVALID, "a run needs a user, resources, and a start before its end");
    return end_of(run) <= call->moment.now_s + FOREIGN_CLOCK_SLACK_S ||
           fail(error, INVALID, "job %u ends in the future; is the time zone right?",
                (uint32_t)run->position);
}

/* Returns false if no grant was in force during the run. The last that was may be overdrawn. */
static bool pay(Waka__Allocation *allocation, const Waka__ForeignRun *run, int64_t due_ms)
{
    Waka__Grant *last = NULL;
    for (size_t i = 0; i < allocation->n_grants; i++) {
        Waka__Grant *grant = allocation->grants[i];
        if (grant_has_ended(grant, run->started_s) || grant->from_s > end_of(run))
            continue;
        int64_t part_ms = CLAMP(grant_free_ms(grant), 0, due_ms);
        grant->used_ms += part_ms;
        due_ms -= part_ms;
        last = grant;
    }
    if (last)
        last->used_ms = MIN(last->used_ms + due_ms, 2 * CHARGE_MS_MAX);
    return last;
}

/* Returns whether any allocation paid, and notes if one had the run already. */
static bool charge_payers(struct call *call, const Waka__ForeignRun *run, int64_t rate,
                          bool *is_known)
{
    bool is_charged = false;
    for (const char **payer = grants_payers(call->arena, call->model, run->account); *payer;
         payer++) {
        Waka__Allocation *allocation =
            grants_copy(call->arena, grants_of_account(call->model, *payer));
        if (run->position <= allocation->imported_through) {
            *is_known = true;
        } else if (pay(allocation, run, charge_for(rate, end_of(run) - run->started_s))) {
            allocation->imported_through = run->position;
            draft_put(call->draft, KEY(ALLOCATION, 0, *payer), allocation);
            is_charged = true;
        }
    }
    return is_charged;
}

static void import_run(struct call *call, const Waka__ForeignRun *run, Waka__Cluster *cluster,
                       Waka__UsageImported *reply)
{
    Waka__Chunk chunk = WAKA__CHUNK__INIT, *chunks[] = {&chunk};
    chunk.count = 1;
    chunk.unit = run->held;
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = run->user;
    spec.group = run->group;
    spec.account = run->account;
    spec.queue = run->queue;
    spec.qos = run->qos;
    spec.chunks = chunks;
    spec.n_chunks = 1;

    int64_t rate = charge_rate_as_held(call->model->config, &spec);
    bool is_known = run->position <= cluster->usage_imported_through;
    bool is_counted =
        !is_known && usage_charge_past(call->draft, &spec, run->started_s, end_of(run), rate);
    if (is_counted)
        cluster->usage_imported_through = run->position;
    bool is_charged = *run->account && charge_payers(call, run, rate, &is_known);
    reply->counted += is_counted;
    reply->charged += is_charged;
    reply->passed_over += is_known && !is_counted && !is_charged;
}

bool accounts_import_usage(struct call *call, GError **error)
{
    const Waka__ImportUsage *asked = call->request->account->import_usage;
    if (!call_require_format(call, 2, "importing usage", error))
        return false;
    if (asked->n_runs > FOREIGN_RUNS_MAX)
        return fail(error, INVALID, "a request may bring %d runs", FOREIGN_RUNS_MAX);
    Waka__Cluster cluster = *call->model->cluster;
    Waka__UsageImported *reply = call_answer(call, account, import_usage);
    for (size_t i = 0; i < asked->n_runs; i++) {
        if (!check_run(call, asked->runs[i], error))
            return false;
        import_run(call, asked->runs[i], &cluster, reply);
    }
    if (reply->counted)
        draft_put(call->draft, KEY(CLUSTER, 0, ""), &cluster);
    if (reply->counted || reply->charged)
        draft_event(call->draft, EVENT_ALLOCATION_CORRECTED, "",
                    "past runs imported: %u counted in fairshare, %u charged", reply->counted,
                    reply->charged);
    return true;
}
