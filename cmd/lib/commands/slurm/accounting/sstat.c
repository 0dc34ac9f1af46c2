/* `sstat`: the steps that are running, as their job's first node knows them now. */
#include "cmd/lib/commands/native/tasks/step.h"
#include "cmd/lib/commands/slurm/accounting/commands.h"
#include "cmd/lib/commands/slurm/accounting/sacct_fields.h"
#include "cmd/lib/commands/slurm/accounting/step_records.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"

#define USUAL_FORMAT                                                                               \
    "jobid,maxvmsize,maxvmsizenode,maxvmsizetask,avevmsize,maxrss,maxrssnode,maxrsstask,averss,"   \
    "maxpages,maxpagesnode,maxpagestask,avepages,mincpu,mincpunode,mincputask,avecpu,ntasks,"      \
    "avecpufreq,reqcpufreqmin,reqcpufreqmax,reqcpufreqgov,consumedenergy,maxdiskread,"             \
    "maxdiskreadnode,maxdiskreadtask,avediskread%12,maxdiskwrite,maxdiskwritenode,"                \
    "maxdiskwritetask,avediskwrite%12,tresusageinave,tresusageinmax,tresusageinmaxn,"              \
    "tresusageinmaxt,tresusageinmin,tresusageinminn,tresusageinmint,tresusageintot,"               \
    "tresusageoutave,tresusageoutmax,tresusageoutmaxn,tresusageoutmaxt,tresusageoutmin,"           \
    "tresusageoutminn,tresusageoutmint,tresusageouttot"

const struct option_spec sstat_options[] = {
    {'j', "jobs", "JOB[.STEP],...", "the jobs or steps"},
    {'a', "allsteps", NULL, "the script and every step that is running"},
    {'o', "format", "FIELD[%WIDTH],...", "the columns, which may be any of sacct's"},
    {0, "fields", "FIELD,..."},
    {'e', "helpformat", NULL, "list the fields"},
    FIELD_TABLE_OPTIONS,
    {0, "noconvert", NULL, "show sizes in bytes"},
    {'v', "verbose"},
    {'i', "pidformat", .lacking = "list of a step's processes"},
    {0},
};

static const struct sacct_record *running_record(const GPtrArray *records, uint64_t id)
{
    for (unsigned i = 0; i < records->len; i++) {
        const struct sacct_record *record = records->pdata[i];
        if (record->is_live && record->run->n_nodes &&
            (record->run->job == id || record_plain_id(record) == id))
            return record;
    }
    return NULL;
}

/* The script's first, if there is one. Fails with NULL. */
static GPtrArray *running_steps(struct cli *cli, const struct sacct_record *record, GError **error)
{
    const Waka__StepSurvey *survey = steps_survey(cli, record->run->job, error);
    if (!survey)
        return NULL;
    GPtrArray *steps = arena_list(cli->arena), *measured = arena_list(cli->arena);
    for (size_t i = 0; i < survey->n_steps; i++)
        g_ptr_array_add(steps, survey->steps[i]);
    g_ptr_array_extend(measured, steps, NULL, NULL);
    for (unsigned i = 0; i < record->steps->len; i++)
        if (((const Waka__StepRecord *)record->steps->pdata[i])->ended_s)
            g_ptr_array_add(measured, record->steps->pdata[i]);
    Waka__StepRecord *script = batch_step_of(cli->arena, record, measured);
    if (script)
        g_ptr_array_insert(steps, 0, script);
    return steps;
}

static bool is_wanted(struct arena *arena, const GPtrArray *steps, unsigned place,
                      const struct slurm_id *id, bool wants_all)
{
    if (id->step)
        return g_str_equal(id->step, step_label(arena, steps->pdata[place]));
    bool has_script = ((const Waka__StepRecord *)steps->pdata[0])->number == BATCH_STEP;
    return wants_all || place == (has_script && steps->len > 1);
}

/* As in Slurm, a job that has nothing to show is complained of, and is no failure. */
static bool print_job(struct cli *cli, const struct field_table *table,
                      const struct sacct_display *display, const struct sacct_record *record,
                      const struct slurm_id *id, bool wants_all, GError **error)
{
    const GPtrArray *steps = record ? running_steps(cli, record, error) : arena_list(cli->arena);
    bool has_printed = false;
    for (unsigned i = 0; steps && i < steps->len; i++) {
        if (!is_wanted(cli->arena, steps, i, id, wants_all))
            continue;
        /* Scripts read these figures at once, before the step has first been measured. */
        Waka__StepRecord step = *(const Waka__StepRecord *)steps->pdata[i];
        step.usage = step.usage ?: arena_message(cli->arena, waka__step_usage);
        struct sacct_row row = sacct_row_of(display, record, &step);
        field_table_print_row(table, &row);
        has_printed = true;
    }
    if (steps && !has_printed)
        cli_complain(cli, arena_printf(cli->arena, "error: No steps running for job %s",
                                       slurm_job_id(cli->arena, id->job)));
    return steps != NULL;
}

static bool read_ids(struct cli *cli, const struct arguments *arguments, GArray *ids,
                     GError **error)
{
    for (size_t i = 0; i < arguments->n_options; i++)
        if (arguments->options[i].spec->letter == 'j' &&
            !slurm_ids_parse(cli->arena, arguments->options[i].value, ids, error))
            return false;
    for (size_t i = 0; i < arguments->n_operands; i++)
        if (!slurm_ids_parse(cli->arena, arguments->operands[i], ids, error))
            return false;
    return ids->len || fail_usage(error, "name a job, as in `sstat -j 7`");
}

bool run_sstat(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "helpformat")) {
        field_table_print_names(cli, sacct_fields);
        return true;
    }
    struct field_table table = field_table_new(cli, arguments);
    struct sacct_display display = sacct_display_new(cli);
    display.keeps_units = option_given(arguments, "noconvert");
    GArray *ids = arena_items(cli->arena, struct slurm_id);
    if (!field_table_choose_by_options(&table, sacct_fields, arguments, USUAL_FORMAT, error) ||
        !read_ids(cli, arguments, ids, error))
        return false;
    const GPtrArray *records = records_read(cli, &(struct record_query){ids}, error);
    if (!records || !step_records_read(cli, records, error))
        return false;
    display.cluster = cli->cluster_name;
    field_table_print_header(&table);
    for (unsigned i = 0; i < ids->len; i++) {
        const struct slurm_id *id = &g_array_index(ids, struct slurm_id, i);
        if (!print_job(cli, &table, &display, running_record(records, id->job), id,
                       option_given(arguments, "allsteps"), error))
            return false;
    }
    return true;
}
