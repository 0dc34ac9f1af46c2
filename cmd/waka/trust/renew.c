#include "cmd/waka/cluster/folders.h"
#include "cmd/waka/trust/commands.h"

static GPtrArray *list_folders(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *directory = arguments->operands[0];
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);
    if (!listing)
        return NULL;
    GPtrArray *folders = g_ptr_array_new();
    for (size_t i = 1; i < arguments->n_operands; i++)
        g_ptr_array_add(folders, (char *)arguments->operands[i]);
    for (const char *name; arguments->n_operands == 1 && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, REPLICA_PREFIX) || g_str_has_prefix(name, AGENT_PREFIX))
            g_ptr_array_add(folders, arena_printf(cli->arena, "%s/%s", directory, name));
    return folders;
}

/* Checks every folder before it changes any. */
bool run_renew(struct cli *cli, const struct arguments *arguments, GError **error)
{
    guint64 days = HOST_DAYS;
    if (!option_number(arguments, "days", 1, HOST_DAYS, &days, error))
        return false;
    g_autoptr(Authority) authority = authority_load(arguments->operands[0], error);
    g_autoptr(GPtrArray) folders = authority ? list_folders(cli, arguments, error) : NULL;
    if (!folders)
        return false;
    if (!folders->len)
        return fail(error, NOT_FOUND, "%s holds no host's folder; name some",
                    arguments->operands[0]);
    struct identity *identities = arena_array(cli->arena, struct identity, folders->len);
    for (unsigned i = 0; i < folders->len; i++)
        if (!authority_recognise(authority, folders->pdata[i], &identities[i], error))
            return false;
    for (unsigned i = 0; i < folders->len; i++)
        if (!authority_issue_for(authority, &identities[i], (int)days, folders->pdata[i], error))
            return false;
    cli_print(
        cli,
        "Renewed %s, for %u days.\n"
        "Copy key.pem and cert.pem to each host; its daemon takes them up without a restart.\n",
        folders->len == 1 ? (char *)folders->pdata[0]
                          : arena_printf(cli->arena, "%u folders", folders->len),
        (unsigned)days);
    return true;
}
