#include "sched/policy/policy.h"

#include "proto/base/idioms.h"
#include "sched/model/job.h"
#include "sched/policy/access.h"
#include "sched/policy/charge_rate.h"
#include "sched/policy/fairshare.h"
#include "sched/policy/groups.h"
#include "sched/policy/host_limits.h"
#include "sched/policy/internal.h"
#include "sched/policy/limit_rules.h"
#include "sched/policy/limits.h"
#include "sched/policy/priority.h"
#include "sched/policy/reserved_usage.h"
#include "sched/policy/usage.h"

/* How often a queue whose order drifts with time is looked at again. */
#define DRIFT_INTERVAL_S 60

struct policy *policy_for_admission(const struct model *model)
{
    struct arena *arena = arena_new();
    struct policy *policy = arena_struct(arena, struct policy, model, model->config,
                                         model->config_changes, arena, .next_relief_s = NEVER_S);
    policy->job_policies = arena_table(arena, job_hash_credentials, job_equal_credentials);
    policy->credentials = arena_table_full(arena, g_str_hash, g_str_equal, g_free, g_free);
    policy->limit_usages =
        arena_table_full(arena, g_str_hash, g_str_equal, g_free, (GDestroyNotify)limit_usage_free);
    policy->beyond_soft_idle = arena_table(arena, NULL, NULL);
    policy->trial.whole_nodes = arena_table(arena, NULL, NULL);
    policy->node_kinds = arena_list(arena);
    policy->overridden_gres = arena_keep(arena, g_ptr_array_new_null_terminated(0, NULL, true),
                                         (GDestroyNotify)g_ptr_array_unref);
    g_hash_table_foreach(model->config->credentials[CREDENTIAL_QOS], limit_rules_note_settings,
                         policy);
    return policy;
}

static gboolean is_unshared(void *name, void *settings, void *data)
{
    return ((struct node_settings *)settings)->access >= WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB;
}

struct policy *policy_new(const struct model *model)
{
    struct policy *policy = policy_for_admission(model);
    const struct config *config = model->config;
    policy->has_unshared_nodes = g_hash_table_find(config->nodes, is_unshared, NULL) != NULL;
    policy->has_limits |= model->config->quota_sets->len > 0;
    for (enum credential_kind kind = 0; kind < CREDENTIAL_QOS; kind++)
        g_hash_table_foreach(model->config->credentials[kind], limit_rules_note_settings, policy);
    priority_note_settings(policy);
    return policy;
}

void policy_free(struct policy *policy)
{
    arena_free(policy->arena);
}

/* A job's policy outlives the job that it was made for. */
static void set_key(struct job_policy *job_policy, const Waka__JobSpec *spec)
{
    struct arena *arena = job_policy->site_policy->arena;
    char **groups = arena_array(arena, char *, group_count(spec));
    for (size_t i = 0; i < group_count(spec); i++)
        groups[i] = arena_printf(arena, "%s", group_at(spec, i));
    job_policy->groups = (const char **)groups;
    job_policy->key =
        (Waka__JobSpec){.user = (char *)job_policy->credentials[CREDENTIAL_USER]->name,
                        .group = groups[0],
                        .other_groups = groups + 1,
                        .n_other_groups = spec->n_other_groups,
                        .account = (char *)job_policy->credentials[CREDENTIAL_ACCOUNT]->name,
                        .queue = (char *)job_policy->credentials[CREDENTIAL_CLASS]->name,
                        .qos = (char *)job_policy->credentials[CREDENTIAL_QOS]->name};
}

static void list_credentials(struct job_policy *job_policy, const Waka__JobSpec *spec)
{
    struct policy *policy = job_policy->site_policy;
    size_t count;
    g_autofree struct credential_name *names =
        job_credentials_named(policy->config, spec, counted_group(policy->config, spec), &count);
    g_assert(count >= CREDENTIAL_KINDS);
    job_policy->credentials = arena_array(policy->arena, struct credential *, count + 1);
    for (size_t i = 0; i < count; i++) {
        g_assert(i >= CREDENTIAL_KINDS || names[i].kind == i);
        job_policy->credentials[i] =
            names[i].account ? job_credentials_of_account(policy, names[i].account)
                             : job_credentials_find(policy, names[i].kind, names[i].name);
    }
}

