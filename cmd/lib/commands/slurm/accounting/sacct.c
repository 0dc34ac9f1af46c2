/* `sacct`: a row for each job in the queue or the history, and one for each of its steps. */
#include "cmd/lib/commands/slurm/accounting/commands.h"
#include "cmd/lib/commands/slurm/accounting/sacct_fields.h"
#include "cmd/lib/commands/slurm/accounting/selection.h"
#include "cmd/lib/commands/slurm/accounting/step_records.h"
#include "sched/model/suspensions.h"

#define USUAL_FORMAT "jobid,jobname,partition,account,alloccpus,state,exitcode"
#define BRIEF_FORMAT "jobid,state,exitcode"
#define LONG_FORMAT                                                                                \
    "jobid,jobidraw,jobname,partition,maxvmsize,maxvmsizenode,maxvmsizetask,avevmsize,maxrss,"     \
    "maxrssnode,maxrsstask,averss,maxpages,maxpagesnode,maxpagestask,avepages,mincpu,mincpunode,"  \
    "mincputask,avecpu,ntasks,alloccpus,elapsed,state,exitcode,avecpufreq,reqcpufreqmin,"          \
    "reqcpufreqmax,reqcpufreqgov,reqmem,consumedenergy,maxdiskread,maxdiskreadnode,"               \
    "maxdiskreadtask,avediskread,maxdiskwrite,maxdiskwritenode,maxdiskwritetask,avediskwrite,"     \
    "reqtres,alloctres,tresusageinave,tresusageinmax,tresusageinmaxn,tresusageinmaxt,"             \
    "tresusageinmin,tresusageinminn,tresusageinmint,tresusageintot,tresusageoutmax,"               \
    "tresusageoutmaxn,tresusageoutmaxt,tresusageoutave,tresusageouttot"

const struct option_spec sacct_options[] = {
    {'j', "jobs", "JOB[.STEP],...", "only these, whoever's they are and whenever they ran"},
    {'S', "starttime", "TIME", "jobs that had not ended by then; by default, midnight"},
    {'E', "endtime", "TIME", "jobs that had been submitted by then"},
    {'s', "state", "STATE,...", "jobs that were in such a state in that period; by default, now"},
    {'a', "allusers", NULL, "everybody's jobs, and not only yours"},
    {'u', "user", "USER,...", "these users' jobs"},
    {0, "uid", "USER,...", .same_as = "user"},
    {'g', "group", "GROUP,...", "only these groups' jobs"},
    {0, "gid", "GROUP,...", .same_as = "group"},
    {'A', "accounts", "ACCOUNT,...", "only these accounts' jobs"},
    {'r', "partition", "PARTITION,...", "only jobs in these partitions"},
    {'q', "qos", "QOS,...", "only jobs with such a QOS"},
    {0, "name", "NAME,...", "only jobs of these names"},
    {'N', "nodelist", "HOSTS", "only jobs that ran on any of these"},
    {'i', "nnodes", "MIN[-MAX]", "only jobs with so many nodes"},
    {'I', "ncpus", "MIN[-MAX]", "only jobs with so many processors"},
    {'k', "timelimit-min", "TIME", "only jobs with this time limit; with -K, with at least this"},
    {'K', "timelimit-max", "TIME", "only jobs with at most this time limit"},
    {'M', "clusters", "NAME,...", "show nothing unless this cluster, or `all`, is named"},
    {'X', "allocations", NULL, "leave out the steps"},
    {'D', "duplicates", NULL, "show each run of a job that was requeued"},
    {'T', "truncate", NULL, "count only the part of each run that is within the period"},
    {'o', "format", "FIELD[%WIDTH],...", "the columns; a width below 0 aligns left"},
    {0, "fields", "FIELD,..."},
    {'b', "brief", NULL, "show only id, state and exit code"},
    {'l', "long", NULL, "show the steps' usage too"},
    {'e', "helpformat", NULL, "list the fields"},
    FIELD_TABLE_OPTIONS,
    {0, "delimiter", "TEXT", "in place of |"},
    {0, "units", "K|M|G|T|P", "show all sizes in this unit"},
    {0, "noconvert", NULL, "show what was asked for in MiB, and what was used in bytes"},
    {'L', "allclusters"},
    {0, "local"},
    {0, "federation"},
    {0, "use-local-uid"},
    {0, "whole-hetjob", "yes|no", .flags = OPTION_VALUE_ATTACHED},
    {'v', "verbose"},
    {'B', "batch-script", .lacking = "scripts in its history"},
    {0, "env-vars", .lacking = "environments in its history"},
    {'c', "completion", .lacking = "log of job completions"},
    {'f', "file", "FILE", .lacking = "log of job completions"},
    {'x', "associations", "ID,...", .lacking = "numbered associations"},
    {'W', "wckeys", "KEY,...", .lacking = "WCKeys"},
    {'C', "constraints", "FEATURE,...", .lacking = "filter by features"},
    {'F', "flags", "FLAG,...", .lacking = "record of which scheduler started a job"},
    {'R', "reason", "REASON,...", .lacking = "record of why a job waited"},
    {0, "json", .lacking = "JSON in Slurm's form; use `waka history --json`"},
    {0, "yaml", .lacking = "YAML; use `waka history --json`"},
    {0},
};

