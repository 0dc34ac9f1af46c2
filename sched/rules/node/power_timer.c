/* The time limits of power saving: see sched/lifecycle/node_power.h. */
#include "sched/lifecycle/node_power.h"
#include "sched/model/node_state.h"
#include "sched/model/timer.h"
#include "sched/rules/cluster/reconcile.h"
#include "sched/rules/node/node_put.h"

static int64_t due_s(const struct model *model, struct moment moment)
{
    int64_t first_s = NEVER_S;
    for (unsigned i = 0; model->switching_nodes && i < model->nodes->len; i++) {
        int64_t own_s = node_power_due_s(model, model_node_at(model, i), moment.now_s);
        first_s = MIN(first_s, own_s);
    }
    return first_s;
}

static void run(struct draft *draft)
{
    int64_t now_s = draft->moment.now_s;
    for (unsigned i = 0; i < draft->model->nodes->len && !draft_is_full(draft); i++) {
        const struct node *node = model_node_at(draft->model, i);
        if (node_power_due_s(draft->model, node, now_s) > now_s)
            continue;
        node_power_time_out(draft, node);
        Waka__Node record = *node->record;
        record.lost = true;
        if (node_has_power_state(node, POWER(FAILED)) &&
            !recovery_awaits(draft->model, node->record))
            node_put(draft, &record, EVENT_NODE_LOST, "did not power up within NODERESUMETIME");
    }
}

const struct timer power_timer = {due_s, run};
