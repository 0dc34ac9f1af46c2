/* A run on nodes other than its first. They hear of it only once its owner wants a task on one of
 * them, and from then on the run has not ended until each of them has confirmed that. */
#pragma once

#include "sched/rules/dispatch.h"

/* NULL unless the job's current run has been spread. */
const Waka__Sisters *run_sisters(const Waka__JobStatus *status);

/* Whether that node's agent is to have the job's current run, and has not reported its end. */
bool run_is_held_by(const struct job *job, const char *node_name);

/* Takes the end of the run on a node that holds it. */
void run_end_on(struct draft *draft, const struct job *job, const char *node_name,
                const Waka__RunReport *report);

/* The rules. */
bool sisters_spread(struct call *call, GError **error);
bool sisters_reach(struct call *call, GError **error);
