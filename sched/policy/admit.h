/* What the site's policy has to say about a job when it is submitted or changed. */
#pragma once

#include "sched/model/call.h"

/* Fills in and checks the class, QOS, account, partition, walltime, tasks per node, features and
 * node access of `spec`, whose user, group and chunks are set. Refuses, by the limit's name, a job
 * that exceeds a hard limit on its own.
 *
 * `spec` is the caller's shallow copy: what it points to is replaced, never changed, and new parts
 * are in call->arena. Afterwards every chunk has a unit with processors, and a count. */
bool policy_admit(struct call *call, Waka__JobSpec *spec, GError **error);

/* The same for a job with no size yet: it gets the least that its class takes, anywhere. */
bool policy_admit_smallest(struct call *call, Waka__JobSpec *spec, GError **error);

/* The same for a waiting job that had `old`. If it asks for more, its owner must be able to submit
 * it so now; an administrator may leave it in a class or QOS that is closed to them. If it moves
 * to another class, its chunks must be the caller's own copies. */
bool policy_admit_change(struct call *call, Waka__JobSpec *spec, const Waka__JobSpec *old,
                         GError **error);

/* Whether the limits allow a job that has started this longer walltime. */
bool policy_admit_longer(struct call *call, const Waka__JobSpec *spec,
                         const Waka__JobStatus *status, int64_t walltime_s, GError **error);

/* Whether MAXSUBMITJOBS allows `count` more jobs like this admitted one. They are new, or have
 * counted as `old` until now. */
bool policy_admit_count(struct call *call, const Waka__JobSpec *spec, const Waka__JobSpec *old,
                        int64_t count, GError **error);

/* For a job that has been admitted: says so if it cannot be paid for now. */
void policy_warn_if_unpaid(struct call *call, const Waka__JobSpec *spec);

/* Of enum credential_flag. */
unsigned policy_flags_of(struct call *call, const Waka__JobSpec *spec);

/* As policy_admit(), for a job that has its class and QOS, whether or not its owner has access to
 * them. */
bool policy_admit_with_qos(struct call *call, Waka__JobSpec *spec, GError **error);
