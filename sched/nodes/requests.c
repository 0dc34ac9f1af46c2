#include "sched/nodes/nodes.h"
#include "sched/rules/rules.h"

const struct rule node_rules[] = {{0}};

void node_lose(struct draft *draft, const char *name)
{
}
