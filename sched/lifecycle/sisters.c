#include "sched/lifecycle/sisters.h"

#include "proto/message.h"
#include "sched/lifecycle/run_end.h"
#include "sched/model/job.h"
#include "sched/model/run_samples.h"

const Waka__Sisters *run_sisters(const Waka__JobStatus *status)
{
    bool is_active = status->state == STATE(RUNNING) || status->state == STATE(SUSPENDED);
    return is_active && status->sisters && status->sisters->attempt == status->attempt
               ? status->sisters
               : NULL;
}

bool run_is_preparing(const Waka__JobStatus *status)
{
    const Waka__Sisters *sisters = run_sisters(status);
    return sisters && sisters->n_preparing;
}

static bool is_among(char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(names[i], name))
            return true;
    return false;
}

bool run_is_held_by(const struct job *job, const char *node_name)
{
    const Waka__Sisters *sisters = run_sisters(job->status);
    if (run_is_on(job, node_name))
        return !sisters || !(sisters->script_ended || sisters->n_preparing);
    return sisters && is_among(sisters->nodes, sisters->n_nodes, node_name);
}

bool run_awaits_prologue_on(const Waka__JobStatus *status, const char *node_name)
{
    const Waka__Sisters *sisters = run_sisters(status);
    return sisters && !sisters->script_ended && !status->stop &&
           is_among(sisters->preparing, sisters->n_preparing, node_name);
}

bool run_has_share_on(const Waka__JobStatus *status, const char *node_name)
{
    for (size_t i = 0; i < status->n_shares; i++)
        if (g_str_equal(status->shares[i]->node, node_name))
            return true;
    return false;
}

/* Returns a new list, and changes `count` to its length. */
static char **without_name(struct arena *arena, char *const *names, size_t *count, const char *name)
{
    char **others = arena_array(arena, char *, *count);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (!g_str_equal(names[i], name))
            others[kept++] = names[i];
    *count = kept;
    return others;
}

static void put_sisters(struct draft *draft, const struct job *job, Waka__Sisters *sisters)
{
    Waka__JobStatus status = *job->status;
    status.sisters = sisters;
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

/* Starting */

static Waka__Sisters *list_sisters(struct arena *arena, const Waka__JobStatus *status)
{
    Waka__Sisters *sisters = arena_message(arena, waka__sisters);
    sisters->attempt = status->attempt;
    for (size_t i = 1; i < status->n_shares; i++)
        if (!g_str_equal(status->shares[i]->node, GLOBAL_NODE))
            arena_append(arena, sisters, nodes, status->shares[i]->node);
    return sisters;
}

/* Only agents after 0.1.0 say what they detect, or take lease terms, and only in format 2. One that
 * registered before the upgrade was finalized has just the terms. */
static bool has_new_agent(const struct node *node)
{
    return node->record->detected || node->record->terms || node->record->next_terms;
}

Waka__Sisters *sisters_for_start(struct arena *arena, const struct model *model,
                                 const Waka__JobStatus *status)
{
    size_t count = 0;
    for (size_t i = 0; i < status->n_shares && status->n_shares > 1; i++) {
        const struct node *node = model_node(model, status->shares[i]->node);
        if (node && !has_new_agent(node))
            return NULL;
        count += node != NULL;
    }
    if (count < 2)
        return NULL;
    Waka__Sisters *sisters = list_sisters(arena, status);
    sisters->attempt++;
    sisters->from_start = true;
    sisters->preparing = sisters->nodes;
    sisters->n_preparing = sisters->n_nodes;
    return sisters;
}

void sisters_spread(struct draft *draft, const struct job *job)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Sisters *sisters = list_sisters(arena, job->status);
    if (!run_sisters(job->status) && sisters->n_nodes)
        put_sisters(draft, job, sisters);
}

void sisters_note_script(struct draft *draft, const struct job *job)
{
    if (!run_is_preparing(job->status))
        return;
    Waka__Sisters sisters = *job->status->sisters;
    sisters.n_preparing = 0;
    put_sisters(draft, job, &sisters);
}

/* Ending */

/* The script will not begin, so the other parts are to stop as if it had ended. */
static void end_start(Waka__Sisters *sisters, const Waka__JobStatus *status, const char *node_name,
                      const Waka__RunReport *report)
{
    sisters->script_ended = true;
    if (status->stop) {
        sisters->exit_status = RUN_NOT_STARTED;
        sisters->note = "it was stopped before it began";
        return;
    }
    sisters->failed_on = (char *)node_name;
    sisters->exit_status =
        report->exit_status == RUN_NOT_STARTED ? RUN_NOT_STARTED : RUN_RETRY_START;
    sisters->note = report->note;
    sisters->unprompted = true;
    if (report->exit_status == RUN_OVER_WALLTIME) {
        sisters->failed_on = sisters->preparing[0];
        sisters->note = "it was not ready within the job's walltime";
    }
}

static void end_script(Waka__Sisters *sisters, const Waka__RunReport *report)
{
    sisters->script_ended = true;
    if (*sisters->failed_on)
        return;
    sisters->exit_status = report->exit_status;
    sisters->note = report->note;
    sisters->unprompted = report->unprompted;
}

