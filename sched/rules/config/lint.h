/* Finding policy that is well formed but cannot work as it was meant to. What is found goes on the
 * record as warnings, against the lines that it concerns. */
#pragma once

#include "sched/config/diagnostics.h"

/* `nodes` holds Waka__Node records. It is NULL or empty if the cluster's nodes are not known. */
void config_advise(struct config *config, const GPtrArray *nodes);

/* For the files that share the work. */

struct linter {
    struct config *config;
    const GPtrArray *nodes;   /* NULL: not known. */
    GHashTable *granted_qos;  /* Named in some QLIST or QDEF. */
    GHashTable *partitions;   /* That have a node. */
    unsigned flags;           /* Of all credentials together. */
    int64_t matches_left;     /* Bounds the cost of trying host lists on nodes. */
    int64_t comparisons_left; /* And of reading them as Maui did. */
};

#define advise(linter, setting, ...)                                                               \
    remark((linter)->config, (setting)->line, REMARK_WARNING, __VA_ARGS__)

void advise_on_qos(struct linter *linter, const struct setting *setting, const char *qos);
void advise_on_standing(struct linter *linter, const struct standing_reservation *standing);

/* lint_hosts.c */
void advise_on_hosts(struct linter *linter, const struct setting *setting,
                     const struct hostlist *hosts);
void advise_on_features(struct linter *linter, const struct setting *setting,
                        const char *const *features);
void advise_on_gres(struct linter *linter, const struct setting *setting, const Waka__Gres *gres,
                    int64_t task_count);
void advise_on_node_names(struct linter *linter);
