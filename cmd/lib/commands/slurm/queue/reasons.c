#include "cmd/lib/commands/slurm/queue/reasons.h"

#include <string.h>

#include "proto/base/compare.h"
#include "proto/base/idioms.h"

enum {
    NAMED_MAX = 1000 /* For more, it asks about all jobs. */
};

static int compare_verdicts(const void *left, const void *right)
{
    return COMPARE((*(Waka__Waiting *const *)left)->job, (*(Waka__Waiting *const *)right)->job);
}

/* Of the job itself or else of the nearest before it, or NULL. */
static const Waka__Waiting *last_up_to(const GPtrArray *said, uint64_t id)
{
    unsigned low = 0;
    for (unsigned high = said->len; low < high;) {
        unsigned middle = (low + high) / 2;
        if (((const Waka__Waiting *)said->pdata[middle])->job <= id)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? said->pdata[low - 1] : NULL;
}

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

    verdicts->said = arena_list(cli->arena);
    verdicts->are_named = wanted.n_ids;
    do {
        const Waka__Reply *reply = cli_ask_verb(cli, queue, recent, &wanted, NULL);
        if (!reply) {
            g_ptr_array_set_size(verdicts->said, 0);
            return;
        }
        const Waka__WaitingPage *page = reply->queue->recent;
        for (size_t i = 0; i < page->n_jobs; i++)
            g_ptr_array_add(verdicts->said, page->jobs[i]);
        wanted.after_id = page->next_after_id;
    } while (wanted.after_id);
    g_ptr_array_sort(verdicts->said, compare_verdicts);
}

const Waka__Waiting *row_verdict(struct row_verdicts *verdicts, const struct queue_row *row)
{
    if (row->state != SLURM_PENDING || row->overview->holds)
        return NULL;
    if (!verdicts->said)
        fetch_verdicts(verdicts);
    const Waka__Waiting *verdict = last_up_to(verdicts->said, row->overview->id);
    if (verdict && verdict->job != row->overview->id && (verdicts->are_named || row->is_unmade))
        return NULL;
    return verdict;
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
    if (g_str_equal(verdict->limit_name, "LICENCES"))
        return "Licenses";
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
