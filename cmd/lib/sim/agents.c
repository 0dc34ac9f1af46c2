#include "cmd/lib/sim/agents.h"

#include <signal.h>

#include "proto/base/envelope.h"
#include "proto/base/idioms.h"
#include "proto/base/loops.h"
#include "sched/config/config.h"
#include "sched/lifecycle/run_end.h"
#include "sched/lifecycle/sisters.h"
#include "sched/model/node_state.h"
#include "sched/rules/dispatch.h"
#include "sched/rules/node/loss.h"

/* From the order to reboot or to power up, until the node is back. */
enum {
    BOOT_S = 120
};

static bool speak(struct draft *draft, const char *host, const Waka__Request *request,
                  GError **error)
{
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = ORIGIN(NODE);
    caller.host = (char *)host;
    scoped_message const Waka__Reply *reply = state_evaluate(draft, &caller, request);
    return reply->status == WAKA__STATUS__STATUS_OK ||
           fail(error, FAILED, "node %s: %s", host, reply->message);
}

static bool check_known(const struct sim_cluster *cluster, char *const *hosts, GError **error)
{
    for (; *hosts; hosts++)
        if (!model_node(cluster->state->model, *hosts))
            return fail(error, NOT_FOUND, "there is no node %s", *hosts);
    return true;
}

static Waka__Register claim_of(const Waka__Node *record)
{
    Waka__Register claim = WAKA__REGISTER__INIT;
    claim.resources = record->resources;
    claim.n_features = record->n_features;
    claim.features = record->features;
    claim.spool_id = record->spool_id;
    return claim;
}

static bool report_health(struct draft *draft, const char *host, GError **error)
{
    Waka__Health well = WAKA__HEALTH__INIT;
    well.programs = model_node(draft->model, host)->profile->programs;
    declare_request(request, node, health, &well);
    return speak(draft, host, &request, error);
}

static bool boot(struct draft *draft, const char *host, Waka__Register claim, GError **error)
{
    g_autofree char *boot_id = g_strdup_printf("%" G_GINT64_FORMAT, draft->moment.now_s);
    claim.boot_id = boot_id;
    declare_request(request, node, enrol, &claim);
    return speak(draft, host, &request, error) && report_health(draft, host, error);
}

bool agents_connect(struct sim_cluster *cluster, char *const *hosts, const Waka__Register *claim,
                    GError **error)
{
    if (!claim && !check_known(cluster, hosts, error))
        return false;
    while (*hosts) {
        g_autoptr(Draft) draft = sim_cluster_draft(cluster);
        for (; *hosts && !draft_is_full(draft); hosts++) {
            Waka__Register said =
                claim ? *claim : claim_of(model_node(draft->model, *hosts)->record);
            if (!boot(draft, *hosts, said, error))
                return false;
        }
        if (!sim_cluster_commit(cluster, g_steal_pointer(&draft), error))
            return false;
    }
    return true;
}

bool agents_go_silent(struct sim_cluster *cluster, char *const *hosts, GError **error)
{
    if (!check_known(cluster, hosts, error))
        return false;
    struct draft *draft = sim_cluster_draft(cluster);
    for (; *hosts; hosts++)
        node_declare_dead(draft, *hosts);
    return sim_cluster_commit(cluster, draft, error);
}

/* When the node's agent next has something to say of the node itself. One that a scenario has taken
 * down is silent. */
static int64_t node_due_s(const struct node *node, int64_t now_s)
{
    const Waka__Node *record = node->record;
    if (record->silent || record->lost)
        return NEVER_S;
    if (node_is_in_stage(node, REBOOT_STAGE(REBOOTING)))
        return record->reboot->since_s + BOOT_S;
    if (node_has_power_state(node, POWER(POWERING_UP)))
        return record->power->since_s + BOOT_S;
    return record->power || node_has_checked_programs(node) ? NEVER_S : now_s;
}

