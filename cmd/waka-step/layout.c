#include "cmd/waka-step/layout.h"

static unsigned *deal_ranks(struct arena *arena, const Waka__StepLaunch *launch, unsigned n_tasks)
{
    unsigned *node_of_rank = arena_array(arena, unsigned, n_tasks);
    unsigned *dealt = arena_array(arena, unsigned, launch->n_parts);
    for (unsigned rank = 0, node = 0; rank < n_tasks; rank++) {
        while (dealt[node] == launch->parts[node]->tasks)
            node = (node + 1) % launch->n_parts;
        dealt[node]++;
        node_of_rank[rank] = node;
        node = (node + launch->request->command->is_cyclic) % launch->n_parts;
    }
    return node_of_rank;
}

struct step_layout layout_of(struct arena *arena, const Waka__StepSetup *setup,
                             const Waka__StepLaunch *launch)
{
    const Waka__StepPart *first = launch->parts[launch->first];
    const Waka__StepPart *part = first->node == setup->node ? first : NULL;
    struct mpi_step ranks = {.job = setup->job,
                             .attempt = setup->attempt,
                             .number = launch->number,
                             .secret = launch->secret,
                             .temporary = g_getenv("TMPDIR"),
                             .node = launch->first,
                             .n_nodes = launch->n_parts,
                             .node_names = arena_array(arena, const char *, launch->n_parts)};
    for (size_t i = 0; i < launch->n_parts; i++) {
        ranks.node_names[i] = setup->shares[launch->parts[i]->node]->node;
        ranks.n_tasks += launch->parts[i]->tasks;
    }
    ranks.node_of_rank = deal_ranks(arena, launch, ranks.n_tasks);
    unsigned *local_ranks = arena_array(arena, unsigned, first->tasks);
    for (unsigned rank = 0; part && rank < ranks.n_tasks; rank++)
        if (ranks.node_of_rank[rank] == ranks.node)
            local_ranks[ranks.n_local_tasks++] = rank;
    ranks.local_ranks = local_ranks;
    return (struct step_layout){setup,
                                launch,
                                launch->request->shape,
                                launch->request->command,
                                part,
                                setup->shares[setup->node]->node,
                                ranks};
}
