/* `waka fairshare` and mdiag -f. */
#include <inttypes.h>

#include "cmd/lib/commands/native/policy/policy.h"
#include "sched/text/units.h"

static json_t *account_json(const Waka__FairshareAccount *account)
{
    return json_pack("{ss ss ss? sf sf so}", "kind", account->kind, "name", account->name, "target",
                     *account->target ? account->target : NULL, "usage", account->usage, "percent",
                     account->percent, "windows",
                     json_array_of(account->windows, account->n_windows, json_real));
}

static json_t *node_json(const Waka__ShareNode *node)
{
    return json_pack("{ss so si sI sf sf sf sf}", "kind", node->is_user ? "user" : "account",
                     "name", json_text(node->name), "depth", (int)node->depth, "shares",
                     (json_int_t)node->shares, "shares_percent", node->shares_percent, "usage",
                     node->usage, "usage_percent", node->usage_percent, "factor", node->factor);
}

static json_t *fairshare_json(const Waka__Fairshare *fairshare)
{
    json_t *accounts = json_array_of(fairshare->accounts, fairshare->n_accounts, account_json);
    return json_pack(
        "{ss? sI sf so so so}", "policy", *fairshare->policy ? fairshare->policy : NULL,
        "interval_s", (json_int_t)fairshare->interval_s, "decay", fairshare->decay, "windows",
        json_array_of(fairshare->windows, fairshare->n_windows, json_real), "credentials", accounts,
        "tree", json_array_of(fairshare->tree, fairshare->n_tree, node_json));
}

static void print_heading(struct cli *cli, const Waka__Fairshare *fairshare)
{
    g_autofree char *interval = duration_format(fairshare->interval_s);
    cli_print(cli, "FairShare Information\n\n");
    cli_print(cli, "Depth: %zu intervals   Interval Length: %s   Decay Rate: %.2f\n\n",
              fairshare->n_windows, interval, fairshare->decay);
    cli_print(cli, "FS Policy: %s\n\n%-14s %7s %7s", fairshare->policy, "FSInterval", "%",
              "Target");
    for (size_t i = 0; i < fairshare->n_windows; i++)
        cli_print(cli, " %7zu", i);
    cli_print(cli, "\n%-14s %7s %7s", "TotalUsage (h)", "100.00", "-------");
    for (size_t i = 0; i < fairshare->n_windows; i++)
        cli_print(cli, " %7.1f", fairshare->windows[i] / 3600);
    cli_print(cli, "\n");
}

static void print_account(struct cli *cli, const Waka__Fairshare *fairshare,
                          const Waka__FairshareAccount *account)
{
    cli_print(cli, "%-14s %7.2f %7s", cli_one_line(cli, account->name), account->percent,
              *account->target ? account->target : "-------");
    for (size_t i = 0; i < account->n_windows; i++) {
        if (account->windows[i] > 0)
            cli_print(cli, " %7.2f", 100 * account->windows[i] / fairshare->windows[i]);
        else
            cli_print(cli, " -------");
    }
    cli_print(cli, "\n");
}

/* The nodes from `first` on that are in its subtree; or all, if `first` is past the last. */
static void print_tree(struct cli *cli, const Waka__Fairshare *fairshare, size_t first)
{
    const Waka__ShareNode *top = first < fairshare->n_tree ? fairshare->tree[first] : NULL;
    struct table *table = table_new(cli, "NAME >SHARES >SHARES% >HOURS >USED% >FSTREE");
    for (size_t i = top ? first : 0; i < fairshare->n_tree; i++) {
        const Waka__ShareNode *node = fairshare->tree[i];
        if (top && node != top && node->depth <= top->depth)
            break;
        table_cell(table, "%*s%s%s", 2 * (int)node->depth, "", node->is_user ? "user " : "",
                   node->name);
        table_cell(table, "%" PRId64, node->shares);
        table_cell(table, "%.1f", node->shares_percent);
        table_cell(table, "%.1f", node->usage / 3600);
        table_cell(table, "%.1f", node->usage_percent);
        table_cell(table, "%.2f", node->factor);
    }
    table_print(table);
}

static size_t find_account(const Waka__Fairshare *fairshare, const char *name)
{
    size_t place = 0;
    while (place < fairshare->n_tree &&
           (fairshare->tree[place]->is_user || g_strcmp0(fairshare->tree[place]->name, name) != 0))
        place++;
    return place;
}

static bool has_targets(const Waka__Fairshare *fairshare)
{
    for (size_t i = 0; i < fairshare->n_accounts; i++)
        if (*fairshare->accounts[i]->target)
            return true;
    return false;
}

/* Beside a tree, the table of all credentials is of use only if some have an FSTARGET. */
static void print_text(struct cli *cli, const Waka__Fairshare *fairshare, const char *account)
{
    if (fairshare->n_tree)
        print_tree(cli, fairshare, find_account(fairshare, account));
    if (account || (fairshare->n_tree && !has_targets(fairshare)))
        return;
    cli_print(cli, "%s", fairshare->n_tree ? "\n" : "");
    print_heading(cli, fairshare);
    for (size_t i = 0; i < fairshare->n_accounts; i++) {
        const Waka__FairshareAccount *each = fairshare->accounts[i];
        g_autofree char *title = g_ascii_strup(each->kind, -1);
        if (i == 0 || !g_str_equal(each->kind, fairshare->accounts[i - 1]->kind))
            cli_print(cli, "\n%s\n--------------\n", title);
        print_account(cli, fairshare, each);
    }
}

bool show_fairshare(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__Reply *reply = cli_ask_verb(cli, policy, fairshare, NOTHING, error);
    if (!reply)
        return false;

    const Waka__Fairshare *fairshare = reply->policy->fairshare;
    const char *account = arguments->operands[0];
    if (account && find_account(fairshare, account) == fairshare->n_tree)
        return fail(error, NOT_FOUND, "the fairshare tree has no account %s", account);
    if (cli->json)
        cli_print_json(cli, fairshare_json(fairshare));
    else if (*fairshare->policy)
        print_text(cli, fairshare, account);
    else
        cli_print(cli, "Fairshare is off: the configuration has no FSPOLICY and no SHARES.\n");
    return true;
}