static struct job_policy *new_job_policy(struct policy *policy, const Waka__JobSpec *spec,
                                         bool is_on_own_nodes)
{
    struct job_policy *job_policy =
        arena_struct(policy->arena, struct job_policy, .site_policy = policy);
    list_credentials(job_policy, spec);
    const struct account *account = job_policy->account =
        job_policy->credentials[CREDENTIAL_ACCOUNT]->account;
    job_policy->is_on_own_nodes = is_on_own_nodes;
    job_policy->has_own_nodes = account && account->owns_nodes && !is_on_own_nodes;
    if (policy->config->fairshare.by_tree)
        job_policy->member = job_credentials_member(policy, account, spec->user);
    job_policy->flags = policy->config->system.flags;
    for_each_credential (credential, job_policy->credentials)
        job_policy->flags |= credential->settings->flags;
    set_key(job_policy, spec);
    job_policy->qos_priority = job_policy->credentials[CREDENTIAL_QOS]->settings->priority;
    job_policy->bucket = config_bucket_of(policy->config, spec->qos);
    job_policy->user = job_policy->credentials[CREDENTIAL_USER]->name;
    job_policy->class = job_policy->credentials[CREDENTIAL_CLASS]->settings;

    struct access partitions = access_to_partitions(policy->arena, policy->config, spec);
    job_policy->partitions = partitions.names;
    job_policy->preferred_partition = partitions.preferred;
    limit_rules_collect(job_policy);
    return job_policy;
}

struct job_demand policy_demand(struct policy *policy, const Waka__JobSpec *spec)
{
    g_assert(policy->config_changes == policy->model->config_changes);
    struct job_policy *job_policy = g_hash_table_lookup(policy->job_policies, spec);
    if (!job_policy) {
        job_policy = new_job_policy(policy, spec, false);
        g_hash_table_insert(policy->job_policies, &job_policy->key, job_policy);
    }
    struct job_demand demand = demand_of_spec(spec);
    demand.policy = job_policy;
    if (demand.has_split)
        demand_fit_to_nodes(&demand);
    demand.has_host_limits = job_policy->limited && host_limits_apply(&demand);
    if (job_policy->funds)
        demand.charge_rate = charge_rate_at_most(policy->config, spec);
    return demand;
}

struct job_demand policy_demand_on_own_nodes(struct job_demand demand)
{
    struct job_policy *usual = demand.policy;
    if (!usual->has_own_nodes)
        return demand;
    if (!usual->on_own_nodes)
        usual->on_own_nodes = new_job_policy(usual->site_policy, &usual->key, true);
    demand.policy = usual->on_own_nodes;
    demand.has_host_limits = host_limits_apply(&demand);
    return demand;
}

static void reset_limit_usage(void *key, void *usage, void *data)
{
    limit_usage_reset(usage);
}

static void reset_credential(void *key, void *value, void *data)
{
    struct credential *credential = value;
    credential->running_jobs = credential->running_procs = 0;
    credential->usage = 0;
    credential->has_rows = false;
}

static void count_active_job(struct policy *policy, const struct job *job)
{
    struct job_demand demand = policy_demand(policy, job->spec);
    if (demand.policy->has_own_nodes && job->status->charge && job->status->charge->is_on_own_nodes)
        demand = policy_demand_on_own_nodes(demand);
    demand = demand_of_run(demand, job->status->shares, job->status->n_shares);
    struct credential *user = demand.policy->credentials[CREDENTIAL_USER];
    user->running_jobs++;
    user->running_procs += demand.procs;
    if (demand.policy->limited)
        limits_charge_active(&demand, job->status);
    fairshare_accrue(&demand, job->status);
}

void policy_begin(struct policy *policy, int64_t now_s)
{
    policy->pass++;
    policy->now_s = now_s;
    policy->usage_period = usage_period(policy->config, now_s);
    policy->next_relief_s = NEVER_S;
    policy->size.known = false;
    g_ptr_array_set_size(policy->node_kinds, 0);

    uint32_t factors_of_use = 1u << FACTOR_USER_PROCS | 1u << FACTOR_USER_JOBS;
    if (!policy->has_limits && !(policy->weighted_factors & factors_of_use) &&
        policy->config->fairshare.policy == FAIRSHARE_OFF)
        return;

    g_hash_table_remove_all(policy->beyond_soft_idle);
    g_hash_table_foreach(policy->limit_usages, reset_limit_usage, NULL);
    g_hash_table_foreach(policy->credentials, reset_credential, NULL);
    reset_credential(NULL, &policy->everybody, NULL);
    for_each_job (job, policy->model->active)
        count_active_job(policy, job);
    reserved_usage_charge(policy);
}

void policy_follow_usage(struct policy *policy, const char *row_name)
{
    struct credential *credential = g_str_equal(row_name, USAGE_OF_ALL)
                                        ? &policy->everybody
                                        : g_hash_table_lookup(policy->credentials, row_name);
    if (credential)
        credential->stored_in_period = 0;
}

int64_t policy_next_relief_s(const struct policy *policy)
{
    return policy->next_relief_s;
}

int64_t policy_next_drift_s(const struct policy *policy)
{
    int64_t drift_s = policy->now_s - policy->now_s % DRIFT_INTERVAL_S + DRIFT_INTERVAL_S;
    return g_tree_nnodes(policy->model->queued) > 0 && priority_order_drifts(policy) ? drift_s
                                                                                     : NEVER_S;
}
