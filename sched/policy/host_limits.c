/* Limits that depend on where a job runs. Its cluster-wide tokens count on its first node. */
#include "sched/policy/internal.h"

#define for_each_rule_on(bounds, claim, node)                                                      \
    for (unsigned cursor = 0; ((bounds) = quotas_next_on(terms_of(claim), node, &cursor));)

static int64_t amount_in(const struct applied_limit *bound, const Waka__Resources *resources)
{
    if (bound->gres)
        return gres_count(resources->gres, resources->n_gres, bound->gres);
    return bound->measure == MEASURE_MEMORY_MB ? resources->memory_mb : resources->procs;
}

static int64_t tokens_of(const struct applied_limit *bound, const struct job_demand *claim,
                         bool is_first_node)
{
    if (!bound->gres || !is_first_node)
        return 0;
    return gres_count(claim->spec->tokens, claim->spec->n_tokens, bound->gres);
}

void limits_trial_begin(const struct job_demand *claim, int64_t start_s)
{
    struct policy *policy = terms_of(claim)->policy;
    policy->trial.number++;
    policy->trial.start_s = start_s;
    policy->trial.has_node = false;
}

static uint32_t units_under(const struct applied_limit *bound, const struct job_demand *claim,
                            const Waka__Resources *unit, uint32_t count, struct limit_obstacle *why)
{
    const struct policy *policy = terms_of(claim)->policy;
    struct limit_usage *limit_usage = bound->limit_usage;
    if (limit_usage->trial != policy->trial.number) {
        limit_usage->trial = policy->trial.number;
        limit_usage->trial_amount = 0;
    }
    int64_t each = amount_in(bound, unit);
    int64_t before = limit_usage->trial_amount + tokens_of(bound, claim, !policy->trial.has_node);
    int64_t wanted = before + each * count;
    if (wanted == 0)
        return count;

    int64_t at_s, start_s = policy->trial.start_s;
    int64_t room = bound->hard -
                   profile_peak(&limit_usage->profile, start_s, start_s + claim->walltime_s, &at_s);
    if (wanted <= room)
        return count;
    if (why)
        *why = (struct limit_obstacle){bound, bound->hard, wanted, at_s};
    return room > before ? (room - before) / each : 0;
}

uint32_t limits_trial_take(const struct job_demand *claim, const struct node *node,
                           const Waka__Resources *unit, uint32_t count, struct limit_obstacle *why)
{
    struct policy *policy = terms_of(claim)->policy;
    GArray *bounds;
    for_each_rule_on (bounds, claim, node)
        for_each_bound (bound, bounds)
            count = count ? units_under(bound, claim, unit, count, why) : 0;
    if (count == 0)
        return 0;

    for_each_rule_on (bounds, claim, node)
        for_each_bound (bound, bounds)
            bound->limit_usage->trial_amount +=
                amount_in(bound, unit) * count + tokens_of(bound, claim, !policy->trial.has_node);
    policy->trial.has_node = true;
    return count;
}

bool limits_allow_shares(const struct job_demand *claim, int64_t start_s,
                         Waka__Share *const *shares, size_t share_count, struct limit_obstacle *why)
{
    if (!claim->standing->bound_to_hosts)
        return true;

    limits_trial_begin(claim, start_s);
    for (size_t i = 0; i < share_count; i++) {
        const struct node *node = model_node(terms_of(claim)->policy->model, shares[i]->node);
        if (node && !limits_trial_take(claim, node, shares[i]->resources, 1, why))
            return false;
    }
    return true;
}

void placement_charge(const struct job_demand *claim, struct charge charge,
                      Waka__Share *const *shares, size_t share_count)
{
    for (size_t i = 0; i < share_count; i++) {
        const struct node *node = model_node(terms_of(claim)->policy->model, shares[i]->node);
        GArray *bounds;
        for_each_rule_on (bounds, claim, node) {
            for_each_bound (bound, bounds) {
                charge.amount =
                    amount_in(bound, shares[i]->resources) + tokens_of(bound, claim, i == 0);
                profile_add(&bound->limit_usage->profile, charge);
            }
        }
    }
}

static void refund_bounds(void *host, void *bounds, void *payer)
{
    for_each_bound (bound, (GArray *)bounds)
        profile_remove_payer(&bound->limit_usage->profile, payer);
}

void placement_refund(const struct job_demand *claim)
{
    const GArray *rules = terms_of(claim)->host_rules;
    for (unsigned i = 0; i < rules->len; i++)
        g_hash_table_foreach(g_array_index(rules, struct host_rule, i).bounds_of_host,
                             refund_bounds, (void *)claim->spec);
}
