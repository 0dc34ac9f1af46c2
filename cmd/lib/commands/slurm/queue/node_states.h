/* A node's state in Slurm's words. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct slurm_node_state {
    const char *code, *name; /* `mix` and `mixed`, with a mark such as `*`. */
    const char *whole;       /* `MIXED+DRAIN`. */
    const char *reason;      /* NULL for a node in service. */
    bool takes_jobs, responds;
    int64_t order;
};

struct slurm_node_state slurm_node_state(struct arena *arena, const Waka__NodeView *view);

/* `text` is as for sinfo -t: any of `idle,mix`, or all of `idle&drain`. */
bool slurm_node_states_check(const char *text, GError **error);
bool slurm_node_is_in(const Waka__NodeView *view, const char *text);
