/* What the site's policy has to say about a job when it is submitted or changed. */
#pragma once

#include "sched/rules/rules.h"

/* Fills in and checks the class, QOS, account, partition, walltime, tasks per node, features and
 * node access of `spec`, whose user, group and chunks are set. Refuses, by the limit's name, a job
 * that exceeds a hard limit on its own.
 *
 * `spec` is the caller's shallow copy: what it points to is replaced, never changed, and new parts
 * are in call->arena. Afterwards every chunk has a unit with processors, and a count. */
bool policy_admit(struct call *call, Waka__JobSpec *spec, GError **error);

/* The same for a job with no size yet: it gets the least that its class takes, anywhere. */
bool policy_admit_smallest(struct call *call, Waka__JobSpec *spec, GError **error);

/* The same for a job that stays in its class. */
bool policy_admit_to_class(struct call *call, Waka__JobSpec *spec, GError **error);

/* The same for a job that has its class and QOS, whether or not its owner has access to them. */
bool policy_admit_with_qos(struct call *call, Waka__JobSpec *spec, GError **error);
