/* `waka sim`. */
#include "cmd/lib/commands/admin/sim/swf.h"
#include "cmd/lib/sim/html_report.h"
#include "cmd/lib/sim/play.h"
#include "proto/base/loops.h"

enum {
    EXIT_FAILED = 1,
    EXIT_UNREADABLE = 2
};

static void print_verdict(struct cli *cli, const char *path, const struct play *play)
{
    for_each_item (const struct failure, failure, play->failures) {
        const char *line = failure->line ? arena_printf(cli->arena, ":%u", failure->line) : "";
        cli_print(cli, "%s%s: wanted %s, got %s\n", path, line, failure->wanted, failure->got);
    }
    cli_print(cli, "%s: %s\n", path, play->failures->len ? "FAILED" : "ok");
}

static json_t *record_json(const struct job_record *job_record, int64_t zero_s)
{
    json_t *starts = json_array();
    for (unsigned i = 0; i < job_record->starts->len; i++)
        json_array_append_new(starts,
                              json_integer(g_array_index(job_record->starts, int64_t, i) - zero_s));
    return json_pack(
        "{sI so so so so}", "id", (json_int_t)job_number(job_record->id), "name",
        json_text(job_record->name), "starts_s", starts, "hosts",
        json_texts(job_record->hosts, job_record->hosts ? g_strv_length(job_record->hosts) : 0),
        "ended_s", job_record->ended_s ? json_integer(job_record->ended_s - zero_s) : json_null());
}

static json_t *verdict_json(const char *path, const struct play *play)
{
    json_t *failures = json_array();
    for_each_item (const struct failure, failure, play->failures)
        json_array_append_new(failures, json_pack("{so so so}", "line", json_if_set(failure->line),
                                                  "wanted", json_text(failure->wanted), "got",
                                                  json_text(failure->got)));
    json_t *jobs = json_array();
    for (unsigned i = 0; i < play->job_log->records->len; i++)
        json_array_append_new(
            jobs, record_json(play->job_log->records->pdata[i], play->scenario->start.now_s));
    return json_pack("{so sb so si so}", "file", json_text(path), "passed", !play->failures->len,
                     "failures", failures, "preemptions", play->job_log->preemptions, "jobs", jobs);
}

static json_t *figures_json(struct cli *cli, const struct play *play)
{
    unsigned started = 0;
    for_each_pointer (const struct job_record, record, play->job_log->records)
        started += record->starts->len > 0;
    return figures_keep(cli, json_pack("{si si si}", "started", started, "preemptions",
                                       play->job_log->preemptions, "failed_expectations",
                                       play->failures->len));
}

/* `verdicts` and `panel` may be NULL. */
static int play_file(struct cli *cli, const char *path, bool verbose, json_t *verdicts,
                     struct panel *panel)
{
    g_autoptr(GError) error = NULL;
    GBytes *text = cli_read(cli, path, SCENARIO_BYTES_MAX, &error);
    const struct scenario *scenario = text ? scenario_parse(cli->arena, path, text, &error) : NULL;
    if (!scenario) {
        cli_complain(cli, error->message);
        return EXIT_UNREADABLE;
    }
    struct recorder *recorder = panel ? recorder_new(cli->arena) : NULL;
    const struct play *play = play_scenario(cli, scenario, verbose, recorder);
    if (panel)
        *panel = (struct panel){path, recorder, figures_json(cli, play)};
    if (verdicts)
        json_array_append_new(verdicts, verdict_json(path, play));
    else
        print_verdict(cli, path, play);
    return play->failures->len ? EXIT_FAILED : 0;
}

static bool run_sim(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "swf"))
        return replay_command(cli, arguments, error);
    for (size_t i = 0; i < arguments->n_options; i++)
        if (arguments->options[i].spec->value &&
            !g_str_equal(arguments->options[i].spec->name, "html"))
            return fail_usage(error, "--%s goes with --swf", arguments->options[i].spec->name);
    if (!arguments->n_operands)
        return fail_usage(error, "name a scenario file");
    const char *html = option_value(arguments, "html");
    struct panel panels[REPORT_PANELS_MAX];
    if (html && arguments->n_operands > REPORT_PANELS_MAX)
        return fail_usage(error, "--html takes one scenario, or two to compare them");
    bool verbose = option_given(arguments, "verbose") && !cli->json;
    json_t *verdicts = cli->json ? json_array() : NULL;
    for (size_t i = 0; i < arguments->n_operands; i++) {
        int status =
            play_file(cli, arguments->operands[i], verbose, verdicts, html ? &panels[i] : NULL);
        cli->exit_status = MAX(cli->exit_status, status);
    }
    if (verdicts)
        cli_print_json(cli, verdicts);
    return !html || cli->exit_status == EXIT_UNREADABLE ||
           report_write(html, panels, arguments->n_operands, error);
}

static const struct option_spec sim_options[] = {
    {'v', "verbose", NULL, "Show each command, its output and all that happens"},
    {0, "html", "OUT", "Write the timeline and plots to this file, for a browser"},
    {0, "swf", "TRACE", "Replay a Standard Workload Format trace, plain or gzipped, instead"},
    {0, "procs", "N", "The trace's machine has this many processors (default: its MaxProcs)"},
    {0, "ppn", "N", "Each of its nodes has this many (default: 1)"},
    {0, "config", "FILE", "The policy for the trace; give two to compare them"},
    {0, "starts", "OUT", "Write each job's id and start time to this file"},
    {0},
};

const struct command sim_commands[] = {
    {.name = "waka sim",
     .operands = "[FILE...]",
     .summary = "Rehearse a policy on a simulated cluster",
     .details =
         "A scenario file holds nodes, a configuration, commands and what must happen. It is\n"
         "played on a virtual clock by the code that a live cluster runs. The exit status is 0\n"
         "if all expectations hold, 1 if one fails, and 2 if a file cannot be read.",
     .examples = "waka sim licences.scn\nwaka sim --verbose maintenance.scn\n"
                 "waka sim --swf last-year.swf.gz --config today.cfg --config proposed.cfg",
     .options = sim_options,
     .flags = COMMAND_JSON | COMMAND_ON_HOST,
     .run = run_sim},
    {0},
};
