/* The arithmetic of one selection: which nodes it may use, how many tasks fit, and what they hold.
 * Wherever a node is NULL, it stands for GLOBAL and its cluster-wide tokens. */
#pragma once

#include "sched/config/unit.h"
#include "sched/model/node_state.h"
#include "sched/resource/kinds.h"

enum {
    TASK_KINDS_MAX = KINDS_ROOM(TASK_GRES_MAX)
};

/* Room for an amount that is packed by a selector's kinds. The rest of it is zeros. */
struct task_amount {
    int32_t of[TASK_KINDS_MAX];
};

struct selector {
    const Waka__Selection *selection;
    const struct hostlist *hosts; /* NULL: any. */
    const Waka__Task *task;
    struct resource_kind kinds[TASK_KINDS_MAX]; /* The registry of those in the task. */
    unsigned kind_count;
    struct task_amount need;   /* Of one task, but for PROCS and MEM that are ALL. */
    struct task_amount tokens; /* What the cluster has on GLOBAL. */
    bool on_nodes, on_global;  /* Where a task takes anything. */
};

/* Borrows its arguments. `hosts` is the selection's host list, parsed. */
struct selector selector_of(const struct config *config, const Waka__Selection *selection,
                            const struct hostlist *hosts);

/* Whether the node has the features and is in the partition; and also among the hosts. */
bool selector_suits(const struct selector *selector, const struct node *node);
bool selector_matches(const struct selector *selector, const struct node *node);

struct task_amount selector_measure(const struct selector *selector,
                                    const Waka__Resources *resources);
struct task_amount selector_capacity(const struct selector *selector, const struct node *node);

/* How many tasks fit into `room` on that node, in whole multiples of the tasks per node. */
uint32_t selector_fit(const struct selector *selector, const struct node *node,
                      struct task_amount room);

/* The same, on the node with nothing else there. */
uint32_t selector_fit_empty(const struct selector *selector, const struct node *node);

Waka__Share *selector_share(const struct selector *selector, const struct node *node,
                            uint32_t tasks, struct arena *arena);

/* The reverse: how many tasks a share stands for. */
uint32_t selector_tasks_in(const struct selector *selector, const Waka__Share *share);

static inline bool share_is_global(const Waka__Share *share)
{
    return g_str_equal(share->node, GLOBAL_NODE);
}
