#include "sched/rules/rules.h"

const struct rule policy_rules[] = {{0}};
