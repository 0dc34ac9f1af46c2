#include "cmd/wakad/fencing.h"

#include "cmd/lib/daemon/site_program.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"

enum {
    AT_ONCE_MAX = 16,
    LIMIT_S = 120,
};

struct fencing {
    struct replica *replica;
    struct site_program *program;
    const char *node; /* The model's, which outlasts the term. */
    uint64_t returns;
};

static void on_ended(void *data, const GError *error)
{
    struct fencing *fencing = data;
    struct replica *replica = fencing->replica;
    if (error)
        g_warning("NODEFENCEPROGRAM failed for %s, so its jobs wait: %s", fencing->node,
                  error->message);
    else
        lost_nodes_fenced(leader_lost_nodes(replica->leader), fencing->node, fencing->returns);
    g_queue_remove(&replica->fencings, fencing);
    g_free(fencing);
    replica_wake(replica);
}

void fencing_tick(struct replica *replica)
{
    const struct model *model = replica->state->model;
    while (replica->leader && model->config->fence_program &&
           replica->fencings.length < AT_ONCE_MAX) {
        const struct node *node = lost_nodes_next_to_fence(leader_lost_nodes(replica->leader),
                                                           model, g_get_monotonic_time() / 1000);
        if (!node)
            return;
        struct fencing *fencing =
            new_struct(struct fencing, replica, NULL, node->name, node->record->returns);
        const char *words[] = {model->config->fence_program, node->name, NULL};
        fencing->program = site_program_start(replica->loop, words, LIMIT_S, on_ended, fencing);
        g_queue_push_tail(&replica->fencings, fencing);
    }
}

void fencing_stop(struct replica *replica)
{
    for (struct fencing *fencing; (fencing = g_queue_pop_head(&replica->fencings));) {
        site_program_abandon(fencing->program);
        g_free(fencing);
    }
}
