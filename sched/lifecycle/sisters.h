/* A run on several nodes. Each node has a part of it, under a supervisor of its own. The script is
 * on the first node; the others are its sisters, whose parts last until they are stopped.
 *
 * A job on n1, n2 and n3 goes like this, where each line is a change to its Sisters record:
 *
 *     the start is committed      n2 and n3 are told, and run their prologues
 *     n2 reports, and then n3     n1 is told: it runs its prologue, and then the script
 *     n1 reports the script's end n2 and n3 are told to stop
 *     n3 reports, and then n2     the run ends, with n1's result and the usage of all
 *
 * If n2 fails instead of getting ready, n3 is stopped, n1 never hears of the run, and it ends as a
 * start that failed on n2. A run on one node has no such record.
 *
 * In format 1, or where an agent of 0.1.0 is among the nodes, the script starts at once, and the
 * sisters are told only when the owner wants a task on one of them: the run is then "spread". */
#pragma once

#include "sched/model/draft.h"

/* NULL unless the job's current run has parts on other nodes. */
const Waka__Sisters *run_sisters(const Waka__JobStatus *status);

/* Whether the first node has yet to be told of the run. */
bool run_is_preparing(const Waka__JobStatus *status);

/* Whether that node's agent is to have the job's current run, and has not reported its end. */
bool run_is_held_by(const struct job *job, const char *node_name);

/* Whether the script waits for that node's word that its prologue has passed. */
bool run_awaits_prologue_on(const Waka__JobStatus *status, const char *node_name);

/* Whether the current run has resources on that node. */
bool run_has_share_on(const Waka__JobStatus *status, const char *node_name);

/* For the status of a run that is about to start, which has its shares. May be NULL. */
Waka__Sisters *sisters_for_start(struct arena *arena, const struct model *model,
                                 const Waka__JobStatus *status);

/* Gives the other nodes their parts of a run whose script has been started without them. */
void sisters_spread(struct draft *draft, const struct job *job);

/* What several sisters have reported, by their names. What is known already is ignored. */
struct sister_news {
    GHashTable *prepared; /* A set: their prologues have passed. */
    GHashTable *ended;    /* Their parts have stopped as ordered, with this RunUsage. */
};

/* Whether the end of the run on a node that holds it is no more than such news. */
bool sisters_report_is_routine(const struct draft *draft, const struct job *job,
                               const char *node_name, const Waka__RunReport *report);

/* For a run that has sisters. */
void sisters_advance(struct draft *draft, const struct job *job, struct sister_news news);

/* After a restore: the first node has the run, so all were ready, whatever the records say. */
void sisters_note_script(struct draft *draft, const struct job *job);

/* Takes the end of the run on a node that holds it, or on any of its nodes while it is preparing.
 */
void run_end_on(struct draft *draft, const struct job *job, const char *node_name,
                const Waka__RunReport *report);
