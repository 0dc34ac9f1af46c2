/* `waka account list` and `show`. */
#include <inttypes.h>

#include "cmd/lib/commands/native/accounts/accounts.h"
#include "sched/policy/grants.h"
#include "sched/text/dates.h"

static json_t *account_json(struct cli *cli, const Waka__Account *account)
{
    return json_pack(
        "{so so sI so so so so so sb sb so}", "name", json_text(account->name), "parent",
        json_text_if_set(account->parent), "shares", (json_int_t)account->shares, "users",
        json_texts(account->users, account->n_users), "groups",
        json_texts(account->groups, account->n_groups), "managers",
        json_texts(account->managers, account->n_managers), "ends_s", json_if_set(account->ends_s),
        "closed", json_text_if_set(account->closed_because), "member", (int)account->is_own,
        "default", (int)account->is_default, "allocation",
        accounts_allocation_json(cli, account->allocation));
}

static void append_names(GString *text, const char *mark, char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s%s", text->len ? "," : "", mark, names[i]);
}

/* Groups have an `@`. */
static const char *names_text(struct cli *cli, char *const *users, size_t user_count,
                              char *const *groups, size_t group_count)
{
    g_autoptr(GString) text = g_string_new("");
    append_names(text, "", users, user_count);
    append_names(text, "@", groups, group_count);
    return text->len ? arena_printf(cli->arena, "%s", text->str) : "-";
}

static const char *members_text(struct cli *cli, const Waka__Account *account)
{
    return names_text(cli, account->users, account->n_users, account->groups, account->n_groups);
}

static const char *state_text(struct cli *cli, const Waka__Account *account)
{
    g_autofree char *last_day = date_format_iso(account->ends_s - 1, cli->moment.zone);
    if (!account->is_configured)
        return "removed";
    if (*account->closed_because)
        return "closed";
    return account->ends_s ? arena_printf(cli->arena, "until %.10s", last_day) : "open";
}

static void print_table(struct cli *cli, const Waka__Accounts *accounts)
{
    struct table *table = table_new(cli, "ACCOUNT >SHARES >BALANCE STATE MANAGERS ~MEMBERS");
    for (size_t i = 0; i < accounts->n_accounts; i++) {
        const Waka__Account *account = accounts->accounts[i];
        const Waka__Allocation *allocation = account->allocation;
        table_cell(table, "%*s%s%s", 2 * (int)account->depth, "", account->name,
                   account->is_default ? " (default)" : "");
        table_cell(table, "%" PRId64, account->shares);
        table_cell(table, "%s",
                   allocation
                       ? accounts_hours(cli, grants_total(allocation, cli->moment.now_s).balance_ms)
                       : "-");
        table_cell(table, "%s", state_text(cli, account));
        table_cell(table, "%s", names_text(cli, account->managers, account->n_managers, NULL, 0));
        table_cell(table, "%s", members_text(cli, account));
    }
    table_print(table);
}

bool account_list(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__Accounts *accounts =
        accounts_fetch(cli, NULL, option_value(arguments, "user"), error);
    if (!accounts)
        return false;
    if (cli->json) {
        size_t count = 0;
        for (size_t i = 0; i < accounts->n_accounts; i++)
            json_list_add(cli, &count, account_json(cli, accounts->accounts[i]));
        json_list_end(cli, count);
        return true;
    }
    if (accounts->n_accounts)
        print_table(cli, accounts);
    if (!accounts->has_members)
        cli_print(cli, "No account has members, so a job may name any account, or none.\n");
    else if (!accounts->n_accounts)
        cli_print(cli, "%s belongs to no account.\n", option_value(arguments, "user") ?: cli->user);
    return true;
}

static void print_account(struct cli *cli, const Waka__Account *account)
{
    cli_print(cli,
              "Account   %s\nParent    %s\nBelow it  %s\nShares    %" PRId64 "\nState     %s\n",
              account->name, *account->parent ? account->parent : "-",
              names_text(cli, account->children, account->n_children, NULL, 0), account->shares,
              *account->closed_because ? account->closed_because : state_text(cli, account));
    cli_print(cli, "Managers  %s\nMembers   %s\n",
              names_text(cli, account->managers, account->n_managers, NULL, 0),
              members_text(cli, account));
    for (size_t i = 0; i < account->n_settings; i++)
        cli_print(cli, "%-9s %s\n", i ? "" : "Settings", account->settings[i]);
    if (account->allocation) {
        cli_print(cli, "\n");
        accounts_print_allocation(cli, account);
    }
}

bool account_show(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (!*arguments->operands[0])
        return fail_usage(error, "an account has a name");
    const Waka__Accounts *accounts = accounts_fetch(cli, arguments->operands[0], NULL, error);
    if (!accounts)
        return false;
    const Waka__Account *account = accounts->accounts[0];
    if (!cli->json) {
        print_account(cli, account);
        return true;
    }
    json_t *object = account_json(cli, account);
    json_object_set_new(object, "children", json_texts(account->children, account->n_children));
    json_object_set_new(object, "settings", json_texts(account->settings, account->n_settings));
    cli_print_json(cli, object);
    return true;
}
