/* mdiag -n and -t. */
#include <inttypes.h>

#include "cmd/lib/commands/maui/mdiag/diagnose.h"
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "proto/base/loops.h"

struct totals {
    unsigned nodes, active, idle;
    uint64_t procs, free_procs, memory_mb, free_memory_mb;
};

static bool is_in_service(const Waka__NodeView *view)
{
    return !view->node->lost && !view->node->offline;
}

static void add_node(struct totals *totals, const Waka__NodeView *view)
{
    const Waka__Resources *capacity = view->profile->capacity, *used = view->used;
    totals->nodes++;
    totals->active += !view->node->lost && view->n_tenants;
    totals->idle += is_in_service(view) && !view->n_tenants;
    totals->procs += capacity->procs;
    totals->memory_mb += capacity->memory_mb;
    if (!is_in_service(view))
        return;
    totals->free_procs += capacity->procs - MIN(used->procs, capacity->procs);
    totals->free_memory_mb += capacity->memory_mb - MIN(used->memory_mb, capacity->memory_mb);
}

static void add_amounts(struct report *report, const struct totals *totals)
{
    report_cell(report, "%" PRIu64 ":%" PRIu64, totals->free_procs, totals->procs);
    report_cell(report, "%" PRIu64 ":%" PRIu64, totals->free_memory_mb, totals->memory_mb);
}

static void print_summary(struct cli *cli, const GPtrArray *views)
{
    struct totals totals = {0};
    cli_print(cli, "\n");
    for_each_pointer (const Waka__NodeView, view, views) {
        add_node(&totals, view);
        if (!is_in_service(view))
            cli_print(cli, "WARNING:  node '%s' is %s%s%s\n", view->node->name,
                      view->node->lost ? "down" : "offline", *view->node->note ? ": " : "",
                      cli_one_line(cli, view->node->note));
    }
    cli_print(cli, "Total Nodes: %u  (Active: %u  Idle: %u  Down: %u)\n", totals.nodes,
              totals.active, totals.idle, totals.nodes - totals.active - totals.idle);
}

bool diagnose_nodes(struct cli *cli, const struct arguments *arguments, GError **error)
{
    char **names = nodes_expand(cli, arguments->operands, error);
    const GPtrArray *views = names ? nodes_fetch(cli, names, error) : NULL;
    if (!views)
        return false;
    struct report *report = report_new(cli, "Name State Procs Memory Par >Jobs Features");
    for_each_pointer (const Waka__NodeView, view, views) {
        struct totals own = {0};
        add_node(&own, view);
        g_auto(GStrv) features = g_strsplit(node_features(cli, view), ",", -1);
        report_cell(report, "%s", view->node->name);
        report_cell(report, "%s", node_maui_state(view));
        add_amounts(report, &own);
        report_cell(report, "%s", view->profile->partition);
        report_cell(report, "%zu", view->n_tenants);
        report_cell(report, "%s", bracketed(cli, (const char *const *)features));
    }
    report_print(report);
    if (!cli->json)
        print_summary(cli, views);
    return true;
}

bool diagnose_partitions(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *wanted = arguments->operands[0];
    const GPtrArray *views = nodes_fetch(cli, (char *[]){NULL}, error);
    if (!views)
        return false;
    g_autoptr(GTree) partitions = g_tree_new((GCompareFunc)g_strcmp0);
    for_each_pointer (const Waka__NodeView, view, views) {
        char *name = view->profile->partition;
        if (wanted && !g_str_equal(wanted, name))
            continue;
        struct totals *totals =
            g_tree_lookup(partitions, name) ?: arena_array(cli->arena, struct totals, 1);
        g_tree_insert(partitions, name, totals);
        add_node(totals, view);
    }
    if (wanted && !g_tree_nnodes(partitions))
        return fail(error, NOT_FOUND, "no node is in partition %s", wanted);

    struct report *report = report_new(cli, "Partition >Nodes >Active >Idle >Down Procs Memory");
    for (GTreeNode *at = g_tree_node_first(partitions); at; at = g_tree_node_next(at)) {
        const struct totals *totals = g_tree_node_value(at);
        report_cell(report, "%s", (const char *)g_tree_node_key(at));
        report_cell(report, "%u", totals->nodes);
        report_cell(report, "%u", totals->active);
        report_cell(report, "%u", totals->idle);
        report_cell(report, "%u", totals->nodes - totals->active - totals->idle);
        add_amounts(report, totals);
    }
    report_print(report);
    return true;
}
