/* Writing a change to a node that may matter to reservations. */
#pragma once

#include "sched/model/draft.h"

/* Puts a node's record, records why, and lets the standing reservations follow. */
void node_put(struct draft *draft, const Waka__Node *record, enum event_kind kind,
              const char *what_happened);
