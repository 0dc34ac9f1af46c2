#include "sched/policy/groups.h"

#include "proto/base/idioms.h"
#include "sched/config/accounts.h"
#include "sched/config/acl.h"
#include "sched/config/quota_set.h"
#include "sched/config/submit_rule.h"
#include "sched/model/held_resources.h"
#include "sched/policy/access.h"

/* A directory service may give a user hundreds, and each job would store them. Past this many, a
 * job keeps those that policy names when it is submitted. */
#define OTHER_GROUPS_MAX 16

/* Counting */

/* GROUPCFG[DEFAULT] is meant for every real group, and one that has its user's name is none. */
static bool is_counted(const struct config *config, const Waka__JobSpec *spec, size_t index)
{
    return g_hash_table_contains(config->counted_groups, group_at(spec, index)) ||
           (index == 0 && !g_str_equal(spec->group, spec->user) &&
            g_hash_table_contains(config->counted_groups, DEFAULT_NAME));
}

/* group_count() if there is none. */
static size_t next_counted(const struct config *config, const Waka__JobSpec *spec, size_t index)
{
    while (index < group_count(spec) && !is_counted(config, spec, index))
        index++;
    return index;
}

const char *counted_group(const struct config *config, const Waka__JobSpec *spec)
{
    size_t index = next_counted(config, spec, 0);
    return index < group_count(spec) ? group_at(spec, index) : spec->group;
}

/* Taking */

static void add_groups_of_entry(GHashTable *names, const Waka__AclEntry *entry)
{
    if (entry && entry->type == ACL_TYPE(GROUP))
        g_hash_table_add(names, entry->name);
}

static void add_groups_of_quota_set(GHashTable *names, const struct quota_set *set)
{
    for_each_pointer (const struct quota_rule, rule, set->rules)
        for (char **entry = rule->filters[QUOTA_USERS].entries; entry && *entry; entry++)
            if (strchr(*entry, '@'))
                g_hash_table_add(names, strchr(*entry, '@') + 1);
}

static bool rule_names_group(const struct submit_rule *rule, const char *group)
{
    for (size_t i = 0; i < rule->conditions.n_items; i++) {
        const struct submit_term *condition = rule->conditions.items[i];
        for (char **value = condition->values; *value; value++)
            if (g_str_equal(condition->field, "group") && g_pattern_match_simple(*value, group))
                return true;
    }
    return false;
}

static bool rules_name_group(const struct config *config, const char *group)
{
    for (unsigned i = 0; i < config->submit_rules->len; i++)
        if (rule_names_group(config->submit_rules->pdata[i], group))
            return true;
    return false;
}

/* The other groups that a GROUPCFG, an account, a limit within a class, a quota set, a submit rule
 * or a reservation names. */
static GPtrArray *named_groups(const struct model *model, const Waka__JobSpec *spec)
{
    const struct config *config = model->config;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < config->quota_sets->len; i++)
        add_groups_of_quota_set(names, config->quota_sets->pdata[i]);
    for_each_reservation (reservation, model) {
        add_groups_of_entry(names, reservation->owner);
        for (size_t i = 0; reservation->acl && i < reservation->acl->n_entries; i++)
            add_groups_of_entry(names, reservation->acl->entries[i]);
    }
    GPtrArray *named = g_ptr_array_new();
    for (size_t i = 0; i < spec->n_other_groups; i++) {
        char *group = spec->other_groups[i];
        if (g_hash_table_contains(names, group) || accounts_name_group(config, group) ||
            g_hash_table_contains(config->counted_groups, group) ||
            rules_name_group(config, group) ||
            g_hash_table_contains(config->credentials[CREDENTIAL_GROUP], group))
            g_ptr_array_add(named, group);
    }
    return named;
}

bool caller_is_in_group(const Waka__Caller *caller, const char *group)
{
    return g_str_equal(caller->group, group) || texts_have(caller->groups, caller->n_groups, group);
}

void groups_take(const struct call *call, Waka__JobSpec *spec)
{
    const Waka__Caller *caller = call->caller;
    if (!g_str_equal(caller->user, spec->user))
        return;
    spec->n_other_groups = 0;
    spec->other_groups = NULL;
    for (size_t i = 0; i < caller->n_groups; i++)
        if (!g_str_equal(caller->groups[i], spec->group))
            arena_append(call->arena, spec, other_groups, caller->groups[i]);
    if (spec->n_other_groups <= OTHER_GROUPS_MAX)
        return;
    GPtrArray *named =
        arena_keep(call->arena, named_groups(call->model, spec), (GDestroyNotify)g_ptr_array_unref);
    spec->other_groups = (char **)named->pdata;
    spec->n_other_groups = named->len;
}

void groups_fit_format(const struct model *model, Waka__JobSpec *spec)
{
    if (!model_has_format(model, 2))
        spec->n_other_groups = 0;
}

/* Warnings */

static void warn_of_format(struct call *call, const Waka__JobSpec *spec)
{
    g_autoptr(GPtrArray) named = named_groups(call->model, spec);
    if (named->len)
        call_warn(call,
                  "until `waka cluster finalize`, reservations, partitions and limits see only the "
                  "job's group, %s; -W group_list=%s chooses another",
                  spec->group, (const char *)named->pdata[0]);
}

static void warn_of_counting(struct call *call, const Waka__JobSpec *spec)
{
    size_t first = next_counted(call->model->config, spec, 0);
    size_t second = next_counted(call->model->config, spec, first + 1);
    bool is_plain = g_hash_table_contains(call->model->config->counted_groups, spec->group);
    if (!is_plain && second < group_count(spec))
        call_warn(call,
                  "groups %s and %s both have limits or shares; this job counts against %s, and "
                  "-W group_list=%s chooses the other",
                  group_at(spec, first), group_at(spec, second), group_at(spec, first),
                  group_at(spec, second));
}

void groups_warn(struct call *call, const Waka__JobSpec *spec, bool has_default_qos)
{
    if (!spec->n_other_groups)
        return;
    (model_has_format(call->model, 2) ? warn_of_counting : warn_of_format)(call, spec);
    bool chose_group = !g_str_equal(spec->group, call->caller->group);
    if (!has_default_qos || chose_group)
        return;
    const char *rival = access_to_qos(call->arena, call->model->config, spec).rival;
    if (rival)
        call_warn(
            call,
            "the groups of %s differ in QDEF; this job has QOS %s, and -l qos=%s chooses the other",
            spec->user, spec->qos, rival);
}