static int64_t nodes_due_s(const struct sim_cluster *cluster)
{
    const struct model *model = cluster->state->model;
    int64_t first_s = NEVER_S;
    bool may_be_due = model->switching_nodes || model->cluster->reboot ||
                      model->cluster->config_version != cluster->checked_version;
    for (unsigned i = 0; may_be_due && i < model->nodes->len; i++) {
        int64_t own_s = node_due_s(model_node_at(model, i), cluster->now_s);
        first_s = MIN(first_s, own_s);
    }
    return first_s;
}

static bool report_nodes(struct sim_cluster *cluster, GError **error)
{
    const struct model *model = cluster->state->model;
    for (unsigned next = 0; next < model->nodes->len && nodes_due_s(cluster) <= cluster->now_s;) {
        g_autoptr(Draft) draft = sim_cluster_draft(cluster);
        for (; next < model->nodes->len && !draft_is_full(draft); next++) {
            const struct node *node = model_node_at(model, next);
            if (node_due_s(node, cluster->now_s) <= cluster->now_s &&
                !(node_is_away(node) ? boot(draft, node->name, claim_of(node->record), error)
                                     : report_health(draft, node->name, error)))
                return false;
        }
        if (!sim_cluster_commit(cluster, g_steal_pointer(&draft), error))
            return false;
    }
    cluster->checked_version = model->cluster->config_version;
    return true;
}

struct run_ending {
    int64_t at_s;
    int exit_status;
};

static struct run_ending ending_of(const struct sim_cluster *cluster, const struct job_log *job_log,
                                   const struct job *job)
{
    if (job->status->stop)
        return (struct run_ending){cluster->now_s, RUN_SIGNALLED + SIGTERM};
    if (job->status->state == STATE(SUSPENDED))
        return (struct run_ending){NEVER_S, 0};

    int64_t from_s = job->status->started_s + job->status->suspended_s;
    int64_t runs_s = job_log_find(job_log, job->id)->runs_s;
    int64_t limit_s =
        job->spec->walltime_s + config_overrun_s(cluster->state->model->config, job->spec->queue);
    if (runs_s > limit_s)
        return (struct run_ending){from_s + limit_s, RUN_OVER_WALLTIME};
    return (struct run_ending){from_s + (runs_s < 0 ? job->spec->walltime_s : runs_s), 0};
}

int64_t agents_due_s(const struct sim_cluster *cluster, const struct job_log *job_log)
{
    int64_t due_s = nodes_due_s(cluster);
    for_each_job (job, cluster->state->model->active) {
        int64_t at_s = ending_of(cluster, job_log, job).at_s;
        due_s = MIN(due_s, at_s);
    }
    return due_s;
}

/* The run as its agent knows it. */
static Waka__HeldRun *held_run(struct arena *arena, const struct job *job)
{
    Waka__HeldRun run = WAKA__HELD_RUN__INIT;
    run.job = job->id;
    run.attempt = job->status->attempt;
    run.spec = (Waka__JobSpec *)job->spec;
    run.shares = job->status->shares;
    run.n_shares = job->status->n_shares;
    run.started_s = job->status->started_s;
    run.suspended = job->status->state == STATE(SUSPENDED);
    return arena_hold(arena, message_copy(&run));
}

static void remember(struct sim_cluster *cluster, const struct job *job, Waka__RunReport report)
{
    report.unprompted = !job->status->stop;
    Waka__FinishedRun finished = WAKA__FINISHED_RUN__INIT;
    finished.run = held_run(cluster->arena, job);
    finished.report = &report;
    finished.stop = job->status->stop;
    g_ptr_array_add(cluster->finished_runs, arena_hold(cluster->arena, message_copy(&finished)));
}

