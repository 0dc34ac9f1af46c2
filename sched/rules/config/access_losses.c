#include "sched/rules/config/access_losses.h"

#include "proto/base/compare.h"
#include "sched/policy/membership.h"

#define LOSSES_LISTED_MAX 1000

struct loss_finder {
    const struct model *before, *after;
    int64_t now_s;
    GTree *losses; /* A set of sentences. */
};

#define add_loss(finder, ...) g_tree_insert((finder)->losses, g_strdup_printf(__VA_ARGS__), NULL)

static bool is_open(const struct model *model, const struct account *account, int64_t now_s)
{
    return account && !membership_is_closed(model, account, now_s);
}

static void compare_members(const struct loss_finder *finder, const char *kind, const char *account,
                            struct account_names before, struct account_names after)
{
    for (size_t i = 0; i < before.n_items; i++)
        if (!account_names_have(after, before.items[i]) && !account_names_have(after, EVERY_USER))
            add_loss(finder, "%s %s loses account %s", kind, before.items[i], account);
}

static bool is_admitted(const struct model *model, enum credential_kind kind, const char *name,
                        const char *account)
{
    return account_is_listed(model->config, account,
                             config_credential(model->config, kind, name)->required_accounts);
}

static bool loses(const struct loss_finder *finder, enum credential_kind kind, const char *name,
                  const char *account)
{
    return is_admitted(finder->before, kind, name, account) &&
           !is_admitted(finder->after, kind, name, account);
}

/* An account in which nobody can have a job loses nothing. */
static void compare_admission(const struct loss_finder *finder, const struct account *account,
                              enum credential_kind kind)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, finder->after->config->credentials[kind]);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        if (loses(finder, kind, name, account->name) &&
            (account->users.n_items || account->groups.n_items ||
             !membership_is_enforced(finder->after)))
            add_loss(finder, "account %s loses %s %s", account->name,
                     kind == CREDENTIAL_CLASS ? "class" : "QOS", (const char *)name);
}

static void compare_account(const struct loss_finder *finder, const struct account *old)
{
    const struct account *new = account_find(finder->after->config, old->name);
    bool stays_open = is_open(finder->after, new, finder->now_s);
    if (!is_open(finder->before, old, finder->now_s))
        return;
    if (new && !stays_open)
        add_loss(finder, "account %s closes", old->name);
    if (stays_open) {
        compare_admission(finder, new, CREDENTIAL_CLASS);
        compare_admission(finder, new, CREDENTIAL_QOS);
    }
    if (!membership_is_enforced(finder->after))
        return;
    static const struct account_names nobody;
    compare_members(finder, "user", old->name, old->users, stays_open ? new->users : nobody);
    compare_members(finder, "group", old->name, old->groups, stays_open ? new->groups : nobody);
}

static void compare_job(const struct loss_finder *finder, const Waka__JobSpec *spec)
{
    g_autofree char *old_refusal = membership_refusal(finder->before, spec);
    g_autofree char *new_refusal = membership_refusal(finder->after, spec);
    if (old_refusal || !new_refusal)
        return;
    g_autoptr(GPtrArray) accounts = accounts_of_owner(finder->after->config, spec);
    if (*spec->account)
        add_loss(finder, "user %s loses account %s", spec->user, spec->account);
    if (accounts->len == 0)
        add_loss(finder, "user %s would belong to no account, and could submit no job", spec->user);
}

void access_losses_add(struct arena *arena, Waka__ConfigPlan *plan, const struct model *before,
                       const struct model *after, int64_t now_s)
{
    g_autoptr(GTree) losses = g_tree_new_full(compare_texts, NULL, g_free, NULL);
    struct loss_finder finder = {before, after, now_s, losses};
    const struct account_tree *old = before->config->accounts;
    for (unsigned i = 0; i < old->count; i++)
        compare_account(&finder, old->accounts[i]);
    for_each_job (job, before->jobs)
        compare_job(&finder, job->spec);

    if (membership_is_enforced(after) && !membership_is_enforced(before))
        arena_append(arena, plan, access_losses,
                     "everybody who is a member of no account loses the cluster");
    GTreeNode *loss = g_tree_node_first(losses);
    for (unsigned i = 0; loss && i < LOSSES_LISTED_MAX; i++, loss = g_tree_node_next(loss))
        arena_append(arena, plan, access_losses,
                     arena_printf(arena, "%s", (const char *)g_tree_node_key(loss)));
    if (loss)
        arena_append(arena, plan, access_losses,
                     arena_printf(arena, "and %d more", g_tree_nnodes(losses) - LOSSES_LISTED_MAX));
}
