#include "sched/policy/policy.h"

#include <math.h>
#include <string.h>

#include "sched/policy/access.h"
#include "sched/policy/groups.h"
#include "sched/policy/internal.h"
#include "sched/text/units.h"

/* How often a queue whose order drifts with time is looked at again. */
#define DRIFT_INTERVAL_S 60

void names_of_spec(const struct config *config, const Waka__JobSpec *spec,
                   const char *names[CREDENTIAL_KINDS])
{
    names[CREDENTIAL_USER] = spec->user;
    names[CREDENTIAL_GROUP] = counted_group(config, spec);
    names[CREDENTIAL_ACCOUNT] = spec->account;
    names[CREDENTIAL_CLASS] = spec->queue;
    names[CREDENTIAL_QOS] = spec->qos;
}

static guint hash_credentials(const void *key)
{
    const Waka__JobSpec *spec = key;
    const char *const names[] = {spec->user, spec->group, spec->account, spec->queue, spec->qos};
    guint hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        hash = hash * 1000003 + g_str_hash(names[i]);
    return hash;
}

static gboolean equal_credentials(const void *left_key, const void *right_key)
{
    const Waka__JobSpec *left = left_key, *right = right_key;
    bool is_equal = g_str_equal(left->user, right->user) &&
                    g_str_equal(left->account, right->account) &&
                    g_str_equal(left->queue, right->queue) && g_str_equal(left->qos, right->qos) &&
                    group_count(left) == group_count(right);
    for (size_t i = 0; is_equal && i < group_count(left); i++)
        is_equal = g_str_equal(group_at(left, i), group_at(right, i));
    return is_equal;
}

static void free_terms(void *data)
{
    struct terms *terms = data;
    for (enum bound_kind kind = 0; kind < BOUND_KINDS; kind++)
        g_array_unref(terms->bounds[kind]);
    g_array_unref(terms->host_rules);
    g_free(terms);
}

static void free_limit_usage(void *data)
{
    struct limit_usage *limit_usage = data;
    profile_destroy(&limit_usage->profile);
    limit_usage_clear_line(limit_usage);
    g_free(limit_usage);
}

struct policy *policy_for_admission(const struct model *model)
{
    struct policy *policy = g_new0(struct policy, 1);
    policy->model = model;
    policy->config = model->config;
    policy->config_changes = model->config_changes;
    policy->arena = arena_new();
    policy->terms = g_hash_table_new_full(hash_credentials, equal_credentials, NULL, free_terms);
    policy->credentials = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    policy->limit_usages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_limit_usage);
    policy->beyond_soft_idle = g_hash_table_new(NULL, NULL);
    policy->next_relief_s = NEVER_S;
    g_hash_table_foreach(model->config->credentials[CREDENTIAL_QOS], bounds_survey, policy);
    return policy;
}

struct policy *policy_new(const struct model *model)
{
    struct policy *policy = policy_for_admission(model);
    policy->has_limits |= model->config->quota_sets->len > 0;
    for (enum credential_kind kind = 0; kind < CREDENTIAL_QOS; kind++)
        g_hash_table_foreach(model->config->credentials[kind], bounds_survey, policy);
    priority_survey(policy);
    return policy;
}

void policy_free(struct policy *policy)
{
    g_hash_table_unref(policy->terms);
    g_hash_table_unref(policy->credentials);
    g_hash_table_unref(policy->limit_usages);
    g_hash_table_unref(policy->beyond_soft_idle);
    arena_free(policy->arena);
    g_free(policy);
}

struct credential *policy_credential(struct policy *policy, enum credential_kind kind,
                                     const char *name)
{
    g_autofree char *row_name = g_strconcat(credential_kind_name(kind), ":", name, NULL);
    struct credential *credential = g_hash_table_lookup(policy->credentials, row_name);
    if (credential)
        return credential;

    credential = g_new(struct credential, 1);
    *credential = (struct credential){.kind = kind,
                                      .name = strchr(row_name, ':') + 1,
                                      .row_name = row_name,
                                      .settings = config_credential(policy->config, kind, name)};
    g_hash_table_insert(policy->credentials, g_steal_pointer(&row_name), credential);
    return credential;
}

struct limit_usage *policy_limit_usage(struct policy *policy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *key = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    struct limit_usage *limit_usage = g_hash_table_lookup(policy->limit_usages, key);
    if (!limit_usage) {
        limit_usage = g_new0(struct limit_usage, 1);
        g_hash_table_insert(policy->limit_usages, g_steal_pointer(&key), limit_usage);
    }
    return limit_usage;
}

/* The terms outlive the job that they were made for. */
static void set_key(struct terms *terms, const Waka__JobSpec *spec)
{
    struct arena *arena = terms->policy->arena;
    char **groups = arena_array(arena, char *, group_count(spec));
    for (size_t i = 0; i < group_count(spec); i++)
        groups[i] = arena_printf(arena, "%s", group_at(spec, i));
    terms->groups = (const char **)groups;
    terms->key = (Waka__JobSpec){.user = (char *)terms->names[CREDENTIAL_USER],
                                 .group = groups[0],
                                 .other_groups = groups + 1,
                                 .n_other_groups = spec->n_other_groups,
                                 .account = (char *)terms->names[CREDENTIAL_ACCOUNT],
                                 .queue = (char *)terms->names[CREDENTIAL_CLASS],
                                 .qos = (char *)terms->names[CREDENTIAL_QOS]};
}

