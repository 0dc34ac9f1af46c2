/* `sshare`: the fairshare tree, with the members who have used nothing yet. */
#include <inttypes.h>

#include "cmd/lib/commands/slurm/accounting/commands.h"
#include "cmd/lib/commands/slurm/accounting/field_table.h"
#include "cmd/lib/commands/slurm/accounting/word_sets.h"
#include "proto/base/idioms.h"

#define USUAL_FORMAT "account,user,rawshares,normshares,rawusage,effectvusage,fairshare"
#define LONG_FORMAT                                                                                \
    "account,user,rawshares,normshares,rawusage,normusage,effectvusage,fairshare,levelfs,"         \
    "grptresmins,tresrunmins"

const struct option_spec sshare_options[] = {
    {'a', "all", NULL, "every user, and not only you"},
    {'u', "users", "USER,...", "these users"},
    {'U', "Users", NULL, "leave out the accounts' own lines"},
    {'A', "accounts", "ACCOUNT,...", "only these accounts"},
    {'l', "long", NULL, "show more columns"},
    {'o', "format", "FIELD[%WIDTH],...", "the columns"},
    {'e', "helpformat", NULL, "list the fields"},
    FIELD_TABLE_OPTIONS,
    {'h'},
    {'M', "clusters", "NAME", "show nothing unless this cluster is named"},
    {'m', "partition", .harmless_because = "shares are the same in all partitions"},
    {'v', "verbose"},
    {0},
};

struct share_row {
    const char *cluster, *account, *user; /* `user` is NULL in an account's own line. */
    unsigned depth;                       /* 0 for `root`, which stands for the cluster. */
    unsigned indent;
    Waka__ShareNode standing;
    bool is_ranked;
    double all_usage;
    int64_t granted_ms;
};

#define FIELD(name, text)                                                                          \
    static const char *name(struct arena *arena, const void *data)                                 \
    {                                                                                              \
        const struct share_row *row = data;                                                        \
        return text;                                                                               \
    }

static const char *fraction(struct arena *arena, double part, double whole)
{
    return arena_printf(arena, "%.6f", whole > 0 ? part / whole : 0);
}

FIELD(account, arena_printf(arena, "%*s%s", (int)row->indent, "", row->account))
FIELD(cluster, row->cluster)
FIELD(user, row->user)
FIELD(shares,
      row->depth || row->user ? arena_printf(arena, "%" PRId64, row->standing.shares) : NULL)
FIELD(shares_of_level, fraction(arena, row->standing.shares_percent, 100))
FIELD(usage, arena_printf(arena, "%.0f", row->standing.usage))
FIELD(usage_of_level, fraction(arena, row->standing.usage_percent, 100))
FIELD(usage_of_all,
      row->depth || row->user ? fraction(arena, row->standing.usage, row->all_usage) : NULL)
FIELD(factor, row->user && row->is_ranked ? fraction(arena, row->standing.factor, 100) : NULL)
FIELD(level, !row->is_ranked ? NULL
             : row->standing.usage_percent > 0
                 ? fraction(arena, row->standing.shares_percent, row->standing.usage_percent)
                 : "inf")
FIELD(granted,
      row->granted_ms < 0 ? NULL : arena_printf(arena, "billing=%" PRId64, row->granted_ms / 60000))

static const struct table_field fields[] = {
    {"Account", -20, account},
    {"Cluster", 10, cluster},
    {"EffectvUsage", 13, usage_of_level},
    {"FairShare", 10, factor},
    {"GrpTRESMins", 30, granted},
    {"GrpTRESRaw", 30},
    {"ID", 6},
    {"LevelFS", 10, level},
    {"NormShares", 11, shares_of_level},
    {"NormUsage", 11, usage_of_all},
    {"Partition", 12},
    {"RawShares", 10, shares},
    {"RawUsage", 11, usage},
    {"TRESRunMins", 30},
    {"User", 10, user},
    {0},
};

/* Rows */

struct share_listing {
    struct cli *cli;
    const Waka__Fairshare *fairshare;
    GPtrArray *accounts; /* Of struct share_account, in the tree's order, after the root. */
    GHashTable *by_name; /* The same. */
    double all_usage;
};

struct share_account {
    struct share_row own;
    int64_t member_shares; /* Also of members whom the caller is not told of. */
    GTree *users;          /* Of struct share_row, by name. */
};

/* `depth` is 0 for the root. */
static struct share_account *account_called(struct share_listing *listing, const char *name,
                                            unsigned depth)
{
    struct arena *arena = listing->cli->arena;
    struct share_account *found = g_hash_table_lookup(listing->by_name, name);
    if (found)
        return found;
    found = arena_struct(
        arena, struct share_account,
        {listing->cli->cluster_name, *name ? name : "root", NULL, depth,
         .all_usage = listing->all_usage, .granted_ms = -1},
        .users = arena_keep(arena, g_tree_new((GCompareFunc)strcmp), (GDestroyNotify)g_tree_unref));
    g_hash_table_insert(listing->by_name, (void *)name, found);
    g_ptr_array_add(listing->accounts, found);
    return found;
}

static struct share_row *add_user(struct arena *arena, const struct share_account *within,
                                  const char *name)
{
    struct share_row *row = arena_copy(arena, &within->own);
    row->user = name;
    row->depth++;
    row->granted_ms = -1;
    g_tree_insert(within->users, (void *)name, row);
    return row;
}

