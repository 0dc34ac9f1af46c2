/* The rules of the cluster's verbs. Those that are not here, a replica answers by itself. */
#include "sched/rules/rules.h"

const struct rule cluster_rules[] = {
    {0},
};
