/* The cluster's partitions, its nodes in the order of their names, and which are in which. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct slurm_site {
    const Waka__ClassList *list;
    GPtrArray *nodes;    /* Of Waka__NodeView. */
    GPtrArray **members; /* For each class: the indices of its nodes, as pointers. */
};

/* Of the nodes in `names`, or of all if that is NULL. A name that no node has is passed over. */
bool slurm_site_fetch(struct cli *cli, char **names, struct slurm_site *site, GError **error);
