#include "sched/policy/fairshare.h"

#include <math.h>

#include "sched/policy/internal.h"
#include "sched/policy/usage.h"

/* Processor time is known only when a run ends. */
static double rate_of(const struct job_demand *demand, const Waka__JobStatus *status)
{
    const struct config *config = site_policy_of(demand)->config;
    if (status->state != STATE(RUNNING) || usage_leaves_out(config, status))
        return 0;
    switch (config->fairshare.policy) {
    case FAIRSHARE_DEDICATED_PS:
        return (double)usage_rate(status, demand->procs) / RATE_SCALE;
    case FAIRSHARE_DEDICATED_PES:
        return (double)demand_rate(demand, MEASURE_PE) / PE_SCALE;
    default:
        return 0;
    }
}

/* How long a stretch that is still under way has run within one window. */
static int64_t overlap_s(const struct job_demand *demand, const Waka__JobStatus *status,
                         int64_t age)
{
    const struct policy *policy = site_policy_of(demand);
    int64_t since_s = usage_stretch_start_s(policy->config, demand->spec, status, policy->now_s);
    int64_t interval_s = policy->config->fairshare.interval_s;
    int64_t start_s = (policy->now_s / interval_s - age) * interval_s;
    return MIN(policy->now_s, start_s + interval_s) - MAX(since_s, start_s);
}

void fairshare_spread(const struct job_demand *demand, const Waka__JobStatus *status,
                      double *windows)
{
    const struct policy *policy = site_policy_of(demand);
    double rate = rate_of(demand, status);
    for (int64_t age = 0; age < policy->config->fairshare.depth; age++)
        windows[age] += rate * MAX(0, overlap_s(demand, status, age));
}

void fairshare_accrue(const struct job_demand *demand, const Waka__JobStatus *status)
{
    const struct job_policy *job_policy = demand->policy;
    const struct fairshare_settings *settings = &job_policy->site_policy->config->fairshare;
    double rate = rate_of(demand, status), usage = 0;
    for (int64_t age = 0; age < settings->depth && rate > 0; age++) {
        int64_t ran_s = overlap_s(demand, status, age);
        if (ran_s < 0)
            break;
        usage += rate * ran_s;
        rate *= settings->decay;
    }
    job_policy->site_policy->everybody.usage += usage;
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++)
        job_policy->credentials[kind]->usage += usage;
    if (job_policy->member)
        job_policy->member->usage += usage;
}

/* Tens of thousands of rows take longer to read than the rest of a pass, and few change. */
static double stored_usage(struct policy *policy, struct credential *credential)
{
    if (credential->stored_in_period == policy->usage_period)
        return credential->stored;
    const struct config *config = policy->config;
    const char *row_name = credential == &policy->everybody ? USAGE_OF_ALL : credential->row_name;
    const Waka__Usage *row = model_record(policy->model, KEY(USAGE, 0, row_name));
    credential->stored_in_period = policy->usage_period;
    credential->stored = 0;
    for (size_t i = 0; row && i < row->n_windows; i++) {
        int64_t age = usage_window_age(config, row->windows[i]->start_s, policy->now_s);
        if (age < config->fairshare.depth)
            credential->stored +=
                usage_amount(config, row->windows[i]) * pow(config->fairshare.decay, age);
    }
    return credential->stored;
}

double fairshare_usage(struct policy *policy, struct credential *credential)
{
    if (credential->has_rows)
        return credential->usage;

    credential->usage += stored_usage(policy, credential);
    if (credential->account)
        for_each_child(child, policy->config->accounts, credential->account) credential->usage +=
            fairshare_usage(policy, job_credentials_of_account(policy, child));
    credential->has_rows = true;
    return credential->usage;
}

double fairshare_percent(struct policy *policy, struct credential *credential)
{
    double total = fairshare_usage(policy, &policy->everybody);
    return total > 0 ? 100 * fairshare_usage(policy, credential) / total : 0;
}

double fairshare_deviation(struct policy *policy, struct credential *credential)
{
    const struct fairshare_target *target = &credential->settings->fairshare;
    if (target->kind == TARGET_NONE || target->kind >= TARGET_CAP_ABSOLUTE ||
        policy->config->fairshare.policy == FAIRSHARE_OFF ||
        fairshare_usage(policy, &policy->everybody) <= 0)
        return 0;

    double deviation = target->value - fairshare_percent(policy, credential);
    if (policy->config->fairshare.relative)
        deviation = target->value > 0 ? deviation / target->value : 0;
    return target->kind == TARGET_FLOOR     ? MAX(deviation, 0)
           : target->kind == TARGET_CEILING ? MIN(deviation, 0)
                                            : deviation;
}

bool fairshare_is_over_cap(struct policy *policy, struct credential *credential)
{
    const struct fairshare_target *target = &credential->settings->fairshare;
    if (target->kind == TARGET_CAP_ABSOLUTE)
        return fairshare_usage(policy, credential) > target->value;
    return fairshare_percent(policy, credential) > target->value;
}
