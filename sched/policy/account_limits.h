/* What its account may hold against a queued job, apart from MAXPROC and the like: the account has
 * closed, the job's owner has left it, or the job cannot be paid for.
 *
 * Such a job keeps no turn and gets no priority reservation, so it holds up nobody. A job that the
 * pass starts or books takes its cost from what is left for the jobs after it. */
#pragma once

#include "sched/policy/demand.h"

/* The balance of one account that has grants. A policy owns it. */
struct funds {
    struct funds *above; /* The next that pays for the same jobs, or NULL. */
    unsigned pass;       /* In which the amounts were read. */
    int64_t balance_ms, held_ms;
    int64_t taken_ms; /* By this pass. */
    const char *account;
    struct applied_limit limit;
};

/* Fills in that part of a job's policy. A policy must be made anew after an account's first grant.
 */
void account_limits_collect(struct job_policy *job_policy);

/* These are for jobs whose policy `has_account_limits`. An obstacle of the kind LIMIT_FUNDS is the
 * account with the least left: its ceiling is that amount, and what is wanted is the job's cost. */
bool account_limits_allow(const struct job_demand *demand, struct limit_obstacle *why);
void account_limits_charge(const struct job_demand *demand);
void account_limits_refund(const struct job_demand *demand);

/* For a job that they allow now: false if by `start_s` its account will have closed, or so much of
 * a payer's grants will have ended that it cannot be paid for then. */
bool account_limits_last_until(const struct job_demand *demand, int64_t start_s);

/* Whether the job must be paid for, and may get a node to itself, so that its cost depends on where
 * it runs. If so, host_limits.h asks as it is placed, with the demand that these extra processors
 * make. */
bool account_limits_depend_on_nodes(const struct job_demand *demand);
struct job_demand account_limits_with_extra_procs(struct job_demand demand, int64_t procs);

/* The longest walltime with which the job could be paid for, given such an obstacle. */
static inline int64_t account_limits_payable_s(const struct limit_obstacle *why)
{
    return MAX(why->ceiling, 0) / why->rate;
}
