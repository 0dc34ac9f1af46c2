/* `waka revoke` and `waka revocations`. */
#include <pwd.h>

#include "cmd/lib/commands/admin/trust/commands.h"
#include "proto/auth/join_token.h"
#include "proto/auth/token.h"
#include "sched/rules/cluster/revocations.h"
#include "sched/text/dates.h"
#include "sched/text/hostlist.h"

/* At format 1 a revocation goes by date, to the second, and what is issued in this second would
 * count as revoked. */
enum {
    SETTLE_MS = 1000
};

static bool add_hosts(struct cli *cli, Waka__Revocations *all, const char *typed, GError **error)
{
    g_auto(GStrv) names = hostlist_expand(typed, error);
    if (!names)
        return as_usage_error(error);
    for (char **name = names; *name; name++)
        revocations_add(cli->arena, all, REVOKED(HOST), cli_one_line(cli, *name));
    return true;
}

static bool add_token(struct cli *cli, Waka__Revocations *all, const char *typed, GError **error)
{
    g_autofree char *text = g_strstrip(g_strdup(typed));
    scoped_message const Waka__JoinToken *join_token = join_token_parse(text, NULL);
    scoped_message const Waka__Token *token = token_peek(join_token ? join_token->token : text);
    g_autofree char *id = g_ascii_strdown(token ? token->id : text, -1);
    if (!g_uuid_string_is_valid(id))
        return fail_usage(error, "--token: that is neither a token nor a token's id");
    revocations_add(cli->arena, all, REVOKED(TOKEN), cli_one_line(cli, id));
    return true;
}

/* The cluster has no list of tokens in which to find a misspelling. */
static void add_user(struct cli *cli, Waka__Revocations *all, const char *user)
{
    if (!cli->is_simulated && !getpwnam(user))
        cli_warn(cli, "this host has no user %s; only tokens with exactly that name are revoked",
                 cli_one_line(cli, user));
    revocations_add(cli->arena, all, REVOKED(USER), cli_one_line(cli, user));
}

static bool add_option(struct cli *cli, Waka__Revocations *all, const struct given_option *option,
                       GError **error)
{
    if (g_str_equal(option->spec->name, "hosts"))
        return add_hosts(cli, all, option->value, error);
    if (g_str_equal(option->spec->name, "token"))
        return add_token(cli, all, option->value, error);
    if (g_str_equal(option->spec->name, "replica"))
        revocations_add(cli->arena, all, REVOKED(REPLICA), cli_one_line(cli, option->value));
    if (g_str_equal(option->spec->name, "user"))
        add_user(cli, all, option->value);
    return true;
}

static const char *kind_name(Waka__Revocation__Kind kind)
{
    static const char *const names[] = {"unknown", "host", "token", "user", "replica"};
    return names[(size_t)kind < G_N_ELEMENTS(names) ? kind : 0];
}

/* Empty if it has none. */
static const char *latest_code(const Waka__Revocation *revocation)
{
    size_t length = strlen(revocation->codes);
    return revocation->codes + length - MIN(length, REVOCATION_CODE_DIGITS);
}

/* All that one request revokes share it. Waka 0.1.0 answers with no list. */
static const char *code_of(const Waka__Reply *reply)
{
    const Waka__Revocations *done = reply->trust->verb_case ? reply->trust->list : NULL;
    for (size_t i = 0; done && i < done->n_revocations; i++)
        if (*done->revocations[i]->codes)
            return latest_code(done->revocations[i]);
    return NULL;
}

bool run_revoke(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__Revocations all = WAKA__REVOCATIONS__INIT;
    for (size_t i = 0; i < arguments->n_options; i++)
        if (!add_option(cli, &all, &arguments->options[i], error))
            return false;
    if (!all.n_revocations)
        return fail_usage(error, "say what to revoke, with --hosts, --replica, --token or --user");
    Waka__TrustRequest request = WAKA__TRUST_REQUEST__INIT;
    oneof_set(&request, revoke, &all);
    request.force = option_given(arguments, "force");
    const Waka__Reply *reply = cli_ask(cli, trust, &request, error);
    if (!reply)
        return false;
    const char *code = code_of(reply);
    if (!code && cli->sleep)
        cli->sleep(cli->data, SETTLE_MS);
    for (size_t i = 0; i < all.n_revocations; i++)
        cli_print(cli, "Revoked: %s %s\n", kind_name(all.revocations[i]->kind),
                  all.revocations[i]->name);
    if (code)
        cli_print(
            cli,
            "Where `waka renew` or `waka token` cannot reach the cluster, give it --after %s.\n",
            code);
    return true;
}

static json_t *revocations_as_json(const Waka__Revocations *all)
{
    json_t *list = json_array();
    for (size_t i = 0; i < all->n_revocations; i++) {
        const Waka__Revocation *each = all->revocations[i];
        json_array_append_new(
            list, json_pack("{ss ss sI ss ss sb}", "kind", kind_name(each->kind), "name",
                            each->name, "revoked_s", (json_int_t)each->revoked_s, "revoked_by",
                            each->revoked_by, "code", latest_code(each), "removed", each->removed));
    }
    return list;
}

static void print_revocations(struct cli *cli, const Waka__Revocations *all)
{
    struct table *table = table_new(cli, "KIND NAME REVOKED BY CODE");
    for (size_t i = 0; i < all->n_revocations; i++) {
        const Waka__Revocation *each = all->revocations[i];
        g_autofree char *date = date_format_iso(each->revoked_s, cli->moment.zone);
        table_cell(table, "%s", kind_name(each->kind));
        table_cell(table, "%s", each->name);
        table_cell(table, "%s", each->removed ? "when removed" : date);
        table_cell(table, "%s", each->revoked_by);
        table_cell(table, "%s", latest_code(each));
    }
    table_print(table);
}

bool run_revocations(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__Reply *reply = cli_ask_verb(cli, trust, list, NOTHING, error);
    if (reply && cli->json)
        cli_print_json(cli, revocations_as_json(reply->trust->list));
    else if (reply)
        print_revocations(cli, reply->trust->list);
    return reply;
}
