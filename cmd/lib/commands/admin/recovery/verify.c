/* `waka cluster verify`. */
#include <inttypes.h>

#include "cmd/lib/commands/admin/recovery/commands.h"

enum {
    WAIT_S = 60,
    WAIT_S_MAX = 24 * 60 * 60,
    PAUSE_MS = 50,
};

static bool is_complete(const Waka__Comparison *comparison)
{
    for (size_t i = 0; i < comparison->n_replicas; i++)
        if (!*comparison->replicas[i]->hash && !comparison->replicas[i]->unreachable)
            return false;
    return comparison->index;
}

static const Waka__Comparison *await_comparison(struct cli *cli, Waka__Check *check,
                                                uint64_t wait_s, GError **error)
{
    for (uint64_t waited_ms = 0;; waited_ms += PAUSE_MS) {
        const Waka__Reply *reply = cli_ask_verb(cli, integrity, compare, check, error);
        if (!reply)
            return NULL;
        if (is_complete(reply->integrity->compare) || waited_ms >= wait_s * 1000 || !cli->sleep)
            return reply->integrity->compare;
        cli->sleep(cli->data, PAUSE_MS);
    }
}

static const char *verdict_of(const Waka__Comparison *comparison, const Waka__StateHash *replica)
{
    if (!*replica->hash)
        return replica->unreachable ? "unreachable" : "late";
    if (!*comparison->majority)
        return "undecided";
    return g_str_equal(replica->hash, comparison->majority) ? "agrees" : "differs";
}

static json_t *comparison_as_json(const Waka__Comparison *comparison)
{
    json_t *replicas = json_array();
    for (size_t i = 0; i < comparison->n_replicas; i++) {
        const Waka__StateHash *replica = comparison->replicas[i];
        json_array_append_new(replicas, json_pack("{sI ss? ss}", "id", (json_int_t)replica->replica,
                                                  "hash", *replica->hash ? replica->hash : NULL,
                                                  "verdict", verdict_of(comparison, replica)));
    }
    return json_pack("{sI so}", "index", (json_int_t)comparison->index, "replicas", replicas);
}

static void print_comparison(struct cli *cli, const Waka__Comparison *comparison)
{
    struct table *table = table_new(cli, ">REPLICA >INDEX HASH VERDICT");
    for (size_t i = 0; i < comparison->n_replicas; i++) {
        const Waka__StateHash *replica = comparison->replicas[i];
        table_cell(table, "%" PRIu64, replica->replica);
        table_cell(table, "%" PRIu64, comparison->index);
        table_cell(table, "%.16s", *replica->hash ? replica->hash : "-");
        table_cell(table, "%s", verdict_of(comparison, replica));
    }
    table_print(table);
}

static bool check_agreement(const Waka__Comparison *comparison, GError **error)
{
    if (!*comparison->majority)
        return fail(error, WRONG_STATE,
                    "no hash is shared by a majority, so no replica was stopped");
    const Waka__StateHash *missing = NULL;
    for (size_t i = 0; i < comparison->n_replicas; i++) {
        const Waka__StateHash *replica = comparison->replicas[i];
        if (!*replica->hash)
            missing = replica;
        else if (!g_str_equal(replica->hash, comparison->majority))
            return fail(error, WRONG_STATE,
                        "replica %" PRIu64 " differs from the majority, and stops; replace it",
                        replica->replica);
    }
    return !missing ||
           fail(error, WRONG_STATE, "replica %" PRIu64 " could not be compared", missing->replica);
}

bool run_verify(struct cli *cli, const struct arguments *arguments, GError **error)
{
    guint64 wait_s = WAIT_S;
    if (!option_number(arguments, "wait", 1, WAIT_S_MAX, &wait_s, error))
        return false;
    const Waka__Reply *reply = cli_ask_verb(cli, integrity, check, NOTHING, error);
    const Waka__Comparison *comparison =
        reply ? await_comparison(cli, reply->integrity->check, wait_s, error) : NULL;
    if (!comparison)
        return false;
    if (!comparison->index)
        return fail(error, WRONG_STATE, "the replica that was asked is behind; try again");
    if (cli->json)
        cli_print_json(cli, comparison_as_json(comparison));
    else
        print_comparison(cli, comparison);
    return check_agreement(comparison, error);
}
