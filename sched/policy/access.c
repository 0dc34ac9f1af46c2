#include "sched/policy/access.h"

#include "sched/policy/groups.h"
#include "sched/policy/job_credentials.h"

/* What one credential, or the system, has to say. */
struct access_grant {
    struct access_list list;
    const char *preferred;
};

/* Of the credentials in order of precedence, then of the system. */
struct access_grants {
    size_t count;
    struct access_grant *items;
};

static const char *const everything[] = {"ALL", NULL};

static bool grants(const struct access_grant *grant, const char *name)
{
    const char *const *names = grant->list.names;
    return g_strcmp0(grant->preferred, name) == 0 ||
           (names && (g_strv_contains(names, name) || g_strv_contains(names, *everything)));
}

static bool is_granted(struct access_grants all, const char *name)
{
    bool offered = false, withheld = false;
    for (const struct access_grant *grant = all.items; grant < all.items + all.count; grant++) {
        if (grant->list.names && grant->list.mode == ACCESS_REPLACES)
            return grants(grant, name);
        if (grants(grant, name))
            offered = true;
        else if (grant->list.names && grant->list.mode == ACCESS_INTERSECTS)
            withheld = true;
    }
    return offered && !withheld;
}

static void add_if_granted(GPtrArray *names, struct access_grants all, const char *name)
{
    if (name && is_granted(all, name) &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (char *)name);
}

static struct access combine(struct arena *arena, struct access_grants all)
{
    GPtrArray *names = g_ptr_array_new();
    for (unsigned i = 0; i < all.count; i++)
        add_if_granted(names, all, all.items[i].preferred);
    const char *preferred = names->len ? g_ptr_array_index(names, 0) : NULL;

    for (unsigned i = 0; i < all.count; i++)
        for (const char *const *name = all.items[i].list.names; name && *name; name++)
            add_if_granted(names, all, *name);
    g_ptr_array_add(names, NULL);
    const char *const *list = arena_keep(arena, g_ptr_array_free(names, false), g_free);
    return (struct access){is_granted(all, *everything) ? NULL : list, preferred};
}

/* Groups */

struct access_question {
    struct arena *arena;
    const struct config *config;
    const Waka__JobSpec *spec;
    bool is_of_qos; /* Else of partitions. */
};

static struct access_grant grant_in(const struct access_question *question,
                                    const struct credential_settings *settings)
{
    return question->is_of_qos
               ? (struct access_grant){settings->qos_list, settings->default_qos}
               : (struct access_grant){settings->partition_list, settings->default_partition};
}

static struct access_grant grant_of(const struct access_question *question,
                                    enum credential_kind kind, const char *name)
{
    return grant_in(question, config_credential(question->config, kind, name));
}

static struct access access_through(const struct access_question *question, const char *group)
{
    size_t count;
    g_autofree struct credential_name *names =
        job_credentials_named(question->config, question->spec, group, &count);
    if (question->is_of_qos)
        names[CREDENTIAL_QOS].name = "";
    g_autofree struct access_grant *items = g_new(struct access_grant, count + 1);
    struct access_grants all = {count + 1, items};
    /* By kind, so the accounts above the job's own come before its class. */
    struct access_grant *next = all.items;
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++)
        for (size_t i = 0; i < count; i++)
            if (names[i].kind == kind)
                *next++ = names[i].account ? grant_in(question, names[i].account->settings)
                                           : grant_of(question, kind, names[i].name);
    struct access_grant *system = next;
    *system = grant_in(question, &question->config->system);
    if (!question->is_of_qos && !system->list.names)
        system->list = (struct access_list){everything, ACCESS_ADDS};
    return combine(question->arena, all);
}

/* What a group inherits is the very pointer that [DEFAULT] has. */
static bool has_own_default(const struct access_question *question, const char *group)
{
    return grant_of(question, CREDENTIAL_GROUP, group).preferred !=
           grant_of(question, CREDENTIAL_GROUP, DEFAULT_NAME).preferred;
}

/* A group that the site never thought of must not undo the restriction of one that it did. */
static bool has_a_say(const struct access_question *question, size_t index)
{
    const char *group = group_at(question->spec, index);
    if (!g_hash_table_contains(question->config->credentials[CREDENTIAL_GROUP], group))
        return false;
    return index == 0 || has_own_default(question, group) ||
           grant_of(question, CREDENTIAL_GROUP, group).list.names !=
               grant_of(question, CREDENTIAL_GROUP, DEFAULT_NAME).list.names;
}

/* The first has the default. */
static struct access unite(struct arena *arena, struct access first, struct access second)
{
    if (!first.names || !second.names)
        return (struct access){NULL, first.preferred, first.rival};
    GPtrArray *names = g_ptr_array_new();
    for (const char *const *name = first.names; *name; name++)
        g_ptr_array_add(names, (char *)*name);
    for (const char *const *name = second.names; *name; name++)
        if (!g_strv_contains(first.names, *name))
            g_ptr_array_add(names, (char *)*name);
    g_ptr_array_add(names, NULL);
    first.names = arena_keep(arena, g_ptr_array_free(names, false), g_free);
    return first;
}

/* The default is that of the first group with one of its own. */
static struct access answer(const struct access_question *question)
{
    struct access all = {0};
    bool is_first = true, has_default = false;
    for (size_t i = 0; i < group_count(question->spec); i++) {
        if (!has_a_say(question, i))
            continue;
        const char *group = group_at(question->spec, i);
        struct access one = access_through(question, group);
        bool gives_default = has_own_default(question, group);
        if (has_default && gives_default && g_strcmp0(one.preferred, all.preferred) != 0)
            all.rival = one.preferred;
        if (is_first)
            all = one;
        else if (gives_default && !has_default)
            all = unite(question->arena, one, all);
        else
            all = unite(question->arena, all, one);
        is_first = false;
        has_default |= gives_default;
    }
    return is_first ? access_through(question, question->spec->group) : all;
}

struct access access_to_qos(struct arena *arena, const struct config *config,
                            const Waka__JobSpec *spec)
{
    return answer(&(struct access_question){arena, config, spec, .is_of_qos = true});
}

struct access access_to_partitions(struct arena *arena, const struct config *config,
                                   const Waka__JobSpec *spec)
{
    return answer(&(struct access_question){arena, config, spec});
}

bool access_allows(struct access access, const char *name)
{
    return !access.names || g_strv_contains(access.names, name);
}
