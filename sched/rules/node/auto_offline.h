/* Taking a node out of service without an administrator, because it would fail its jobs. */
#pragma once

#include "sched/model/draft.h"

/* `fault` is one line, and empty if the node is well. A node that its health check took offline
 * returns when it is well; any other reason for being offline is left alone. */
void node_note_health(struct draft *draft, const struct node *node, const char *fault);

/* Learns from the end of a run of `job` whether the node can start jobs. */
void node_note_run(struct draft *draft, const struct node *node, const struct job *job,
                   const Waka__RunReport *report);
