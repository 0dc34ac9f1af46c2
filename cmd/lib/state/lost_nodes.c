#include "cmd/lib/state/lost_nodes.h"

#include "proto/base/idioms.h"
#include "proto/base/lease_periods.h"
#include "sched/config/config.h"
#include "sched/rules/clock/clock_log.h"
#include "sched/rules/node/loss.h"

enum {
    LOOK_INTERVAL_MS = 250
};

struct lost_node {
    uint64_t returns; /* Tells this loss from a later one. */
    int64_t since_ms;
    int64_t fence_at_ms;
    bool is_fenced;
};

struct lost_nodes {
    const struct liveness *liveness;
    GTree *by_name;
    int64_t look_at_ms;
};

static int compare_names(const void *left, const void *right, void *unused)
{
    return node_name_compare(left, right);
}

struct lost_nodes *lost_nodes_new(struct arena *arena, const struct liveness *liveness)
{
    return arena_struct(arena, struct lost_nodes, liveness,
                        arena_tree(arena, compare_names, g_free, g_free));
}

void lost_nodes_add(struct lost_nodes *lost, const struct node *node, int64_t since_ms)
{
    struct lost_node entry = {node->record->returns, since_ms};
    if (node->tenants->len)
        g_tree_insert(lost->by_name, g_strdup(node->name), g_memdup2(&entry, sizeof entry));
}

/* Whether there was an instant at which the node had no lease under `terms`, which may be NULL. */
static bool lease_has_ended(const struct lost_nodes *lost, const struct lost_node *entry,
                            const Waka__LeaseTerms *terms, int64_t now_ms)
{
    if (!terms)
        return true;
    if (now_ms - entry->since_ms < terms->lost_ms)
        return false;
    int64_t instant_ms = now_ms - terms->lost_ms + lease_leader_doubt_ms(terms->lost_ms) +
                         lease_length_ms(terms->lost_ms);
    size_t quiet = 0;
    for (size_t i = 0; i < terms->n_witnesses; i++)
        quiet += liveness_was_quiet(lost->liveness, terms->witnesses[i],
                                    instant_ms - lease_extension_ms(terms->lost_ms), instant_ms);
    return quiet > terms->n_witnesses / 2;
}

/* The node may go by either of its terms, but only by one. An agent with none freezes nothing, and
 * its runs are given up at once, as in 0.1.0. */
static enum node_knowledge knowledge_of(const struct lost_nodes *lost,
                                        const struct lost_node *entry, const Waka__Node *record,
                                        int64_t now_ms)
{
    if (entry->is_fenced)
        return KNOWN_DEAD;
    return lease_has_ended(lost, entry, record->terms, now_ms) &&
                   lease_has_ended(lost, entry, record->next_terms, now_ms)
               ? KNOWN_LEASES_ENDED
               : KNOWN_NOTHING;
}

/* NULL if it has returned, or has no runs left. */
static const struct node *node_at(const struct model *model, GTreeNode *place)
{
    const struct node *node = model_node(model, g_tree_node_key(place));
    const struct lost_node *entry = g_tree_node_value(place);
    return node && node->record->lost && node->record->returns == entry->returns &&
                   node->tenants->len
               ? node
               : NULL;
}

bool lost_nodes_are_due(struct lost_nodes *lost, const struct model *model,
                        struct blob_reader blobs, int64_t now_ms, int64_t now_s)
{
    if (now_ms < lost->look_at_ms)
        return false;
    g_autoptr(GPtrArray) settled = g_ptr_array_new();
    for (GTreeNode *at = g_tree_node_first(lost->by_name); at; at = g_tree_node_next(at))
        if (!node_at(model, at))
            g_ptr_array_add(settled, g_tree_node_key(at));
    for (unsigned i = 0; i < settled->len; i++)
        g_tree_remove(lost->by_name, settled->pdata[i]);
    scoped_message const Waka__ClockLog *clock =
        g_tree_nnodes(lost->by_name) ? clock_log_read(blobs) : NULL;
    for (GTreeNode *at = g_tree_node_first(lost->by_name); at; at = g_tree_node_next(at)) {
        const struct node *node = node_at(model, at);
        if (node_has_stopped_runs(model, clock, node,
                                  knowledge_of(lost, g_tree_node_value(at), node->record, now_ms),
                                  now_s))
            return true;
    }
    lost->look_at_ms = now_ms + LOOK_INTERVAL_MS;
    return false;
}

void lost_nodes_give_up_runs(struct lost_nodes *lost, struct draft *draft, int64_t now_ms)
{
    scoped_message const Waka__ClockLog *clock = clock_log_read(draft->blobs);
    for (GTreeNode *at = g_tree_node_first(lost->by_name); at && !draft_is_full(draft);
         at = g_tree_node_next(at)) {
        const struct node *node = node_at(draft->model, at);
        const struct lost_node *entry = g_tree_node_value(at);
        if (!node)
            continue;
        enum node_knowledge known = knowledge_of(lost, entry, node->record, now_ms);
        if (entry->is_fenced &&
            node_has_stopped_runs(draft->model, clock, node, known, draft->moment.now_s))
            draft_event(draft, EVENT_NODE_FENCED, node->name,
                        "was powered off by NODEFENCEPROGRAM");
        node_give_up_runs(draft, node, known, "was lost");
    }
}

const struct node *lost_nodes_next_to_fence(struct lost_nodes *lost, const struct model *model,
                                            int64_t now_ms)
{
    for (GTreeNode *at = g_tree_node_first(lost->by_name); at; at = g_tree_node_next(at)) {
        const struct node *node = node_at(model, at);
        struct lost_node *entry = g_tree_node_value(at);
        int64_t lost_ms = model->config->node_lost_s * 1000;
        if (node && !entry->is_fenced &&
            now_ms >= MAX(entry->fence_at_ms, entry->since_ms + lost_ms + lost_ms / 4)) {
            entry->fence_at_ms = now_ms + lost_ms;
            return node;
        }
    }
    return NULL;
}

void lost_nodes_fenced(struct lost_nodes *lost, const char *name, uint64_t returns)
{
    struct lost_node *entry = g_tree_lookup(lost->by_name, name);
    if (entry && entry->returns == returns)
        entry->is_fenced = true;
}
