/* `waka report`: what a job asked for and what it used, and the request that would have fitted.
 *
 * An array is reported by the most that any member used. Only runs that succeeded show what is
 * enough, so only they lower a request. One that ran out of time or memory doubles it. */
#include <inttypes.h>
#include <math.h>

#include "cmd/lib/commands/native/history/history.h"
#include "cmd/lib/commands/native/history/last_runs.h"
#include "cmd/lib/submit/dialect.h"
#include "sched/model/outcome.h"
#include "sched/text/units.h"

enum {
    MARGIN_PERCENT = 25,
    WALLTIME_STEP_S = 300,
    SMALL_MEMORY_STEP_MB = 128,
    LARGE_MEMORY_STEP_MB = 1024,
    LARGE_MEMORY_MB = 4096,
};

/* So much more than a whole number of processors is the work of a job's helpers. */
#define BUSY_PROCS_SLACK 0.05

/* Each field is the largest among the runs. */
struct job_report {
    uint64_t id;
    Waka__Launch__Dialect dialect;
    unsigned outcomes[OUTCOME_COUNT];
    unsigned ended, measured;
    bool is_array, knows_memory;
    uint32_t nodes;
    struct request_size asked;
    struct request_size exceeded; /* The walltime and the memory that a run was ended for. */
    int64_t elapsed_s;
    double busy_procs; /* A run's processor time, divided by its length. */
    uint64_t memory_peak_mb;
};

static void add_run(struct job_report *report, const struct last_run *run)
{
    report->ended++;
    report->outcomes[MIN(run->outcome, OUTCOME_COUNT - 1)]++;
    report->is_array = run->job != report->id;
    if (!run->has_run)
        return;
    report->measured++;
    report->dialect = run->dialect;
    report->knows_memory |= run->knows_memory;
    report->nodes = MAX(report->nodes, run->nodes);
    report->asked = (struct request_size){
        MAX(report->asked.walltime_s, run->walltime_s), MAX(report->asked.procs, run->procs),
        MAX(report->asked.memory_mb, run->memory_mb), MAX(report->asked.gpus, run->gpus)};
    report->elapsed_s = MAX(report->elapsed_s, run->elapsed_s);
    report->busy_procs =
        fmax(report->busy_procs, (double)run->cpu_ms / (double)MAX(run->wall_ms, 1));
    report->memory_peak_mb = MAX(report->memory_peak_mb, (run->memory_peak_kb + 1023) / 1024);
    if (run->outcome == OUTCOME(TIMEOUT))
        report->exceeded.walltime_s = MAX(report->exceeded.walltime_s, run->walltime_s);
    if (run->outcome == OUTCOME(OUT_OF_MEMORY))
        report->exceeded.memory_mb = MAX(report->exceeded.memory_mb, run->memory_mb);
}

/* Fitting */

static bool has_run_out(const struct job_report *report)
{
    return report->exceeded.walltime_s || report->exceeded.memory_mb;
}

static uint64_t with_margin(uint64_t used, uint64_t step)
{
    uint64_t wanted = MAX(used + (used * MARGIN_PERCENT + 99) / 100, 1);
    return (wanted + step - 1) / step * step;
}

/* What was asked was enough, so the margin does not go beyond it. */
static uint64_t no_more_than(uint64_t wanted, uint64_t asked)
{
    return asked ? MIN(wanted, asked) : wanted;
}

/* On several nodes only the sums are known, and not whether one node needed all that it had. */
static void lower_to_use(const struct job_report *report, struct request_size *fitted)
{
    fitted->walltime_s =
        (int64_t)no_more_than(with_margin(report->elapsed_s, WALLTIME_STEP_S), fitted->walltime_s);
    if (report->nodes > 1)
        return;
    uint64_t busy = (uint64_t)fmax(ceil(report->busy_procs - BUSY_PROCS_SLACK), 1);
    if (2 * busy <= fitted->procs)
        fitted->procs = busy;
    uint64_t step_mb =
        report->memory_peak_mb < LARGE_MEMORY_MB ? SMALL_MEMORY_STEP_MB : LARGE_MEMORY_STEP_MB;
    fitted->memory_mb =
        no_more_than(with_margin(report->memory_peak_mb, step_mb), fitted->memory_mb);
}

/* False if the runs show nothing about it. */
static bool fit_request(const struct job_report *report, struct request_size *fitted)
{
    *fitted = report->asked;
    if (has_run_out(report)) {
        fitted->walltime_s = MAX(fitted->walltime_s, 2 * report->exceeded.walltime_s);
        fitted->memory_mb = MAX(fitted->memory_mb, 2 * report->exceeded.memory_mb);
        return true;
    }
    if (!report->measured || !report->outcomes[OUTCOME(SUCCEEDED)])
        return false;
    lower_to_use(report, fitted);
    return true;
}

static const char *request_text(struct cli *cli, const struct job_report *report,
                                struct request_size fitted)
{
    Waka__Launch launch = WAKA__LAUNCH__INIT;
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    launch.dialect = report->dialect;
    spec.launch = &launch;
    const struct dialect *dialect = dialect_of_job(cli, &spec);
    while (!dialect->request_text)
        dialect = dialect->base;
    return dialect->request_text(cli->arena, fitted, fitted.procs != report->asked.procs);
}

/* Showing */

