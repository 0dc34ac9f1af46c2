/* `waka timeline`: its options, and the choice between text and JSON. */
#include <inttypes.h>

#include "cmd/lib/commands/native/timeline/timeline.h"
#include "sched/text/units.h"

enum {
    LINES_MAX = 10000,
    DAYS_MAX = 31
};

static bool read_framing(const struct arguments *arguments, struct framing *framing, GError **error)
{
    guint64 lines = 0;
    if (!option_number(arguments, "lines", 1, LINES_MAX, &lines, error))
        return false;
    *framing = (struct framing){.node_lines_max = lines, .user = option_value(arguments, "user")};
    const char *duration = option_value(arguments, "duration");
    if (!duration)
        return true;
    if (!duration_parse(duration, &framing->duration_s, error))
        return as_usage_error(error);
    return (framing->duration_s > 0 && framing->duration_s <= DAYS_MAX * 24 * 3600) ||
           fail_usage(error, "--duration is from one second to %d days", DAYS_MAX);
}

static bool run_timeline(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct framing framing;
    struct live_chart live;
    if (!read_framing(arguments, &framing, error))
        return false;
    if (cli->json && (framing.duration_s || framing.node_lines_max || framing.user))
        return fail_usage(error, "--json prints the whole timeline, and takes no other option");
    if (!live_chart_fetch(cli, &live, error))
        return false;
    if (cli->json) {
        chart_print_json(live.chart,
                         json_pack("{ss? sI ss sI sb}", "cluster", cli->cluster_name, "now_s",
                                   (json_int_t)cli->moment.now_s, "time_zone",
                                   g_time_zone_get_identifier(cli->moment.zone), "waiting_jobs",
                                   (json_int_t)live.waiting_jobs, "paused", live.paused),
                         cli->out);
        return true;
    }
    if (live.chart->rows->len)
        chart_print_text(cli, live.chart, framing);
    else
        cli_print(cli, "No node has registered.\n");
    if (live.waiting_jobs)
        cli_print(cli, "Jobs waiting: %" PRIu64 ". `waka queue` says why.\n", live.waiting_jobs);
    return true;
}

static const struct option_spec timeline_options[] = {
    {'d', "duration", "DURATION",
     "Look at least this far ahead (default: until the last job ends)"},
    {'n', "lines", "N", "Draw the nodes on at most this many lines (default: 32)"},
    {'u', "user", "USER", "Draw only this user's jobs"},
    {0},
};

const struct command timeline_commands[] = {
    {.name = "waka timeline",
     .summary = "Draw the nodes against time, with their jobs and reservations",
     .details = "A job is drawn to the end of its walltime. A waiting job is drawn if it has a\n"
                "priority reservation; RESERVATIONDEPTH says how many do.",
     .examples = "waka timeline\nwaka timeline --duration 3:00:00:00 --user ann",
     .options = timeline_options,
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_timeline},
    {0},
};
