#include "sched/config/accounts.h"

#include <stdlib.h>

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"
#include "sched/text/hostlist.h"
#include "sched/text/suggest.h"

#define ACCOUNT_KEY "ACCOUNTCFG"

/* Questions */

const struct account *account_find(const struct config *config, const char *name)
{
    return g_hash_table_lookup(config->accounts->by_name, name);
}

const struct account *account_next_child(const struct account_tree *tree, const struct account *top,
                                         const struct account *previous)
{
    unsigned first = top ? top->index + 1 : 0, end = top ? top->index + top->size : tree->count;
    unsigned index = previous ? previous->index + previous->size : first;
    return index < end ? tree->accounts[index] : NULL;
}

bool account_is_listed(const struct config *config, const char *name, const char *const *list)
{
    if (!list || !*list || g_strv_contains(list, name) || (*name && g_strv_contains(list, "ALL")))
        return true;
    for (const struct account *above = account_find(config, name); above; above = above->parent)
        if (g_strv_contains(list, above->name))
            return true;
    return false;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool account_names_have(struct account_names names, const char *name)
{
    return names.n_items && bsearch(&name, names.items, names.n_items, sizeof name, compare_names);
}

bool account_has_owner(const struct account *account, const Waka__JobSpec *spec)
{
    for (size_t i = 0; i < spec->n_other_groups; i++)
        if (account_names_have(account->groups, spec->other_groups[i]))
            return true;
    return account_names_have(account->users, spec->user) ||
           account_names_have(account->users, EVERY_USER) ||
           account_names_have(account->groups, spec->group);
}

static int compare_indexes(const void *left, const void *right)
{
    return COMPARE((*(struct account *const *)left)->index,
                   (*(struct account *const *)right)->index);
}

static void add_accounts_of(GPtrArray *found, GHashTable *by_member, const char *member)
{
    GPtrArray *accounts = g_hash_table_lookup(by_member, member);
    if (accounts)
        g_ptr_array_extend(found, accounts, NULL, NULL);
}

GPtrArray *accounts_of_owner(const struct config *config, const Waka__JobSpec *spec)
{
    const struct account_tree *tree = config->accounts;
    GPtrArray *found = g_ptr_array_new();
    add_accounts_of(found, tree->of_user, spec->user);
    add_accounts_of(found, tree->of_user, EVERY_USER);
    add_accounts_of(found, tree->of_group, spec->group);
    for (size_t i = 0; i < spec->n_other_groups; i++)
        add_accounts_of(found, tree->of_group, spec->other_groups[i]);
    g_ptr_array_sort(found, compare_indexes);
    unsigned kept = 0;
    for (unsigned i = 0; i < found->len; i++)
        if (kept == 0 || found->pdata[i] != found->pdata[kept - 1])
            found->pdata[kept++] = found->pdata[i];
    g_ptr_array_set_size(found, (int)kept);
    return found;
}

bool accounts_name_group(const struct config *config, const char *group)
{
    return g_hash_table_contains(config->accounts->of_group, group);
}

bool account_is_managed_by(const struct account *account, const char *user)
{
    while (account && !account_names_have(account->managers, user))
        account = account->parent;
    return account != NULL;
}

bool account_owns_node(const struct account *account, const char *node)
{
    for (; account && account->owns_nodes; account = account->parent)
        if (account->owns_nodes == account &&
            hostlist_matches(account->settings->account.own_nodes, node))
            return true;
    return false;
}

/* Accounts and their members */

struct tree_builder {
    struct config *config;
    struct account_tree *tree;
    GPtrArray *all; /* By name, once all are known. */
};

static void add_names(struct arena *arena, struct account_names *names,
                      const struct name_list *list)
{
    for (; list; list = list->earlier)
        for (const char *const *name = list->names; *name; name++)
            arena_append(arena, names, items, *name);
}

static struct account *declare(struct tree_builder *builder, const char *name)
{
    struct arena *arena = builder->config->arena;
    struct account *account = g_hash_table_lookup(builder->tree->by_name, name);
    if (account)
        return account;
    account = arena_array(arena, struct account, 1);
    account->name = name;
    account->settings = config_credential(builder->config, CREDENTIAL_ACCOUNT, name);
    add_names(arena, &account->users, account->settings->account.users);
    add_names(arena, &account->groups, account->settings->account.groups);
    add_names(arena, &account->managers, account->settings->account.managers);
    g_hash_table_insert(builder->tree->by_name, (char *)name, account);
    g_ptr_array_add(builder->all, account);
    return account;
}

static void declare_configured(void *name, void *settings, void *builder)
{
    if (!g_str_equal(name, DEFAULT_NAME))
        declare(builder, name);
}

static void join(struct tree_builder *builder, const char *name, enum credential_kind kind,
                 const char *member)
{
    if (names_include(DEFAULT_NAME " ALL", name))
        return;
    struct account *account = declare(builder, name);
    bool is_everybody = g_str_equal(member, DEFAULT_NAME);
    struct account_names *names =
        kind == CREDENTIAL_GROUP && !is_everybody ? &account->groups : &account->users;
    arena_append(builder->config->arena, names, items, is_everybody ? EVERY_USER : member);
}

/* What a user or group inherits is the very pointer that [DEFAULT] has. */
static void follow_account_lists(struct tree_builder *builder, enum credential_kind kind)
{
    const struct credential_settings *fallback =
        config_credential(builder->config, kind, DEFAULT_NAME);
    GHashTableIter each;
    g_hash_table_iter_init(&each, builder->config->credentials[kind]);
    for (void *member, *value; g_hash_table_iter_next(&each, &member, &value);) {
        const struct credential_settings *settings = value;
        if (!settings->account_list ||
            (settings != fallback && settings->account_list == fallback->account_list))
            continue;
        for (const char *const *name = settings->account_list; *name; name++)
            join(builder, *name, kind, member);
        if (settings->default_account &&
            (settings == fallback || settings->default_account != fallback->default_account))
            join(builder, settings->default_account, kind, member);
    }
}

static void sort_names(struct account_names *names)
{
    if (!names->n_items)
        return;
    qsort(names->items, names->n_items, sizeof *names->items, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < names->n_items; i++)
        if (!g_str_equal(names->items[i], names->items[kept - 1]))
            names->items[kept++] = names->items[i];
    names->n_items = kept;
}

static void index_members(struct arena *arena, GHashTable *by_member, struct account *account,
                          struct account_names names)
{
    for (size_t i = 0; i < names.n_items; i++) {
        GPtrArray *accounts = g_hash_table_lookup(by_member, names.items[i]);
        if (!accounts)
            g_hash_table_insert(by_member, (char *)names.items[i], accounts = arena_list(arena));
        g_ptr_array_add(accounts, account);
    }
}

static void finish_members(struct tree_builder *builder, struct account *account)
{
    struct arena *arena = builder->config->arena;
    sort_names(&account->users);
    sort_names(&account->groups);
    sort_names(&account->managers);
    index_members(arena, builder->tree->of_user, account, account->users);
    index_members(arena, builder->tree->of_group, account, account->groups);
    builder->tree->has_members |= account->users.n_items || account->groups.n_items;

    const struct user_shares *shares = account->settings->account.user_shares;
    account->user_shares = shares ? arena_table(arena, g_str_hash, g_str_equal) : NULL;
    for (; shares; shares = shares->earlier)
        if (!g_hash_table_contains(account->user_shares, shares->user))
            g_hash_table_insert(account->user_shares, (char *)shares->user, (void *)shares);
}

/* Parents */

static void report_unknown(const struct tree_builder *builder, const struct setting *setting,
                           const char *name)
{
    struct suggestion suggestion = {.typed = name};
    bool may_suggest = record_may_suggest(builder->config);
    for (unsigned i = 0; may_suggest && i < builder->all->len; i++)
        if (!g_str_equal(((struct account *)builder->all->pdata[i])->name, setting->index))
            suggestion_offer(&suggestion, ((struct account *)builder->all->pdata[i])->name);
    remark(builder->config, setting->line, REMARK_ERROR, "%s: there is no account %s%s%s%s",
           setting->attribute, name, suggestion.nearest ? "; did you mean " : "",
           suggestion.nearest ?: "", suggestion.nearest ? "?" : "");
}

static const struct setting *parent_setting(const struct tree_builder *builder,
                                            const struct account *account)
{
    return record_find(builder->config, ACCOUNT_KEY, account->name, "PARENT");
}

static void link_parent(const struct tree_builder *builder, struct account *account)
{
    const char *name = account->settings->account.parent;
    if (name && !(account->parent = account_find(builder->config, name)))
        report_unknown(builder, parent_setting(builder, account), name);
}

static void cut_circle(const struct tree_builder *builder, struct account *account)
{
    const struct account *above = account->parent;
    for (unsigned steps = 0; above && above != account && steps < ACCOUNT_LEVELS_MAX; steps++)
        above = above->parent;
    if (above != account)
        return;
    g_autoptr(GString) circle = g_string_new(account->name);
    do
        g_string_append_printf(circle, ", %s", (above = above->parent)->name);
    while (above != account);
    remark(builder->config, parent_setting(builder, account)->line, REMARK_ERROR,
           "PARENT: the parents go in a circle: %s", circle->str);
    account->parent = NULL;
}

static void cut_if_too_deep(const struct tree_builder *builder, struct account *account)
{
    const struct account *above = account;
    for (unsigned level = 0; above && level < ACCOUNT_LEVELS_MAX; level++)
        above = above->parent;
    if (!above)
        return;
    remark(builder->config, parent_setting(builder, account)->line, REMARK_ERROR,
           "PARENT: account %s is in a circle of parents, or past the limit of %d levels",
           account->name, ACCOUNT_LEVELS_MAX);
    account->parent = NULL;
}

static void inherit(struct account *account)
{
    static const struct account none;
    const struct account *parent = account->parent ?: &none;
    const struct account_settings *own = &account->settings->account;
    bool ends_first =
        own->last_day &&
        (!parent->ends_with || own->last_day < parent->ends_with->settings->account.last_day);
    account->depth = account->parent ? parent->depth + 1 : 0;
    account->disabled_by = account->settings->disabled ? account : parent->disabled_by;
    account->ends_with = ends_first ? account : parent->ends_with;
    account->owns_nodes = own->own_nodes ? account : parent->owns_nodes;
}

/* `children` has a list of accounts for each parent, and for NULL. */
static void number_children(struct account_tree *tree, GHashTable *children,
                            const struct account *parent)
{
    const GPtrArray *list = g_hash_table_lookup(children, parent);
    for (unsigned i = 0; list && i < list->len; i++) {
        struct account *account = list->pdata[i];
        account->index = tree->count;
        tree->accounts[tree->count++] = account;
        inherit(account);
        number_children(tree, children, account);
        account->size = tree->count - account->index;
    }
}

static void build_tree(struct tree_builder *builder)
{
    static void (*const steps[])(const struct tree_builder *,
                                 struct account *) = {link_parent, cut_circle, cut_if_too_deep};
    const GPtrArray *all = builder->all;
    for (size_t step = 0; step < G_N_ELEMENTS(steps); step++)
        for (unsigned i = 0; i < all->len; i++)
            steps[step](builder, all->pdata[i]);

    g_autoptr(GHashTable) children =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < all->len; i++) {
        void *parent = (void *)((struct account *)all->pdata[i])->parent;
        if (!g_hash_table_contains(children, parent))
            g_hash_table_insert(children, parent, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(children, parent), all->pdata[i]);
    }
    builder->tree->accounts = arena_array(builder->config->arena, struct account *, all->len);
    number_children(builder->tree, children, NULL);
}

