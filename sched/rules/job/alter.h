/* Changing a job's description. */
#pragma once

#include "sched/rules/dispatch.h"

/* Stores the admitted `spec` of a waiting job or member of an array, which loses its priority
 * reservation. `job` may be a member that is not made yet. */
bool job_revise(struct call *call, const struct job *job, Waka__JobSpec *spec, GError **error);

/* Whether a running or suspended job may have `spec`: only if it could have been placed where it is
 * with that, unless an administrator forces a longer walltime. */
bool check_started_change(struct call *call, const struct job *job, const Waka__JobSpec *spec,
                          GError **error);

/* Gives a queued job another QOS, in each of its classes that takes it so. */
bool job_set_qos(struct call *call, const struct job *job, char *qos, GError **error);
