#include "sched/rules/node/loss.h"

#include "proto/message.h"
#include "sched/config/config.h"
#include "sched/lifecycle/run_end.h"
#include "sched/lifecycle/sisters.h"
#include "sched/model/node_state.h"
#include "sched/rules/clock/clock_log.h"
#include "sched/rules/cluster/reconcile.h"
#include "sched/rules/node/node_put.h"

bool run_is_leased(const struct job *job)
{
    return !job->spec->not_rerunnable && !job->status->was_not_rerunnable;
}

void run_keep_old_terms(struct draft *draft, const struct job *job, const Waka__JobSpec *spec)
{
    if (!model_has_format(draft->model, 2))
        return;
    Waka__JobStatus status = *job->status;
    status.was_not_rerunnable |= job->spec->not_rerunnable;
    if (spec->walltime_s < job->spec->walltime_s)
        status.longest_walltime_s = MAX(status.longest_walltime_s, job->spec->walltime_s);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

/* A supervisor keeps the walltime by itself. The run may have begun as much as a lease later than
 * the log says, and a suspension that the node never heard of only makes it end sooner. A jump
 * of the replicas' clocks is no time on the node. */
static bool is_past_walltime(const struct config *config, const Waka__ClockLog *clock,
                             const struct job *job, int64_t now_s)
{
    int64_t walltime_s = MAX(job->spec->walltime_s, job->status->longest_walltime_s);
    int64_t slack_s = config_overrun_s(config, job->spec->queue) + config->kill_delay_s +
                      config->node_lost_s +
                      clock_log_skipped_s(clock, job->status->started_s, now_s);
    return now_s - job->status->started_s - job->status->suspended_s - slack_s > walltime_s;
}

/* The script's result is in, and nothing will be run again. */
static bool only_tasks_remain(const struct job *job)
{
    const Waka__Sisters *sisters = run_sisters(job->status);
    return sisters && sisters->script_ended && job->spec->not_rerunnable;
}

static bool has_stopped(const struct model *model, const Waka__ClockLog *clock,
                        const struct job *job, enum node_knowledge known, int64_t now_s)
{
    return known == KNOWN_DEAD || (known == KNOWN_LEASES_ENDED && run_is_leased(job)) ||
           only_tasks_remain(job) || run_is_preparing(job->status) ||
           is_past_walltime(model->config, clock, job, now_s);
}

/* A node that does not hold the run matters only if the job has yet to be stopped on its others. */
static bool is_to_give_up(const struct model *model, const Waka__ClockLog *clock,
                          const struct node *node, const struct job *job, enum node_knowledge known,
                          int64_t now_s)
{
    const Waka__Sisters *sisters = run_sisters(job->status);
    bool is_ending = job->status->stop || (sisters && sisters->script_ended);
    return has_stopped(model, clock, job, known, now_s) &&
           (!is_ending || run_is_held_by(job, node->name));
}

bool node_has_stopped_runs(const struct model *model, const Waka__ClockLog *clock,
                           const struct node *node, enum node_knowledge known, int64_t now_s)
{
    for (unsigned i = 0; i < node->tenants->len; i++)
        if (is_to_give_up(model, clock, node, g_array_index(node->tenants, struct node_job, i).job,
                          known, now_s))
            return true;
    return false;
}

void node_give_up_runs(struct draft *draft, const struct node *node, enum node_knowledge known,
                       const char *what_happened)
{
    g_autofree char *note = g_strdup_printf("node %s %s", node->name, what_happened);
    Waka__RunReport report = WAKA__RUN_REPORT__INIT;
    report.exit_status = RUN_LOST;
    report.note = note;

    scoped_message const Waka__ClockLog *clock = clock_log_read(draft->blobs);

    /* A copy, because ending a run changes the node's jobs. */
    g_autoptr(GArray) tenants = g_array_copy(node->tenants);
    for (unsigned i = 0; i < tenants->len; i++) {
        const struct job *job = g_array_index(tenants, struct node_job, i).job;
        if (!is_to_give_up(draft->model, clock, node, job, known, draft->moment.now_s))
            continue;
        if (run_is_held_by(job, node->name) || run_is_preparing(job->status))
            run_end_on(draft, job, node->name, &report);
        else
            run_lose_sister(draft, job, node->name);
    }
}

/* Of a node's jobs, those that have the note `from` get `to`. */
static void replace_notes(struct draft *draft, const struct node *node, const char *from,
                          const char *to)
{
    g_autoptr(GArray) tenants = g_array_copy(node->tenants);
    for (unsigned i = 0; i < tenants->len; i++) {
        const struct job *job = g_array_index(tenants, struct node_job, i).job;
        Waka__JobStatus status = *job->status;
        status.note = (char *)to;
        if (g_str_equal(job->status->note, from))
            draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
    }
}

static char *note_of_loss(const struct node *node)
{
    return g_strdup_printf("node %s is down, and the job is not yet known to have stopped there",
                           node->name);
}

void node_clear_loss_notes(struct draft *draft, const struct node *node)
{
    g_autofree char *note = note_of_loss(node);
    replace_notes(draft, node, note, "");
}

void node_lose(struct draft *draft, const char *name)
{
    const struct node *node = model_node(draft->model, name);
    if (!node || node->record->lost || recovery_awaits(draft->model, node->record))
        return;
    Waka__Node record = *node->record;
    if (node_is_away(node)) { /* It has a time limit of its own. */
        record.silent = true;
        if (!node->record->silent)
            draft_put(draft, KEY(NODE, 0, name), &record);
        return;
    }
    record.lost = true;
    node_put(draft, &record, EVENT_NODE_LOST, "was lost");
    g_autofree char *note = note_of_loss(node);
    replace_notes(draft, node, "", note);
}

void node_declare_dead(struct draft *draft, const char *name)
{
    node_lose(draft, name);
    const struct node *node = model_node(draft->model, name);
    if (node && node->record->lost)
        node_give_up_runs(draft, node, KNOWN_DEAD, "was lost");
}
