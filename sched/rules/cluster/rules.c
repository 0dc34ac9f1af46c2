/* The rules of the cluster's verbs. Those that are not here, a replica answers by itself. */
#include "sched/rules/cluster/membership_ops.h"

const struct rule cluster_rules[] = {
    {WAKA__CLUSTER_REQUEST__VERB_ADD, "adding a replica", RULE_WRITE, LEVEL_ADMIN1, cluster_add},
    {WAKA__CLUSTER_REQUEST__VERB_REMOVE, "removing a replica", RULE_WRITE, LEVEL_ADMIN1,
     cluster_remove},
    {WAKA__CLUSTER_REQUEST__VERB_TRANSFER, "moving the lead", RULE_WRITE, LEVEL_ADMIN1,
     cluster_transfer},
    {WAKA__CLUSTER_REQUEST__VERB_RESTART, "restarting a replica", RULE_WRITE, LEVEL_ADMIN1,
     cluster_restart},
    {WAKA__CLUSTER_REQUEST__VERB_FINALIZE, "finalizing an upgrade", RULE_WRITE, LEVEL_ADMIN1,
     cluster_finalize},
    {0},
};
