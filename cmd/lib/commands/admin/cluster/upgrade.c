/* `waka cluster upgrade`: restarts the replicas one at a time, the leader last. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/admin/cluster/commands.h"
#include "cmd/lib/commands/admin/cluster/membership.h"
#include "proto/base/idioms.h"
#include "proto/net/socket.h"

struct upgrade {
    struct cli *cli;
    const char *command;
    int64_t wait_s;
};

/* How far a replica must get: what the leader had applied when it was first seen to be back. */
struct catch_up_target {
    const Waka__Replica *before;
    uint64_t index;
};

static void fill(GString *command, const char *placeholder, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);
    bool plain = !value[strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-:")];
    g_string_replace(command, placeholder, plain ? value : quoted, 0);
}

static char *command_for(const struct upgrade *upgrade, const Waka__Replica *replica)
{
    g_autofree char *host = NULL;
    address_split(replica->address, &host, NULL, NULL);
    g_autofree char *id = g_strdup_printf("%" PRIu64, replica->id);
    GString *command = g_string_new(upgrade->command);
    fill(command, "{id}", id);
    fill(command, "{host}", host ?: replica->address);
    return g_string_free(command, FALSE);
}

static bool run_command(struct cli *cli, char *command, GError **error)
{
    fflush(cli->out);
    int status = 0;
    g_autoptr(GError) cause = NULL;
    return (g_spawn_sync(cli->directory, (char *[]){"/bin/sh", "-c", command, NULL},
                         cli->environment, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL, NULL,
                         &status, &cause) &&
            g_spawn_check_wait_status(status, &cause)) ||
           fail(error, FAILED, "the command failed (%s)", cause->message);
}

static bool is_back(const Waka__ClusterStatus *status, void *data, GError **lack)
{
    struct catch_up_target *target = data;
    const Waka__Replica *replica = replica_of(status, target->before->id);
    if (!replica || !replica_is_up(replica))
        return fail(lack, UNAVAILABLE, "it does not answer; see its log");
    if (replica->started_ms == target->before->started_ms)
        return fail(lack, UNAVAILABLE, "the command has not restarted it");
    if (!target->index)
        target->index = replica_of(status, status->leader)->applied_index;
    return (replica->applied_index >= target->index && !g_str_equal(replica->role, "candidate")) ||
           fail(lack, UNAVAILABLE, "it has not caught up");
}

/* A replica that came back and then died must stop the upgrade, even where a quorum is left. */
static const Waka__ClusterStatus *status_if_whole(struct cli *cli, GError **error)
{
    const Waka__ClusterStatus *status = status_ask(cli, error);
    for (size_t i = 0; status && i < status->n_replicas; i++)
        if (!replica_is_up(status->replicas[i]))
            return fail_null(error, WRONG_STATE,
                             "replica %" PRIu64 " is down: start it or remove it first",
                             status->replicas[i]->id);
    return status;
}

static bool restart(const struct upgrade *upgrade, const Waka__Replica *replica, GError **error)
{
    struct cli *cli = upgrade->cli;
    Waka__Step step = WAKA__STEP__INIT;
    step.id = replica->id;
    const Waka__StepTaken *taken = step_ask(cli, restart, &step, error);
    if (!taken || !await_leader(cli, taken->id, error))
        return false;

    g_autofree char *command = command_for(upgrade, replica);
    cli_print(cli, "Replica %" PRIu64 ": %s\n", replica->id, command);
    const Waka__ClusterStatus *status =
        run_command(cli, command, error)
            ? status_await(cli, is_back, &(struct catch_up_target){replica}, upgrade->wait_s, error)
            : NULL;
    if (status)
        cli_print(cli, "Replica %" PRIu64 " has caught up: version %s, was %s.\n", replica->id,
                  replica_of(status, replica->id)->version, replica->version);
    return status;
}

/* NULL after the last. */
static const Waka__Replica *choose_next(const Waka__ClusterStatus *status, GHashTable *done)
{
    const Waka__Replica *next = NULL;
    for (size_t i = 0; i < status->n_replicas; i++)
        if (!g_hash_table_contains(done, &status->replicas[i]->id) &&
            (!next || next->id == status->leader))
            next = status->replicas[i];
    return next;
}

bool run_cluster_upgrade(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct upgrade upgrade = {cli, option_value(arguments, "restart-with")};
    if (!upgrade.command ||
        (!strstr(upgrade.command, "{host}") && !strstr(upgrade.command, "{id}")))
        return fail_usage(error, "--restart-with needs a command that holds {host} or {id}");
    if (!read_wait(arguments, &upgrade.wait_s, error))
        return false;

    g_autoptr(GHashTable) done = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (const Waka__ClusterStatus *status; (status = status_if_whole(cli, error));) {
        const Waka__Replica *next = choose_next(status, done);
        if (!next) {
            cli_print(cli, "\n");
            status_print(cli, status);
            return true;
        }
        if (!restart(&upgrade, next, error))
            return fail_within(error,
                               "stopped at replica %" PRIu64 ", with %u of %zu done: ", next->id,
                               g_hash_table_size(done), status->n_replicas);
        g_hash_table_add(done, (void *)&next->id);
    }
    return false;
}
