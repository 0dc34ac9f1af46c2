#include "sched/rules/node/removal.h"

#include "sched/model/held_resources.h"
#include "sched/rules/cluster/revocations.h"
#include "sched/rules/node/registration.h"
#include "sched/rules/reservation/records.h"
#include "sched/rules/reservation/standing.h"
#include "sched/text/hostlist.h"

static bool remove_node(struct call *call, const struct node *node, GError **error)
{
    if (node->tenants->len)
        return fail(error, WRONG_STATE,
                    "node %s has job %s: set it offline and let it drain or, if it is down, use "
                    "`waka nodes dead`",
                    node->name,
                    job_label(g_array_index(node->tenants, struct node_job, 0).job->id).text);
    draft_event(call->draft, EVENT_NODE_REMOVED, node->name, "was removed");
    draft_delete(call->draft, KEY(NODE, 0, node->name));
    revocations_revoke_host(call, node->name);
    reservations_follow_node(call->draft, node->name, true,
                             arena_printf(call->arena, "node %s was removed", node->name));
    return true;
}

/* Its set of nodes is fixed, so it has them again if they rejoin. */
static void note_fixed_reservation(struct call *call, const Waka__Reservation *reservation,
                                   GHashTable *removed)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < reservation->n_shares; i++)
        if (g_hash_table_contains(removed, reservation->shares[i]->node))
            g_ptr_array_add(names, reservation->shares[i]->node);
    if (!names->len)
        return;
    g_autofree char *list = hostlist_compress((const char **)names->pdata, names->len);
    reservation_note(call->draft, reservation->id, "nodes were removed",
                     arena_printf(call->arena, "is short of %s", list));
    call_warn(call, "reservation %s is now short of %s, and gets no other nodes by itself",
              reservation->id, list);
}

bool removal_remove(struct call *call, const Waka__ChangeNodes *change, GError **error)
{
    if (!call_require(call, LEVEL_ADMIN1, "removing a node", error) ||
        !call_require_format(call, 2, "removing a node", error))
        return false;
    g_autoptr(GHashTable) removed = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < change->n_names; i++) {
        if (!g_hash_table_add(removed, change->names[i]))
            continue;
        const struct node *node = node_find(call->model, change->names[i], error);
        if (!node || !remove_node(call, node, error))
            return false;
    }
    for_each_reservation (reservation, call->model)
        if (!reservation->standing)
            note_fixed_reservation(call, reservation, removed);
    return true;
}