static void add_tree(struct share_listing *listing)
{
    struct share_account *within = account_called(listing, "", 0);
    within->own.standing.usage = listing->all_usage;
    within->own.standing.usage_percent = 100;
    for (size_t i = 0; i < listing->fairshare->n_tree; i++) {
        const Waka__ShareNode *node = listing->fairshare->tree[i];
        if (!node->is_user)
            within = account_called(listing, node->name, node->depth + 1);
        struct share_row *row =
            node->is_user ? add_user(listing->cli->arena, within, node->name) : &within->own;
        row->standing = *node;
        row->is_ranked = true;
    }
}

/* A member who has used nothing ranks as high as the account allows. */
static void add_association(struct share_listing *listing, const Waka__Association *known)
{
    struct share_account *within = account_called(listing, known->account, known->depth + 1);
    if (!*known->user) {
        within->own.standing.shares = known->shares;
        within->own.granted_ms = known->granted_ms;
        within->member_shares = known->member_shares;
    } else if (!g_tree_lookup(within->users, known->user)) {
        add_user(listing->cli->arena, within, known->user)->standing =
            (Waka__ShareNode){.shares = known->shares, .factor = within->own.standing.factor};
    }
}

/* Without SHARES there is no tree, and usage is known of each account but not of its users. */
static void add_plain_usage(struct share_listing *listing)
{
    for (size_t i = 0; !listing->fairshare->n_tree && i < listing->fairshare->n_accounts; i++) {
        const Waka__FairshareAccount *used = listing->fairshare->accounts[i];
        bool is_user = g_str_equal(used->kind, "user");
        if (!is_user && !g_str_equal(used->kind, "account"))
            continue;
        struct share_account *within = account_called(listing, is_user ? "" : used->name, 1);
        struct share_row *row =
            is_user ? add_user(listing->cli->arena, within, used->name) : &within->own;
        row->standing.usage = used->usage;
        row->standing.usage_percent = used->percent;
    }
}

static double all_usage_of(const Waka__Fairshare *fairshare)
{
    double usage = 0;
    for (size_t i = fairshare->n_windows; i-- > 0;)
        usage = usage * fairshare->decay + fairshare->windows[i];
    return usage;
}

static bool read_rows(struct cli *cli, struct share_listing *listing, GError **error)
{
    Waka__AskAssociations all = WAKA__ASK_ASSOCIATIONS__INIT;
    const Waka__Reply *shares = cli_ask_verb(cli, policy, fairshare, NOTHING, error);
    const Waka__Reply *members =
        shares ? cli_ask_verb(cli, policy, associations, &all, error) : NULL;
    if (!members)
        return false;
    *listing = (struct share_listing){cli, shares->policy->fairshare, arena_list(cli->arena),
                                      arena_table(cli->arena, g_str_hash, g_str_equal),
                                      all_usage_of(shares->policy->fairshare)};
    add_tree(listing);
    for (size_t i = 0; i < members->policy->associations->n_associations; i++)
        add_association(listing, members->policy->associations->associations[i]);
    add_plain_usage(listing);
    return true;
}

/* Printing */

static void print_account(const struct field_table *table, const struct share_account *within,
                          GHashTable *users, bool only_users, unsigned top_depth)
{
    struct share_row own = within->own;
    int64_t all_shares = 0;
    for (GTreeNode *at = g_tree_node_first(within->users); at; at = g_tree_node_next(at))
        all_shares += ((const struct share_row *)g_tree_node_value(at))->standing.shares;
    all_shares = MAX(all_shares, within->member_shares);
    own.indent = own.depth - top_depth;
    if (!only_users)
        field_table_print_row(table, &own);
    for (GTreeNode *at = g_tree_node_first(within->users); at; at = g_tree_node_next(at)) {
        struct share_row row = *(const struct share_row *)g_tree_node_value(at);
        row.indent = only_users ? 0 : own.indent + 1;
        row.standing.shares_percent =
            100.0 * (double)row.standing.shares / (double)MAX(all_shares, 1);
        if (word_set_allows(users, row.user))
            field_table_print_row(table, &row);
    }
}

bool run_sshare(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "helpformat")) {
        field_table_print_names(cli, fields);
        return true;
    }
    struct field_table table = field_table_new(cli, arguments);
    table.has_header &= !option_given(arguments, "h");
    struct share_listing listing;
    if (!field_table_choose_by_options(&table, fields, arguments,
                                       option_given(arguments, "long") ? LONG_FORMAT : USUAL_FORMAT,
                                       error) ||
        !read_rows(cli, &listing, error))
        return false;
    GHashTable *accounts = word_set_of_option(cli->arena, arguments, "accounts");
    GHashTable *users = word_set_of_users(cli->arena, arguments, "users");
    if (option_given(arguments, "all"))
        users = NULL;
    else if (!users)
        word_set_add(cli->arena, &users, cli->user);
    field_table_print_header(&table);
    if (!word_set_allows_cluster(word_set_of_option(cli->arena, arguments, "clusters"), cli))
        return true;
    for (unsigned i = 0; i < listing.accounts->len; i++) {
        const struct share_account *within = listing.accounts->pdata[i];
        if (word_set_allows(accounts, within->own.account))
            print_account(&table, within, users, option_given(arguments, "Users"),
                          accounts ? within->own.depth : 0);
    }
    return true;
}
