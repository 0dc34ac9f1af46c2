/* The fairshare tree: every account, and the users who have had some use of each. */
#include "sched/policy/fairshare.h"
#include "sched/policy/internal.h"
#include "sched/policy/share_tree.h"
#include "sched/rules/policy/reports.h"

struct tree_report {
    struct arena *arena;
    struct policy *policy;
    Waka__Fairshare *reply;
    GTree *members; /* Of struct credential, by row name, so that an account's stand together. */
};

static void gather_members(struct tree_report *report)
{
    struct policy *policy = report->policy;
    for (struct key key = KEY(USAGE, 0, MEMBER_ROW_PREFIX);
         model_next(policy->model, &key) && g_str_has_prefix(key.name, MEMBER_ROW_PREFIX);) {
        const char *name = key.name + strlen(MEMBER_ROW_PREFIX), *comma = strchr(name, ',');
        g_autofree char *account_name = g_strndup(name, comma - name);
        const struct account *account = account_find(policy->config, account_name);
        if (account || !*account_name)
            job_credentials_member(policy, account, comma + 1);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, policy->credentials);
    for (void *row_name, *credential; g_hash_table_iter_next(&each, &row_name, &credential);)
        if (g_str_has_prefix(row_name, MEMBER_ROW_PREFIX) &&
            fairshare_usage(policy, credential) > 0)
            g_tree_insert(report->members, row_name, credential);
}

static Waka__ShareNode *add_node(struct tree_report *report, const char *name, unsigned depth,
                                 struct share_standing standing)
{
    Waka__ShareNode *node = arena_add(report->arena, report->reply, tree);
    node->name = arena_printf(report->arena, "%s", name);
    node->depth = depth;
    node->shares = standing.shares;
    node->usage = standing.usage;
    node->shares_percent = standing.shares_percent;
    node->usage_percent = standing.usage_percent;
    node->factor = standing.rank;
    return node;
}

static void add_users(struct tree_report *report, const struct account *account)
{
    g_autofree char *prefix = job_credentials_member_row(account, "");
    Waka__Fairshare *reply = report->reply;
    size_t first = reply->n_tree;
    int64_t all_shares = 0;
    for (GTreeNode *place = g_tree_lower_bound(report->members, prefix);
         place && g_str_has_prefix(g_tree_node_key(place), prefix);
         place = g_tree_node_next(place)) {
        struct credential *member = g_tree_node_value(place);
        Waka__ShareNode *node =
            add_node(report, member->name, account ? account->depth + 1 : 0,
                     share_tree_member_standing(report->policy, account, member));
        node->is_user = true;
        all_shares += node->shares;
    }
    for (size_t i = first; all_shares && i < reply->n_tree; i++)
        reply->tree[i]->shares_percent =
            100.0 * (double)reply->tree[i]->shares / (double)all_shares;
}

void report_share_tree(struct arena *arena, struct policy *policy, Waka__Fairshare *reply)
{
    g_autoptr(GTree) members = g_tree_new((GCompareFunc)strcmp);
    struct tree_report report = {arena, policy, reply, members};
    gather_members(&report);
    add_users(&report, NULL);
    for (unsigned i = 0; i < policy->config->accounts->count; i++) {
        const struct account *account = policy->config->accounts->accounts[i];
        add_node(&report, account->name, account->depth, share_tree_standing(policy, account));
        add_users(&report, account);
    }
}
