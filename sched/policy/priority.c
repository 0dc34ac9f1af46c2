#include "sched/policy/priority.h"

#include "sched/policy/fairshare.h"
#include "sched/policy/internal.h"
#include "sched/policy/limits.h"
#include "sched/policy/share_tree.h"
#include "sched/resource/gres.h"

#define BIT(factor) (1u << (factor))
#define BITS(first, last) (BIT((last) + 1) - BIT(first))

#define FAIRSHARE_FACTORS BITS(FACTOR_FS_USER, FACTOR_FS_TREE)
/* Those that are the same for all jobs with the same credentials. */
#define COMMON_FACTORS                                                                             \
    (BITS(FACTOR_USER, FACTOR_FS_TREE) | BITS(FACTOR_USER_PROCS, FACTOR_USER_JOBS))

enum priority_component priority_component_of(enum priority_factor factor)
{
    return (factor >= FACTOR_FS_USER) + (factor >= FACTOR_NODES) + (factor >= FACTOR_QUEUE_TIME) +
           (factor >= FACTOR_TARGET_XFACTOR);
}

static void note_qos(void *name, void *value, void *data)
{
    const struct credential_settings *qos = value;
    struct policy *policy = data;
    policy->has_qos_weights |= qos->queue_time_weight || qos->xfactor_weight;
    policy->weighted_factors |= (qos->queue_time_weight ? BIT(FACTOR_QUEUE_TIME) : 0) |
                                (qos->xfactor_weight ? BIT(FACTOR_XFACTOR) : 0);
}

void priority_note_settings(struct policy *policy)
{
    const struct priority_settings *settings = &policy->config->priority;
    g_hash_table_foreach(policy->config->credentials[CREDENTIAL_QOS], note_qos, policy);
    for (enum priority_factor factor = 0; factor < FACTORS; factor++) {
        if (settings->factors[factor].weight)
            policy->weighted_factors |= BIT(factor);
        if (!settings->components[priority_component_of(factor)].weight)
            policy->weighted_factors &= ~BIT(factor);
    }
    if (policy->config->fairshare.policy == FAIRSHARE_OFF)
        policy->weighted_factors &= ~FAIRSHARE_FACTORS;
    if (!policy->config->fairshare.by_tree)
        policy->weighted_factors &= ~BIT(FACTOR_FS_TREE);
}

/* Whether priority grows with queue time and depends on nothing else, as it does by default. */
static bool is_first_come(const struct policy *policy)
{
    const struct priority_settings *settings = &policy->config->priority;
    return !(policy->weighted_factors & ~BIT(FACTOR_QUEUE_TIME)) && !policy->has_qos_weights &&
           settings->factors[FACTOR_QUEUE_TIME].weight >= 0 &&
           settings->components[COMPONENT_SERVICE].weight >= 0;
}

/* Queue time alone lifts all jobs alike, and so changes no order. */
bool priority_order_drifts(const struct policy *policy)
{
    const struct priority_settings *settings = &policy->config->priority;
    uint32_t uneven = BIT(FACTOR_XFACTOR) | BITS(FACTOR_TARGET_XFACTOR, FACTOR_TARGET_QUEUE_TIME);
    bool levels_off =
        settings->factors[FACTOR_QUEUE_TIME].cap || settings->components[COMPONENT_SERVICE].cap;
    return policy->config->fairshare.policy != FAIRSHARE_OFF || policy->weighted_factors & uneven ||
           policy->has_qos_weights || (levels_off && !is_first_come(policy)) ||
           (settings->allow_negative && settings->reject_negative);
}

bool priority_blocks(const struct policy *policy, int64_t priority)
{
    return priority < 0 && policy->config->priority.reject_negative;
}

int64_t priority_queue_time_s(const struct job_demand *demand, const Waka__JobStatus *status)
{
    const struct policy *policy = site_policy_of(demand);
    int64_t time_s = policy->now_s - demand->submitted_s;
    if (policy->config->priority.accrual != ACCRUE_ALWAYS)
        time_s -= status->held_s + (status->holds ? policy->now_s - status->held_since_s : 0);
    return MAX(time_s, 0);
}

static double expansion_factor(const struct job_demand *demand, const Waka__JobStatus *status)
{
    int64_t least_s = site_policy_of(demand)->config->priority.xfactor_walltime_min_s;
    return (double)(priority_queue_time_s(demand, status) + demand->walltime_s) /
           MAX(demand->walltime_s, least_s);
}

/* It climbs steeply as the value nears its target, and stays at the top beyond. */
static double urgency(double value, double target)
{
    double gap = MAX(0.0001, target - value);
    return target > 0 ? 1 / (gap * gap) : 0;
}

static double gres_points(const struct job_demand *demand)
{
    struct gres_weights weights = site_policy_of(demand)->config->priority.gres_weights;
    double points = 0;
    for (size_t i = 0; demand->has_gres && i < weights.n_items; i++)
        points +=
            (double)weights.items[i]->rate * (double)demand_gres(demand, weights.items[i]->name);
    return points;
}