static struct terms *new_terms(struct policy *policy, const Waka__JobSpec *spec)
{
    const char *names[CREDENTIAL_KINDS];
    names_of_spec(policy->config, spec, names);
    struct terms *terms = g_new0(struct terms, 1);
    terms->policy = policy;
    terms->standing.flags = policy->config->system.flags;
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++) {
        struct credential *credential = policy_credential(policy, kind, names[kind]);
        terms->credentials[kind] = credential;
        terms->names[kind] = credential->name;
        terms->standing.flags |= credential->settings->flags;
    }
    set_key(terms, spec);
    terms->standing.qos_priority = terms->credentials[CREDENTIAL_QOS]->settings->priority;
    terms->standing.bucket = config_bucket_of(policy->config, names[CREDENTIAL_QOS]);
    terms->standing.user = terms->names[CREDENTIAL_USER];
    terms->standing.class = terms->credentials[CREDENTIAL_CLASS]->settings;

    struct access partitions = access_to_partitions(policy->arena, policy->config, spec);
    terms->standing.partitions = partitions.names;
    terms->standing.preferred_partition = partitions.preferred;
    bounds_collect(terms);
    return terms;
}

struct job_demand claim_of_spec(const Waka__JobSpec *spec)
{
    struct job_demand claim = {.spec = spec,
                               .walltime_s = CLAMP(spec->walltime_s, 1, DURATION_INFINITE_S),
                               .submitted_s = spec->submitted_s,
                               .names_reservation = *spec->reservation};
    for (size_t i = 0; i < spec->n_chunks; i++) {
        const Waka__Chunk *chunk = spec->chunks[i];
        claim.procs += chunk->count * chunk->unit->procs;
        claim.memory_mb += chunk->count * chunk->unit->memory_mb;
        if (chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE)
            claim.loose_procs += chunk->count * chunk->unit->procs;
        else
            claim.nodes += chunk->count;
    }
    return claim;
}

struct job_demand policy_claim(struct policy *policy, const Waka__JobSpec *spec)
{
    struct terms *terms = g_hash_table_lookup(policy->terms, spec);
    if (!terms) {
        terms = new_terms(policy, spec);
        g_hash_table_insert(policy->terms, &terms->key, terms);
    }
    struct job_demand claim = claim_of_spec(spec);
    claim.standing = &terms->standing;
    return claim;
}

struct cluster_size cluster_size_of(const struct model *model)
{
    struct cluster_size size = {.known = true, .widest_node_procs = 1};
    for (unsigned i = 0; i < model->nodes->len; i++) {
        const Waka__NodeProfile *profile = model_node_at(model, i)->profile;
        if (!profile)
            continue;
        size.procs += profile->capacity->procs;
        size.memory_mb += profile->capacity->memory_mb;
        size.widest_node_procs = MAX(size.widest_node_procs, profile->capacity->procs);
    }
    return size;
}

static const struct cluster_size *known_size(struct policy *policy)
{
    if (!policy->size.known)
        policy->size = cluster_size_of(policy->model);
    return &policy->size;
}

int64_t claim_equivalents(const struct job_demand *claim, const struct cluster_size *size)
{
    double memory_share = size->memory_mb ? (double)claim->memory_mb / size->memory_mb : 0;
    return llround(PE_SCALE * MAX(claim->procs, MIN(memory_share, 1) * size->procs));
}

/* Processors that may be anywhere count as the fewest nodes that could hold them. */
static int64_t claim_nodes(const struct job_demand *claim)
{
    if (claim->loose_procs == 0)
        return claim->nodes;
    int64_t widest = known_size(terms_of(claim)->policy)->widest_node_procs;
    return claim->nodes + (claim->loose_procs + widest - 1) / widest;
}

int64_t claim_rate(const struct job_demand *claim, enum measure measure)
{
    switch (measure) {
    case MEASURE_PROCS:
    case MEASURE_PROC_SECONDS:
        return claim->procs;
    case MEASURE_NODES:
        return claim_nodes(claim);
    case MEASURE_PE:
        return claim_equivalents(claim, known_size(terms_of(claim)->policy));
    case MEASURE_MEMORY_MB:
        return claim->memory_mb;
    default:
        return 1;
    }
}

int64_t claim_amount(const struct job_demand *claim, enum measure measure)
{
    return claim_rate(claim, measure) * (measure_declines(measure) ? claim->walltime_s : 1);
}

static void reset_limit_usage(void *key, void *value, void *data)
{
    struct limit_usage *limit_usage = value;
    profile_reset(&limit_usage->profile);
    limit_usage_clear_line(limit_usage);
    limit_usage->count = 0;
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
    struct job_demand claim = policy_claim(policy, job->spec);
    struct credential *user = terms_of(&claim)->credentials[CREDENTIAL_USER];
    user->running_jobs++;
    user->running_procs += claim.procs;
    if (claim.standing->limited)
        limits_charge_active(&claim, job->status);
    fairshare_accrue(&claim, job->status);
}

void policy_begin(struct policy *policy, int64_t now_s)
{
    policy->pass++;
    policy->now_s = now_s;
    policy->next_relief_s = NEVER_S;
    policy->size.known = false;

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
