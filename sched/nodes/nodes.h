/* What the leader's server needs of the rules about nodes. */
#pragma once

#include "sched/model/draft.h"

/* Declares a silent node lost, and its runs with it. */
void node_lose(struct draft *draft, const char *name);
