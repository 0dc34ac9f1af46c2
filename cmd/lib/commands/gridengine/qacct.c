/* Grid Engine's qacct, read from history: a record for each run with -j, and otherwise totals. As
 * there, a job that was deleted before it started has no record. */
#include <inttypes.h>
#include <signal.h>

#include "cmd/lib/commands/gridengine/commands.h"
#include "cmd/lib/commands/gridengine/dialect.h"
#include "cmd/lib/commands/gridengine/job_list.h"
#include "cmd/lib/commands/native/history/history.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/submit/indices.h"
#include "proto/base/compare.h"
#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"
#include "sched/text/dates.h"

enum {
    DAY_S = 24 * 3600,
    SHELL_SIGNALLED = 128,
    KEYS = 7
};

/* What totals can be divided by, or narrowed to, in the order of their columns. */
static const struct {
    const char *option, *heading;
} keys[KEYS] = {{"h", "HOST"},    {"q", "CLUSTER QUEUE"}, {"g", "GROUP"},    {"o", "OWNER"},
                {"P", "PROJECT"}, {"A", "ACCOUNT"},       {"slots", "SLOTS"}};

struct run_total {
    char *values[KEYS];
    int64_t wall_s;
    uint64_t cpu_ms;
};

struct qacct_report {
    const char *wanted[KEYS]; /* A pattern, "" for any, or NULL if it is no column. */
    const char *name;         /* A pattern, or NULL. */
    const Waka__Ranges *tasks;
    int64_t begin_s, end_s;
    bool by_end;
    struct arena *arena; /* The command's. A page's own lasts only for that page. */
    GTree *totals;       /* Of struct run_total, by their values joined. NULL with -j. */
    size_t found;
};

/* Grid Engine's number for why a run did not end by itself, or 0. */
static int failure_code(const Waka__PastRun *run)
{
    if (run->outcome == WAKA__PAST_RUN__OUTCOME__OUTCOME_REQUEUED)
        return 25;
    switch (run->exit_status) {
    case RUN_OVER_WALLTIME:
    case RUN_OVER_MEMORY:
        return 37;
    case RUN_NO_OUTPUT:
        return 26;
    case RUN_NOT_EXECUTABLE:
        return 27;
    case RUN_LOST:
        return 22;
    default:
        return run->exit_status < 0 ? 1 : run->exit_status > RUN_SIGNALLED ? 100 : 0;
    }
}

/* As a shell would give it. Tools look at this alone, so it is 0 only for a success. */
static int exit_code(const Waka__PastRun *run)
{
    if (run->exit_status < 0 || run->outcome == WAKA__PAST_RUN__OUTCOME__OUTCOME_REQUEUED)
        return SHELL_SIGNALLED + SIGKILL;
    return run->exit_status > RUN_SIGNALLED ? run->exit_status - RUN_SIGNALLED + SHELL_SIGNALLED
                                            : run->exit_status;
}

G_GNUC_PRINTF(3, 4)
static void print_line(struct cli *cli, const char *name, const char *format, ...)
{
    g_autofree char *value = format_varargs(format);
    cli_print(cli, "%-13s%s\n", name, cli_one_line(cli, value));
}

static void print_record(struct cli *cli, const Waka__PastRun *run, char *const values[KEYS])
{
    const char *const lines[][2] = {
        {"qname", run->queue},
        {"hostname", values[0]},
        {"group", run->group},
        {"owner", run->user},
        {"project", *run->account ? run->account : "NONE"},
        {"jobname", run->name},
        {"jobnumber", job_label(job_number(run->job)).text},
        {"taskid", job_is_member(run->job) ? arena_printf(cli->arena, "%u", job_index(run->job))
                                           : "undefined"},
        {"account", *run->account ? run->account : "sge"},
        {"qsub_time", kept(cli, date_format_torque(run->submitted_s, cli->moment.zone))},
        {"start_time", kept(cli, date_format_torque(run->started_s, cli->moment.zone))},
        {"end_time", kept(cli, date_format_torque(run->ended_s, cli->moment.zone))},
    };
    cli_print(cli, "%s\n", kept(cli, g_strnfill(62, '=')));
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        print_line(cli, lines[i][0], "%s", lines[i][1]);
    print_line(cli, "slots", "%" PRIu64, run->procs);
    int failure = failure_code(run);
    if (failure)
        print_line(cli, "failed", "%-3d : %s", failure,
                   *run->note ? run->note : "ended by a signal");
    else
        print_line(cli, "failed", "0");
    print_line(cli, "exit_status", "%d", exit_code(run));
    print_line(cli, "ru_wallclock", "%" PRId64 "s", run->elapsed_s);
    if (run->usage) {
        print_line(cli, "cpu", "%.3fs", (double)run->usage->cpu_ms / 1000);
        print_line(cli, "maxvmem", "%.3fMB", (double)run->usage->memory_peak_kb / 1024);
    }
}

