/* What the files of the configuration's lint (lint.h) share. */
#pragma once

#include "sched/config/diagnostics.h"

struct linter {
    struct config *config;
    const GPtrArray *nodes;   /* NULL: not known. */
    GHashTable *granted_qos;  /* Named in some QLIST or QDEF. */
    GHashTable *partitions;   /* That have a node. */
    unsigned flags;           /* Of all credentials together. */
    int64_t matches_left;     /* Bounds the cost of trying host lists on nodes. */
    int64_t comparisons_left; /* And of reading them as Maui did. */
};

#define lint_warn(linter, setting, ...)                                                            \
    remark((linter)->config, (setting)->line, REMARK_WARNING, __VA_ARGS__)

void lint_qos(struct linter *linter, const struct setting *setting, const char *qos);

/* lint_standing.c */
void lint_standing(struct linter *linter, const struct standing_reservation *standing);

/* lint_submit_rules.c */
struct submit_rule;
void lint_submit_rule(struct linter *linter, const struct submit_rule *rule);

/* lint_hosts.c */
void lint_hosts(struct linter *linter, const struct setting *setting, const struct hostlist *hosts);
void lint_features(struct linter *linter, const struct setting *setting,
                   const char *const *features);
void lint_gres(struct linter *linter, const struct setting *setting, const Waka__Gres *gres,
               int64_t task_count);
void lint_rates(struct linter *linter, const struct setting *setting,
                const struct charge_rates *rates);
/* For a resource that a limit, a weight or a submit rule names. */
void lint_gres_name(struct linter *linter, const struct setting *setting, const char *name);
void lint_node_names(struct linter *linter);

/* lint_accounts.c */
void lint_account_setting(struct linter *linter, enum credential_kind kind,
                          const struct setting *setting);
/* For a line that gives something to the jobs in or below an account. */
void lint_favoured_account(struct linter *linter, const struct setting *setting, const char *name);
