/* A node that has fallen silent, and the runs on it.
 *
 * A lost node gets no more jobs. Its runs are another matter: it may only be cut off, and a job
 * must never run twice at once. So each is given up only when it is known to have stopped. Until
 * then it counts as running, and its real result counts if the node returns. */
#pragma once

#include "sched/model/draft.h"

/* What is known of a lost node's processes. */
enum node_knowledge {
    KNOWN_NOTHING,
    KNOWN_LEASES_ENDED, /* Runs with a lease are frozen: see lease_terms.h. */
    KNOWN_DEAD,         /* An administrator or the fence program says that nothing runs. */
};

/* Whether its supervisors freeze it when its lease ends. */
bool run_is_leased(const struct job *job);

/* Does nothing if it is lost already. */
void node_lose(struct draft *draft, const char *name);

/* For a lost node that has returned. */
void node_clear_loss_notes(struct draft *draft, const struct node *node);

/* Loses it and all its runs. */
void node_declare_dead(struct draft *draft, const char *name);

/* Whether node_give_up_runs() would give up any. */
bool node_has_stopped_runs(const struct model *model, const Waka__ClockLog *clock,
                           const struct node *node, enum node_knowledge known, int64_t now_s);

/* Ends those that have stopped, as lost. `what_happened` completes "node n1 ...". */
void node_give_up_runs(struct draft *draft, const struct node *node, enum node_knowledge known,
                       const char *what_happened);

/* Call before a running job's spec is replaced, since a node that is cut off will not hear of it.
 */
void run_keep_old_terms(struct draft *draft, const struct job *job, const Waka__JobSpec *spec);