static double factor_value(const struct job_demand *demand, const Waka__JobStatus *status,
                           enum priority_factor factor)
{
    const struct job_policy *job_policy = demand->policy;
    struct credential *const *credentials = job_policy->credentials;
    switch (factor) {
    case FACTOR_USER ... FACTOR_QOS:
        return credentials[factor - FACTOR_USER]->settings->priority;
    case FACTOR_FS_USER ... FACTOR_FS_QOS:
        return fairshare_deviation(job_policy->site_policy, credentials[factor - FACTOR_FS_USER]);
    case FACTOR_FS_TREE:
        return job_policy->member ? share_tree_rank(job_policy->site_policy, job_policy->account,
                                                    job_policy->member)
                                  : 0;
    case FACTOR_NODES:
        return demand_amount(demand, MEASURE_NODES);
    case FACTOR_PROCS:
        return demand->procs;
    case FACTOR_MEMORY:
        return demand->memory_mb;
    case FACTOR_PROC_SECONDS:
        return demand_amount(demand, MEASURE_PROC_SECONDS);
    case FACTOR_WALLTIME:
        return demand->walltime_s;
    case FACTOR_PE:
        return (double)demand_amount(demand, MEASURE_PE) / PE_SCALE;
    case FACTOR_GPUS:
        return (double)demand_gres(demand, GRES_GPUS);
    case FACTOR_GRES:
        return gres_points(demand);
    case FACTOR_USER_PROCS:
        return credentials[CREDENTIAL_USER]->running_procs;
    case FACTOR_USER_JOBS:
        return credentials[CREDENTIAL_USER]->running_jobs;
    case FACTOR_QUEUE_TIME:
        return priority_queue_time_s(demand, status) / 60.0;
    case FACTOR_XFACTOR:
        return expansion_factor(demand, status);
    case FACTOR_BYPASS:
        return status->bypasses;
    case FACTOR_SOFT_VIOLATION:
        return limits_would_pass_soft(demand);
    case FACTOR_TARGET_XFACTOR:
        return urgency(expansion_factor(demand, status),
                       credentials[CREDENTIAL_QOS]->settings->xfactor_target);
    default:
        return urgency(priority_queue_time_s(demand, status) / 60.0,
                       credentials[CREDENTIAL_QOS]->settings->queue_time_target_s / 60.0);
    }
}

static struct weight factor_weight(const struct job_policy *job_policy, enum priority_factor factor)
{
    struct weight weight = job_policy->site_policy->config->priority.factors[factor];
    if (!job_policy->site_policy->has_qos_weights)
        return weight;
    const struct credential_settings *qos = job_policy->credentials[CREDENTIAL_QOS]->settings;
    weight.weight += factor == FACTOR_QUEUE_TIME ? qos->queue_time_weight
                     : factor == FACTOR_XFACTOR  ? qos->xfactor_weight
                                                 : 0;
    return weight;
}

static double weigh(struct weight weight, double value)
{
    return weight.weight * (weight.cap && value > weight.cap ? weight.cap : value);
}

static void add_factors(const struct job_demand *demand, const Waka__JobStatus *status,
                        uint32_t factors, double sums[COMPONENTS])
{
    for (; factors; factors &= factors - 1) {
        enum priority_factor factor = __builtin_ctz(factors);
        sums[priority_component_of(factor)] +=
            weigh(factor_weight(demand->policy, factor), factor_value(demand, status, factor));
    }
}

static void weigh_components(const struct job_demand *demand, const Waka__JobStatus *status,
                             double points[COMPONENTS])
{
    struct job_policy *job_policy = demand->policy;
    const struct policy *policy = job_policy->site_policy;
    if (job_policy->summed_in_pass != policy->pass) {
        job_policy->summed_in_pass = policy->pass;
        memset(job_policy->common_sums, 0, sizeof job_policy->common_sums);
        add_factors(demand, status, policy->weighted_factors & COMMON_FACTORS,
                    job_policy->common_sums);
    }
    memcpy(points, job_policy->common_sums, sizeof job_policy->common_sums);
    add_factors(demand, status, policy->weighted_factors & ~COMMON_FACTORS, points);
    for (enum priority_component component = 0; component < COMPONENTS; component++)
        points[component] =
            weigh(policy->config->priority.components[component], points[component]);
}

int64_t priority_of(const struct job_demand *demand, const Waka__JobStatus *status)
{
    if (status->system_priority)
        return PRIORITY_MAX + status->system_priority;

    double points[COMPONENTS], total = status->priority_offset;
    weigh_components(demand, status, points);
    for (enum priority_component component = 0; component < COMPONENTS; component++)
        total += points[component];
    double least = site_policy_of(demand)->config->priority.allow_negative ? -PRIORITY_MAX : 1;
    return (int64_t)CLAMP(total, least, PRIORITY_MAX);
}

void priority_explain(const struct job_demand *demand, const Waka__JobStatus *status,
                      struct priority_parts *parts)
{
    weigh_components(demand, status, parts->components);
    for (enum priority_factor factor = 0; factor < FACTORS; factor++) {
        parts->values[factor] = factor_value(demand, status, factor);
        parts->counts[factor] = site_policy_of(demand)->weighted_factors & BIT(factor);
        parts->weights[factor] = factor_weight(demand->policy, factor).weight;
    }
}
