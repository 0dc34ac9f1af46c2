#include "sched/rules/cluster/recovery.h"

#include <inttypes.h>

#include "proto/base/finished_runs.h"
#include "sched/rules/cluster/reconcile.h"
#include "sched/rules/dispatch.h"
#include "sched/rules/node/loss.h"

void recovery_begin(struct draft *draft, const char *source, uint64_t index, uint64_t id_gap,
                    const char *founder)
{
    int64_t now_s = draft->moment.now_s;
    Waka__Cluster cluster = *draft->model->cluster;
    Waka__Recovery recovery = WAKA__RECOVERY__INIT;
    recovery.source = (char *)source;
    recovery.began_s = now_s;
    recovery.first_skipped_id = cluster.last_job_id + 1;
    recovery.last_skipped_id = cluster.last_job_id += id_gap;
    Waka__LogPosition known = WAKA__LOG_POSITION__INIT;
    known.incarnation = cluster.incarnation;
    known.index = index;
    /* An unfinished recovery may have runs left to learn. */
    if (model_has_format(draft->model, 2))
        recovery.known = cluster.recovery ? cluster.recovery->known : &known;
    cluster.recovery = &recovery;
    cluster.incarnation = MAX(cluster.incarnation + 1, (uint64_t)now_s);
    cluster.founder = (char *)founder;
    /* A request from before now may have taken effect without a trace in these records. */
    cluster.replies_from_s = MAX(cluster.replies_from_s, now_s);
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
    draft_event(draft, EVENT_CLUSTER_RESTORED, cluster.name, "from %s", source);
}

static Waka__RecoveryReport *make_report(const struct call *call)
{
    const struct model *model = call->model;
    Waka__RecoveryReport *report = arena_message(call->arena, waka__recovery_report);
    report->incarnation = model->cluster->incarnation;
    report->recovery = model->cluster->recovery;
    report->queued = g_tree_nnodes(model->queued);
    for (unsigned i = 0; i < model->nodes->len; i++) {
        const Waka__Node *record = model_node_at(model, i)->record;
        if (recovery_awaits(model, record))
            arena_append(call->arena, report, awaited, record->name);
    }
    return report;
}

static bool report(struct call *call, GError **error)
{
    oneof_set(call->reply->recovery, report, make_report(call));
    return true;
}

static bool release(struct call *call, GError **error)
{
    Waka__RecoveryReport *before = make_report(call);
    if (!before->recovery)
        return fail(error, WRONG_STATE, "the queue is not held by a restore or a recovery");
    if (before->n_awaited && !call->request->recovery->release->force)
        return fail(error, WRONG_STATE,
                    "%s%s not yet said what is running there; start each agent, or give "
                    "the missing nodes up as lost with --force",
                    before->awaited[0],
                    before->n_awaited == 1
                        ? " has"
                        : arena_printf(call->arena, " and %zu more have", before->n_awaited - 1));

    Waka__Cluster cluster = *call->model->cluster;
    cluster.recovery = NULL;
    draft_put(call->draft, KEY(CLUSTER, 0, ""), &cluster);
    draft_event(call->draft, EVENT_CLUSTER_RELEASED, cluster.name,
                "held since it was restored from %s; runs adopted: %" PRIu64
                ", nodes given up: %zu",
                before->recovery->source, before->recovery->adopted, before->n_awaited);
    for (size_t i = 0; i < before->n_awaited; i++)
        node_declare_dead(call->draft, before->awaited[i]);
    oneof_set(call->reply->recovery, release, before);
    return true;
}

static bool take_finished(struct call *call, GError **error)
{
    const Waka__FinishedRuns *runs = call->request->recovery->finished;
    const struct node *node = model_node(call->model, call->caller->host);
    if (!recovery_needs_inventory(call->model, node ? node->record : NULL))
        return fail(error, WRONG_STATE, "the cluster has not asked what this node ran");
    if (runs->n_runs > FINISHED_RUNS_PER_PAGE)
        return fail(error, INVALID, "a page has at most %d runs", FINISHED_RUNS_PER_PAGE);
    recovery_learn(call->draft, call->caller->host, runs);
    const Waka__Recovery *recovery = call->model->cluster->recovery;
    oneof_set(call->reply->recovery, finished,
              recovery && recovery->known ? recovery->known
                                          : arena_message(call->arena, waka__log_position));
    return true;
}

const struct rule recovery_rules[] = {
    {VERB_CASE(RECOVERY, REPORT), "reading the state of a recovery", RULE_READ, LEVEL_USER, report},
    {VERB_CASE(RECOVERY, RELEASE), "releasing the queue", RULE_WRITE, LEVEL_ADMIN1, release},
    {VERB_CASE(RECOVERY, FINISHED), "telling of finished runs", RULE_AGENT, LEVEL_USER,
     take_finished},
    {0},
};
