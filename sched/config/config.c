#include "sched/config/config.h"

#include "sched/resource/gres.h"
#include "sched/text/charges.h"
#include "sched/text/hostlist.h"

static const struct limit no_limits[MEASURES];

const struct credential_settings credential_unset = {
    .name = "",
    .running = no_limits,
    .idle = no_limits,
    .per_user = no_limits,
    .shares = 1,
    .tier = 1,
    .charge_factor = RATE_SCALE,
    .overrun_s = -1,
    .override_running = no_limits,
    .override_idle = no_limits,
};

const char *credential_kind_name(enum credential_kind kind)
{
    static const char *const names[] = {"user", "group", "account", "class", "qos"};
    return names[kind];
}

struct config *config_share(struct config *config)
{
    g_atomic_ref_count_inc(&config->references);
    return config;
}

void config_free(struct config *config)
{
    if (config && g_atomic_ref_count_dec(&config->references))
        arena_free(config->arena);
}

const struct credential_settings *config_credential(const struct config *config,
                                                    enum credential_kind kind, const char *name)
{
    if (!*name)
        return &credential_unset;
    GHashTable *table = config->credentials[kind];
    return g_hash_table_lookup(table, name) ?: g_hash_table_lookup(table, DEFAULT_NAME);
}

const struct limit *credential_limit_within(const struct credential_settings *settings,
                                            enum credential_kind kind, const char *name,
                                            enum measure measure)
{
    static const struct limit none;
    const struct limit *each = kind == CREDENTIAL_USER ? &settings->per_user[measure] : NULL;
    for (const struct member_limit *member = settings->members[measure]; member;
         member = member->earlier) {
        if (member->kind == kind && g_strcmp0(member->name, name) == 0)
            return &member->limit;
        if (member->kind == kind && !member->name && !each)
            each = &member->limit;
    }
    return each ?: &none;
}

bool config_has_class(const struct config *config, const char *name)
{
    return g_str_equal(name, DEFAULT_CLASS) ||
           (!g_str_equal(name, DEFAULT_NAME) &&
            g_hash_table_contains(config->credentials[CREDENTIAL_CLASS], name));
}

int config_bucket_of(const struct config *config, const char *qos)
{
    for (int i = 0; i < BUCKETS_MAX; i++) {
        const struct bucket *bucket = &config->booking.buckets[i];
        if (bucket->qos_names ? g_strv_contains(bucket->qos_names, qos) : bucket->depth > 0)
            return i;
    }
    return -1;
}

int64_t config_overrun_s(const struct config *config, const char *class_name)
{
    int64_t overrun_s = config_credential(config, CREDENTIAL_CLASS, class_name)->overrun_s;
    return overrun_s < 0 ? config->max_overrun_s : overrun_s;
}

const struct node_settings *config_node(const struct config *config, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    const struct node_settings *settings = g_hash_table_lookup(config->nodes, key);
    key[strcspn(key, ".")] = '\0';
    return settings
               ?: g_hash_table_lookup(config->nodes, key)
               ?: g_hash_table_lookup(config->nodes, DEFAULT_NAME);
}

int64_t config_token_count(const struct config *config, const char *name)
{
    const Waka__Gres *token = gres_find(config->tokens.items, config->tokens.n_items, name);
    return token ? (int64_t)token->count : -1;
}

bool config_lists_admin(const struct config *config, int number, const char *user)
{
    const char *const *names = config->admins[number - 1];
    return *user && names && (g_strv_contains(names, "ALL") || g_strv_contains(names, user));
}

bool config_is_admin_host(const struct config *config, const char *host)
{
    for (const char *const *name = config->admin_hosts; name && *name; name++)
        if (g_str_equal(*name, "ALL") || host_has_name(host, *name))
            return true;
    return false;
}