static bool choose_columns(struct cli *cli, const struct arguments *arguments,
                           struct field_table *table, GError **error)
{
    return (!option_given(arguments, "brief") ||
            field_table_choose(table, sacct_fields, BRIEF_FORMAT, error)) &&
           (!option_given(arguments, "long") ||
            field_table_choose(table, sacct_fields, LONG_FORMAT, error)) &&
           field_table_choose_by_options(table, sacct_fields, arguments,
                                         cli_getenv(cli, "SACCT_FORMAT") ?: USUAL_FORMAT, error);
}

static bool read_units(const struct arguments *arguments, struct sacct_display *display,
                       GError **error)
{
    const char *unit = option_value(arguments, "units");
    display->keeps_units = option_given(arguments, "noconvert");
    display->unit = (char)(unit ? g_ascii_toupper(*unit) : 0);
    return !unit || (*unit && strchr("KMGTP", display->unit)) ||
           fail_usage(error, "--units: '%s' is not K, M, G, T or P", unit);
}

static int64_t ran_until(const struct sacct_row *row, int64_t time_s)
{
    bool is_whole_run = !row->step || row->step->number == BATCH_STEP;
    const Waka__Suspensions *suspensions = is_whole_run ? row->record->run->suspensions : NULL;
    return MIN(suspensions_ran_s(suspensions, time_s - row->started_s), row->elapsed_s);
}

static void truncate_row(struct sacct_row *row, struct count_range window)
{
    if (!row->started_s)
        return;
    int64_t most_s = MIN(window.most, row->record->run->ended_s);
    row->elapsed_s = MAX(ran_until(row, window.most) - ran_until(row, window.least), 0);
    row->started_s = CLAMP(row->started_s, window.least, window.most);
    row->ended_s = CLAMP(row->ended_s ?: most_s, row->started_s, window.most);
}

static void print_record(const struct field_table *table, const struct sacct_display *display,
                         const struct sacct_selection *selection, const struct sacct_record *record,
                         bool truncates)
{
    g_autoptr(Arena) arena = arena_new();
    for (unsigned i = 0; i <= (record->steps ? record->steps->len : 0); i++) {
        const Waka__StepRecord *step = i ? record->steps->pdata[i - 1] : NULL;
        struct sacct_row row = sacct_row_of(display, record, step);
        if (truncates)
            truncate_row(&row, selection->time_s);
        if (selection_has_row(selection, record, step ? step_label(arena, step) : NULL))
            field_table_print_row(table, &row);
    }
}

/* `now` and `today` are by the cluster's clock, in this host's zone. */
static bool set_clock(struct cli *cli, const struct arguments *arguments,
                      struct sacct_display *display, GError **error)
{
    if (option_given(arguments, "jobs") && !option_given(arguments, "starttime") &&
        !option_given(arguments, "endtime"))
        return true;
    if (!cli_ask_time(cli, error))
        return false;
    display->calendar.moment.now_s = cli->moment.now_s;
    return true;
}

bool run_sacct(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "helpformat")) {
        field_table_print_names(cli, sacct_fields);
        return true;
    }
    struct field_table table = field_table_new(cli, arguments);
    struct sacct_display display = sacct_display_new(cli);
    struct sacct_selection selection;
    if (!choose_columns(cli, arguments, &table, error) || !read_units(arguments, &display, error) ||
        !set_clock(cli, arguments, &display, error) ||
        !selection_read(cli, arguments, display.calendar.moment, &selection, error))
        return false;
    GPtrArray *records = records_read(cli, &selection.query, error);
    if (!records)
        return false;
    display.cluster = cli->cluster_name;
    selection_apply(cli, &selection, records);
    if (!option_given(arguments, "allocations") && !step_records_read(cli, records, error))
        return false;
    field_table_print_header(&table);
    for (unsigned i = 0; i < records->len && !ferror(cli->out); i++)
        print_record(&table, &display, &selection, records->pdata[i],
                     option_given(arguments, "truncate"));
    return true;
}
