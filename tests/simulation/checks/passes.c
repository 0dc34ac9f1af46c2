/* Invariants 7 and 8, for every pass on every leader, against the model that the pass saw. The
 * linker sends the scheduling thread's calls here. */
#include "cmd/lib/sim/queue_snapshot.h"
#include "sched/pass/planner.h"
#include "sched/rules/dispatch.h"
#include "tests/simulation/world/tally.h"
#include "tests/simulation/world/world.h"

typeof(planner_pass) pass_really __asm__("__real_planner_pass");
typeof(planner_pass) pass_and_audit __asm__("__wrap_planner_pass");

static struct queue_snapshot *line_up(struct planner *planner, struct moment moment)
{
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.user = "root";
    Waka__ListWaiting list = WAKA__LIST_WAITING__INIT;
    Waka__QueueRequest question = WAKA__QUEUE_REQUEST__INIT;
    oneof_set(&question, list, &list);
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&request, queue, &question);
    scoped_message const Waka__Reply *reply = rules_answer(planner, moment, &caller, &request);
    if (reply->status != WAKA__STATUS__STATUS_OK)
        breach("the queue cannot be listed: %s", reply->message);
    return queue_snapshot_new(planner_model(planner), reply->queue->list);
}

static bool check_plan(const struct queue_snapshot *queue_snapshot, const struct model *model,
                       struct moment moment, const Waka__Plan *plan, GError **error)
{
    g_autoptr(Model) copy = model_copy(model);
    g_autoptr(Draft) draft = draft_new(copy, moment, (struct blob_reader){0});
    plan_commit(draft, plan);
    return check_overtaking(queue_snapshot, copy, moment.now_s, false, error);
}

/* A plan that starts nothing can delay nobody. */
static bool starts_a_job(const Waka__Plan *plan)
{
    for (size_t i = 0; i < plan->n_actions; i++)
        if (plan->actions[i]->kind == WAKA__ACTION__KIND__KIND_START)
            return true;
    return false;
}

const Waka__Plan *pass_and_audit(struct planner *planner, struct moment moment,
                                 int64_t *next_pass_s)
{
    const Waka__Plan *plan = pass_really(planner, moment, next_pass_s);
    const struct model *model = planner_model(planner);
    if (plan ? !starts_a_job(plan) : !g_tree_nnodes(model->queued))
        return plan;
    tally("passes audited");
    g_autoptr(QueueSnapshot) queue_snapshot = line_up(planner, moment);
    g_autoptr(GError) error = NULL;
    if (plan ? !check_plan(queue_snapshot, model, moment, plan, &error)
             : !check_reasons(queue_snapshot, model, moment.now_s, &error))
        breach("invariant %d: %s", plan ? 7 : 8, error->message);
    return plan;
}
