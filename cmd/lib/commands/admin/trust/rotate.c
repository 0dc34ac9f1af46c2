/* `waka rotate`: a new authority, in three steps. Each may be repeated, as after a crash. */
#include "cmd/lib/commands/admin/trust/commands.h"
#include "cmd/lib/commands/admin/trust/issuing.h"
#include "proto/base/idioms.h"
#include "sched/rules/cluster/rotation.h"

/* Waka 0.1.0 knows a cluster by its authority's key, so there is no going back to it. */
enum {
    FORMAT_WITH_ROTATION = 2
};

static bool check_finalized(struct cli *cli, const struct authority *authority,
                            const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "offline"))
        return true;
    Waka__Revocations none = WAKA__REVOCATIONS__INIT;
    const Waka__Revocations *found =
        issuing_ask(cli, authority, arguments->operands[0], &none, error);
    if (!found)
        g_prefix_error(error,
                       "cannot see whether the cluster has format %d; if it has, add --offline: ",
                       FORMAT_WITH_ROTATION);
    return found && (found->format >= FORMAT_WITH_ROTATION ||
                     fail(error, WRONG_STATE,
                          "rotating the authority needs format %d, and this cluster has format %u: "
                          "once every "
                          "replica is upgraded, run `waka cluster finalize`",
                          FORMAT_WITH_ROTATION, found->format));
}

/* The next step would cut off whoever has missed the last one's files. */
static bool check_caught_up(struct cli *cli, const struct authority *authority,
                            const struct arguments *arguments, bool needs_certificates,
                            GError **error)
{
    if (option_given(arguments, "force") || option_given(arguments, "offline"))
        return true;
    const Waka__ClusterStatus *status =
        issuing_ask_status(cli, authority, arguments->operands[0], error);
    if (!status)
        return fail_within(error, "cannot see whether every host has the last step's files; if all "
                                  "have, add --force: ");
    g_autoptr(GPtrArray) lags = rotation_lags(
        status, (struct rotation_goal){authority_newest_id(authority), needs_certificates});
    if (!lags->len)
        return true;
    g_ptr_array_add(lags, NULL);
    g_autofree char *list = g_strjoinv("\n", (char **)lags->pdata);
    return fail(error, WRONG_STATE,
                "nothing was changed; copy %s to these, or leave them behind with --force:\n%s",
                needs_certificates ? "key.pem and cert.pem" : "ca.pem", list);
}

static bool copy_roots(const struct authority *authority, const struct host_folders *folders,
                       GError **error)
{
    for (size_t i = 0; i < folders->count; i++)
        if (!authority_save_roots(authority, folders->paths[i], error))
            return false;
    return true;
}

bool run_rotate_begin(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *directory = arguments->operands[0];
    g_autoptr(Authority) authority = authority_load(directory, error);
    struct host_folders folders;
    if (!authority || !host_folders_read(cli, authority, arguments, &folders, error))
        return false;
    enum rotation stage = authority_rotation(authority);
    if (stage == ROTATION_SWITCHED)
        return fail(error, WRONG_STATE,
                    "a rotation is under way: end it with `waka rotate finish`");
    if ((stage == ROTATION_NONE && !(check_finalized(cli, authority, arguments, error) &&
                                     authority_add_successor(authority, directory, error))) ||
        !copy_roots(authority, &folders, error))
        return false;
    cli_print(cli,
              "ca.pem now holds the old authority and a new one.\n"
              "Copy it to every host, and to every program that uses a token.\n"
              "Then: waka rotate reissue %s\n",
              directory);
    return true;
}

bool run_rotate_reissue(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *directory = arguments->operands[0];
    g_autoptr(Authority) authority = authority_load(directory, error);
    struct host_folders folders;
    if (!authority || !host_folders_read(cli, authority, arguments, &folders, error))
        return false;
    enum rotation stage = authority_rotation(authority);
    if (stage == ROTATION_NONE)
        return fail(error, WRONG_STATE,
                    "no rotation is under way: `waka rotate begin` comes first");
    if (!check_caught_up(cli, authority, arguments, false, error) ||
        !issuing_prepare_certificates(cli, authority, arguments, folders.identities, folders.count,
                                      error) ||
        (stage == ROTATION_BEGUN && !authority_switch(authority, directory, error)) ||
        !host_folders_issue(authority, &folders, HOST_DAYS, error))
        return false;
    cli_print(cli,
              "The new authority has made a key and a certificate in each of %zu folders.\n"
              "Copy key.pem and cert.pem to each host, and replace every token.\n"
              "Then: waka rotate finish %s\n",
              folders.count, directory);
    return true;
}

bool run_rotate_finish(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *directory = arguments->operands[0];
    g_autoptr(Authority) authority = authority_load(directory, error);
    struct host_folders folders;
    if (!authority || !host_folders_read(cli, authority, arguments, &folders, error))
        return false;
    if (authority_rotation(authority) == ROTATION_BEGUN)
        return fail(error, WRONG_STATE, "`waka rotate reissue` comes first");
    for (size_t i = 0; i < folders.count; i++)
        if (!authority_is_issuer(authority, &folders.identities[i]))
            return fail(
                error, WRONG_STATE,
                "%s has a certificate of the old authority: run `waka rotate reissue` again",
                folders.paths[i]);
    if (authority_rotation(authority) == ROTATION_SWITCHED &&
        !check_caught_up(cli, authority, arguments, true, error))
        return false;
    if (!authority_drop_predecessor(authority, directory, error) ||
        !copy_roots(authority, &folders, error))
        return false;
    cli_print(cli, "ca.pem now holds one authority.\n"
                   "Copy it to every host, and to every program that uses a token. Each then "
                   "refuses all that\n"
                   "the old authority signed.\n");
    return true;
}
