/* `waka join`: fetches this host's folder with a token from `waka invite`. */
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "cmd/lib/commands/admin/cluster/commands.h"
#include "cmd/lib/commands/admin/cluster/folders.h"
#include "proto/auth/join_token.h"
#include "proto/auth/token.h"
#include "proto/client.h"

enum {
    TOKEN_BYTES_MAX = 64 << 10,
    /* All the nodes of a large cluster may come at once. */
    ANSWER_MS = 60000,
};

static const Waka__JoinToken *read_token(struct cli *cli, const char *path, GError **error)
{
    if (path && g_str_has_prefix(path, "wakajoin"))
        return fail_usage_null(
            error,
            "give the token in a file or on standard input: every user can read a command's words");
    GBytes *file = cli_read(cli, g_strcmp0(path, "-") ? path : NULL, TOKEN_BYTES_MAX, error);
    if (!file)
        return NULL;
    g_autofree char *text = g_strndup(g_bytes_get_data(file, NULL) ?: "", g_bytes_get_size(file));
    return join_token_parse(text, error);
}

static bool save(struct cli *cli, const char *folder, const char *name, const char *text, int mode,
                 GError **error)
{
    const char *path = arena_printf(cli->arena, "%s/%s", folder, name);
    return g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode, error);
}

/* The client reads the authorities from a file. Writing it also shows, before the token is used
 * up, that the folder can be written. */
static const Waka__Reply *fetch(struct cli *cli, const Waka__JoinToken *token, const char *folder,
                                Waka__Join *join, GError **error)
{
    const char *ca_path = arena_printf(cli->arena, "%s/ca-joining.pem", folder);
    if (!save(cli, folder, "ca-joining.pem", token->authorities, 0644, error))
        return NULL;
    g_autoptr(WakaClient) client = waka_client_new(
        &(struct waka_client_options){token->replicas, token->token, ca_path,
                                      cli_getenv(cli, "WAKA_TIMEOUT") ? 0 : ANSWER_MS},
        error);
    declare_request(request, trust, join, join);
    const Waka__Reply *reply = client ? waka_call(client, &request, error) : NULL;
    g_unlink(ca_path);
    return reply;
}

/* A folder that is in use keeps its host, whatever this machine is called. */
static bool choose_names(struct cli *cli, const char *typed, const char *folder, Waka__Join *join,
                         GError **error)
{
    g_autoptr(Credentials) present = credentials_load(folder, NULL);
    const char *holder = present ? credentials_identity(present)->name : NULL;
    if (holder && typed && !g_str_equal(holder, typed))
        return fail(error, WRONG_STATE, "%s is the folder of %s; remove it, or use --folder",
                    folder, holder);
    char *name = arena_printf(cli->arena, "%s", holder ?: typed ?: cli->host);
    arena_append(cli->arena, join, names, name);
    if (!holder && !typed && strchr(name, '.'))
        arena_append(cli->arena, join, names,
                     arena_substring(cli->arena, name, strcspn(name, ".")));
    return true;
}

/* The certificate comes last, since a running agent takes up the files once they agree. */
static bool install(struct cli *cli, const char *folder, const Waka__JoinToken *token,
                    const Waka__HostFolder *files, GError **error)
{
    bool has_settings =
        g_file_test(arena_printf(cli->arena, "%s/agent.conf", folder), G_FILE_TEST_EXISTS);
    return (has_settings || save(cli, folder, "agent.conf", files->settings, 0644, error)) &&
           save(cli, folder, "ca.pem", token->authorities, 0644, error) &&
           save(cli, folder, "key.pem", files->key, 0600, error) &&
           save(cli, folder, "cert.pem", files->certificate, 0644, error);
}

static bool join_into(struct cli *cli, const struct arguments *arguments,
                      const Waka__JoinToken *token, const char *folder, GError **error)
{
    scoped_message const Waka__Token *claims = token_peek(token->token);
    Waka__Join join = WAKA__JOIN__INIT;
    join.expires_s = claims ? claims->expires_s : 0;
    if (!choose_names(cli, option_value(arguments, "name"), folder, &join, error))
        return false;
    scoped_message const Waka__Reply *reply = fetch(cli, token, folder, &join, error);
    scoped_message const Waka__HostFolder *files =
        reply ? host_folder_open(reply->trust->join, token->secret.data, error) : NULL;
    if (!files || !install(cli, folder, token, files, error))
        return false;
    cli_print(cli, "%s is the folder of %s %s. Unless it runs already: systemctl start %s\n",
              folder, files->is_login ? "login host" : "node", reply->trust->join->host,
              files->is_login ? "waka-login" : "waka-agent");
    return true;
}

bool run_join(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *folder = option_value(arguments, "folder")
                             ?: option_given(arguments, "login") ? "/var/lib/waka/login"
                                                                 : "/var/lib/waka/agent";
    scoped_message const Waka__JoinToken *token = read_token(cli, arguments->operands[0], error);
    bool is_new = !g_file_test(folder, G_FILE_TEST_EXISTS);
    if (!token || !folder_make(folder, error))
        return false;
    if (join_into(cli, arguments, token, folder, error))
        return true;
    if (is_new) /* Or its service would start at the next boot. */
        g_rmdir(folder);
    return false;
}