/* The whole */

/* Without members a job may name any account, and so may these. */
static void check_names_in(const struct tree_builder *builder, const struct setting *setting)
{
    if (!builder->tree->has_members ||
        !names_include("ADEF REQUIREDACCOUNTLIST", setting->attribute))
        return;
    g_auto(GStrv) names = g_strsplit_set(setting->value, ", :\t[]", -1);
    for (char **name = names; *name; name++)
        if (**name && !names_include("ALL", *name) && !account_find(builder->config, *name))
            report_unknown(builder, setting, *name);
}

static bool uses_accounts(const struct setting *setting)
{
    return names_include("PARENT SHARES* MEMBER* MANAGERS ENDDATE OWNNODES ADEF ALIST "
                         "REQUIREDACCOUNTLIST CHARGE*",
                         setting->attribute) ||
           (g_str_equal(setting->key, ACCOUNT_KEY) && g_str_equal(setting->attribute, "DISABLED"));
}

static void turn_fairshare_on(struct config *config)
{
    if (!record_find(config, "FSPOLICY", "", ""))
        config->fairshare.policy = FAIRSHARE_DEDICATED_PS;
    if (!record_find(config, "FSWEIGHT", "", ""))
        config->priority.components[COMPONENT_FAIRSHARE].weight = 1;
}

