#include <inttypes.h>

#include "cmd/waka/cluster/commands.h"

static bool is_reachable(const Waka__Replica *replica)
{
    return !g_str_equal(replica->role, "unreachable");
}

static json_t *status_as_json(const Waka__ClusterStatus *status)
{
    json_t *replicas = json_array();
    for (size_t i = 0; i < status->n_replicas; i++) {
        const Waka__Replica *replica = status->replicas[i];
        json_array_append_new(
            replicas, json_pack("{sI ss ss so ss?}", "id", (json_int_t)replica->id, "address",
                                replica->address, "role", replica->role, "applied_index",
                                json_if_set(replica->applied_index), "version",
                                is_reachable(replica) ? replica->version : NULL));
    }
    return json_pack("{ss so sI so}", "name", status->name, "leader", json_if_set(status->leader),
                     "term", (json_int_t)status->term, "replicas", replicas);
}

static void print_summary(struct cli *cli, const Waka__ClusterStatus *status)
{
    size_t up = 0, quorum = status->n_replicas / 2 + 1;
    for (size_t i = 0; i < status->n_replicas; i++)
        up += is_reachable(status->replicas[i]);
    cli_print(cli, "Cluster %s: ", status->name);
    if (status->leader)
        cli_print(cli, "replica %" PRIu64 " leads, in term %" PRIu64, status->leader, status->term);
    else
        cli_print(cli, "no leader");
    cli_print(cli, ". Replicas up: %zu of %zu; ", up, status->n_replicas);
    if (up > quorum)
        cli_print(cli, "it can lose %zu more.\n\n", up - quorum);
    else if (up == quorum)
        cli_print(cli, "it cannot lose another.\n\n");
    else
        cli_print(cli, "it needs %zu.\n\n", quorum);
}

static void print_replicas(struct cli *cli, const Waka__ClusterStatus *status)
{
    struct table *table = table_new(cli, ">ID ADDRESS ROLE >APPLIED VERSION");
    for (size_t i = 0; i < status->n_replicas; i++) {
        const Waka__Replica *replica = status->replicas[i];
        bool reachable = is_reachable(replica);
        table_cell(table, "%" PRIu64, replica->id);
        table_cell(table, "%s", replica->address);
        table_cell(table, "%s", replica->role);
        table_cell(table, "%s",
                   reachable ? arena_printf(cli->arena, "%" PRIu64, replica->applied_index) : "-");
        table_cell(table, "%s", reachable ? replica->version : "-");
    }
    table_print(table);
}

bool run_cluster_status(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__Nothing nothing = WAKA__NOTHING__INIT;
    Waka__ClusterRequest request = WAKA__CLUSTER_REQUEST__INIT;
    oneof_set(&request, status, &nothing);
    const Waka__Reply *reply = cli_ask(cli, cluster, &request, error);
    if (!reply)
        return false;
    const Waka__ClusterStatus *status = reply->cluster->status;
    if (cli->json) {
        cli_print_json(cli, status_as_json(status));
    } else {
        print_summary(cli, status);
        print_replicas(cli, status);
    }
    return true;
}
