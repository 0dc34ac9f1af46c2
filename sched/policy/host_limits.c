#include "sched/policy/host_limits.h"

#include "proto/base/loops.h"
#include "sched/model/job_checks.h"
#include "sched/model/split.h"
#include "sched/policy/account_limits.h"
#include "sched/policy/charge_rate.h"
#include "sched/policy/internal.h"
#include "sched/policy/quotas.h"
#include "sched/policy/reserved_usage.h"
#include "sched/policy/whole_nodes.h"
#include "sched/resource/gres.h"

/* Each may cost a walk over all the nodes. */
enum {
    CHUNKS_CHECKED_MAX = 16
};

#define for_each_rule_on(limits, demand, node)                                                     \
    for (unsigned cursor = 0; ((limits) = quotas_next_on((demand)->policy, node, &cursor));)

/* The same, after the job's limits on types, which limits.c charges. */
#define for_each_list_on(limits, demand, node)                                                     \
    for (unsigned cursor = 0, step = !(demand)->policy->type_limits;                               \
         ((limits) = step++ ? quotas_next_on((demand)->policy, node, &cursor)                      \
                            : (demand)->policy->type_limits);)

static int64_t amount_in(const struct applied_limit *applied, const Waka__Resources *resources)
{
    if (applied->gres)
        return gres_count_called(resources->gres, resources->n_gres, applied->gres);
    return applied->measure == MEASURE_MEMORY_MB ? resources->memory_mb : resources->procs;
}

/* How much of a unit may turn out to be of the type, though it does not name that. */
static int64_t amount_of_any_type(const char *type, const Waka__Resources *unit)
{
    char base[JOB_WORD_BYTES_MAX + 1];
    g_strlcpy(base, type, MIN(sizeof base, gres_base_length(type) + 1));
    int64_t amount = 0;
    for (size_t i = 0; i < unit->n_gres; i++)
        if (!gres_has_type(unit->gres[i]->name) && gres_is_called(unit->gres[i]->name, base))
            amount += unit->gres[i]->count;
    return amount;
}

static bool has_whole_node_limits(const struct job_demand *demand)
{
    return demand->policy->counts_whole_nodes && whole_nodes_may_be_taken(demand);
}

bool host_limits_apply(const struct job_demand *demand)
{
    const struct job_policy *job_policy = demand->policy;
    if (account_limits_depend_on_nodes(demand) || has_whole_node_limits(demand))
        return true;
    if (job_policy->host_rules->len || !demand->has_gres || !job_policy->type_limits)
        return job_policy->host_rules->len > 0;
    for_each_limit (applied, job_policy->type_limits)
        for (size_t i = 0; i < demand->spec->n_chunks; i++)
            for_each_need (need, demand->spec->chunks[i])
                if (amount_of_any_type(applied->gres, need->each))
                    return true;
    return false;
}

/* Types are chosen only once a job is placed. Until then, under a limit on a type that the node
 * has, what may be of any type counts as being of that one. */
static int64_t amount_at_most(const struct applied_limit *applied, const struct node *node,
                              const Waka__Resources *unit)
{
    int64_t amount = amount_in(applied, unit);
    if (!applied->gres || !gres_has_type(applied->gres) || !node ||
        !amount_in(applied, node->profile->capacity))
        return amount;
    return amount + amount_of_any_type(applied->gres, unit);
}

/* How many of the chunk's units the node could hold, by its generic resources and the job's limits
 * on types. `exempt` is one of those that is left out. */
static int64_t units_by_gres(const struct job_demand *demand, const Waka__Chunk *chunk,
                             const struct node *node, const struct applied_limit *exempt)
{
    int64_t units = chunk_is_spread(chunk) ? 1 : chunk->count;
    for (size_t i = 0; i < chunk->unit->n_gres; i++) {
        const Waka__Gres *gres = chunk->unit->gres[i];
        units = MIN(units, (int64_t)(gres_count_in(node->profile->capacity, gres->name) /
                                     MAX(gres->count, 1)));
    }
    for_each_limit (applied, demand->policy->type_limits)
        if (units && applied != exempt &&
            amount_at_most(applied, node, chunk->unit) > applied->hard)
            return 0;
    return units;
}

/* The least of a chunk that must be of the limit's type, as nodes without it cannot hold more. */
static int64_t amount_forced(const struct job_demand *demand, const Waka__Chunk *chunk,
                             const struct applied_limit *applied)
{
    const struct model *model = site_policy_of(demand)->model;
    int64_t each = amount_of_any_type(applied->gres, chunk->unit), left = chunk->count;
    bool fits_the_type = false;
    for (unsigned i = 0; each && left > 0 && i < model->nodes->len; i++) {
        const struct node *node = model_node_at(model, i);
        int64_t units = units_by_gres(demand, chunk, node, applied);
        if (amount_in(applied, node->profile->capacity))
            fits_the_type |= units > 0;
        else
            left -= units;
    }
    return fits_the_type ? MAX(left, 0) * each : 0;
}

