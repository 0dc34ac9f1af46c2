/* Maui's limits and Grid Engine's quota sets, as one mechanism: for each limit a record over time
 * of what is running, booked and promised under it.
 *
 * A pass calls policy_begin(), which charges the running jobs, and then for each eligible job in
 * priority order, if claim->standing->limited:
 *
 *     if (!limits_count_idle(claim, &why))                  blocked
 *     else if (!limits_allow(claim, now, SOFT, &why))       limits_hold_turn(claim, SOFT)
 *     else if (it fits now)                                 limits_charge(claim, CHARGE_RUN, ...)
 *     else if (limits_may_book(claim))                      find a start that limits_earliest()
 *                                                           agrees to; charge CHARGE_BOOKING
 *
 * Then, if limits_have_soft(), it calls limits_drop_turns() and backfills the jobs that were held
 * back, the same way under HARD. A job's span is its walltime from the start given. */
#pragma once

#include "sched/policy/policy.h"

enum limit_level {
    LIMIT_SOFT,
    LIMIT_HARD
};

/* The limit in the way. It is cheap to fill in, and lasts until the next policy_begin(). Every
 * `why` may be NULL. */
struct limit_obstacle {
    const struct applied_limit *bound;
    int64_t ceiling;
    int64_t wanted;
    int64_t at_s;
    bool soft;
};

/* Such as "MAXPROC of user ua is 8: 4 running, 4 reserved, and this job needs 8". Free it. */
char *limit_obstacle_text(const struct limit_obstacle *why);

/* Counts the job among the eligible idle ones (MAXIJOB and so on), unless that passes a limit.
 * Once for each job in a pass; starting the job takes it off the count again. */
bool limits_count_idle(const struct job_demand *claim, struct limit_obstacle *why);

/* Whether the job may start at `start_s`. Fairshare caps count; limits that depend on hosts do
 * not. */
bool limits_allow(const struct job_demand *claim, int64_t start_s, enum limit_level limit_level,
                  struct limit_obstacle *why);

/* False if the job on its own is over a hard limit, so that no waiting will help. */
bool limits_ever_allow(const struct job_demand *claim, struct limit_obstacle *why);

/* The first instant from `from_s` that limits_allow() accepts, or NEVER_S. */
int64_t limits_earliest(const struct job_demand *claim, int64_t from_s,
                        enum limit_level limit_level);

/* For a job that may not start now: keeps its turn under the limits in its way, so that the same
 * credential's later jobs cannot push it back. Returns when that is; NEVER_S if never; 0 if it is
 * too far back in the line to be worked out yet. */
int64_t limits_hold_turn(const struct job_demand *claim, enum limit_level limit_level);
void limits_drop_turns(struct policy *policy);

/* Whether any limit met so far is lower when soft than when hard. */
bool limits_have_soft(const struct policy *policy);

/* Whether MAXRSV leaves room for another priority reservation. */
bool limits_may_book(const struct job_demand *claim, struct limit_obstacle *why);

enum charge_kind {
    CHARGE_RUN,
    CHARGE_BOOKING,
    CHARGE_TURN
};

/* `shares` are needed only if claim->standing->bound_to_hosts. */
void limits_charge(const struct job_demand *claim, enum charge_kind kind, int64_t start_s,
                   Waka__Share *const *shares, size_t share_count);

/* Takes back all that the job was charged: for a booking that is given up. A job that is being
 * preempted counts until its exit is confirmed, and a suspended one until it ends. */
void limits_refund(const struct job_demand *claim);

/* For PREEMPTSPV: whether a running job is beyond a soft limit, which jobs fill in order of id. */
bool limits_over_soft(const struct job_demand *claim);

/* Limits that depend on hosts are asked while a placement is chosen. Begin a trial; then, for each
 * node that you would use, take up to `count` units, and get the number allowed (`why` is set if
 * that is fewer). A trial charges nothing, and ends when the next begins. */
void limits_trial_begin(const struct job_demand *claim, int64_t start_s);
uint32_t limits_trial_take(const struct job_demand *claim, const struct node *node,
                           const Waka__Resources *unit, uint32_t count, struct limit_obstacle *why);

/* A whole trial of a finished placement, as plan_commit() needs. */
bool limits_allow_shares(const struct job_demand *claim, int64_t start_s,
                         Waka__Share *const *shares, size_t share_count,
                         struct limit_obstacle *why);
