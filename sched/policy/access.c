#include "sched/policy/access.h"

/* What one credential, or the system, has to say. */
struct grant {
    struct access_list list;
    const char *preferred;
};

/* The credentials in order of precedence, then the system. */
#define GRANTS (CREDENTIAL_KINDS + 1)

static const char *const everything[] = {"ALL", NULL};

static bool grants(const struct grant *grant, const char *name)
{
    const char *const *names = grant->list.names;
    return g_strcmp0(grant->preferred, name) == 0 ||
           (names && (g_strv_contains(names, name) || g_strv_contains(names, *everything)));
}

static bool is_granted(const struct grant all[GRANTS], const char *name)
{
    bool offered = false, withheld = false;
    for (const struct grant *grant = all; grant < all + GRANTS; grant++) {
        if (grant->list.names && grant->list.mode == ACCESS_REPLACES)
            return grants(grant, name);
        if (grants(grant, name))
            offered = true;
        else if (grant->list.names && grant->list.mode == ACCESS_INTERSECTS)
            withheld = true;
    }
    return offered && !withheld;
}

static void add_if_granted(GPtrArray *names, const struct grant all[GRANTS], const char *name)
{
    if (name && is_granted(all, name) &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (char *)name);
}

static struct access combine(struct arena *arena, const struct grant all[GRANTS])
{
    GPtrArray *names = g_ptr_array_new();
    for (unsigned i = 0; i < GRANTS; i++)
        add_if_granted(names, all, all[i].preferred);
    const char *preferred = names->len ? g_ptr_array_index(names, 0) : NULL;

    for (unsigned i = 0; i < GRANTS; i++)
        for (const char *const *name = all[i].list.names; name && *name; name++)
            add_if_granted(names, all, *name);
    g_ptr_array_add(names, NULL);
    const char *const *list = arena_keep(arena, g_ptr_array_free(names, false), g_free);
    return (struct access){is_granted(all, *everything) ? NULL : list, preferred};
}

struct access access_to_qos(struct arena *arena, const struct config *config,
                            const char *const *names)
{
    struct grant all[GRANTS] = {0};
    for (enum credential_kind kind = 0; kind < CREDENTIAL_QOS; kind++) {
        const struct credential_settings *settings = config_credential(config, kind, names[kind]);
        all[kind] = (struct grant){settings->qos_list, settings->default_qos};
    }
    all[CREDENTIAL_KINDS] = (struct grant){config->system.qos_list, config->system.default_qos};
    return combine(arena, all);
}

struct access access_to_partitions(struct arena *arena, const struct config *config,
                                   const char *const *names)
{
    struct grant all[GRANTS];
    for (enum credential_kind kind = 0; kind < GRANTS; kind++) {
        const struct credential_settings *settings =
            kind == CREDENTIAL_KINDS ? &config->system
                                     : config_credential(config, kind, names[kind]);
        all[kind] = (struct grant){settings->partition_list, settings->default_partition};
    }
    if (!all[CREDENTIAL_KINDS].list.names)
        all[CREDENTIAL_KINDS].list = (struct access_list){everything, ACCESS_ADDS};
    return combine(arena, all);
}

bool access_allows(struct access access, const char *name)
{
    return !access.names || g_strv_contains(access.names, name);
}