bool host_limits_ever_allow(const struct job_demand *demand, struct limit_obstacle *why)
{
    const Waka__JobSpec *spec = demand->spec;
    if (!demand->has_host_limits || !demand->policy->type_limits)
        return true;
    for_each_limit (applied, demand->policy->type_limits) {
        int64_t wanted = demand_gres(demand, applied->gres), most = wanted;
        for (size_t i = 0; i < spec->n_chunks; i++)
            most +=
                spec->chunks[i]->count * amount_of_any_type(applied->gres, spec->chunks[i]->unit);
        for (size_t i = 0; most > applied->hard && i < MIN(spec->n_chunks, CHUNKS_CHECKED_MAX); i++)
            wanted += amount_forced(demand, spec->chunks[i], applied);
        if (wanted > applied->hard) {
            *why = (struct limit_obstacle){
                applied, applied->hard, wanted, {site_policy_of(demand)->now_s}};
            return false;
        }
    }
    return true;
}

static int64_t tokens_of(const struct applied_limit *applied, const struct job_demand *demand,
                         bool is_first_node)
{
    if (!applied->gres || !is_first_node)
        return 0;
    return gres_count_called(demand->spec->tokens, demand->spec->n_tokens, applied->gres);
}

void host_limits_begin(const struct job_demand *demand, int64_t start_s)
{
    struct policy *policy = site_policy_of(demand);
    policy->trial.number++;
    policy->trial.start_s = start_s;
    policy->trial.has_node = false;
    policy->trial.extra_procs = 0;
    g_hash_table_remove_all(policy->trial.whole_nodes);
}

static struct limit_usage *usage_in_trial(const struct applied_limit *applied,
                                          const struct policy *policy)
{
    struct limit_usage *usage = applied->usage;
    if (usage->trial != policy->trial.number) {
        usage->trial = policy->trial.number;
        usage->trial_amount = usage->trial_extra = 0;
    }
    return usage;
}

static uint32_t units_under(const struct applied_limit *applied, const struct job_demand *demand,
                            int64_t each, uint32_t count, struct limit_obstacle *why)
{
    const struct policy *policy = site_policy_of(demand);
    struct limit_usage *usage = usage_in_trial(applied, policy);
    int64_t before = usage->trial_amount + tokens_of(applied, demand, !policy->trial.has_node);
    int64_t wanted = before + each * count;
    if (wanted == 0)
        return count;

    int64_t at_s, start_s = policy->trial.start_s;
    int64_t room =
        applied->hard - profile_peak(&usage->profile, start_s, start_s + demand->walltime_s, &at_s);
    if (wanted <= room)
        return count;
    if (why)
        *why = (struct limit_obstacle){applied, applied->hard, wanted, {at_s}};
    return room > before ? (room - before) / each : 0;
}

/* What the trial would count beyond what the job asks for, with these units too. A job with a split
 * asks for the least that its nodes can come to, so only what they have beyond that is extra. */
static int64_t extra_with(const struct applied_limit *applied, const struct job_demand *demand,
                          const struct node *node, const Waka__Resources *unit, uint32_t count)
{
    const struct policy *policy = site_policy_of(demand);
    int64_t counted = amount_at_most(applied, node, unit) * count;
    if (whole_node_is_taken(policy->config, demand->spec, node))
        counted = g_hash_table_contains(policy->trial.whole_nodes, node)
                      ? 0
                      : whole_nodes_amount_in(applied, node->profile->capacity);
    int64_t asked = !demand->has_split       ? whole_nodes_amount_in(applied, unit) * count
                    : policy->trial.has_node ? 0
                                             : whole_nodes_asked(applied, demand);
    return usage_in_trial(applied, policy)->trial_extra + counted - asked;
}

static bool whole_node_fits(const struct job_demand *demand, const struct node *node,
                            const Waka__Resources *unit, uint32_t count, struct limit_obstacle *why)
{
    int64_t at_s, start_s = site_policy_of(demand)->trial.start_s;
    for_each_limit (applied, demand->policy->limits[LIMIT_RUNNING]) {
        if (!applied->counts_whole_nodes || reserved_usage_covers(applied, demand))
            continue;
        int64_t extra = extra_with(applied, demand, node, unit, count);
        struct usage_profile *profile = &applied->usage->profile;
        struct charge charge = {start_s, start_s + demand->walltime_s,
                                whole_nodes_rate(applied, demand, extra), CHARGE_RUN, demand->spec};
        if (extra <= 0 || profile_fits(profile, &charge, applied->hard, &at_s))
            continue;
        if (why)
            *why = (struct limit_obstacle){
                applied, applied->hard, profile_weigh(profile, &charge, at_s), {at_s}};
        return false;
    }
    return true;
}

