/* The rules of the cluster's verbs. Those that are not here, a replica answers by itself. */
#include "sched/rules/cluster/membership_ops.h"

#define VERB(name) WAKA__CLUSTER_REQUEST__VERB_##name

const struct rule cluster_rules[] = {
    {VERB(ADD), "adding a replica", RULE_WRITE, LEVEL_ADMIN1, cluster_add},
    {VERB(REMOVE), "removing a replica", RULE_WRITE, LEVEL_ADMIN1, cluster_remove},
    {VERB(TRANSFER), "moving the lead", RULE_WRITE, LEVEL_ADMIN1, cluster_transfer},
    {VERB(RESTART), "restarting a replica", RULE_WRITE, LEVEL_ADMIN1, cluster_restart},
    {VERB(FINALIZE), "finalizing an upgrade", RULE_WRITE, LEVEL_ADMIN1, cluster_finalize},
    {0},
};
