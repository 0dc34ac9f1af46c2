/* A node's registration, by which it joins the cluster or returns to it. */
#pragma once

#include "sched/model/draft.h"

/* Limits on what an agent may claim. */
enum {
    NODE_NAME_BYTES_MAX = 253,
    NODE_WORD_BYTES_MAX = 64, /* A feature, a generic resource's name or a spool id. */
    NODE_FEATURES_MAX = 256,
    NODE_GRES_MAX = 64,
    NODE_GPUS_MAX = 256,
    NODE_HARDWARE_BYTES_MAX = 64 << 10,
    NODE_PROCS_MAX = 65536,
    NODE_MEMORY_MB_MAX = 1 << 30,
};

/* In one page of a listing, and in one request that names them. */
enum {
    PAGE_NODES_MAX = 1000
};

/* Writes nothing if the node is as it was. Fails with INVALID. */
bool node_enrol(struct draft *draft, const char *name, const Waka__Register *claim, GError **error);

/* A node that has registered; or NULL, with NOT_FOUND. */
const struct node *node_find(const struct model *model, const char *name, GError **error);

/* Whether a heartbeat's boot id is to be stored. */
static inline bool node_lacks_boot_id(const struct model *model, const struct node *node,
                                      const char *boot_id)
{
    return *boot_id && !*node->record->boot_id && strlen(boot_id) <= NODE_WORD_BYTES_MAX &&
           model_has_format(model, 2);
}