static void take_whole_node(const struct job_demand *demand, const struct node *node,
                            const Waka__Resources *unit, uint32_t count)
{
    for_each_limit (applied, demand->policy->limits[LIMIT_RUNNING])
        if (applied->counts_whole_nodes)
            applied->usage->trial_extra = extra_with(applied, demand, node, unit, count);
    g_hash_table_add(site_policy_of(demand)->trial.whole_nodes, (void *)node);
}

/* A node that two of a job's chunks share counts twice, which errs on the safe side. */
static bool pay_for_node(const struct job_demand *demand, const struct node *node, int64_t asked,
                         struct limit_obstacle *why)
{
    struct policy *policy = site_policy_of(demand);
    if (!account_limits_depend_on_nodes(demand))
        return true;
    int64_t procs =
        policy->trial.extra_procs + charge_extra_procs(policy->config, demand->spec, node, asked);
    struct job_demand whole = account_limits_with_extra_procs(*demand, procs);
    if (procs && !account_limits_allow(&whole, why))
        return false;
    policy->trial.extra_procs = procs;
    return true;
}

uint32_t host_limits_take(const struct job_demand *demand, const struct node *node,
                          const Waka__Resources *unit, uint32_t count, struct limit_obstacle *why)
{
    struct policy *policy = site_policy_of(demand);
    g_assert(policy->trial.number > 0);
    GArray *limits;
    for_each_list_on (limits, demand, node)
        for_each_limit (applied, limits)
            count = count ? units_under(applied, demand, amount_at_most(applied, node, unit), count,
                                        why)
                          : 0;
    bool may_be_whole = has_whole_node_limits(demand);
    if (count == 0 || (may_be_whole && !whole_node_fits(demand, node, unit, count, why)) ||
        !pay_for_node(demand, node, (int64_t)unit->procs * count, why))
        return 0;

    if (may_be_whole)
        take_whole_node(demand, node, unit, count);
    for_each_list_on (limits, demand, node)
        for_each_limit (applied, limits)
            applied->usage->trial_amount += amount_at_most(applied, node, unit) * count +
                                            tokens_of(applied, demand, !policy->trial.has_node);
    policy->trial.has_node = true;
    return count;
}

bool host_limits_allow_shares(const struct job_demand *demand, int64_t start_s,
                              Waka__Share *const *shares, size_t share_count,
                              struct limit_obstacle *why)
{
    if (!demand->has_host_limits)
        return true;

    host_limits_begin(demand, start_s);
    for (size_t i = 0; i < share_count; i++) {
        const struct node *node = model_node(site_policy_of(demand)->model, shares[i]->node);
        if (node && !host_limits_take(demand, node, shares[i]->resources, 1, why))
            return false;
    }
    return true;
}

int64_t host_limits_rate_on(const struct applied_limit *applied, const struct job_demand *demand,
                            Waka__Share *const *shares, size_t share_count)
{
    if (reserved_usage_covers(applied, demand))
        return 0;
    const struct model *model = site_policy_of(demand)->model;
    bool may_be_whole = applied->counts_whole_nodes && whole_nodes_may_be_taken(demand);
    if (!may_be_whole && !applied->gres)
        return demand_rate(demand, applied->measure);
    int64_t extra = -whole_nodes_asked(applied, demand);
    for (size_t i = 0; i < share_count; i++) {
        const struct node *node = may_be_whole ? model_node(model, shares[i]->node) : NULL;
        bool is_whole = node && whole_node_is_taken(model->config, demand->spec, node);
        extra += whole_nodes_amount_in(applied,
                                       is_whole ? node->profile->capacity : shares[i]->resources);
    }
    return whole_nodes_rate(applied, demand, MAX(extra, 0));
}

void host_limits_charge(const struct job_demand *demand, struct charge charge,
                        Waka__Share *const *shares, size_t share_count)
{
    for (size_t i = 0; i < share_count; i++) {
        const struct node *node = model_node(site_policy_of(demand)->model, shares[i]->node);
        GArray *limits;
        for_each_rule_on (limits, demand, node) {
            for_each_limit (applied, limits) {
                charge.amount =
                    amount_in(applied, shares[i]->resources) + tokens_of(applied, demand, i == 0);
                profile_add(&applied->usage->profile, charge);
            }
        }
    }
}

static void refund_limits(void *host, void *limits, void *payer)
{
    for_each_limit (applied, (GArray *)limits)
        profile_remove_payer(&applied->usage->profile, payer);
}

void host_limits_refund(const struct job_demand *demand)
{
    const GArray *rules = demand->policy->host_rules;
    for_each_item (const struct host_rule, rule, rules)
        g_hash_table_foreach(rule->limits_of_host, refund_limits, (void *)demand->spec);
}
