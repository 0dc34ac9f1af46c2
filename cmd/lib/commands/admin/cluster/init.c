/* `waka init` and `waka certify`. Both check all that was typed before they write anything. */
#include <string.h>

#include "cmd/lib/commands/admin/cluster/commands.h"
#include "cmd/lib/commands/admin/cluster/daemons.h"
#include "cmd/lib/commands/admin/cluster/hosts.h"
#include "cmd/lib/commands/admin/cluster/ports.h"
#include "cmd/lib/commands/admin/trust/issuing.h"
#include "proto/base/idioms.h"

static bool add_member(struct cli *cli, struct replica_settings *settings, const char *typed,
                       GError **error)
{
    char *address = read_address(cli, typed, error);
    if (!address)
        return false;
    for (size_t i = 0; i < settings->member_count; i++)
        if (g_str_equal(settings->members[i].address, address))
            return fail_usage(error, "--replicas: %s is there twice", address);
    settings->members[settings->member_count] =
        (struct first_member){settings->member_count + 1, address};
    settings->member_count++;
    return true;
}

static bool read_members(struct cli *cli, const char *list, struct replica_settings *settings,
                         GError **error)
{
    if (!list)
        return fail_usage(error, "--replicas is missing: name them, as in --replicas a,b,c");
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    settings->members = arena_array(cli->arena, struct first_member, g_strv_length(words));
    for (char **word = words; *word; word++)
        if (*g_strstrip(*word) && !add_member(cli, settings, *word, error))
            return false;
    return check_replica_count(settings->member_count, error);
}

/* Of struct identity. */
static GArray *read_agents(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_autoptr(GArray) agents = hosts_read(arguments, error);
    for_each_item (const struct identity, identity, agents) {
        const char *folder = agent_folder(cli->arena, arguments->operands[0], identity->name);
        if (g_file_test(folder, G_FILE_TEST_EXISTS))
            return fail_null(error, WRONG_STATE, "%s exists; remove it first to make a new one",
                             folder);
    }
    return g_steal_pointer(&agents);
}

static bool write_agents(struct cli *cli, const struct authority *authority, const char *directory,
                         const struct replica_settings *cluster, const GArray *agents,
                         GError **error)
{
    for (unsigned i = 0; i < agents->len; i++)
        if (!hosts_write_folder(cli, authority, directory, cluster,
                                &g_array_index(agents, struct identity, i), error))
            return false;
    return true;
}

static bool write_replicas(struct cli *cli, const struct authority *authority,
                           const char *directory, struct replica_settings *settings, GError **error)
{
    for (size_t i = 0; i < settings->member_count; i++) {
        settings->listen =
            arena_printf(cli->arena, "*%s", strrchr(settings->members[i].address, ':'));
        if (!replica_folder_write(authority, directory, settings, i, error))
            return false;
    }
    return true;
}

static void print_agent_step(struct cli *cli, const char *directory, const GArray *agents,
                             enum role role)
{
    unsigned count = 0;
    const char *name = NULL;
    for_each_item (const struct identity, identity, agents)
        if (identity->role == role)
            name = count++ ? "NAME" : identity->name;
    if (count)
        cli_print(cli, "  %s to %s%s as %s\n", agent_folder(cli->arena, directory, name),
                  count == 1          ? name
                  : role == ROLE_NODE ? "each node"
                                      : "each login host",
                  count == 1 ? "" : arena_printf(cli->arena, " (%u)", count),
                  role == ROLE_LOGIN ? "/var/lib/waka/login, then: systemctl start waka-login"
                                     : "/var/lib/waka/agent, then: systemctl start waka-agent");
}

