#include "cmd/lib/commands/slurm/queue/reasons.h"

#include <string.h>

#include "proto/base/idioms.h"

enum {
    NAMED_MAX = 1000 /* For more, it asks about all jobs. */
};

/* A listing is worth more without reasons than not at all, so a failure here is passed over. */
static void fetch_verdicts(struct row_verdicts *verdicts)
{
    struct cli *cli = verdicts->cli;
    const struct job_query *query = verdicts->query;
    Waka__ListRecentWaiting wanted = WAKA__LIST_RECENT_WAITING__INIT;
    if (query->users && query->users[0] && !query->users[1])
        wanted.user = query->users[0];
    for (unsigned i = 0; query->ids && query->ids->len <= NAMED_MAX && i < query->ids->len; i++)
        arena_append(cli->arena, &wanted, ids, g_array_index(query->ids, struct slurm_id, i).job);

    verdicts->of_job = arena_table(cli->arena, g_int64_hash, g_int64_equal);
    do {
        const Waka__Reply *reply = cli_ask_verb(cli, queue, recent, &wanted, NULL);
        if (!reply)
            return;
        const Waka__WaitingPage *page = reply->queue->recent;
        for (size_t i = 0; i < page->n_jobs; i++)
            g_hash_table_insert(verdicts->of_job, &page->jobs[i]->job, page->jobs[i]);
        wanted.after_id = page->next_after_id;
    } while (wanted.after_id);
}

const Waka__Waiting *row_verdict(struct row_verdicts *verdicts, const struct queue_row *row)
{
    if (row->state != SLURM_PENDING || row->overview->holds)
        return NULL;
    if (!verdicts->of_job)
        fetch_verdicts(verdicts);
    return g_hash_table_lookup(verdicts->of_job, &row->overview->id);
}

/* The first whose word is in the limit's name counts. */
static const struct {
    const char *word, *of_association, *of_qos, *of_user_in_qos;
} limit_reasons[] = {
    {"FUNDS", "AssocGrpBillingMinutes"},
    {"CLOSED", "InvalidAccount"},
    {"GPU", "AssocGrpGRES", "QOSGrpGRES", "QOSMaxGRESPerUser"},
    {"GRES", "AssocGrpGRES", "QOSGrpGRES", "QOSMaxGRESPerUser"},
    {"PROC", "AssocGrpCpuLimit", "QOSGrpCpuLimit", "QOSMaxCpuPerUserLimit"},
    {"NODE", "AssocGrpNodeLimit", "QOSGrpNodeLimit", "QOSMaxNodePerUserLimit"},
    {"MEM", "AssocGrpMemLimit", "QOSGrpMemLimit", "QOSMaxMemoryPerUser"},
    {"JOB", "AssocMaxJobsLimit", "QOSGrpJobsLimit", "QOSMaxJobsPerUserLimit"},
    {"", "AssociationResourceLimit", "QOSResourceLimit", "QOSResourceLimit"},
};

static const char *limit_reason(const Waka__Waiting *verdict)
{
    size_t i = 0;
    while (!strstr(verdict->limit_name, limit_reasons[i].word))
        i++;
    const char *subject = verdict->limit_subject;
    const char *reason = strstr(subject, " in qos ")         ? limit_reasons[i].of_user_in_qos
                         : g_str_has_prefix(subject, "qos ") ? limit_reasons[i].of_qos
                                                             : NULL;
    return reason ?: limit_reasons[i].of_association;
}

static const char *verdict_reason(const Waka__Waiting *verdict)
{
    switch (verdict->reason) {
    case REASON(DEFERRED):
        return "BeginTime";
    case REASON(LIMIT):
        return limit_reason(verdict);
    case REASON(IMPOSSIBLE):
        return "ReqNodeNotAvail";
    case REASON(RESOURCES):
        return verdict->rank == 1 ? "Resources" : "Priority";
    case REASON(BOOKED):
    case REASON(PREEMPTING):
    case REASON(NODES_STARTING):
        return "Resources";
    case REASON(NEGATIVE_PRIORITY):
    case REASON(NO_BACKFILL):
        return "Priority";
    case REASON(PAUSED):
    case REASON(CLASS_STOPPED):
        return "PartitionDown";
    default:
        return "None";
    }
}

static const char *waiting_reason(const struct queue_row *row, const Waka__Waiting *verdict)
{
    static const struct {
        uint32_t holds;
        const char *reason;
    } held[] = {
        {HOLD(SYSTEM) | HOLD(BATCH), "JobHeldAdmin"},
        {HOLD(USER), "JobHeldUser"},
        {HOLD(FAILED_DEPENDENCY), "DependencyNeverSatisfied"},
        {HOLD(DEPENDENCY), "Dependency"},
        {HOLD(START_TIME), "BeginTime"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++)
        if (row->overview->holds & held[i].holds)
            return held[i].reason;
    if (verdict)
        return verdict_reason(verdict);
    return !row->array ? "None" : row->array->throttle ? "JobArrayTaskLimit" : "Priority";
}

const char *row_reason(const struct queue_row *row, const Waka__Waiting *verdict)
{
    static const char *const failures[SLURM_STATES] = {
        [SLURM_FAILED] = "NonZeroExitCode",
        [SLURM_TIMEOUT] = "TimeLimit",
        [SLURM_NODE_FAIL] = "NodeDown",
        [SLURM_OUT_OF_MEMORY] = "OutOfMemory",
    };
    return row->state == SLURM_PENDING ? waiting_reason(row, verdict)
                                       : failures[row->state] ?: "None";
}
