/* Maui's limits and Grid Engine's quota sets, as one mechanism: for each limit a record over time
 * of what is running, booked and promised under it.
 *
 * A pass calls policy_begin(), which charges the running jobs, and then for each eligible job in
 * priority order, if demand->policy->limited:
 *
 *     if (!limits_count_idle(demand, &why))                  blocked
 *     else if (!limits_allow(demand, now, SOFT, &why))       limits_hold_turn(demand, SOFT)
 *     else if (it fits now)                                 limits_charge(demand, CHARGE_RUN, ...)
 *     else if (limits_may_book(demand))                      find a start that limits_earliest()
 *                                                           agrees to; charge CHARGE_BOOKING
 *
 * Then, if limits_have_soft(), it calls limits_drop_turns() and backfills the jobs that were held
 * back, the same way under HARD. A job's span is its walltime from the start given. */
#pragma once

#include "sched/policy/demand.h"

/* Counts the job among the eligible idle ones (MAXIJOB and so on), unless that passes a limit or
 * its account keeps it from starting. Once for each job in a pass; starting the job takes it off
 * the count again. */
bool limits_count_idle(const struct job_demand *demand, struct limit_obstacle *why);

/* Whether the job may start at `start_s`. Fairshare caps and account_limits.h count; limits that
 * depend on hosts do not. */
bool limits_allow(const struct job_demand *demand, int64_t start_s, enum limit_level level,
                  struct limit_obstacle *why);

/* For a job with a split, which those questions take at its least: whether the hard limits, those
 * on each job and those that depend on hosts too, let it have these shares. */
bool limits_allow_split(const struct job_demand *demand, int64_t start_s,
                        Waka__Share *const *shares, size_t share_count);

/* False if the job on its own is over a hard limit, so that no waiting will help. */
bool limits_ever_allow(const struct job_demand *demand, struct limit_obstacle *why);

/* The first instant from `from_s` that limits_allow() accepts, or NEVER_S. */
int64_t limits_earliest(const struct job_demand *demand, int64_t from_s, enum limit_level level);

/* For a job that may not start now: keeps its turn under the limits in its way, so that the same
 * credential's later jobs cannot push it back. Returns when that is; NEVER_S if never; 0 if it is
 * too far back in that queue to be worked out yet. */
int64_t limits_hold_turn(const struct job_demand *demand, enum limit_level level);
void limits_drop_turns(struct policy *policy);

/* Whether any limit met so far is lower when soft than when hard. */
bool limits_have_soft(const struct policy *policy);

/* Whether MAXRSV leaves room for another priority reservation. */
bool limits_may_book(const struct job_demand *demand, struct limit_obstacle *why);

/* `shares` are needed only if demand->has_host_limits or demand->has_split. */
void limits_charge(const struct job_demand *demand, enum charge_kind kind, int64_t start_s,
                   Waka__Share *const *shares, size_t share_count);

/* Takes back all that the job was charged: for a booking that is given up. A job that is being
 * preempted counts until its exit is confirmed, and a suspended one until it ends. */
void limits_refund(const struct job_demand *demand);

/* For PREEMPTSPV: whether a running job is beyond a soft limit, which jobs fill in order of id. */
bool limits_over_soft(const struct job_demand *demand);
/* Whether starting the job now would pass a soft limit that is below the hard one. */
bool limits_would_pass_soft(const struct job_demand *demand);

/* What the job counts under one limit, as demand_rate() does. */
int64_t limits_rate(const struct applied_limit *applied, const struct job_demand *demand);
/* Likewise, as demand_amount() does. */
int64_t limits_amount(const struct applied_limit *applied, const struct job_demand *demand);
/* For policy_begin(): charges a running or suspended job, by its demand_of_run(). */
void limits_charge_active(const struct job_demand *demand, const Waka__JobStatus *status);
