/* The rules of job_rules, and what they share. Private to this folder. */
#pragma once

#include "sched/model/job.h"
#include "sched/rules/dispatch.h"

bool jobs_submit(struct call *call, GError **error);
bool jobs_cancel(struct call *call, GError **error);
bool jobs_hold(struct call *call, GError **error);
bool jobs_release(struct call *call, GError **error);
bool jobs_alter(struct call *call, GError **error);
bool jobs_rerun(struct call *call, GError **error);
bool jobs_rerun_members(struct call *call, GError **error);
bool jobs_signal(struct call *call, GError **error);
bool jobs_suspend(struct call *call, GError **error);
bool jobs_resume(struct call *call, GError **error);
bool jobs_set_pause(struct call *call, GError **error);
bool jobs_list(struct call *call, GError **error);
bool jobs_script(struct call *call, GError **error);
bool jobs_list_classes(struct call *call, GError **error);
bool jobs_summarise(struct call *call, GError **error);

/* The caller's own job, or anybody's for ADMIN2, unless it has ended. */
const struct job *unfinished_job(const struct call *call, uint64_t id, const char *action,
                                 GError **error);

/* An array's status is written whole whenever a member starts or ends, so it must stay small. */
bool check_array_record(const struct job *array, GError **error);

/* Expands the request of the spec in `asked`, checks all of `asked`, and returns a copy of the spec
 * that may be edited down to its units, has no part missing, and fits the cluster's format. */
Waka__JobSpec *checked_spec(struct call *call, Waka__Submit asked, GError **error);

/* Admits `spec` to its one class. `job` is the one that is altered, or NULL. */
typedef bool job_admission(struct call *call, Waka__JobSpec *spec, const struct job *job,
                           GError **error);

/* `list` is the spec's class, or several with commas between. Those that refuse the job are left
 * out with a warning, unless all do. */
bool classes_admit(struct call *call, Waka__JobSpec *spec, const char *list, job_admission *admit,
                   const struct job *job, GError **error);

bool check_reservation(const struct model *model, const char *name, GError **error);
void warn_if_no_mail(struct call *call, const Waka__JobSpec *spec);

/* Sets the conditions of `spec` to what is asked, which may be NULL. `own_id` is 0 for a new job.
 */
bool dependencies_resolve(struct call *call, const Waka__Dependencies *asked, uint64_t own_id,
                          Waka__JobSpec *spec, GError **error);

/* Once that spec is stored: has the job wait, and those that it is to come before. */
bool dependencies_begin(struct call *call, const struct job *job, const Waka__Dependencies *asked,
                        GError **error);

/* Sorts generic resources into the cluster's and the nodes', and refuses one that is neither.
 * `spec` and its chunks are the caller's own copies. */
bool resolve_generic_resources(struct call *call, Waka__JobSpec *spec, GError **error);

/* Gives a node that was named in short, or in other letter case, its own name. As in Torque, a
 * feature may stand where a host does, and a host where a feature does. */
void resolve_host_names(const struct call *call, Waka__JobSpec *spec);

/* If the nodes that are known now plainly could not run the admitted job, even when empty: warns,
 * or for some of Slurm's jobs refuses. */
bool feasibility_check(struct call *call, const Waka__JobSpec *spec, GError **error);
