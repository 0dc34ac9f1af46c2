#include "sched/lifecycle/node_power.h"

#include "sched/config/config.h"
#include "sched/model/node_state.h"
#include "sched/model/timer.h"

static void enter(struct draft *draft, const struct node *node, Waka__NodePower__State state)
{
    Waka__NodePower power = WAKA__NODE_POWER__INIT;
    power.state = state;
    power.since_s = draft->moment.now_s;
    Waka__Node record = *node->record;
    record.power = &power;
    draft_put(draft, KEY(NODE, 0, node->name), &record);
}

void node_power_down(struct draft *draft, const struct node *node)
{
    if (!node_takes_jobs(node) || node->tenants->len || node->record->reboot ||
        !model_has_format(draft->model, 2))
        return;
    draft_event(draft, EVENT_NODE_POWERING_DOWN, node->name, "was idle, and is powering down");
    enter(draft, node, POWER(POWERING_DOWN));
}

void node_power_up(struct draft *draft, const struct node *node)
{
    const Waka__Node *record = node->record;
    bool is_absent = !node_is_away(node) && (record->lost || record->silent) && !node->tenants->len;
    if (!is_absent && !node_has_power_state(node, POWER(POWERED_DOWN)))
        return;
    draft_event(draft, EVENT_NODE_POWERING_UP, node->name, "is powering up");
    enter(draft, node, POWER(POWERING_UP));
}

bool node_power_awaits_agent(const struct node *node)
{
    return node->record->power && !node_has_power_state(node, POWER(POWERING_DOWN)) &&
           !node->record->unchecked;
}

void node_power_note_agent(struct draft *draft, const struct node *node)
{
    if (!node_power_awaits_agent(node))
        return;
    draft_event(draft, EVENT_NODE_POWERED_UP, node->name, "%s",
                node_has_power_state(node, POWER(POWERED_DOWN))
                    ? "is up, although it was to be powered down"
                    : "has powered up");
    Waka__Node record = *node->record;
    record.power = NULL;
    draft_put(draft, KEY(NODE, 0, node->name), &record);
}

int64_t node_power_due_s(const struct model *model, const struct node *node, int64_t now_s)
{
    bool goes_down = node_has_power_state(node, POWER(POWERING_DOWN));
    if (!goes_down && !node_has_power_state(node, POWER(POWERING_UP)))
        return NEVER_S;
    const struct power_settings *settings = &model->config->power;
    return period_end_s(node->record->power->since_s,
                        goes_down ? settings->down_s : settings->up_limit_s, now_s);
}

void node_power_time_out(struct draft *draft, const struct node *node)
{
    enter(draft, node,
          node_has_power_state(node, POWER(POWERING_DOWN)) ? POWER(POWERED_DOWN) : POWER(FAILED));
}