/* Whether a sister's report gives the run its result. A script whose tasks were killed may end
 * before their node's report is in. Going over the memory then counts whatever the script says, and
 * the loss of the node does if the script has failed. */
static bool decides_result(const struct draft *draft, const struct job *job,
                           const Waka__RunReport *report)
{
    const Waka__Sisters *sisters = job->status->sisters;
    if (job->status->stop || sisters->exit_status < 0 || !model_has_format(draft->model, 2))
        return false;
    return report->exit_status == RUN_OVER_MEMORY ||
           (report->exit_status == RUN_OVER_WALLTIME && !sisters->script_ended) ||
           (report->exit_status == RUN_LOST && sisters->exit_status > 0);
}

static void end_whole_run(struct draft *draft, const struct job *job, Waka__Sisters *sisters)
{
    Waka__RunReport whole = WAKA__RUN_REPORT__INIT;
    whole.exit_status = sisters->exit_status;
    whole.note = sisters->note;
    whole.unprompted = sisters->unprompted;
    whole.usage = sisters->usage;
    Waka__JobStatus status = *job->status;
    status.sisters = sisters;
    run_end(draft, &(struct job){job->id, job->spec, &status}, &whole);
}

/* The job's record, after the report. */
static Waka__Sisters with_report(struct arena *arena, const struct draft *draft,
                                 const struct job *job, const char *node_name,
                                 const Waka__RunReport *report)
{
    Waka__Sisters sisters = *job->status->sisters;
    sisters.usage = arena_message(arena, waka__run_usage);
    run_usage_add(sisters.usage, job->status->sisters->usage);
    run_usage_add(sisters.usage, report->usage);
    sisters.nodes = without_name(arena, sisters.nodes, &sisters.n_nodes, node_name);
    if (sisters.n_preparing) {
        if (!sisters.script_ended)
            end_start(&sisters, job->status, node_name, report);
    } else if (run_is_on(job, node_name)) {
        end_script(&sisters, report);
    } else if (decides_result(draft, job, report)) {
        sisters.failed_on = (char *)node_name;
        sisters.exit_status = report->exit_status;
        sisters.note = arena_printf(arena, "it failed on %s: %s", node_name, report->note);
        sisters.unprompted = true;
    }
    return sisters;
}

void run_end_on(struct draft *draft, const struct job *job, const char *node_name,
                const Waka__RunReport *report)
{
    if (!run_sisters(job->status)) {
        run_end(draft, job, report);
        return;
    }
    g_autoptr(Arena) arena = arena_new();
    Waka__Sisters sisters = with_report(arena, draft, job, node_name, report);
    if (sisters.script_ended && !sisters.n_nodes) {
        end_whole_run(draft, job, &sisters);
        return;
    }
    put_sisters(draft, job, &sisters);
    if (!sisters.script_ended && report->exit_status == RUN_LOST)
        run_lose_sister(draft, job, node_name);
    else if (!sisters.script_ended)
        run_fail_on_sister(draft, job, node_name, report);
}

/* Routine reports */

bool sisters_report_is_routine(const struct draft *draft, const struct job *job,
                               const char *node_name, const Waka__RunReport *report)
{
    const Waka__Sisters *sisters = run_sisters(job->status);
    return sisters && !run_is_on(job, node_name) && !decides_result(draft, job, report) &&
           (sisters->script_ended || (job->status->stop && !sisters->n_preparing));
}

static void take_prepared(struct arena *arena, Waka__Sisters *sisters, GHashTable *prepared)
{
    const Waka__Sisters before = *sisters;
    sisters->preparing = arena_array(arena, char *, before.n_preparing);
    sisters->n_preparing = 0;
    for (size_t i = 0; i < before.n_preparing; i++)
        if (!g_hash_table_contains(prepared, before.preparing[i]))
            sisters->preparing[sisters->n_preparing++] = before.preparing[i];
}

static void take_ended(struct arena *arena, Waka__Sisters *sisters, GHashTable *ended)
{
    const Waka__Sisters before = *sisters;
    sisters->usage = arena_message(arena, waka__run_usage);
    run_usage_add(sisters->usage, before.usage);
    sisters->nodes = arena_array(arena, char *, before.n_nodes);
    sisters->n_nodes = 0;
    for (size_t i = 0; i < before.n_nodes; i++) {
        const Waka__RunUsage *usage = g_hash_table_lookup(ended, before.nodes[i]);
        run_usage_add(sisters->usage, usage);
        if (!usage)
            sisters->nodes[sisters->n_nodes++] = before.nodes[i];
    }
}

void sisters_advance(struct draft *draft, const struct job *job, struct sister_news news)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Sisters sisters = *job->status->sisters;
    if (sisters.n_preparing && !sisters.script_ended && !job->status->stop) {
        take_prepared(arena, &sisters, news.prepared);
        /* Dates are in whole seconds, so a wait of a moment may look like one. */
        sisters.waited_s = MAX(job_elapsed_s(job->status, draft->moment.now_s) - 1, 0);
    }
    take_ended(arena, &sisters, news.ended);
    if (sisters.script_ended && !sisters.n_nodes)
        end_whole_run(draft, job, &sisters);
    else
        put_sisters(draft, job, &sisters);
}
