#include "sched/policy/share_tree.h"

#include <math.h>
#include <stdlib.h>

#include "proto/base/compare.h"
#include "sched/policy/fairshare.h"
#include "sched/policy/internal.h"

#define RANK_MAX 100.0

/* A difference of sums that is smaller than this is only their rounding. */
#define USAGE_MIN 0.001

/* The ranks from `top` down to, but not including, `top - width`. */
struct rank_range {
    double top, width;
};

/* Of an account, or of the tree's root. */
struct share_place {
    struct rank_range whole, users;
    double usage, users_usage;
    int64_t shares, users_shares, children_shares;
};

struct share_sibling {
    double used_per_share;
    unsigned size;
    struct rank_range *range;
};

struct share_tree {
    unsigned pass; /* In which it was ranked. */
    struct share_place root;
    struct share_place *places;     /* By account. */
    struct share_sibling *siblings; /* Room for those being sorted. */
};

static struct share_place *place_of(struct share_tree *tree, const struct account *account)
{
    return account ? &tree->places[account->index] : &tree->root;
}

/* Setting up */

/* As one sibling, the users have the shares that are given to them by name, or else 1. */
static int64_t shares_of_users(const struct account *account)
{
    if (!account->user_shares)
        return 1;
    int64_t total = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, account->user_shares);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);)
        total += ((const struct user_shares *)value)->shares;
    return MAX(total, 1);
}

static struct share_tree *new_tree(struct policy *policy)
{
    const struct account_tree *accounts = policy->config->accounts;
    struct share_tree *tree = arena_array(policy->arena, struct share_tree, 1);
    tree->pass = policy->pass - 1;
    tree->root = (struct share_place){.whole = {RANK_MAX, RANK_MAX}, .users_shares = 1};
    tree->places = arena_array(policy->arena, struct share_place, accounts->count);
    tree->siblings = arena_array(policy->arena, struct share_sibling, accounts->count + 1);
    for (unsigned i = 0; i < accounts->count; i++) {
        const struct account *account = accounts->accounts[i];
        tree->places[i].shares = account->settings->shares;
        tree->places[i].users_shares = shares_of_users(account);
        place_of(tree, account->parent)->children_shares += account->settings->shares;
    }
    return tree;
}

/* Ranking */

static double used_per_share(double usage, int64_t shares)
{
    return shares ? usage / (double)shares : INFINITY;
}

static int compare_siblings(const void *left, const void *right)
{
    return COMPARE(((const struct share_sibling *)left)->used_per_share,
                   ((const struct share_sibling *)right)->used_per_share);
}

static void divide(struct rank_range whole, unsigned size, struct share_sibling *siblings,
                   size_t count)
{
    qsort(siblings, count, sizeof *siblings, compare_siblings);
    unsigned above = 0;
    for (size_t first = 0, end = 0; first < count;) {
        unsigned equal = 0;
        while (end < count && compare_siblings(&siblings[first], &siblings[end]) == 0)
            equal += siblings[end++].size;
        for (; first < end; first++)
            *siblings[first].range = (struct rank_range){whole.top - whole.width * above / size,
                                                         whole.width * equal / size};
        above += equal;
    }
}

/* `parent` has its range and its usage. */
static void rank_children(struct policy *policy, const struct account *parent)
{
    struct share_tree *tree = policy->share_tree;
    struct share_place *place = place_of(tree, parent);
    size_t count = 0;
    unsigned size = 1;
    place->users_usage = place->usage;
    for_each_child(account, policy->config->accounts, parent)
    {
        struct share_place *child = place_of(tree, account);
        child->usage = fairshare_usage(policy, job_credentials_of_account(policy, account));
        place->users_usage -= child->usage;
        size += account->size;
        tree->siblings[count++] = (struct share_sibling){
            used_per_share(child->usage, child->shares), account->size, &child->whole};
    }
    if (place->users_usage < USAGE_MIN)
        place->users_usage = 0;
    tree->siblings[count++] = (struct share_sibling){
        used_per_share(place->users_usage, place->users_shares), 1, &place->users};
    divide(place->whole, size, tree->siblings, count);
}

static const struct share_place *ranked_place(struct policy *policy, const struct account *account)
{
    struct share_tree *tree = policy->share_tree = policy->share_tree ?: new_tree(policy);
    const struct account_tree *accounts = policy->config->accounts;
    if (tree->pass != policy->pass) {
        tree->pass = policy->pass;
        tree->root.usage = fairshare_usage(policy, &policy->everybody);
        rank_children(policy, NULL);
        for (unsigned i = 0; i < accounts->count; i++)
            rank_children(policy, accounts->accounts[i]);
    }
    return place_of(tree, account);
}

static int64_t shares_of_member(const struct account *account, const struct credential *member)
{
    const struct user_shares *named = account && account->user_shares
                                          ? g_hash_table_lookup(account->user_shares, member->name)
                                          : NULL;
    return named ? named->shares : member->settings->shares;
}

/* How far down its account's range a user is grows with usage over shares, and stays below 1. */
double share_tree_rank(struct policy *policy, const struct account *account,
                       struct credential *member)
{
    const double least_shares = 0.001; /* For a user with none, who must stay within the range. */
    const struct share_place *place = ranked_place(policy, account);
    int64_t shares = shares_of_member(account, member);
    double part = place->users_usage ? fairshare_usage(policy, member) / place->users_usage : 0;
    double behind = shares ? part * (double)place->users_shares / (double)shares
                           : (double)place->users_shares / least_shares;
    return place->users.top - place->users.width * behind / (1 + behind);
}

/* Reports */

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

struct share_standing share_tree_standing(struct policy *policy, const struct account *account)
{
    const struct share_place *place = ranked_place(policy, account);
    const struct share_place *parent = ranked_place(policy, account->parent);
    int64_t all_shares = parent->children_shares + (parent->users_usage ? parent->users_shares : 0);
    return (struct share_standing){place->shares, place->usage,
                                   percent((double)place->shares, (double)all_shares),
                                   percent(place->usage, parent->usage), place->whole.top};
}

struct share_standing share_tree_member_standing(struct policy *policy,
                                                 const struct account *account,
                                                 struct credential *member)
{
    double usage = fairshare_usage(policy, member);
    return (struct share_standing){shares_of_member(account, member), usage, 0,
                                   percent(usage, ranked_place(policy, account)->users_usage),
                                   share_tree_rank(policy, account, member)};
}

static char *explain_account(struct policy *policy, const struct account *account)
{
    char *higher = account->parent ? explain_account(policy, account->parent) : NULL;
    struct share_standing standing = share_tree_standing(policy, account);
    if (higher || standing.usage_percent < standing.shares_percent + 0.05)
        return higher;
    return g_strdup_printf("account %s has had %.1f%% of the recent use of %s, with %.1f%% of the "
                           "shares",
                           account->name, standing.usage_percent,
                           account->parent ? account->parent->name : "the cluster",
                           standing.shares_percent);
}

char *share_tree_explain(const struct job_policy *job_policy)
{
    struct policy *policy = job_policy->site_policy;
    const struct account *account = job_policy->account;
    char *text = account ? explain_account(policy, account) : NULL;
    struct share_standing user = share_tree_member_standing(policy, account, job_policy->member);
    if (text || !user.usage_percent)
        return text;
    return g_strdup_printf("user %s has had %.1f%% of the recent use of %s%s", job_policy->user,
                           user.usage_percent, account ? "account " : "jobs in no account",
                           account ? account->name : "");
}
