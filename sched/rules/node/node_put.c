#include "sched/rules/node/node_put.h"

#include "proto/message.h"
#include "sched/rules/reservation/standing.h"

void node_put(struct draft *draft, const Waka__Node *record, enum event_kind kind,
              const char *what_happened)
{
    draft_event(draft, kind, record->name, "%s", what_happened);
    const struct node *known = model_node(draft->model, record->name);
    scoped_message const Waka__NodeProfile *before = known ? message_ref(known->profile) : NULL;
    draft_put(draft, KEY(NODE, 0, record->name), record);
    bool is_new_shape = !known || !message_equal(before, known->profile);
    g_autofree char *cause = g_strdup_printf("node %s %s", record->name, what_happened);
    reservations_follow_node(draft, record->name, is_new_shape, cause);
}
