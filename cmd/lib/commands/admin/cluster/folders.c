#include "cmd/lib/commands/admin/cluster/folders.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/lib/commands/admin/cluster/commands.h"
#include "cmd/lib/commands/admin/cluster/daemons.h"

bool folder_make(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    return (g_mkdir_with_parents(path, 0755) == 0 && chmod(path, 0755) == 0) ||
           fail_errno(error, "cannot create %s", path);
}

const char *replica_folder(struct arena *arena, const char *directory, uint64_t id)
{
    return arena_printf(arena, "%s/" REPLICA_PREFIX "%" PRIu64, directory, id);
}

const char *agent_folder(struct arena *arena, const char *directory, const char *name)
{
    return arena_printf(arena, "%s/" AGENT_PREFIX "%s", directory, name);
}

bool replica_folder_write(const struct authority *authority, const char *directory,
                          const struct replica_settings *settings, size_t member, GError **error)
{
    g_autofree char *host = NULL;
    if (!address_split(settings->members[member].address, &host, NULL, error))
        return false;
    struct identity identity = {.role = ROLE_REPLICA, .replica_id = settings->members[member].id};
    g_strlcpy(identity.name, host, sizeof identity.name);

    g_autoptr(Arena) arena = arena_new();
    const char *folder = replica_folder(arena, directory, identity.replica_id);
    return folder_make(folder, error) && authority_issue(authority, &identity, folder, error) &&
           replica_settings_save(settings, folder, error);
}

bool agent_folder_write(const struct authority *authority, const char *directory,
                        const struct agent_settings *settings, const struct identity *identity,
                        GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *folder = agent_folder(arena, directory, identity->name);
    return folder_make(folder, error) && authority_issue(authority, identity, folder, error) &&
           agent_settings_save(settings, folder, error);
}

struct replica_settings *replica_settings_newest(struct cli *cli, const char *directory,
                                                 GError **error)
{
    const GPtrArray *replicas = daemons_find(cli, directory, REPLICA_PREFIX, "wakad");
    const struct daemon *newest = replicas->len ? replicas->pdata[replicas->len - 1] : NULL;
    return replica_settings_load(newest ? newest->folder : replica_folder(cli->arena, directory, 1),
                                 error);
}

GStrv member_addresses(struct arena *arena, const struct replica_settings *settings)
{
    GStrv addresses = arena_array(arena, char *, settings->member_count + 1);
    for (size_t i = 0; i < settings->member_count; i++)
        addresses[i] = settings->members[i].address;
    return addresses;
}

char *read_address(struct cli *cli, const char *typed, GError **error)
{
    bool has_port = strchr(typed, ':') && !g_str_has_suffix(typed, "]");
    char *address = arena_printf(cli->arena, "%s%s", typed, has_port ? "" : ":" DEFAULT_PORT);
    return address_split(address, NULL, NULL, error) || as_usage_error(error) ? address : NULL;
}

bool check_replica_count(size_t count, GError **error)
{
    return count == 1 || count == 3 || count == 5 ||
           fail_usage(error, "--replicas: a cluster has 1, 3 or 5 replicas, not %zu", count);
}
