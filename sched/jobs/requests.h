/* The rules of job_rules, and what they share. Private to this folder. */
#pragma once

#include "sched/jobs/job.h"
#include "sched/rules/rules.h"

bool jobs_submit(struct call *call, GError **error);
bool jobs_cancel(struct call *call, GError **error);
bool jobs_hold(struct call *call, GError **error);
bool jobs_release(struct call *call, GError **error);
bool jobs_list(struct call *call, GError **error);
bool jobs_script(struct call *call, GError **error);
bool jobs_summarise(struct call *call, GError **error);

/* Sorts generic resources into the cluster's and the nodes', and refuses one that is neither.
 * `spec` and its chunks are the caller's own copies. */
bool fit_generic_resources(struct call *call, Waka__JobSpec *spec, GError **error);

/* Gives a node that was named in short, or in other letter case, its own name. */
void fit_host_names(const struct model *model, Waka__JobSpec *spec);

/* Warns if the nodes that are known now plainly could not run the job, even when empty. */
void fit_warn(struct call *call, const Waka__JobSpec *spec);
