#include "sched/config/config.h"
#include "sched/rules/rules.h"

const struct rule config_rules[] = {{0}};

static GHashTable *table_with_default(struct arena *arena, const void *settings, size_t size)
{
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(table, DEFAULT_NAME, arena_keep(arena, g_memdup2(settings, size), g_free));
    return arena_keep(arena, table, (GDestroyNotify)g_hash_table_unref);
}

struct config *config_of_version(const Waka__ConfigVersion *version)
{
    struct arena *arena = arena_new();
    struct config *config = arena_array(arena, struct config, 1);
    *config = (struct config){.node_lost_s = 300,
                              .kill_delay_s = 5,
                              .keep_completed_s = 3600,
                              .arena = arena,
                              .priority = {.components = {{1}, {1}, {1}, {1}, {1}},
                                           .factors[FACTOR_QUEUE_TIME] = {1},
                                           .xfactor_walltime_min_s = 120,
                                           .accrual = ACCRUE_QUEUE_POLICY},
                              .fairshare = {.interval_s = 86400, .depth = 7, .decay = 1},
                              .backfill.schedules_max = 10000,
                              .booking.buckets[0].depth = 1,
                              .preempt_grace_s = 30,
                              .defer_s = 3600,
                              .defer_count = 24,
                              .defer_start_count = 1,
                              .node_access = WAKA__NODE_ACCESS__NODE_ACCESS_SHARED};
    struct credential_settings credential = {.name = DEFAULT_NAME, .overrun_s = -1};
    struct node_settings node = {.partition = DEFAULT_NAME, .speed = 1};
    for (int kind = 0; kind < CREDENTIAL_KINDS; kind++)
        config->credentials[kind] = table_with_default(arena, &credential, sizeof credential);
    config->nodes = table_with_default(arena, &node, sizeof node);
    config->standing = arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    config->quota_sets = arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    return config;
}

struct config *config_of_text(const char *text)
{
    return config_of_version(NULL);
}
