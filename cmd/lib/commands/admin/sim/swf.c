#include "cmd/lib/commands/admin/sim/swf.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/admin/config/config.h"
#include "cmd/lib/sim/html_report.h"
#include "cmd/lib/sim/replay.h"
#include "sched/rules/node/registration.h"

#define POLICIES_MAX 2
#define NODES_MAX 1000000
/* Shorter runs count as this long in a bounded slowdown. */
#define SLOWDOWN_RUN_MIN_S 10

enum figure {
    FIGURE_STARTED,
    FIGURE_REFUSED,
    FIGURE_NEVER_STARTED,
    FIGURE_MEAN_WAIT,
    FIGURE_MAX_WAIT,
    FIGURE_SLOWDOWN,
    FIGURE_UTILISATION,
    FIGURES
};

static const struct {
    const char *key, *label;
    int decimals;
} figure_forms[FIGURES] = {
    {"started", "jobs started", 0},
    {"refused", "refused by a limit", 0},
    {"never_started", "never started", 0},
    {"mean_wait_s", "mean wait (s)", 2},
    {"max_wait_s", "max wait (s)", 0},
    {"mean_bounded_slowdown", "mean bounded slowdown", 4},
    {"utilisation_percent", "utilisation (%)", 2},
};

static const struct {
    const char *key, *label;
} skip_forms[SKIP_REASONS] = {
    {"no_submit_time", "no time of submission"}, {"never_ran", "no run time"},
    {"no_estimate", "no requested time"},        {"no_size", "no processors"},
    {"too_large", "larger than the machine"},
};

struct trial {
    struct cli *cli;
    const char *path; /* NULL for the default policy. */
    Waka__ConfigVersion version;
    double figures[FIGURES];
    struct recorder *recorder; /* Only for --html. */
};

static void measure(const struct trace *trace, const struct outcome *outcomes, double *figures)
{
    const struct trace_job *jobs = (struct trace_job *)trace->jobs->data;
    int64_t last_end_s = 0;
    for (unsigned i = 0; i < trace->jobs->len; i++) {
        if (outcomes[i].start_s < 0) {
            figures[outcomes[i].start_s == START_REFUSED ? FIGURE_REFUSED : FIGURE_NEVER_STARTED]++;
            continue;
        }
        double wait_s = outcomes[i].start_s - jobs[i].submit_s;
        double response_s = outcomes[i].end_s - jobs[i].submit_s;
        figures[FIGURE_STARTED]++;
        figures[FIGURE_MEAN_WAIT] += wait_s;
        figures[FIGURE_MAX_WAIT] = MAX(figures[FIGURE_MAX_WAIT], wait_s);
        figures[FIGURE_SLOWDOWN] += MAX(1, response_s / MAX(jobs[i].run_s, SLOWDOWN_RUN_MIN_S));
        figures[FIGURE_UTILISATION] +=
            jobs[i].procs * MIN(jobs[i].run_s, outcomes[i].end_s - outcomes[i].start_s);
        last_end_s = MAX(last_end_s, outcomes[i].end_s);
    }
    if (figures[FIGURE_STARTED] == 0)
        return;
    figures[FIGURE_MEAN_WAIT] /= figures[FIGURE_STARTED];
    figures[FIGURE_SLOWDOWN] /= figures[FIGURE_STARTED];
    figures[FIGURE_UTILISATION] *= 100.0 / trace->procs / MAX(1, last_end_s - jobs[0].submit_s);
}

static bool write_starts(const char *path, const struct trace *trace,
                         const struct outcome *outcomes, GError **error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return fail_errno(error, "%s", path);
    for (unsigned i = 0; i < trace->jobs->len; i++)
        if (outcomes[i].start_s >= 0)
            fprintf(file, "%" PRId64 "\t%" PRId64 "\n",
                    g_array_index(trace->jobs, struct trace_job, i).id, outcomes[i].start_s);
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) || fail_errno(error, "%s", path);
}

static const char *name_of(const struct trial *trial)
{
    return trial->path ? cli_one_line(trial->cli, trial->path) : "default";
}

static void draw_progress(void *data, unsigned percent)
{
    static const char bar[] = "#########################";
    const struct trial *trial = data;
    if (percent < 100)
        fprintf(trial->cli->err, "\r[%-25.*s] %u%% %s", percent / 4, bar, percent, name_of(trial));
    else
        fputs("\r\033[K", trial->cli->err);
    fflush(trial->cli->err);
}

static bool read_policy(struct trial *trial, const char *path, GError **error)
{
    struct site_files files;
    if (!site_files_read(trial->cli, path, &files, error) || !config_is_sound(files.config, error))
        return false;
    for (size_t i = 0; i < files.config->record->n_lines; i++) {
        g_autofree char *warning = config_line_format(files.config->record->lines[i]);
        if (files.config->record->lines[i]->warns)
            cli_warn(trial->cli, "%s", warning);
    }
    trial->path = path;
    waka__config_version__init(&trial->version);
    trial->version.n_files = files.request.n_files;
    trial->version.files = files.request.files;
    return true;
}

