#include "sched/rules/node/auto_offline.h"

#include <inttypes.h>

#include "sched/lifecycle/run_end.h"
#include "sched/lifecycle/sisters.h"
#include "sched/model/node_state.h"
#include "sched/model/start_failures.h"
#include "sched/rules/node/node_put.h"

enum {
    FAILED_STARTS_MAX = 3,
    MEMORY_LOSS_PERCENT_MAX = 2, /* Another kernel keeps a little more or less for itself. */
};

static void take_offline(struct draft *draft, Waka__Node record, char *note)
{
    record.offline = true;
    record.note = note;
    record.n_failed_starts = 0;
    g_autofree char *text = g_strconcat("was set offline: ", note, NULL);
    node_put(draft, &record, EVENT_NODE_OFFLINE, text);
}

void node_note_health(struct draft *draft, const struct node *node, const char *fault)
{
    Waka__Node record = *node->record;
    bool has_new_programs = !node_has_checked_programs(node);
    record.unchecked = false;
    record.checked_programs = node->profile->programs;
    if (*fault && (!record.offline || (record.sick && has_new_programs))) {
        g_autofree char *note = g_strconcat("health check: ", fault, NULL);
        record.sick = true;
        take_offline(draft, record, note);
    } else if (!*fault && record.sick) {
        record.sick = record.offline = false;
        record.note = "";
        node_put(draft, &record, EVENT_NODE_ONLINE, "was set online: its health check passed");
    } else if (node->record->unchecked || has_new_programs) {
        draft_put(draft, KEY(NODE, 0, record.name), &record);
    }
}

void node_note_fault(struct draft *draft, const struct node *node, char *fault)
{
    Waka__Node record = *node->record;
    if (record.offline && !record.sick)
        return;
    record.sick = false;
    take_offline(draft, record, fault);
}

/* Where GPUs are declared, too few are a shortfall, which ends by itself when they are back. */
static bool has_lost_gpus(const struct node *node, const Waka__Hardware *before)
{
    const Waka__Hardware *now = node->record->hardware;
    return before && now && now->gpus_are_known && now->n_gpus < before->n_gpus &&
           !*node->profile->shortfall;
}

void node_note_hardware(struct draft *draft, const struct node *node, const Waka__Node *earlier)
{
    const Waka__Resources *before = earlier ? earlier->detected : NULL;
    const Waka__Resources *now = node->record->detected;
    if (!before || !now)
        return;
    g_autofree char *fault = NULL;
    if (now->procs && now->procs < before->procs)
        fault = g_strdup_printf("it had %u processors, and now has %u", before->procs, now->procs);
    else if (now->memory_mb &&
             now->memory_mb < before->memory_mb / 100 * (100 - MEMORY_LOSS_PERCENT_MAX))
        fault = g_strdup_printf("it had %" PRIu64 " MB of memory, and now has %" PRIu64,
                                before->memory_mb, now->memory_mb);
    else if (has_lost_gpus(node, earlier->hardware))
        fault = g_strdup_printf("it had %zu GPUs, and now has %zu", earlier->hardware->n_gpus,
                                node->record->hardware->n_gpus);
    if (fault)
        node_note_fault(draft, node, fault);
}

void node_note_silence(struct draft *draft, const struct node *node, bool is_silent)
{
    Waka__Node record = *node->record;
    if (record.lost || record.silent == is_silent || !model_has_format(draft->model, 2))
        return;
    record.silent = is_silent;
    draft_put(draft, KEY(NODE, 0, record.name), &record);
}

/* One job, or one user without an account, must not close every node. So each `witness` counts
 * once. */
static void add_strike(struct draft *draft, const struct node *node, char *witness,
                       const char *reason)
{
    Waka__Node record = *node->record;
    if (record.offline)
        return;
    char *witnesses[FAILED_STARTS_MAX] = {witness};
    size_t count = 1;
    for (size_t i = 0; i < record.n_failed_starts && count < FAILED_STARTS_MAX; i++)
        if (!g_str_equal(record.failed_starts[i], witness))
            witnesses[count++] = record.failed_starts[i];
    if (count == FAILED_STARTS_MAX) {
        g_autofree char *note =
            g_strdup_printf("%zu starts failed in a row; the last: %s", count, reason);
        take_offline(draft, record, note);
        return;
    }
    record.n_failed_starts = count;
    record.failed_starts = witnesses;
    draft_put(draft, KEY(NODE, 0, record.name), &record);
}

static void blame_earlier_nodes(struct draft *draft, const struct job *job, char *witness)
{
    for (size_t i = 0; i < job->status->n_start_failures; i++) {
        const Waka__StartFailure *failure = job->status->start_failures[i];
        const struct node *node = start_failure_node(draft->model, failure);
        if (node && !run_has_share_on(job->status, node->name))
            add_strike(draft, node, witness, failure->reason);
    }
}

void node_note_script_begun(struct draft *draft, const struct job *job)
{
    if (!job->status->n_start_failures)
        return;
    g_autofree char *this_job = g_strconcat("job ", job_label(job->id).text, NULL);
    blame_earlier_nodes(draft, job, this_job);
    Waka__JobStatus status = *job->status;
    status.n_start_failures = 0;
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

static void clear_strikes(struct draft *draft, const struct node *node)
{
    Waka__Node record = *node->record;
    record.n_failed_starts = 0;
    if (node->record->n_failed_starts)
        draft_put(draft, KEY(NODE, 0, record.name), &record);
}

void node_note_run(struct draft *draft, const struct node *node, const struct job *job,
                   const Waka__RunReport *report)
{
    int status = report->exit_status;
    g_autofree char *this_job = g_strconcat("job ", job_label(job->id).text, NULL);
    if (status == RUN_RETRY_START && !report->concerns_owner) {
        add_strike(draft, node, this_job, report->note);
    } else if (status == RUN_RETRY_START && !model_has_format(draft->model, 2)) {
        g_autofree char *its_user = g_strconcat("user ", job->spec->user, NULL);
        add_strike(draft, node, its_user, report->note);
    }

    /* A run that was stopped may not have got past its prologue. */
    bool has_begun = status >= 0 || status == RUN_OVER_MEMORY || status == RUN_OVER_WALLTIME;
    if (has_begun && run_is_on(job, node->name) && (report->unprompted || !job->status->stop))
        blame_earlier_nodes(draft, job, this_job);
    if (status >= 0 && !run_is_preparing(job->status))
        clear_strikes(draft, node);
    /* A job that can start nowhere must not close each node that it tries. */
    if (*report->node_fault && !start_has_failed(job, report) && !run_is_preparing(job->status))
        node_note_fault(draft, node, report->node_fault);
}
