/* Taking a node out of service without an administrator, because it would fail its jobs. */
#pragma once

#include "sched/model/draft.h"

/* `fault` is one line, and empty if the node is well. A node that its health check took offline
 * returns when it is well; any other reason for being offline is left alone. */
void node_note_health(struct draft *draft, const struct node *node, const char *fault);

/* It takes the place of a failed health check, so that it lasts until an administrator acts. */
void node_note_fault(struct draft *draft, const struct node *node, char *fault);

/* After a registration. `earlier` is its record before that, or NULL. */
void node_note_hardware(struct draft *draft, const struct node *node, const Waka__Node *earlier);

/* A silent node gets no new jobs. Its runs and their leases are not touched: see loss.h. */
void node_note_silence(struct draft *draft, const struct node *node, bool is_silent);

/* So the nodes that the job failed on before were at fault. */
void node_note_script_begun(struct draft *draft, const struct job *job);

/* Learns from the end of a run of `job` whether this node, and those that the job failed on before,
 * can start jobs. */
void node_note_run(struct draft *draft, const struct node *node, const struct job *job,
                   const Waka__RunReport *report);
