#include "cmd/lib/commands/admin/cluster/status.h"

#include <inttypes.h>

#include "cmd/lib/commands/admin/cluster/commands.h"
#include "proto/base/idioms.h"

enum {
    FIRST_PAUSE_MS = 20,
    PAUSE_MS_MAX = 500
};

const Waka__ClusterStatus *status_ask(struct cli *cli, GError **error)
{
    const Waka__Reply *reply = cli_ask_verb(cli, cluster, status, NOTHING, error);
    return reply ? reply->cluster->status : NULL;
}

static bool check_leader(const Waka__ClusterStatus *status, GError **lack)
{
    const Waka__Replica *leader = replica_of(status, status->leader);
    return (leader && g_str_equal(leader->role, "leader")) ||
           fail(lack, UNAVAILABLE, "there is no leader");
}

const Waka__ClusterStatus *status_await(struct cli *cli, status_condition *condition, void *data,
                                        int64_t wait_s, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + wait_s * G_TIME_SPAN_SECOND;
    for (unsigned pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN(pause_ms * 5 / 4, PAUSE_MS_MAX)) {
        g_autoptr(GError) lack = NULL;
        const Waka__ClusterStatus *status = status_ask(cli, &lack);
        if (status && check_leader(status, &lack) && condition(status, data, &lack))
            return status;
        if (g_get_monotonic_time() >= deadline_us || !cli->sleep)
            return fail_null(error, UNAVAILABLE, "after %" PRId64 " s, %s", wait_s, lack->message);
        cli->sleep(cli->data, pause_ms);
    }
}

/* In entries. */
static uint64_t replica_lag(const Waka__ClusterStatus *status, const Waka__Replica *replica)
{
    const Waka__Replica *leader = replica_of(status, status->leader);
    return leader ? leader->applied_index - MIN(replica->applied_index, leader->applied_index) : 0;
}

static unsigned failures_tolerated(const Waka__ClusterStatus *status)
{
    struct headcount count = headcount_of(status, 0);
    return count.up - MIN(count.quorum, count.up);
}

/* The newest that every replica is known to read. */
static uint32_t common_format(const Waka__ClusterStatus *status)
{
    uint32_t format = UINT32_MAX;
    for (size_t i = 0; i < status->n_replicas; i++)
        format = MIN(format, status->replicas[i]->newest_format);
    return format;
}

static const char *role_of(const Waka__Replica *replica)
{
    return replica->votes || !replica_is_up(replica) ? replica->role : "joining";
}

static json_t *json_if(bool known, uint64_t number)
{
    return known ? json_integer((json_int_t)number) : json_null();
}

static json_t *replica_as_json(const Waka__ClusterStatus *status, const Waka__Replica *replica)
{
    bool up = replica_is_up(replica);
    return json_pack("{sI ss ss sb so so ss? so so so so so}", "id", (json_int_t)replica->id,
                     "address", replica->address, "role", role_of(replica), "votes", replica->votes,
                     "applied_index", json_if_set(replica->applied_index), "lag",
                     json_if(up && status->leader, replica_lag(status, replica)), "version",
                     up ? replica->version : NULL, "newest_format",
                     json_if_set(replica->newest_format), "free_disk_mb",
                     json_if(up, replica->free_disk_mb), "clock_skew_s",
                     up ? json_real(replica->clock_skew_ms / 1000.0) : json_null(),
                     "certificate_expires_s", json_if_set(replica->certificate_expires_s),
                     "warnings", json_texts(replica->warnings, replica->n_warnings));
}

static json_t *status_as_json(const Waka__ClusterStatus *status)
{
    json_t *replicas = json_array();
    for (size_t i = 0; i < status->n_replicas; i++)
        json_array_append_new(replicas, replica_as_json(status, status->replicas[i]));
    return json_pack("{ss so sI si si sb so}", "name", status->name, "leader",
                     json_if_set(status->leader), "term", (json_int_t)status->term,
                     "failures_tolerated", failures_tolerated(status), "format", status->format,
                     "migrating", status->migrated_format < status->format, "replicas", replicas);
}

static void print_summary(struct cli *cli, const Waka__ClusterStatus *status)
{
    struct headcount count = headcount_of(status, 0);
    cli_print(cli, "Cluster %s: ", status->name);
    if (status->leader)
        cli_print(cli, "replica %" PRIu64 " leads, in term %" PRIu64, status->leader, status->term);
    else
        cli_print(cli, "no leader");
    cli_print(cli, ". Replicas up: %u of %u; ", count.up, count.voters);
    if (count.up > count.quorum)
        cli_print(cli, "it can lose %u more.\n", failures_tolerated(status));
    else if (count.up == count.quorum)
        cli_print(cli, "it cannot lose another.\n");
    else
        cli_print(cli, "it needs %u.\n", count.quorum);
}

static void print_replicas(struct cli *cli, const Waka__ClusterStatus *status)
{
    struct table *table = table_new(cli, ">ID ADDRESS ROLE VERSION >APPLIED >LAG >FREE-DISK");
    for (size_t i = 0; i < status->n_replicas; i++) {
        const Waka__Replica *replica = status->replicas[i];
        bool up = replica_is_up(replica);
        g_autofree char *applied = g_strdup_printf("%" PRIu64, replica->applied_index);
        g_autofree char *lag = g_strdup_printf("%" PRIu64, replica_lag(status, replica));
        g_autofree char *disk =
            g_format_size_full(replica->free_disk_mb << 20, G_FORMAT_SIZE_IEC_UNITS);
        table_cell(table, "%" PRIu64, replica->id);
        table_cell(table, "%s", replica->address);
        table_cell(table, "%s", role_of(replica));
        table_cell(table, "%s", up ? replica->version : "-");
        table_cell(table, "%s", up ? applied : "-");
        table_cell(table, "%s", up && status->leader ? lag : "-");
        table_cell(table, "%s", up ? disk : "-");
    }
    table_print(table);
}

void status_print(struct cli *cli, const Waka__ClusterStatus *status)
{
    print_summary(cli, status);
    if (status->migrated_format < status->format)
        cli_print(cli, "Its data is being migrated to format %u.\n", status->format);
    else if (common_format(status) > status->format)
        cli_print(cli, "Its data has format %u; `waka cluster finalize` would turn on format %u.\n",
                  status->format, common_format(status));
    for (size_t i = 0; i < status->n_replicas; i++)
        for (size_t j = 0; j < status->replicas[i]->n_warnings; j++)
            cli_print(cli, "Warning: %s.\n", status->replicas[i]->warnings[j]);
    cli_print(cli, "\n");
    print_replicas(cli, status);
}

bool run_cluster_status(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__ClusterStatus *status = status_ask(cli, error);
    if (!status)
        return false;
    if (cli->json)
        cli_print_json(cli, status_as_json(status));
    else
        status_print(cli, status);
    return true;
}
