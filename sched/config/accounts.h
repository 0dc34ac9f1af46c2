/* The tree of accounts and their members, as worked out from a configuration, which owns it.
 *
 * An account exists if it has an ACCOUNTCFG line or is in an ALIST. Accounts are numbered depth
 * first, so those below one follow it directly:
 *
 *     0 science      size 3
 *     1   bio        size 1
 *     2   chem       size 1
 *     3 teaching     size 1 */
#pragma once

#include "sched/config/config.h"

#define ACCOUNT_LEVELS_MAX 16

/* In a list of users: everybody. */
#define EVERY_USER "ALL"

/* Sorted, and each once. */
struct account_names {
    size_t n_items;
    const char **items;
};

struct account {
    const char *name;
    const struct credential_settings *settings;
    const struct account *parent; /* Or NULL. */
    unsigned index, size, depth;
    struct account_names users, groups, managers;

    /* Among itself and those above it, or NULL: one that is disabled, the one that ends first, and
     * the nearest with nodes of its own. */
    const struct account *disabled_by, *ends_with, *owns_nodes;

    GHashTable *user_shares; /* Of struct user_shares, by user. May be NULL. */
};

struct account_tree {
    unsigned count;
    struct account **accounts; /* By index. */
    bool has_members;
    bool is_in_use; /* Some line says anything of members, parents, shares, closing or charges. */

    /* Private. */
    GHashTable *by_name, *of_user, *of_group;
};

/* For the parser, once all lines are read. What is wrong becomes an error on its line. */
void accounts_finish(struct config *config);

/* NULL if there is none. */
const struct account *account_find(const struct config *config, const char *name);

static inline bool account_is_within(const struct account *account, const struct account *top)
{
    return account->index - top->index < top->size;
}

/* The accounts directly below `top`; or, if that is NULL, those without a parent. */
#define for_each_child(name, tree, top)                                                            \
    for (const struct account *name = account_next_child(tree, top, NULL); name;                   \
         (name) = account_next_child(tree, top, name))
const struct account *account_next_child(const struct account_tree *tree, const struct account *top,
                                         const struct account *previous);

/* Whether `list` is NULL or empty, or has the account of this name or one above it. */
bool account_is_listed(const struct config *config, const char *name, const char *const *list);

bool account_names_have(struct account_names names, const char *name);

/* Of the job's owner, by its name and all the groups in `spec`. */
bool account_has_owner(const struct account *account, const Waka__JobSpec *spec);
/* Of struct account, by index, to unref. */
GPtrArray *accounts_of_owner(const struct config *config, const Waka__JobSpec *spec);

/* Whether some account has the group among its members. */
bool accounts_name_group(const struct config *config, const char *group);

/* These two count the accounts above it too. */
bool account_is_managed_by(const struct account *account, const char *user);
bool account_owns_node(const struct account *account, const char *node);
