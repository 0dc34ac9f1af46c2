/* `waka local up` and `down`: a whole cluster in one directory. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "cmd/lib/commands/admin/cluster/commands.h"
#include "cmd/lib/commands/admin/cluster/daemons.h"
#include "cmd/lib/commands/admin/cluster/folders.h"
#include "cmd/lib/commands/admin/cluster/ports.h"
#include "proto/base/idioms.h"
#include "proto/client.h"

enum {
    NODES_MAX = 500,
    PROCS_MAX = 65536,
    /* The nodes are make-believe, so no job should wait for their memory. */
    NODE_MEMORY_MB = 1 << 20,
    READY_S = 60,
    PROBE_MS = 1200,
    PROBE_PAUSE_MS = 5,
};

struct local_size {
    guint64 replicas;
    guint64 nodes;
    guint64 procs;
};

struct local {
    struct cli *cli;
    const char *directory; /* Canonical, as the daemons' command lines have it. */
    const char *env_path;  /* Written last, so it marks a directory that is complete. */
    GPtrArray *replicas;
    GPtrArray *agents;
};

static bool is_created(const struct local *local)
{
    return g_file_test(local->env_path, G_FILE_TEST_EXISTS);
}

/* Waits for any other `waka local` on this directory, and keeps it out until the command ends. */
static bool local_open(struct local *local, struct cli *cli, const char *typed, GError **error)
{
    char *directory = realpath(typed, NULL);
    if (!directory)
        return fail_errno(error, "%s", typed);
    *local = (struct local){.cli = cli,
                            .directory = arena_keep(cli->arena, directory, free),
                            .env_path = arena_printf(cli->arena, "%s/env", directory)};
    if (strchr(directory, ','))
        return fail(error, INVALID, "%s: the path cannot hold a comma", directory);
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "%s", directory);
    descriptor_keep(cli->arena, fd);
    return flock(fd, LOCK_EX) == 0 || fail_errno(error, "cannot lock %s", directory);
}

static void find_daemons(struct local *local)
{
    local->replicas = daemons_find(local->cli, local->directory, REPLICA_PREFIX, "wakad");
    local->agents = daemons_find(local->cli, local->directory, AGENT_PREFIX, "waka-agent");
}

static bool create_replicas(const struct local *local, const struct authority *authority,
                            struct replica_settings *settings, GError **error)
{
    for (size_t i = 0; i < settings->member_count; i++) {
        settings->members[i] = (struct first_member){i + 1, port_reserve(local->cli->arena, error)};
        if (!settings->members[i].address)
            return false;
    }
    for (size_t i = 0; i < settings->member_count; i++) {
        settings->listen = settings->members[i].address;
        if (!(settings->http = port_reserve(local->cli->arena, error)) ||
            !replica_folder_write(authority, local->directory, settings, i, error))
            return false;
    }
    return true;
}

static bool create(const struct local *local, struct local_size shape, GError **error)
{
    struct arena *arena = local->cli->arena;
    struct replica_settings replica = {
        .cluster_name = "local",
        .socket = LOCAL_SOCKET,
        .founder = (char *)local->cli->user,
        .members = arena_array(arena, struct first_member, shape.replicas),
        .member_count = shape.replicas,
    };
    g_autoptr(Authority) authority =
        authority_create(local->directory, replica.cluster_name, error);
    if (!authority || !create_replicas(local, authority, &replica, error))
        return false;

    struct agent_settings agent = {.replicas = member_addresses(arena, &replica),
                                   .socket = LOCAL_SOCKET,
                                   .procs = shape.procs,
                                   .unbound = true,
                                   .listen = "127.0.0.1:0",
                                   .hook_folders = (char *[]){"../hooks", NULL},
                                   .memory_mb = NODE_MEMORY_MB};
    for (unsigned number = 1; number <= shape.nodes; number++) {
        struct identity node = {.role = ROLE_NODE, .vouches = true};
        g_snprintf(node.name, sizeof node.name, "n%u", number);
        if (!agent_folder_write(authority, local->directory, &agent, &node, error))
            return false;
    }
    return true;
}

