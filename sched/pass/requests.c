#include "sched/rules/rules.h"

const struct rule queue_rules[] = {{0}};
