/* `waka token`. */
#include "proto/auth/token.h"
#include "cmd/lib/commands/admin/cluster/commands.h"
#include "cmd/lib/commands/admin/trust/issuing.h"
#include "proto/auth/users.h"
#include "proto/base/idioms.h"

static const Waka__Caller *user_with_groups(const char *name, const char *list, GError **error)
{
    g_auto(GStrv) groups = g_strsplit(list, ",", -1);
    Waka__Caller user = WAKA__CALLER__INIT;
    user.user = (char *)name;
    user.group = groups[0];
    user.groups = groups;
    user.n_groups = g_strv_length(groups);
    for (char **group = groups; *group; group++)
        g_strstrip(*group);
    bool named = *name && groups[0] && !g_strv_contains((const char **)groups, "");
    const Waka__Caller *copy = named ? message_copy(&user) : NULL;
    return copy ?: fail_usage_null(error, "the user and each of --groups must be a name");
}

static const Waka__Caller *find_user(const char *name, const char *groups, GError **error)
{
    if (groups)
        return user_with_groups(name, groups, error);
    return user_by_name(name)
               ?: fail_null(error, NOT_FOUND,
                            "this host has no user '%s', so give the groups with --groups", name);
}

bool run_token(struct cli *cli, const struct arguments *arguments, GError **error)
{
    int64_t valid_s;
    if (!issuing_read_validity(arguments, &valid_s, error))
        return false;
    scoped_message const Waka__Caller *user =
        find_user(arguments->operands[1] ?: cli->user, option_value(arguments, "groups"), error);
    g_autoptr(Authority) authority = user ? authority_load(arguments->operands[0], error) : NULL;
    if (!authority)
        return false;

    Waka__Token wanted = WAKA__TOKEN__INIT;
    wanted.user = user->user;
    wanted.group = user->group;
    wanted.groups = user->groups;
    wanted.n_groups = user->n_groups;
    if (!issuing_prepare_token(cli, authority, arguments, &wanted, error))
        return false;
    json_int_t expires_s = wanted.expires_s = wanted.issued_s + valid_s;
    g_autofree char *token = authority_sign_token(authority, &wanted);
    scoped_message const Waka__Token *claims = token_peek(token);
    if (cli->json)
        cli_print_json(cli,
                       json_pack("{ss ss ss so sI}", "token", token, "id", claims->id, "user",
                                 user->user, "groups", json_texts(user->groups, user->n_groups),
                                 "expires_s", expires_s));
    else
        cli_print(cli, "%s\n", token);
    return true;
}
