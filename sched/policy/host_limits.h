/* Limits that depend on where a job runs: quota rules on hosts or on a type of resource and, for a
 * job that takes any type, limits such as MAXGRES[gpus:h100]; and the allocation and the limits on
 * processors and resources, for a job that has whole nodes. A job's cluster-wide tokens count on
 * its first node. */
#pragma once

#include "sched/policy/demand.h"

/* For policy_demand(): whether there are any for this job. */
bool host_limits_apply(const struct job_demand *demand);

/* False if a job that takes any type would get more of one than a hard limit allows, on whichever
 * of the cluster's nodes it ran. */
bool host_limits_ever_allow(const struct job_demand *demand, struct limit_obstacle *why);

/* They are asked while a placement is chosen. Begin a trial; then, for each
 * node that you would use, take up to `count` units, and get the number allowed (`why` is set if
 * that is fewer). A trial charges nothing, and ends when the next begins. */
void host_limits_begin(const struct job_demand *demand, int64_t start_s);
uint32_t host_limits_take(const struct job_demand *demand, const struct node *node,
                          const Waka__Resources *unit, uint32_t count, struct limit_obstacle *why);

/* A whole trial of a finished placement, as plan_commit() needs. */
bool host_limits_allow_shares(const struct job_demand *demand, int64_t start_s,
                              Waka__Share *const *shares, size_t share_count,
                              struct limit_obstacle *why);

/* For limits.c, which charges and refunds all other limits too. */
int64_t host_limits_rate_on(const struct applied_limit *applied, const struct job_demand *demand,
                            Waka__Share *const *shares, size_t share_count);
void host_limits_charge(const struct job_demand *demand, struct charge charge,
                        Waka__Share *const *shares, size_t share_count);
void host_limits_refund(const struct job_demand *demand);
