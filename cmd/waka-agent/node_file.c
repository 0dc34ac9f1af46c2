/* A run's shares say how many processors it has on each node, but not which chunk they are for. So
 * where chunks have a count of tasks, their units are dealt out again, in order, each to the first
 * node that has the processors left. `2:ncpus=4:mpiprocs=1` on n1 (4) and n2 (4) gives n1, n2. */
#include "cmd/waka-agent/node_file.h"

struct node_lines {
    const char *name;
    uint32_t procs_left;
    uint32_t count;
};

/* Returns how many units were left over. With `is_exact` false, a node takes a part of a unit. */
static uint32_t deal_units(struct node_lines *nodes, size_t n_nodes, const Waka__Chunk *chunk,
                           uint32_t units, bool is_exact)
{
    uint32_t procs = MAX(chunk->unit ? chunk->unit->procs : 0, 1);
    for (struct node_lines *node = nodes; node < nodes + n_nodes && units; node++) {
        if (*chunk->host && !g_str_equal(chunk->host, node->name))
            continue;
        uint32_t here = MIN((node->procs_left + (is_exact ? 0 : procs - 1)) / procs, units);
        node->procs_left -= MIN(here * procs, node->procs_left);
        node->count += here * (chunk->tasks ?: procs);
        units -= here;
    }
    return units;
}

static bool has_task_counts(const Waka__JobSpec *spec)
{
    for (size_t i = 0; i < spec->n_chunks; i++)
        if (spec->chunks[i]->tasks)
            return true;
    return false;
}

/* One for each share, to be freed. */
static struct node_lines *count_lines(const Waka__RunOrder *order)
{
    bool is_dealt = has_task_counts(order->spec);
    struct node_lines *nodes = g_new(struct node_lines, order->n_shares);
    for (size_t i = 0; i < order->n_shares; i++) {
        uint32_t procs = order->shares[i]->resources ? order->shares[i]->resources->procs : 0;
        nodes[i] = (struct node_lines){order->shares[i]->node, procs, is_dealt ? 0 : procs};
    }
    for (size_t i = 0; is_dealt && i < order->spec->n_chunks; i++) {
        const Waka__Chunk *chunk = order->spec->chunks[i];
        uint32_t left = deal_units(nodes, order->n_shares, chunk, chunk->count, true);
        deal_units(nodes, order->n_shares, chunk, left, false);
    }
    return nodes;
}

bool node_file_names_a_node_once(const Waka__RunOrder *order)
{
    g_autofree struct node_lines *nodes = count_lines(order);
    for (size_t i = 0; i < order->n_shares; i++)
        if (nodes[i].count == 1)
            return true;
    return false;
}

GString *node_file_text(const Waka__RunOrder *order)
{
    g_autofree struct node_lines *nodes = count_lines(order);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < order->n_shares; i++)
        for (uint32_t line = 0; line < nodes[i].count; line++)
            g_string_append_printf(text, "%s\n", nodes[i].name);
    return text;
}
