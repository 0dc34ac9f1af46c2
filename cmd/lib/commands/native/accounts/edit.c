/* `waka account add`, `set` and `remove`, which each make a version of the configuration. */
#include <inttypes.h>

#include "cmd/lib/commands/native/accounts/accounts.h"
#include "sched/config/account_text.h"

static void add_change(struct cli *cli, Waka__EditAccount *edit, Waka__AccountChange__Kind kind,
                       const char *attribute, const char *value)
{
    Waka__AccountChange *change = arena_message(cli->arena, waka__account_change);
    change->kind = kind;
    change->attribute = accounts_text(cli, attribute);
    change->value = accounts_text(cli, value);
    arena_append(cli->arena, edit, changes, change);
}

/* Without an attribute they are members: users, and groups with an `@`. */
static void add_names(struct cli *cli, Waka__EditAccount *edit, Waka__AccountChange__Kind kind,
                      const char *attribute, const char *list)
{
    g_auto(GStrv) names = g_strsplit_set(list, ", \t\r\n", -1);
    for (char **name = names; *name; name++) {
        bool is_group = !attribute && **name == '@';
        if (**name)
            add_change(cli, edit, kind,
                       attribute
                           ?: is_group ? "MEMBERGLIST"
                                       : "MEMBERULIST",
                       *name + is_group);
    }
}

static bool read_operand(struct cli *cli, Waka__EditAccount *edit, const char *operand,
                         GError **error)
{
    const char *equals = strchr(operand, '=');
    if (!equals || equals == operand)
        return fail_usage(error, "'%s' is not ATTRIBUTE=VALUE, LIST+=NAMES or LIST-=NAMES",
                          operand);
    bool adds = equals[-1] == '+', removes = equals[-1] == '-';
    g_autofree char *attribute = g_strndup(operand, equals - operand - (adds || removes));
    if (adds || removes)
        add_names(cli, edit, adds ? ACCOUNT_CHANGE(ADD_NAME) : ACCOUNT_CHANGE(REMOVE_NAME),
                  attribute, equals + 1);
    else
        add_change(cli, edit, ACCOUNT_CHANGE(SET), attribute, equals + 1);
    return true;
}

static void read_option(struct cli *cli, Waka__EditAccount *edit, struct given_option option)
{
    const char *name = option.spec->name;
    if (g_str_equal(name, "add-member"))
        add_names(cli, edit, ACCOUNT_CHANGE(ADD_NAME), NULL, option.value);
    else if (g_str_equal(name, "remove-member"))
        add_names(cli, edit, ACCOUNT_CHANGE(REMOVE_NAME), NULL, option.value);
    else if (g_str_equal(name, "close") || g_str_equal(name, "open"))
        add_change(cli, edit, ACCOUNT_CHANGE(SET), "DISABLED", *name == 'c' ? "TRUE" : "");
}

static bool send_edit(struct cli *cli, const struct arguments *arguments, Waka__EditAccount *edit,
                      GError **error)
{
    edit->name = accounts_text(cli, arguments->operands[0]);
    for (size_t i = 1; i < arguments->n_operands; i++)
        if (!read_operand(cli, edit, arguments->operands[i], error))
            return false;
    for (size_t i = 0; i < arguments->n_options; i++)
        read_option(cli, edit, arguments->options[i]);
    if (!edit->n_changes)
        return fail_usage(error, "say what to change, such as SHARES=2 or --add-member ann");

    Waka__ConfigRequest request = WAKA__CONFIG_REQUEST__INIT;
    oneof_set(&request, edit_account, edit);
    request.force = option_given(arguments, "force");
    const Waka__Reply *reply = cli_ask(cli, config, &request, error);
    if (!reply)
        return false;
    const Waka__ConfigApplied *applied = reply->config->apply;
    if (cli->json)
        cli_print_json(cli, json_pack("{sI sb}", "version", (json_int_t)applied->number, "changed",
                                      !applied->unchanged));
    else
        cli_print(cli, "%sversion %" PRIu64 " is in force\n",
                  applied->unchanged ? "no change: " : "", applied->number);
    return true;
}

bool account_add(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__EditAccount edit = WAKA__EDIT_ACCOUNT__INIT;
    add_change(cli, &edit, ACCOUNT_CHANGE(ADD_ACCOUNT), "", "");
    return send_edit(cli, arguments, &edit, error);
}

bool account_set(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__EditAccount edit = WAKA__EDIT_ACCOUNT__INIT;
    return send_edit(cli, arguments, &edit, error);
}

bool account_remove(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__EditAccount edit = WAKA__EDIT_ACCOUNT__INIT;
    add_change(cli, &edit, ACCOUNT_CHANGE(REMOVE_ACCOUNT), "", "");
    return send_edit(cli, arguments, &edit, error);
}