static int compare_account_names(const void *left, const void *right)
{
    return strcmp((*(struct account *const *)left)->name, (*(struct account *const *)right)->name);
}

void accounts_finish(struct config *config)
{
    struct account_tree *tree = arena_array(config->arena, struct account_tree, 1);
    tree->by_name = arena_table(config->arena, g_str_hash, g_str_equal);
    tree->of_user = arena_table(config->arena, g_str_hash, g_str_equal);
    tree->of_group = arena_table(config->arena, g_str_hash, g_str_equal);
    config->accounts = tree;

    g_autoptr(GPtrArray) all = g_ptr_array_new();
    struct tree_builder builder = {config, tree, all};
    g_hash_table_foreach(config->credentials[CREDENTIAL_ACCOUNT], declare_configured, &builder);
    follow_account_lists(&builder, CREDENTIAL_USER);
    follow_account_lists(&builder, CREDENTIAL_GROUP);
    g_ptr_array_sort(all, compare_account_names);
    for (unsigned i = 0; i < all->len; i++)
        finish_members(&builder, all->pdata[i]);
    build_tree(&builder);

    for (size_t i = 0; i < config->record->n_settings; i++) {
        check_names_in(&builder, config->record->settings[i]);
        tree->is_in_use = tree->is_in_use || uses_accounts(config->record->settings[i]);
    }
    if (config->fairshare.by_tree)
        turn_fairshare_on(config);
}