static void print_steps(struct cli *cli, const char *directory,
                        const struct replica_settings *new_replicas, const GArray *agents)
{
    cli_print(cli, "Copy each folder to its host, keeping its modes, and start its service:\n");
    for (size_t i = 0; i < new_replicas->member_count; i++) {
        const struct first_member *member = &new_replicas->members[i];
        cli_print(cli, "  %s to %.*s as /var/lib/waka/replica, then: systemctl start wakad\n",
                  replica_folder(cli->arena, directory, member->id),
                  (int)(strrchr(member->address, ':') - member->address), member->address);
    }
    print_agent_step(cli, directory, agents, ROLE_NODE);
    print_agent_step(cli, directory, agents, ROLE_LOGIN);
}

bool run_init(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *directory = arguments->operands[0];
    struct replica_settings settings = {
        .cluster_name = (char *)(option_value(arguments, "name") ?: "waka"),
        .socket = DEFAULT_SOCKET,
        .data = "data",
    };
    if (!hosts_check_name("name", settings.cluster_name, error) ||
        !read_members(cli, option_value(arguments, "replicas"), &settings, error))
        return false;
    g_autoptr(GArray) agents = read_agents(cli, arguments, error);
    if (!agents || !folder_make(directory, error))
        return false;
    g_autoptr(Authority) authority = authority_create(directory, settings.cluster_name, error);
    if (!authority || !write_replicas(cli, authority, directory, &settings, error) ||
        !write_agents(cli, authority, directory, &settings, agents, error))
        return false;

    cli_print(cli, "Created the cluster %s in %s.\n\n", settings.cluster_name, directory);
    print_steps(cli, directory, &settings, agents);
    cli_print(cli,
              "\nThen, as root on a replica: waka cluster status; waka config apply FILE\n"
              "Keep %s private and backed up: `waka certify` and `waka token` need it.\n",
              directory);
    return true;
}

static bool write_newcomer(struct cli *cli, const struct authority *authority,
                           const char *directory, const struct replica_settings *cluster,
                           struct first_member *newcomer, GError **error)
{
    bool is_local = *cluster->founder;
    struct replica_settings settings = {
        .cluster_name = cluster->cluster_name,
        .founder = cluster->founder,
        .listen = is_local ? newcomer->address
                           : arena_printf(cli->arena, "*%s", strrchr(newcomer->address, ':')),
        .socket = is_local ? LOCAL_SOCKET : DEFAULT_SOCKET,
        .data = "data",
        .members = arena_array(cli->arena, struct first_member, cluster->member_count + 1),
        .member_count = cluster->member_count + 1,
        .joins = true,
    };
    if (is_local && !(settings.http = port_reserve(cli->arena, error)))
        return false;
    for (size_t i = 0; i < cluster->member_count; i++) {
        settings.members[i] = cluster->members[i];
        newcomer->id = MAX(newcomer->id, cluster->members[i].id + 1);
    }
    settings.members[cluster->member_count] = *newcomer;
    return replica_folder_write(authority, directory, &settings, cluster->member_count, error);
}

bool run_certify(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *directory = arguments->operands[0];
    const char *typed = option_value(arguments, "replica");
    struct first_member newcomer = {0};
    g_autoptr(GArray) agents = read_agents(cli, arguments, error);
    if (!agents || (typed && !(newcomer.address = read_address(cli, typed, error))))
        return false;
    if (agents->len == 0 && !typed)
        return fail_usage(error, "name some hosts, with --nodes, --logins or --replica");
    g_autoptr(Authority) authority = authority_load(directory, error);
    g_autoptr(ReplicaSettings) cluster =
        authority ? replica_settings_newest(cli, directory, error) : NULL;
    if (!cluster ||
        (agents->len &&
         !issuing_prepare_certificates(cli, authority, arguments, (struct identity *)agents->data,
                                       agents->len, error)) ||
        !write_agents(cli, authority, directory, cluster, agents, error) ||
        (typed && !write_newcomer(cli, authority, directory, cluster, &newcomer, error)))
        return false;
    print_steps(cli, directory,
                &(struct replica_settings){.members = &newcomer, .member_count = typed != NULL},
                agents);
    if (typed)
        cli_print(cli, "\nThen, as root on a replica: waka cluster add %s\n", newcomer.address);
    return true;
}