static void add_to_total(struct qacct_report *accounting, const Waka__PastRun *run,
                         char *const values[KEYS])
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (int i = 0; i < KEYS; i++)
        if (accounting->wanted[i])
            g_string_append_printf(key, "%s\n", values[i]);
    struct run_total *total = g_tree_lookup(accounting->totals, key->str);
    if (!total) {
        total = arena_array(accounting->arena, struct run_total, 1);
        g_tree_insert(accounting->totals, g_strdup(key->str), total);
        for (int i = 0; i < KEYS; i++)
            total->values[i] = arena_printf(accounting->arena, "%s", values[i]);
    }
    total->wall_s += run->elapsed_s;
    total->cpu_ms += run->usage ? run->usage->cpu_ms : 0;
}

static bool is_wanted(const struct qacct_report *accounting, const Waka__PastRun *run,
                      char *const values[KEYS])
{
    for (int i = 0; i < KEYS; i++)
        if (accounting->wanted[i] && *accounting->wanted[i] &&
            !job_list_matches(accounting->wanted[i], values[i]))
            return false;
    int64_t time_s = accounting->by_end ? run->ended_s : run->started_s;
    return run->attempt && time_s >= accounting->begin_s && time_s <= accounting->end_s &&
           job_list_matches(accounting->name, run->name) &&
           (!accounting->tasks ||
            (job_is_member(run->job) && ranges_have(accounting->tasks, job_index(run->job))));
}

static void take_page(struct cli *cli, const Waka__HistoryPage *page, void *data)
{
    struct qacct_report *accounting = data;
    for (size_t i = 0; i < page->n_runs; i++) {
        const Waka__PastRun *run = page->runs[i];
        char *const values[KEYS] = {run->n_nodes ? run->nodes[0] : "",
                                    run->queue,
                                    run->group,
                                    run->user,
                                    *run->account ? run->account : "NONE",
                                    *run->account ? run->account : "sge",
                                    arena_printf(cli->arena, "%" PRIu64, run->procs)};
        if (!is_wanted(accounting, run, values))
            continue;
        accounting->found++;
        if (accounting->totals)
            add_to_total(accounting, run, values);
        else
            print_record(cli, run, values);
    }
}

/* Waka measures no I/O, and does not tell user time from system time. Those columns hold 0, so
 * that the others are where scripts look for them. */
static void print_totals(struct cli *cli, const struct qacct_report *accounting)
{
    int widths[KEYS] = {0};
    g_autoptr(GString) heading = g_string_new(NULL);
    for (int i = 0; i < KEYS; i++) {
        if (!accounting->wanted[i])
            continue;
        widths[i] = (int)strlen(keys[i].heading);
        for_each_in_tree (const struct run_total, each, accounting->totals)
            widths[i] = MAX(widths[i], (int)strlen(each->values[i]));
        g_string_append_printf(heading, "%-*s ", widths[i], keys[i].heading);
    }
    cli_print(cli, "%s", heading->len ? "" : "Total System Usage\n");
    g_string_append_printf(heading, "%13s %13s %13s %13s %18s %18s %18s", "WALLCLOCK", "UTIME",
                           "STIME", "CPU", "MEMORY", "IO", "IOW");
    cli_print(cli, "%s\n%s\n", heading->str, kept(cli, g_strnfill(heading->len, '=')));
    for_each_in_tree (const struct run_total, total, accounting->totals) {
        for (int i = 0; i < KEYS; i++)
            if (widths[i])
                cli_print(cli, "%-*s ", widths[i], cli_one_line(cli, total->values[i]));
        double cpu_s = (double)total->cpu_ms / 1000;
        cli_print(cli, "%13" PRId64 " %13.3f %13.3f %13.3f %18.3f %18.3f %18.3f\n", total->wall_s,
                  cpu_s, 0.0, cpu_s, 0.0, 0.0, 0.0);
    }
}

/* -d counts on from -b, or else back from -e or from now. */
static bool read_span(struct cli *cli, const struct arguments *arguments,
                      struct qacct_report *accounting, GError **error)
{
    const char *begin = option_value(arguments, "b"), *end = option_value(arguments, "e");
    guint64 days = 0;
    if ((begin && !gridengine_parse_date(begin, cli->moment, &accounting->begin_s, error)) ||
        (end && !gridengine_parse_date(end, cli->moment, &accounting->end_s, error)) ||
        !option_number(arguments, "d", 1, G_MAXUINT16, &days, error))
        return false;
    if (days && begin && end)
        return fail_usage(error, "give at most two of -b, -d and -e");
    if (days && begin)
        accounting->end_s = accounting->begin_s + (int64_t)days * DAY_S;
    else if (days)
        accounting->begin_s = (end ? accounting->end_s : cli->moment.now_s) - (int64_t)days * DAY_S;
    return true;
}