static json_t *size_json(struct request_size size)
{
    return json_pack("{so sI so sI}", "walltime_s", json_if_set(size.walltime_s), "procs",
                     (json_int_t)size.procs, "memory_mb", json_if_set((json_int_t)size.memory_mb),
                     "gpus", (json_int_t)size.gpus);
}

static json_t *report_json(struct cli *cli, const struct job_report *report)
{
    json_t *object = json_pack("{sI}", "id", (json_int_t)job_number(report->id));
    if (job_is_member(report->id))
        json_object_set_new(object, "index", json_integer(job_index(report->id)));
    json_t *outcomes = json_object();
    for (Waka__Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (report->outcomes[outcome])
            json_object_set_new(outcomes, outcome_name(outcome),
                                json_integer(report->outcomes[outcome]));
    json_object_set_new(object, "outcomes", outcomes);
    json_object_set_new(object, "asked", report->measured ? size_json(report->asked) : json_null());
    json_object_set_new(object, "used",
                        report->measured
                            ? json_pack("{sI sf sI}", "walltime_s", (json_int_t)report->elapsed_s,
                                        "procs", round(report->busy_procs * 100) / 100, "memory_mb",
                                        (json_int_t)report->memory_peak_mb)
                            : json_null());
    struct request_size fitted;
    bool fits = fit_request(report, &fitted);
    json_object_set_new(object, "suggested", fits ? size_json(fitted) : json_null());
    json_object_set_new(object, "options",
                        fits ? json_text(request_text(cli, report, fitted)) : json_null());
    json_object_set_new(object, "is_guess", json_boolean(has_run_out(report)));
    return object;
}

static void print_heading(struct cli *cli, const struct job_report *report)
{
    cli_print(cli, "%s %s:", report->is_array ? "Array" : "Job", job_label(report->id).text);
    const char *separator = " ";
    for (Waka__Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (!report->outcomes[outcome])
            continue;
        const char *count = arena_printf(cli->arena, "%u ", report->outcomes[outcome]);
        cli_print(cli, "%s%s%s", separator, report->is_array ? count : "", outcome_name(outcome));
        separator = ", ";
    }
    cli_print(cli, "\n");
}

static void add_share(struct table *table, double used, double asked)
{
    if (asked > 0)
        table_cell(table, "%.0f%%", 100 * used / asked);
    else
        table_cell(table, "-");
}

static void print_table(struct cli *cli, const struct job_report *report)
{
    struct request_size asked = report->asked;
    struct table *table = table_new(cli, report->is_array ? "RESOURCE >ASKED >MOST-USED >SHARE"
                                                          : "RESOURCE >ASKED >USED >SHARE");
    g_autofree char *walltime = duration_format_hours(asked.walltime_s);
    g_autofree char *elapsed = duration_format_hours(report->elapsed_s);
    table_cell(table, "walltime");
    table_cell(table, "%s", asked.walltime_s ? walltime : "-");
    table_cell(table, "%s", elapsed);
    add_share(table, (double)report->elapsed_s, (double)asked.walltime_s);

    table_cell(table, "processors");
    table_cell(table, "%" PRIu64, asked.procs);
    table_cell(table, "%.2f", report->busy_procs);
    add_share(table, report->busy_procs, (double)asked.procs);

    g_autofree char *memory = size_format(asked.memory_mb);
    table_cell(table, "memory");
    table_cell(table, "%s", asked.memory_mb ? memory : report->knows_memory ? "-" : "unknown");
    table_cell(table, "%" PRIu64 "mb", report->memory_peak_mb);
    add_share(table, (double)report->memory_peak_mb, (double)asked.memory_mb);
    if (asked.gpus) {
        table_cell(table, "gpus");
        table_cell(table, "%" PRIu64, asked.gpus);
        table_cell(table, "unknown");
        table_cell(table, "-");
    }
    table_print(table);
}

static void print_advice(struct cli *cli, const struct job_report *report)
{
    struct request_size fitted;
    if (!fit_request(report, &fitted)) {
        cli_print(cli, "No run succeeded, so this does not show what one needs.\n");
        return;
    }
    const char *request = request_text(cli, report, fitted);
    if (has_run_out(report))
        cli_print(cli, "How much it needs is not known, since it ran out. Try: %s\n", request);
    else
        cli_print(cli, "This would have fitted: %s\n", request);
    if (fitted.procs < report->asked.procs)
        cli_print(cli,
                  "Processors are an average: if it uses more at times, it will take longer.\n");
}

bool run_report(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct job_report report = {0};
    if (!parse_job_id(arguments->operands[0], &report.id, error))
        return false;
    const GArray *runs = last_runs_read(cli, report.id, error);
    if (!runs)
        return false;
    for (unsigned i = 0; i < runs->len; i++)
        if (g_array_index(runs, struct last_run, i).outcome != OUTCOME(NONE))
            add_run(&report, &g_array_index(runs, struct last_run, i));
    if (!report.ended)
        return fail(error, NOT_FOUND, "history has no job %s that has ended",
                    job_label(report.id).text);
    if (cli->json) {
        cli_print_json(cli, report_json(cli, &report));
        return true;
    }
    print_heading(cli, &report);
    if (!report.measured) {
        cli_print(cli, "Nothing was measured, since no script ran to an end.\n");
        return true;
    }
    print_table(cli, &report);
    print_advice(cli, &report);
    return true;
}
