/* `waka recovery status` and `release`. */
#include <inttypes.h>

#include "cmd/lib/commands/admin/recovery/commands.h"

const Waka__Reply *ask_for_report(struct cli *cli, GError **error)
{
    return cli_ask_verb(cli, recovery, report, NOTHING, error);
}

static json_t *report_as_json(const Waka__RecoveryReport *report)
{
    const Waka__Recovery *recovery = report->recovery;
    json_t *json = json_pack("{sI sb}", "incarnation", (json_int_t)report->incarnation, "held",
                             recovery != NULL);
    if (recovery)
        json_object_update_new(
            json, json_pack("{ss sI sI sI sI sI sI sI so}", "source", recovery->source, "began_s",
                            (json_int_t)recovery->began_s, "first_skipped_id",
                            (json_int_t)recovery->first_skipped_id, "last_skipped_id",
                            (json_int_t)recovery->last_skipped_id, "adopted",
                            (json_int_t)recovery->adopted, "vanished",
                            (json_int_t)recovery->vanished, "queued", (json_int_t)report->queued,
                            "finished", (json_int_t)recovery->finished, "awaited",
                            json_texts(report->awaited, report->n_awaited)));
    return json;
}

static void print_held(struct cli *cli, const Waka__RecoveryReport *report)
{
    const Waka__Recovery *recovery = report->recovery;
    cli_print(cli,
              "Restored from %s. No job starts until `waka recovery release`.\n"
              "  Job ids skipped:            %" PRIu64 " to %" PRIu64 "\n"
              "  Runs adopted from nodes:    %" PRIu64 "\n"
              "  Results learnt from nodes:  %" PRIu64 "\n"
              "  Runs with unknown results:  %" PRIu64 " (these stay on system hold)\n"
              "  Jobs waiting:               %" PRIu64 "\n"
              "  Nodes not yet heard from:   %zu",
              recovery->source, recovery->first_skipped_id, recovery->last_skipped_id,
              recovery->adopted, recovery->finished, recovery->vanished, report->queued,
              report->n_awaited);
    for (size_t i = 0; i < report->n_awaited; i++)
        cli_print(cli, "%s%s", i ? " " : ": ", report->awaited[i]);
    cli_print(cli, "\n");
}

bool run_recovery_status(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__Reply *reply = ask_for_report(cli, error);
    if (!reply)
        return false;
    const Waka__RecoveryReport *report = reply->recovery->report;
    if (cli->json)
        cli_print_json(cli, report_as_json(report));
    else if (report->recovery)
        print_held(cli, report);
    else
        cli_print(cli, "No restore or recovery is under way.\n");
    return true;
}

bool run_recovery_release(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__ReleaseQueue release = WAKA__RELEASE_QUEUE__INIT;
    release.force = option_given(arguments, "force");
    const Waka__Reply *reply = cli_ask_verb(cli, recovery, release, &release, error);
    if (!reply)
        return false;
    const Waka__RecoveryReport *before = reply->recovery->release;
    for (size_t i = 0; i < before->n_awaited; i++)
        cli_warn(cli, "%s is given up as lost", before->awaited[i]);
    cli_print(cli, "Released the queue. Jobs waiting: %" PRIu64 ".\n", before->queued);
    return true;
}
