#include "cmd/lib/commands/admin/cluster/hosts.h"

#include <string.h>

#include "sched/text/hostlist.h"

/* On a host with both daemons, the replica keeps the socket that commands look for. */
#define SECOND_SOCKET "/run/waka/agent.sock"

bool hosts_check_name(const char *option, const char *name, GError **error)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    if (g_ascii_isalnum(*name) && !name[length] && length <= IDENTITY_NAME_MAX)
        return true;
    return fail_usage(error,
                      "--%s: '%s' is not a name of up to %d letters, digits, '.', '_' or '-'",
                      option, name, IDENTITY_NAME_MAX);
}

static bool read_hosts(const struct given_option *option, struct identity identity, GArray *agents,
                       GError **error)
{
    g_auto(GStrv) names = hostlist_expand(option->value, error);
    if (!names)
        return as_usage_error(error);
    for (char **name = names; *name; name++) {
        if (!hosts_check_name(option->spec->name, *name, error))
            return false;
        g_strlcpy(identity.name, *name, sizeof identity.name);
        g_array_append_val(agents, identity);
    }
    return true;
}

GArray *hosts_read(const struct arguments *arguments, GError **error)
{
    struct identity node = {.role = ROLE_NODE, .vouches = option_given(arguments, "vouch")};
    struct identity login = {.role = ROLE_LOGIN, .vouches = true};
    g_autoptr(GArray) agents = g_array_new(false, false, sizeof(struct identity));
    for (size_t i = 0; i < arguments->n_options; i++) {
        const struct given_option *option = &arguments->options[i];
        bool is_nodes = g_str_equal(option->spec->name, "nodes");
        if ((is_nodes || g_str_equal(option->spec->name, "logins")) &&
            !read_hosts(option, is_nodes ? node : login, agents, error))
            return NULL;
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < agents->len; i++) {
        char *name = g_array_index(agents, struct identity, i).name;
        if (!g_hash_table_add(names, name))
            return fail_usage_null(error, "%s is named twice", name);
    }
    return g_steal_pointer(&agents);
}

static bool hosts_replica(const struct replica_settings *cluster, const char *name)
{
    g_autofree char *start = g_strconcat(name, ":", NULL);
    for (size_t i = 0; i < cluster->member_count; i++)
        if (g_str_has_prefix(cluster->members[i].address, start))
            return true;
    return false;
}

bool hosts_write_folder(struct cli *cli, const struct authority *authority, const char *directory,
                        const struct replica_settings *cluster, const struct identity *host,
                        GError **error)
{
    struct agent_settings settings = {
        .replicas = member_addresses(cli->arena, cluster),
        .socket = hosts_replica(cluster, host->name) ? SECOND_SOCKET : DEFAULT_SOCKET};
    return agent_folder_write(authority, directory, &settings, host, error);
}