/* An option that says otherwise than an existing cluster would be ignored, so it is refused. */
static bool check_same_shape(const struct local *local, const struct arguments *arguments,
                             struct local_size wanted, GError **error)
{
    const struct daemon *agent = local->agents->len ? local->agents->pdata[0] : NULL;
    g_autoptr(AgentSettings) first = agent ? agent_settings_load(agent->folder, NULL) : NULL;
    const struct {
        const char *option;
        guint64 wanted, actual;
    } counts[] = {
        {"replicas", wanted.replicas, local->replicas->len},
        {"nodes", wanted.nodes, local->agents->len},
        {"procs", wanted.procs, first ? first->procs : wanted.procs},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (option_given(arguments, counts[i].option) && counts[i].wanted != counts[i].actual)
            return fail(error, WRONG_STATE,
                        "%s was made with --%s %u; leave the option out, or use a new directory",
                        local->directory, counts[i].option, (unsigned)counts[i].actual);
    return true;
}

static const char *socket_of(const struct local *local, const struct daemon *daemon)
{
    return arena_printf(local->cli->arena, "%s/" LOCAL_SOCKET, daemon->folder);
}

static const char *replica_sockets(const struct local *local)
{
    const char *list = "";
    for (unsigned i = 0; i < local->replicas->len; i++)
        list = arena_printf(local->cli->arena, "%s%s%s", list, i ? "," : "",
                            socket_of(local, local->replicas->pdata[i]));
    return list;
}

static const Waka__Reply *call_briefly(const char *socket, const Waka__Request *request,
                                       GError **error)
{
    struct waka_client_options options = {.servers = socket, .timeout_ms = PROBE_MS};
    g_autoptr(WakaClient) client = waka_client_new(&options, error);
    return client ? waka_call(client, request, error) : NULL;
}

static bool is_removed(const struct local *local, const struct daemon *daemon)
{
    return g_file_test(arena_printf(local->cli->arena, "%s/data/" REMOVED_FILE, daemon->folder),
                       G_FILE_TEST_EXISTS);
}

static const Waka__Reply *describe(const char *socket)
{
    declare_request(request, cluster, describe, NOTHING);
    return call_briefly(socket, &request, NULL);
}

/* One that was added later may not be a member yet, and then serves nothing but this. */
static bool is_joining(const char *socket)
{
    scoped_message const Waka__Reply *reply = describe(socket);
    return reply && !reply->cluster->describe->votes;
}

/* A follower's if there is one, so that the page lives through killing the leader. May be NULL. */
static const char *web_address(const struct local *local)
{
    const char *address = NULL;
    for_each_pointer (const struct daemon, daemon, local->replicas) {
        g_autoptr(ReplicaSettings) settings = replica_settings_load(daemon->folder, NULL);
        if (!settings || !settings->http || is_removed(local, daemon))
            continue;
        scoped_message const Waka__Reply *reply = describe(socket_of(local, daemon));
        if (!reply || !reply->cluster->describe->votes)
            continue;
        unsigned port = 0;
        address_split(settings->http, NULL, &port, NULL);
        address = arena_printf(local->cli->arena, "http://127.0.0.1:%u", port);
        if (!g_str_equal(reply->cluster->describe->role, "leader"))
            break;
    }
    return address;
}

/* Writes the file `env`, and returns its text. `web` may be NULL. */
static const char *write_exports(const struct local *local, const char *web, GError **error)
{
    struct arena *arena = local->cli->arena;
    g_autofree char *servers = g_shell_quote(replica_sockets(local));
    g_autofree char *authority = g_shell_quote(arena_printf(arena, "%s/ca.pem", local->directory));
    const char *lines =
        arena_printf(arena, "export WAKA_SERVER=%s\nexport WAKA_CA=%s\n%s", servers, authority,
                     web ? arena_printf(arena, "export WAKA_WEB='%s'\n", web) : "");
    return g_file_set_contents(local->env_path, lines, -1, error) ? lines : NULL;
}

static bool ensure_each(const struct local *local, const GPtrArray *daemons, GError **error)
{
    for (unsigned i = 0; i < daemons->len; i++)
        if (!is_removed(local, daemons->pdata[i]) &&
            !daemon_ensure(local->cli, daemons->pdata[i], error))
            return false;
    return true;
}

/* A read through the daemon's own socket shows that it serves, that there is a leader, and, if
 * `node` is not NULL, that the node has registered. */
static bool probe(const char *socket, const char *node, GError **error)
{
    Waka__ListNodes list = WAKA__LIST_NODES__INIT;
    list.names = (char **)&node;
    list.n_names = node != NULL;
    list.limit = 1;
    declare_request(request, node, list, &list);

    scoped_message const Waka__Reply *reply = call_briefly(socket, &request, error);
    if (!reply)
        return false;
    const Waka__NodePage *page = reply->node->list;
    return !node || (page->n_nodes == 1 && !page->nodes[0]->node->lost) ||
           fail(error, UNAVAILABLE, "the node has not registered");
}

/* Starts those that are not running, and waits until all serve. */
static bool bring_up(const struct local *local, const GPtrArray *daemons, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + READY_S * G_TIME_SPAN_SECOND;
    for (unsigned ready = 0; ready < daemons->len;) {
        const struct daemon *daemon = daemons->pdata[ready];
        const char *node = daemons == local->agents ? daemon->name : NULL;
        g_autoptr(GError) cause = NULL;
        if (!ensure_each(local, local->replicas, error) ||
            (node && !ensure_each(local, local->agents, error)))
            return false;
        const char *socket = socket_of(local, daemon);
        /* A denial comes from a replica, through an agent that serves but does not vouch. */
        if (is_removed(local, daemon) || (!node && is_joining(socket)) ||
            probe(socket, node, &cause) ||
            (node && error_status(cause) == WAKA__STATUS__STATUS_DENIED))
            ready++;
        else if (g_get_monotonic_time() < deadline_us)
            g_usleep(PROBE_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
        else
            return fail(error, UNAVAILABLE, "%s is not ready after %d s (%s); see its log",
                        daemon->folder, READY_S, cause->message);
    }
    return true;
}

/* The command that is run in place of another, with its own way to the cluster. */
struct nested {
    const struct cli *outer;
    struct waka_client *client; /* NULL before the cluster has started. */
};

static GBytes *read_nested(void *data, const char *path, size_t size_max, GError **error)
{
    const struct cli *outer = ((struct nested *)data)->outer;
    return outer->read(outer->data, path, size_max, error);
}

static const Waka__Reply *call_nested(void *data, const Waka__Request *request, GError **error)
{
    struct waka_client *client = ((struct nested *)data)->client;
    if (client)
        return waka_call(client, request, error);
    return fail_null(error, UNAVAILABLE, "the cluster has not started yet");
}

/* Runs `waka config VERB FILE`. What it prints goes to standard error, if it is wanted or fails. */
static bool run_config(struct cli *cli, struct waka_client *client, const char *verb,
                       const char *path, bool force, GError **error)
{
    g_autofree char *printed = NULL;
    size_t size;
    struct cli setup = *cli;
    setup.out = setup.err = open_memstream(&printed, &size);
    setup.data = &(struct nested){cli, client};
    setup.has_cluster = NULL; /* It would look for another cluster. */
    setup.read = read_nested;
    setup.call = call_nested;
    char *plain[] = {"waka", "config", (char *)verb, "--", (char *)path, NULL};
    char *forced[] = {"waka", "config", (char *)verb, "--force", "--", (char *)path, NULL};
    int status = cli_run(&setup, force ? forced : plain);
    fclose(setup.out);
    if (client || status != 0)
        fputs(printed, cli->err);
    return status == 0 || fail(error, INVALID, "the configuration %s was not applied", path);
}

static bool apply_config(const struct local *local, const char *path, bool force, GError **error)
{
    struct waka_client_options options = {.servers = replica_sockets(local)};
    g_autoptr(WakaClient) client = waka_client_new(&options, error);
    return client && run_config(local->cli, client, "apply", path, force, error);
}

static bool stop(const struct local *local, GError **error)
{
    bool ended = daemons_stop(local->cli, local->agents, error) &&
                 agents_end_jobs(local->cli, local->agents, error);
    return daemons_stop(local->cli, local->replicas, ended ? error : NULL) && ended;
}

bool run_local_up(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *config = option_value(arguments, "config");
    struct local_size shape = {.replicas = 3, .nodes = 4, .procs = 8};
    struct local local;
    if (!option_number(arguments, "replicas", 1, 5, &shape.replicas, error) ||
        !check_replica_count(shape.replicas, error) ||
        !option_number(arguments, "nodes", 0, NODES_MAX, &shape.nodes, error) ||
        !option_number(arguments, "procs", 1, PROCS_MAX, &shape.procs, error) ||
        (config && !run_config(cli, NULL, "check", config, false, error)) ||
        !folder_make(arguments->operands[0], error) ||
        !local_open(&local, cli, arguments->operands[0], error))
        return false;

    bool is_new = !is_created(&local);
    if (is_new && !create(&local, shape, error))
        return false;
    find_daemons(&local);
    if (local.replicas->len == 0)
        return fail(error, INVALID, "%s has a file `env` but is not a local cluster",
                    local.directory);
    if (!check_same_shape(&local, arguments, shape, error) || !write_exports(&local, NULL, error))
        return false;

    if (!bring_up(&local, local.replicas, error) || !bring_up(&local, local.agents, error) ||
        (config && !apply_config(&local, config, option_given(arguments, "force"), error))) {
        if (is_new)
            stop(&local, NULL);
        return false;
    }
    const char *exports = write_exports(&local, web_address(&local), error);
    if (exports)
        fputs(exports, cli->out);
    return exports;
}

bool run_local_down(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct local local;
    if (!local_open(&local, cli, arguments->operands[0], error))
        return false;
    if (!is_created(&local))
        return fail(error, NOT_FOUND, "%s holds no local cluster", local.directory);
    find_daemons(&local);
    return stop(&local, error);
}
