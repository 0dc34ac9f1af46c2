#include "cmd/waka-step/mpi/process_mapping.h"

#include <string.h>

static unsigned ranks_on_one_node(const unsigned *nodes, unsigned first, unsigned end)
{
    unsigned rank = first;
    while (rank < end && nodes[rank] == nodes[first])
        rank++;
    return rank - first;
}

char *process_mapping(const struct mpi_step *step)
{
    const unsigned *nodes = step->node_of_rank;
    unsigned end = step->n_tasks;
    if (end > step->n_nodes &&
        memcmp(nodes, nodes + step->n_nodes, (end - step->n_nodes) * sizeof *nodes) == 0)
        end = step->n_nodes;
    GString *mapping = g_string_new("(vector");
    for (unsigned rank = 0; rank < end;) {
        unsigned first = nodes[rank], each = ranks_on_one_node(nodes, rank, end), count = 0;
        for (; rank < end && nodes[rank] == first + count &&
               ranks_on_one_node(nodes, rank, end) == each;
             rank += each)
            count++;
        g_string_append_printf(mapping, ",(%u,%u,%u)", first, count, each);
    }
    return g_string_free(g_string_append_c(mapping, ')'), false);
}
