/* `waka renew`. */
#include "cmd/lib/commands/admin/cluster/folders.h"
#include "cmd/lib/commands/admin/trust/commands.h"
#include "cmd/lib/commands/admin/trust/issuing.h"
#include "proto/base/idioms.h"

bool host_folders_read(struct cli *cli, const struct authority *authority,
                       const struct arguments *arguments, struct host_folders *folders,
                       GError **error)
{
    GPtrArray *paths = arena_list(cli->arena);
    const char *directory = arguments->operands[0];
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);
    if (!listing)
        return false;
    for (size_t i = 1; i < arguments->n_operands; i++)
        g_ptr_array_add(paths, (char *)arguments->operands[i]);
    for (const char *name; arguments->n_operands == 1 && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, REPLICA_PREFIX) || g_str_has_prefix(name, AGENT_PREFIX))
            g_ptr_array_add(paths, arena_printf(cli->arena, "%s/%s", directory, name));
    if (!paths->len)
        return fail(error, NOT_FOUND, "%s holds no host's folder", directory);
    *folders = (struct host_folders){paths->len, (const char **)paths->pdata,
                                     arena_array(cli->arena, struct identity, paths->len)};
    for (size_t i = 0; i < folders->count; i++)
        if (!authority_recognise(authority, folders->paths[i], &folders->identities[i], error))
            return false;
    return true;
}

bool host_folders_issue(const struct authority *authority, const struct host_folders *folders,
                        int days, GError **error)
{
    for (size_t i = 0; i < folders->count; i++)
        if (!authority_issue_for(authority, &folders->identities[i], days, folders->paths[i],
                                 error))
            return false;
    return true;
}

/* Checks every folder before it changes any. */
bool run_renew(struct cli *cli, const struct arguments *arguments, GError **error)
{
    guint64 days = HOST_DAYS;
    if (!option_number(arguments, "days", 1, HOST_DAYS, &days, error))
        return false;
    g_autoptr(Authority) authority = authority_load(arguments->operands[0], error);
    struct host_folders folders;
    if (!authority || !host_folders_read(cli, authority, arguments, &folders, error) ||
        !issuing_prepare_certificates(cli, authority, arguments, folders.identities, folders.count,
                                      error) ||
        !host_folders_issue(authority, &folders, (int)days, error))
        return false;
    cli_print(
        cli,
        "Renewed %s, for %u days.\n"
        "Copy key.pem and cert.pem to each host; its daemon takes them up without a restart.\n",
        folders.count == 1 ? folders.paths[0]
                           : arena_printf(cli->arena, "%zu folders", folders.count),
        (unsigned)days);
    return true;
}
