#include "sched/rules/node/disconnection.h"

#include "sched/lifecycle/run_end.h"
#include "sched/lifecycle/sisters.h"
#include "sched/rules/node/auto_offline.h"

static bool was_sent(GHashTable *attempt_of_job, const struct job *job)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(attempt_of_job, &job->id)) == job->status->attempt;
}

/* Parts on other nodes must be stopped first, so for them it is a start that has failed here. */
static void take_back(struct draft *draft, const struct node *node, const struct job *job)
{
    const Waka__Sisters *sisters = run_sisters(job->status);
    bool is_first = run_is_on(job, node->name);
    Waka__RunReport report = WAKA__RUN_REPORT__INIT;
    report.exit_status = RUN_RETRY_START;
    report.note = "its agent had gone";
    if (!sisters && is_first)
        run_take_back(draft, job);
    else if (sisters && (run_is_held_by(job, node->name) ? is_first || sisters->n_preparing
                                                         : is_first && !sisters->script_ended))
        run_end_on(draft, job, node->name, &report);
}

static void take_back_unsent(struct draft *draft, const struct node *node,
                             const Waka__Disconnection *closed)
{
    g_autoptr(GHashTable) sent = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < closed->n_sent; i++)
        g_hash_table_insert(sent, &closed->sent[i]->job,
                            GUINT_TO_POINTER(closed->sent[i]->attempt));
    /* A copy, because ending a run changes the node's jobs. */
    g_autoptr(GArray) tenants = g_array_copy(node->tenants);
    for (unsigned i = 0; i < tenants->len; i++) {
        const struct job *job = g_array_index(tenants, struct node_job, i).job;
        if (!was_sent(sent, job))
            take_back(draft, node, job);
    }
}

bool disconnection_take(struct call *call, GError **error)
{
    const Waka__Disconnection *closed = call->request->node->disconnection;
    const struct node *node = model_node(call->model, call->caller->host);
    if (!node || !model_has_format(call->model, 2))
        return true;
    if (closed->is_latest || !closed->connection)
        node_note_silence(call->draft, node, true);
    if (closed->is_latest && closed->is_complete)
        take_back_unsent(call->draft, node, closed);
    return true;
}
