/* Holds what really runs on the nodes against what has been committed. */
#pragma once

#include "cmd/waka-agent/core/io.h"
#include "sched/model/model.h"

/* From the history: each change of a job's status, and then the whole entry. */
void runs_see_status(uint64_t job_id, const Waka__JobStatus *before, const Waka__JobStatus *after);
void runs_check_entry(void);

/* From the nodes. */
void runs_see_launch(struct run_id id, const char *node);
void runs_see_progress(struct run_id id, bool progresses); /* False: suspended or frozen. */
void runs_see_exit(struct run_id id, int exit_status);

/* The same for a run's part on one of its other nodes. Once the script has been launched, a part
 * stands for the tasks that it may have started. */
void runs_see_part_launch(struct run_id id, const char *node);
void runs_see_part_prepared(struct run_id id);
void runs_see_part_progress(struct run_id id, bool progresses);

/* The cluster has taken the run for lost. */
bool runs_is_given_up(struct run_id id);

void runs_end(void);
