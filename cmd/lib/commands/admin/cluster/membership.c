/* `waka cluster add`, `remove`, `transfer` and `finalize`. The leader decides and acts; each
 * command then waits to see it done. */
#include "cmd/lib/commands/admin/cluster/membership.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/admin/cluster/commands.h"
#include "cmd/lib/commands/admin/cluster/folders.h"
#include "sched/text/units.h"

enum {
    DEFAULT_WAIT_S = 120,
    TRANSFER_WAIT_S = 10,
};

bool read_wait(const struct arguments *arguments, int64_t *wait_s, GError **error)
{
    const char *text = option_value(arguments, "wait");
    *wait_s = DEFAULT_WAIT_S;
    return !text || duration_parse(text, wait_s, error) || as_usage_error(error);
}

static bool read_id(const char *text, uint64_t *id, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, id, NULL) ||
           fail_usage(error, "'%s' is not a replica's id; `waka cluster status` lists them", text);
}

static void print_headcount(struct cli *cli, const Waka__ClusterStatus *status)
{
    struct headcount count = headcount_of(status, 0);
    cli_print(cli, "The quorum is now %u of %u.\n", count.quorum, count.voters);
}

static bool votes(const Waka__ClusterStatus *status, void *data, GError **lack)
{
    uint64_t id = *(uint64_t *)data;
    const Waka__Replica *replica = replica_of(status, id);
    return (replica && replica->votes && replica_is_up(replica) &&
            !g_str_equal(replica->role, "joining")) ||
           fail(lack, UNAVAILABLE,
                "replica %" PRIu64
                " has not caught up. It gets its vote when it has; `waka cluster "
                "remove %" PRIu64 "` gives up on it",
                id, id);
}

bool run_cluster_add(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__Step step = WAKA__STEP__INIT;
    int64_t wait_s;
    if (!read_wait(arguments, &wait_s, error) ||
        !(step.address = read_address(cli, arguments->operands[0], error)))
        return false;
    Waka__StepTaken *taken = step_ask(cli, add, &step, error);
    const Waka__ClusterStatus *status =
        taken ? status_await(cli, votes, &taken->id, wait_s, error) : NULL;
    if (!status)
        return false;
    cli_print(cli, "Replica %" PRIu64 " at %s has caught up, and votes. ", taken->id, step.address);
    print_headcount(cli, status);
    return true;
}

static bool is_gone(const Waka__ClusterStatus *status, void *data, GError **lack)
{
    uint64_t id = *(uint64_t *)data;
    return !replica_of(status, id) ||
           fail(lack, UNAVAILABLE,
                "replica %" PRIu64
                " is still a member. It goes once a majority of the others is up",
                id);
}

/* A replica stops when it learns of its removal, so a command that has only its socket cannot see
 * the end. */
static bool is_only_through(struct cli *cli, uint64_t id)
{
    if (strpbrk(cli_getenv(cli, "WAKA_SERVER") ?: "", ",:"))
        return false;
    const Waka__Reply *reply = cli_ask_verb(cli, cluster, describe, NOTHING, NULL);
    return reply && reply->cluster->describe->id == id;
}

bool run_cluster_remove(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__Step step = WAKA__STEP__INIT;
    int64_t wait_s;
    if (!read_wait(arguments, &wait_s, error) || !read_id(arguments->operands[0], &step.id, error))
        return false;
    bool through_it = is_only_through(cli, step.id);
    if (!step_ask(cli, remove, &step, error))
        return false;
    if (through_it) {
        cli_print(cli,
                  "Replica %" PRIu64 " is being removed, and will stop by itself. Check with "
                  "`waka cluster status` on another host.\n",
                  step.id);
        return true;
    }
    const Waka__ClusterStatus *status = status_await(cli, is_gone, &step.id, wait_s, error);
    if (!status)
        return false;
    cli_print(cli, "Replica %" PRIu64 " has been removed. ", step.id);
    print_headcount(cli, status);
    return true;
}

static bool leads(const Waka__ClusterStatus *status, void *data, GError **lack)
{
    uint64_t id = *(uint64_t *)data;
    return status->leader == id ||
           fail(lack, UNAVAILABLE, "replica %" PRIu64 " has not taken the lead", id);
}

bool await_leader(struct cli *cli, uint64_t id, GError **error)
{
    return status_await(cli, leads, &id, TRANSFER_WAIT_S, error);
}

bool run_cluster_transfer(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__Step step = WAKA__STEP__INIT;
    if (arguments->n_operands && !read_id(arguments->operands[0], &step.id, error))
        return false;
    const Waka__StepTaken *taken = step_ask(cli, transfer, &step, error);
    if (!taken || !await_leader(cli, taken->id, error))
        return false;
    cli_print(cli, "Replica %" PRIu64 " leads.\n", taken->id);
    return true;
}

static bool is_migrated(const Waka__ClusterStatus *status, void *data, GError **lack)
{
    uint32_t format = *(uint32_t *)data;
    return status->migrated_format >= format ||
           fail(lack, UNAVAILABLE, "the migration to format %u is still going on", format);
}

bool run_cluster_finalize(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__Step step = WAKA__STEP__INIT;
    int64_t wait_s;
    Waka__StepTaken *taken =
        read_wait(arguments, &wait_s, error) ? step_ask(cli, finalize, &step, error) : NULL;
    if (!taken || !status_await(cli, is_migrated, &taken->format, wait_s, error))
        return false;
    cli_print(cli, "The cluster has format %u, the newest that its replicas read.\n",
              taken->format);
    return true;
}
