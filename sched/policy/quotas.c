#include "sched/policy/quotas.h"

#include "proto/base/idioms.h"
#include "sched/policy/groups.h"
#include "sched/policy/internal.h"
#include "sched/resource/gres.h"
#include "sched/text/hostlist.h"

/* A job or a node, as a filter sees it. */
struct filter_subject {
    const char *name; /* "" if the job has none. */
    char *const *groups;
    size_t group_count;
    bool is_host;
};

static bool entry_matches(const char *entry, struct filter_subject candidate)
{
    if (*entry == '@')
        return texts_have(candidate.groups, candidate.group_count, entry + 1) ||
               (candidate.is_host && g_str_equal(entry, "@allhosts"));
    if (strpbrk(entry, "*?"))
        return *candidate.name && g_pattern_match_simple(entry, candidate.name);
    if (candidate.is_host)
        return host_has_name(candidate.name, entry) || host_has_name(entry, candidate.name);
    return strcmp(entry, candidate.name) == 0;
}

/* A list of nothing but exclusions passes everything else. */
static bool filter_passes(const struct quota_filter *filter, struct filter_subject candidate)
{
    bool lists_any = false, listed = false;
    for (char **entry = filter->entries; entry && *entry; entry++) {
        if (**entry == '!' && entry_matches(*entry + 1, candidate))
            return false;
        if (**entry != '!') {
            lists_any = true;
            listed = listed || entry_matches(*entry, candidate);
        }
    }
    return listed || !lists_any;
}

static struct filter_subject job_candidate(const struct job_policy *job_policy,
                                           enum quota_filter_kind kind)
{
    switch (kind) {
    case QUOTA_USERS:
        return (struct filter_subject){job_policy->credentials[CREDENTIAL_USER]->name,
                                       (char *const *)job_policy->groups,
                                       group_count(&job_policy->key)};
    case QUOTA_PROJECTS:
        return (struct filter_subject){job_policy->credentials[CREDENTIAL_ACCOUNT]->name};
    case QUOTA_QUEUES:
        return (struct filter_subject){job_policy->credentials[CREDENTIAL_CLASS]->name};
    default:
        return (struct filter_subject){""};
    }
}

static bool rule_matches_job(const struct quota_rule *rule, const struct job_policy *job_policy)
{
    for (enum quota_filter_kind kind = 0; kind < QUOTA_HOSTS; kind++)
        if (!filter_passes(&rule->filters[kind], job_candidate(job_policy, kind)))
            return false;
    return true;
}

static bool rule_depends_on_host(const struct quota_rule *rule)
{
    const struct quota_filter *hosts = &rule->filters[QUOTA_HOSTS];
    if (!hosts->entries)
        return false;
    return hosts->each || hosts->entries[1] ||
           (strcmp(*hosts->entries, "*") != 0 && strcmp(*hosts->entries, "@allhosts") != 0);
}

/* Which type a job gets is known only with its nodes. */
static bool rule_limits_a_type(const struct quota_rule *rule)
{
    for_each_item (const struct quota_limit, limit, rule->limits)
        if (gres_has_type(limit->name))
            return true;
    return false;
}

/* As qquota shows it: `users ann queues a,b`, or `everybody`. */
static char *describe_subject(const struct job_policy *job_policy, const struct quota_rule *rule,
                              const char *host)
{
    GString *text = g_string_new(NULL);
    for (enum quota_filter_kind kind = 0; kind < QUOTA_FILTER_COUNT; kind++) {
        const struct quota_filter *filter = &rule->filters[kind];
        if (!filter->entries)
            continue;
        g_autofree char *list = g_strjoinv(",", filter->entries);
        const char *one = kind == QUOTA_HOSTS ? host : job_candidate(job_policy, kind).name;
        g_string_append_printf(text, "%s%s %s", text->len ? " " : "", quota_filter_names[kind],
                               filter->each && *one ? one : list);
    }
    return g_string_free(text->len ? text : g_string_append(text, "everybody"), false);
}

static void set_quota_ceiling(struct applied_limit *applied, const struct quota_limit *limit,
                              const struct node *node)
{
    double amount = limit->constant;
    if (node)
        amount += limit->per_processor * node->profile->capacity->procs +
                  limit->per_memory_mb * node->profile->capacity->memory_mb;
    applied->soft = applied->hard = CLAMP(amount, 0, QUOTA_AMOUNT_MAX);
}