static bool read_policies(const struct arguments *arguments, struct trial *trials, unsigned *count,
                          GError **error)
{
    *count = 0;
    for (size_t i = 0; i < arguments->n_options; i++) {
        if (g_strcmp0(arguments->options[i].spec->name, "config") != 0)
            continue;
        if (*count == POLICIES_MAX)
            return fail_usage(error, "give --config once, or twice to compare two policies");
        if (!read_policy(&trials[(*count)++], arguments->options[i].value, error))
            return false;
    }
    *count = MAX(*count, 1);
    return *count == 1 || !option_given(arguments, "starts") ||
           fail_usage(error, "--starts takes one --config, not two");
}

static json_t *trial_json(const struct trial *trial)
{
    json_t *policy = json_pack("{ss?}", "config", trial->path ? name_of(trial) : NULL);
    for (enum figure i = 0; i < FIGURES; i++)
        json_object_set_new(policy, figure_forms[i].key,
                            figure_forms[i].decimals ? json_real(trial->figures[i])
                                                     : json_integer(trial->figures[i]));
    return policy;
}

static bool write_report(const char *path, const struct trial *trials, unsigned count,
                         GError **error)
{
    struct panel panels[POLICIES_MAX];
    for (unsigned i = 0; i < count; i++)
        panels[i] = (struct panel){name_of(&trials[i]), trials[i].recorder,
                                   figures_keep(trials[i].cli, trial_json(&trials[i]))};
    return report_write(path, panels, count, error);
}

static void print_json(struct cli *cli, const struct trace *trace, const struct trial *trials,
                       unsigned count)
{
    json_t *skipped = json_object(), *policies = json_array();
    for (enum skip_reason reason = 0; reason < SKIP_REASONS; reason++)
        json_object_set_new(skipped, skip_forms[reason].key, json_integer(trace->skipped[reason]));
    for (const struct trial *trial = trials; trial < trials + count; trial++)
        json_array_append_new(policies, trial_json(trial));
    cli_print_json(cli, json_pack("{sI si so so}", "procs", (json_int_t)trace->procs, "jobs",
                                  trace->jobs->len, "skipped", skipped, "policies", policies));
}

static void print_text(struct cli *cli, const struct trace *trace, const struct trial *trials,
                       unsigned count)
{
    cli_print(cli, "%u jobs replayed on %" PRId64 " processors\n", trace->jobs->len, trace->procs);
    for (enum skip_reason reason = 0; reason < SKIP_REASONS; reason++)
        if (trace->skipped[reason])
            cli_print(cli, "%u skipped: %s\n", trace->skipped[reason], skip_forms[reason].label);

    cli_print(cli, "\n%-22s", "policy");
    for (unsigned i = 0; i < count; i++)
        cli_print(cli, " %16s", name_of(&trials[i]));
    cli_print(cli, "%s\n", count > 1 ? "    change" : "");
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        cli_print(cli, "%-22s", figure_forms[figure].label);
        for (unsigned i = 0; i < count; i++)
            cli_print(cli, " %*.*f", MAX(16, (int)strlen(name_of(&trials[i]))),
                      figure_forms[figure].decimals, trials[i].figures[figure]);
        if (count > 1 && trials[0].figures[figure] > 0)
            cli_print(cli, " %+8.1f%%",
                      100 * (trials[1].figures[figure] / trials[0].figures[figure] - 1));
        cli_print(cli, "\n");
    }
}

bool replay_command(struct cli *cli, const struct arguments *arguments, GError **error)
{
    guint64 procs = 0, procs_per_node = 1;
    struct trial trials[POLICIES_MAX] = {{cli}, {cli}};
    unsigned count;
    if (arguments->n_operands)
        return fail_usage(error, "give either --swf or scenario files");
    if (!option_number(arguments, "procs", 1, TRACE_PROCS_MAX, &procs, error) ||
        !option_number(arguments, "ppn", 1, NODE_PROCS_MAX, &procs_per_node, error) ||
        !read_policies(arguments, trials, &count, error))
        return false;

    const char *path = option_value(arguments, "swf");
    GBytes *bytes = cli_read(cli, path, TRACE_BYTES_MAX, error);
    const struct trace *trace = bytes ? trace_parse(cli->arena, path, bytes, procs, error) : NULL;
    if (!trace)
        return as_usage_error(error);
    if (trace->procs > NODES_MAX * (int64_t)procs_per_node)
        return fail_usage(error, "that is more than %d nodes; raise --ppn", NODES_MAX);

    const char *html = option_value(arguments, "html"), *starts = option_value(arguments, "starts");
    if (g_strcmp0(html, "-") == 0 || g_strcmp0(starts, "-") == 0)
        return fail_usage(error,
                          "--html and --starts take a file, as the figures go to standard output");
    for (unsigned i = 0; i < count; i++) {
        trials[i].recorder = html ? recorder_new(cli->arena) : NULL;
        struct replay_options options = {procs_per_node, trials[i].path ? &trials[i].version : NULL,
                                         cli->columns ? draw_progress : NULL, &trials[i],
                                         trials[i].recorder};
        g_autofree struct outcome *outcomes = replay_trace(trace, options);
        measure(trace, outcomes, trials[i].figures);
        if (starts && !write_starts(starts, trace, outcomes, error))
            return false;
    }
    (cli->json ? print_json : print_text)(cli, trace, trials, count);
    return !html || write_report(html, trials, count, error);
}
