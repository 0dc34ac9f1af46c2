/* Collects the routine reports of a run's other nodes until the end of the log entry.
 *
 * Changing a job's status takes time for each of its nodes, and each node reports twice. Taken one
 * at a time, the reports of a job on 2,000 nodes would cost the leader seconds. So those that reach
 * one entry make one change, and the busier the leader is, the more of them do. */
#pragma once

#include "sched/model/draft.h"

/* The job's current run is held by that node. Either may be told twice. */
void sister_reports_add_prepared(struct draft *draft, const struct job *job, const char *node_name);

/* As run_end_on(), which it calls at once unless the report only confirms a stop. */
void sister_reports_add_end(struct draft *draft, const struct job *job, const char *node_name,
                            const Waka__RunReport *report);

/* Before the draft is packed. */
void sister_reports_settle(struct draft *draft);