static void add_rule_limits(GArray *limits, const struct job_policy *job_policy,
                            const struct quota_set *set, const struct quota_rule *rule,
                            const char *host)
{
    struct policy *policy = job_policy->site_policy;
    struct applied_limit applied = {
        .subject = arena_keep(policy->arena, describe_subject(job_policy, rule, host), g_free),
        .rule = arena_printf(policy->arena, "%s/%s", set->name, rule->name),
        .origin = rule->place,
        .owner = rule->filters[QUOTA_USERS].each ? job_policy->credentials[CREDENTIAL_USER]
                                                 : (void *)rule};
    for_each_item (const struct quota_limit, limit, rule->limits) {
        applied.name = limit->name;
        applied.measure = limit->resource == QUOTA_MEMORY ? MEASURE_MEMORY_MB : MEASURE_PROCS;
        applied.gres = limit->resource == QUOTA_GRES ? limit->name : NULL;
        applied.usage = limit_usage_find(policy, "%p %s", (const void *)limit, applied.subject);
        set_quota_ceiling(&applied, limit, NULL);
        g_array_append_val(limits, applied);
    }
}

/* The first rule to match applies, so once one depends on the host, so do all after it. */
static void collect_set(struct job_policy *job_policy, const struct quota_set *set)
{
    bool by_host = false;
    for_each_pointer (const struct quota_rule, rule, set->rules) {
        if (!rule_matches_job(rule, job_policy))
            continue;
        by_host |= rule_depends_on_host(rule) || rule_limits_a_type(rule);
        if (by_host) {
            struct host_rule host_rule = {
                set, rule, arena_table(job_policy->site_policy->arena, g_str_hash, g_str_equal)};
            g_array_append_val(job_policy->host_rules, host_rule);
        } else {
            add_rule_limits(job_policy->limits[LIMIT_RUNNING], job_policy, set, rule, "");
        }
        if (!rule_depends_on_host(rule))
            return;
    }
}

void quotas_collect(struct job_policy *job_policy)
{
    job_policy->host_rules = arena_items(job_policy->site_policy->arena, struct host_rule);

    const GPtrArray *sets = job_policy->site_policy->config->quota_sets;
    for_each_pointer (const struct quota_set, set, sets)
        if (set->enabled)
            collect_set(job_policy, set);
}

static GArray *limits_on(const struct job_policy *job_policy, const struct host_rule *host_rule,
                         const struct node *node)
{
    const struct quota_rule *rule = host_rule->rule;
    const char *host = rule->filters[QUOTA_HOSTS].each ? node->name : "";
    GArray *limits = g_hash_table_lookup(host_rule->limits_of_host, host);
    if (!limits) {
        struct arena *arena = job_policy->site_policy->arena;
        limits = arena_items(arena, struct applied_limit);
        add_rule_limits(limits, job_policy, host_rule->set, rule, host);
        g_hash_table_insert(host_rule->limits_of_host, arena_printf(arena, "%s", host), limits);
    }
    /* A node may change what it has while the configuration stays the same. */
    for (unsigned i = 0; i < limits->len; i++)
        set_quota_ceiling(&g_array_index(limits, struct applied_limit, i),
                          &g_array_index(rule->limits, struct quota_limit, i), node);
    return limits;
}

GArray *quotas_next_on(const struct job_policy *job_policy, const struct node *node,
                       unsigned *cursor)
{
    if (!node || !node->profile)
        return NULL;

    struct filter_subject host = {node->name, node->profile->features, node->profile->n_features,
                                  .is_host = true};
    const struct host_rule *rules = (void *)job_policy->host_rules->data;
    while (*cursor < job_policy->host_rules->len) {
        const struct host_rule *rule = &rules[(*cursor)++];
        if (!filter_passes(&rule->rule->filters[QUOTA_HOSTS], host))
            continue;
        while (*cursor < job_policy->host_rules->len && rules[*cursor].set == rule->set)
            ++*cursor;
        return limits_on(job_policy, rule, node);
    }
    return NULL;
}
