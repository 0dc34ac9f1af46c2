/* Blame by comparison. A job that fails before its script begins may be at fault, or its node may:
 * a missing folder looks the same either way. Another node tells which.
 *
 *     fails on n1, begins on n2          n1 gets a strike (rules/node/auto_offline.c)
 *     fails on n1, n2 and n3             the fault is the job's (lifecycle/run_end.c)
 *     fails on n1, and fits no other     it goes to n1 again (pass/schedule_job.c), and a second
 *                                        failure there is the job's
 *
 * The job's status lists the nodes, and the pass avoids them. A failure is void once an
 * administrator has set its node online, since the node has then been mended. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

enum {
    START_FAILURES_MAX = 3
};

/* Whether the report says that the job's script could not begin. */
bool start_has_failed(const struct job *job, const Waka__RunReport *report);

/* Of a run that could not begin: the node that it failed on. */
char *start_failed_on(const Waka__JobStatus *status);

/* NULL if the failure is void. */
const struct node *start_failure_node(const struct model *model, const Waka__StartFailure *failure);

/* Whether the running job, should it fail to start where it is, has another node to try. */
bool start_has_other_node(const struct model *model, const struct job *job);

/* Adds the present attempt to `status`. It keeps only the failures that count against the job. */
void start_failure_add(struct arena *arena, const struct model *model, Waka__JobStatus *status,
                       const char *reason);
