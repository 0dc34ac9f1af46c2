/* The one place where a run ends, whatever the cause, and its job is completed or queued again. */
#pragma once

#include "proto/base/exit_status.h"
#include "sched/model/draft.h"

/* Whether the job is running or suspended, with its script on that node. */
bool run_is_on(const struct job *job, const char *node_name);

/* How long its supervisor says that it ran; 0 without `usage`. */
int64_t run_measured_s(const Waka__RunUsage *usage);

/* `job` is running or suspended. Its resources are free from here on. */
void run_end(struct draft *draft, const struct job *job, const Waka__RunReport *report);

/* Has the run stopped because it has lost a node other than its first. */
void run_lose_sister(struct draft *draft, const struct job *job, const char *node_name);

/* Has it stopped for good, because it broke a limit or could not start on such a node. */
void run_fail_on_sister(struct draft *draft, const struct job *job, const char *node_name,
                        const Waka__RunReport *report);

/* For a run that no node has heard of. It is not charged, and counts against nobody. */
void run_take_back(struct draft *draft, const struct job *job);
