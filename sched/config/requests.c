#include "sched/rules/rules.h"

const struct rule config_rules[] = {{0}};