/* A simulated job keeps all its processors busy. */
static bool report(struct sim_cluster *cluster, struct draft *draft, const struct job *job,
                   int exit_status, GError **error)
{
    const Waka__JobStatus *status = job->status;
    int64_t until_s = status->suspended_since_s ?: draft->moment.now_s;
    Waka__RunUsage usage = WAKA__RUN_USAGE__INIT;
    usage.wall_ms = (uint64_t)(until_s - status->started_s - status->suspended_s) * 1000;
    for (size_t i = 0; i < status->n_shares; i++)
        usage.cpu_ms += usage.wall_ms * status->shares[i]->resources->procs;

    Waka__RunReport run = WAKA__RUN_REPORT__INIT;
    run.job = job->id;
    run.attempt = status->attempt;
    run.exit_status = exit_status;
    run.usage = &usage;
    if (cluster->finished_runs)
        remember(cluster, job, run);
    Waka__ReportRuns runs = WAKA__REPORT_RUNS__INIT;
    runs.n_runs = 1;
    runs.runs = (Waka__RunReport *[]){&run};
    declare_request(request, node, report, &runs);
    /* Only a run that was adopted has parts on its other nodes here. They end with it. */
    scoped_message const Waka__JobStatus *held = message_ref(status);
    for (size_t i = 0; i < (run_sisters(held) ? held->n_shares : 1); i++) {
        if (!g_str_equal(held->shares[i]->node, GLOBAL_NODE) &&
            !speak(draft, held->shares[i]->node, &request, error))
            return false;
        run.usage = NULL;
    }
    return true;
}

bool agents_report(struct sim_cluster *cluster, const struct job_log *job_log, GError **error)
{
    if (!report_nodes(cluster, error))
        return false;
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    for_each_job (job, cluster->state->model->active)
        if (ending_of(cluster, job_log, job).at_s <= cluster->now_s)
            g_ptr_array_add(ended, (void *)job);
    if (!ended->len)
        return true;

    g_autoptr(Draft) draft = sim_cluster_draft(cluster);
    for_each_pointer (const struct job, job, ended)
        if (!report(cluster, draft, job, ending_of(cluster, job_log, job).exit_status, error))
            return false;
    return sim_cluster_commit(cluster, g_steal_pointer(&draft), error);
}

/* After a restore */

static bool speak_alone(struct sim_cluster *cluster, const char *host, const Waka__Request *request,
                        GError **error)
{
    g_autoptr(Draft) draft = sim_cluster_draft(cluster);
    return speak(draft, host, request, error) &&
           sim_cluster_commit(cluster, g_steal_pointer(&draft), error);
}

/* What the node's agent says as it connects, with the runs whose scripts are there. */
static Waka__Register *claim_with_runs(struct arena *arena, const struct node *node)
{
    const Waka__Node *record = arena_hold(arena, message_ref(node->record));
    Waka__Register *claim = arena_message(arena, waka__register);
    *claim = claim_of(record);
    claim->boot_id = record->boot_id;
    claim->inventory = arena_message(arena, waka__inventory);
    for (unsigned i = 0; i < node->tenants->len; i++) {
        const struct job *job = g_array_index(node->tenants, struct node_job, i).job;
        if (run_is_on(job, node->name))
            arena_append(arena, claim->inventory, runs, held_run(arena, job));
    }
    return claim;
}

static bool tell_finished(struct sim_cluster *cluster, GError **error)
{
    for (unsigned i = 0; i < cluster->finished_runs->len; i++) {
        Waka__FinishedRuns page = WAKA__FINISHED_RUNS__INIT;
        page.runs = (Waka__FinishedRun **)&cluster->finished_runs->pdata[i];
        page.n_runs = 1;
        declare_request(request, recovery, finished, &page);
        if (!speak_alone(cluster, page.runs[0]->run->shares[0]->node, &request, error))
            return false;
    }
    return true;
}

bool agents_outlive_restore(struct sim_cluster *cluster, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    GPtrArray *hosts = arena_list(arena), *claims = arena_list(arena);
    for (unsigned i = 0; i < cluster->state->model->nodes->len; i++) {
        const struct node *node = model_node_at(cluster->state->model, i);
        if (node->record->lost)
            continue;
        g_ptr_array_add(hosts, arena_printf(arena, "%s", node->name));
        g_ptr_array_add(claims, claim_with_runs(arena, node));
    }
    cluster->is_restoring = true;
    bool is_told = sim_cluster_restore(cluster, error) && tell_finished(cluster, error);
    for (unsigned i = 0; is_told && i < hosts->len; i++) {
        declare_request(request, node, enrol, claims->pdata[i]);
        is_told = speak_alone(cluster, hosts->pdata[i], &request, error);
    }
    cluster->is_restoring = false;
    return is_told;
}
