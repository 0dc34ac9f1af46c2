#include "sched/reservations/standing.h"

void reservations_reconcile(struct draft *draft, const char *cause)
{
}

void reservations_follow_node(struct draft *draft, const char *node_name, const char *cause)
{
}