static bool read_jobs(struct cli *cli, const struct arguments *arguments,
                      struct qacct_report *accounting, Waka__HistoryQuery *query, GError **error)
{
    const char *job = option_value(arguments, "j"), *tasks = option_value(arguments, "t");
    if (tasks && !job)
        return fail_usage(error, "-t goes with -j");
    if (tasks && !(accounting->tasks = indices_parse(cli->arena, tasks, error)))
        return false;
    if (!job || !g_ascii_isdigit(*job)) {
        accounting->name = job && *job ? job : NULL;
        return true;
    }
    query->jobs = arena_array(cli->arena, uint64_t, query->n_jobs = 1);
    return parse_job_id(job, query->jobs, error);
}

static bool run_qacct(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *job = option_value(arguments, "j");
    g_autoptr(GTree) totals = job ? NULL : g_tree_new_full(compare_texts, NULL, g_free, NULL);
    struct qacct_report accounting = {.end_s = INT64_MAX,
                                      .by_end = option_given(arguments, "E"),
                                      .arena = cli->arena,
                                      .totals = totals};
    for (int i = 0; i < KEYS; i++)
        accounting.wanted[i] = option_value(arguments, keys[i].option)
                                   ?: *keys[i].option == 'o' ? option_value(arguments, "u")
                                                             : NULL;
    if (*(option_value(arguments, "q") ?: "") && !option_given(arguments, "h"))
        accounting.wanted[0] = ""; /* A queue that is named is shown host by host. */
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, runs, &query);
    if (!read_jobs(cli, arguments, &accounting, &query, error) ||
        !query_prepare(cli, &(struct arguments){0}, 0, &query, error) ||
        !read_span(cli, arguments, &accounting, error))
        return false;
    query.since_s = MAX(accounting.begin_s, 0);
    if (!query_pages(cli, &request, &query, take_page, &accounting, error))
        return false;
    if (totals) {
        print_totals(cli, &accounting);
    } else if (!accounting.found && *job) {
        fprintf(cli->err, "error: job %s %s not found\n", query.n_jobs ? "id" : "name",
                cli_one_line(cli, job));
        cli->exit_status = 1;
    }
    return true;
}

#define OPTIONAL .flags = OPTION_VALUE_OPTIONAL

static const struct option_spec options[] = {
    {'j', NULL, "[JOB]", "a record for each run of this job, name or pattern", OPTIONAL},
    {'t', NULL, "TASKS", "with -j: only these tasks"},
    {'o', NULL, "[USER]", "totals for this user, or for each", OPTIONAL},
    {'u', NULL, "[USER]", NULL, OPTIONAL},
    {'g', NULL, "[GROUP]", "likewise", OPTIONAL},
    {'q', NULL, "[CLASS]", "likewise", OPTIONAL},
    {'h', NULL, "[NODE]", "likewise, by a job's first node", OPTIONAL},
    {'P', NULL, "[ACCOUNT]", "likewise", OPTIONAL},
    {'A', NULL, "[ACCOUNT]", NULL, OPTIONAL},
    {0, "slots", "[COUNT]", "likewise", .flags = OPTION_ONE_DASH | OPTION_VALUE_OPTIONAL},
    {'b', NULL, "DATE", "runs that began at [[CC]YY]MMDDhhmm[.SS] or later"},
    {'e', NULL, "DATE", "runs that began then or earlier"},
    {'d', NULL, "DAYS", "runs of so many days"},
    {'E', NULL, NULL, "go by the end of a run instead"},
    {'m'}, /* A run has only the one record. */
    GRIDENGINE_WORD("pe", .lacking = "record of parallel environments"),
    GRIDENGINE_WORD("ar", .lacking = "record of a run's reservation"),
    {'D', .lacking = "departments"},
    {'l', .lacking = "complexes to choose queues by"},
    {'f', .lacking = "reader for Grid Engine's accounting files"},
    GRIDENGINE_WORD("help"),
    {0},
};

const struct command qacct_commands[] = {
    {"qacct", NULL, "Show what ended jobs have used", NULL,
     "qacct -j 7\n"
     "qacct -o -d 30",
     options, 0, run_qacct},
    {0},
};
