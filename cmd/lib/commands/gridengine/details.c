/* Grid Engine's qstat -j: all about some jobs, as `name: value` lines or as XML. */
#include <inttypes.h>

#include "cmd/lib/cli/xml.h"
#include "cmd/lib/commands/gridengine/commands.h"
#include "cmd/lib/commands/gridengine/job_list.h"
#include "cmd/lib/commands/gridengine/rows.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "proto/base/idioms.h"
#include "sched/text/dates.h"

/* A line without a value is left out. */
G_GNUC_PRINTF(3, 4)
static void print_line(struct cli *cli, const char *name, const char *format, ...)
{
    g_autofree char *value = format_varargs(format);
    if (*value)
        cli_print(cli, "%-28s%s\n", arena_printf(cli->arena, "%s:", name),
                  cli_one_line(cli, value));
}

static void print_time(struct cli *cli, const char *name, int64_t time_s)
{
    if (time_s)
        print_line(cli, name, "%s", kept(cli, date_format_torque(time_s, cli->moment.zone)));
}

static void print_launch(struct cli *cli, const Waka__Launch *launch)
{
    print_line(cli, "sge_o_workdir", "%s", describe_path(cli, launch->submit_directory));
    print_line(cli, "cwd", "%s", describe_path(cli, launch->start_directory));
    print_line(cli, "merge", "%s", launch->join ? "y" : "");
    if (launch->error_path.len)
        print_line(cli, "stderr_path_list", "NONE:NONE:%s", describe_path(cli, launch->error_path));
    if (launch->output_path.len)
        print_line(cli, "stdout_path_list", "NONE:NONE:%s",
                   describe_path(cli, launch->output_path));
    if (launch->shell.len)
        print_line(cli, "shell_list", "NONE:%s", describe_path(cli, launch->shell));
    g_autoptr(GString) words = g_string_new(NULL);
    for (size_t i = 0; i < launch->n_arguments; i++)
        g_string_append_printf(words, "%s%s", i ? "," : "",
                               describe_path(cli, launch->arguments[i]));
    print_line(cli, "job_args", "%s", words->str);
}

/* Why the job waits, or "". It may start, or the leader change, while this asks. */
static const char *waiting_reason(struct cli *cli, const Waka__Job *job)
{
    if (!job_is_waiting(job->status))
        return "";
    if (job->status->holds)
        return kept(cli, job_held_reason(job->status));
    if (job->status->array)
        return array_progress_text(cli->arena, job->status);
    Waka__JobId id = WAKA__JOB_ID__INIT;
    id.id = job->id;
    const Waka__Reply *reply = cli_ask_verb(cli, queue, explain, &id, NULL);
    return reply ? reply->queue->explain->waiting->text : "";
}

static void print_requests(struct cli *cli, const Waka__JobSpec *spec, const struct job_row *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < row->n_requests; i++)
        g_string_append_printf(text, "%s%s=%s", i ? "," : "", row->requests[i].name,
                               row->requests[i].value);
    print_line(cli, "hard resource_list", "%s", text->str);
    print_line(cli, "hard_queue_list", "%s", spec->queue);
    if (row->environment)
        cli_print(cli, "parallel environment:  %s range: %" PRIu64 "\n", row->environment,
                  row->slots);
    g_string_truncate(text, 0);
    for (size_t i = 0; i < spec->n_conditions; i++)
        g_string_append_printf(text, "%s%" PRIu64, i ? "," : "",
                               job_number(spec->conditions[i]->job));
    print_line(cli, "jid_predecessor_list", "%s", text->str);
    print_line(cli, "job-array tasks", "%s", rows_tasks_text(cli->arena, row) ?: "");
    if (spec->array && spec->array->throttle)
        print_line(cli, "maximum concurrency", "%u", spec->array->throttle);
}

static void print_text(struct cli *cli, const Waka__Job *job, const struct job_row *row)
{
    const Waka__JobSpec *spec = job->spec;
    cli_print(cli, "%s\n", kept(cli, g_strnfill(62, '=')));
    print_line(cli, "job_number", "%" PRIu64, job->id);
    print_time(cli, "submission_time", spec->submitted_s);
    print_line(cli, "owner", "%s", spec->user);
    print_line(cli, "group", "%s", spec->group);
    print_line(cli, "sge_o_host", "%s", spec->submit_host);
    print_time(cli, "execution_time", spec->not_before_s);
    print_line(cli, "account", "%s", spec->account);
    print_line(cli, "project", "%s", spec->account);
    print_line(cli, "job_name", "%s", spec->name);
    if (spec->launch)
        print_launch(cli, spec->launch);
    if (spec->mail) {
        print_line(cli, "mail_options", "%s", describe_mail_events(cli->arena, spec->mail));
        print_line(cli, "mail_list", "%s", describe_recipients(cli->arena, spec->mail));
    }
    print_requests(cli, spec, row);
    print_line(cli, "scheduling info", "%s", waiting_reason(cli, job));
}

/* `<LIST><ITEM><NAME>VALUE</NAME></ITEM></LIST>`, where `names` has those three. */
static void print_list_of_one(struct cli *cli, const char *const names[3], const char *value)
{
    if (!*value)
        return;
    cli_print(cli, "      <%s>\n        <%s>\n", names[0], names[1]);
    xml_print_line(cli, 5, names[2], "%s", value);
    cli_print(cli, "        </%s>\n      </%s>\n", names[1], names[0]);
}

static void print_launch_xml(struct cli *cli, const Waka__Launch *launch)
{
    xml_print_line(cli, 3, "JB_merge_stderr", "%s", launch->join ? "true" : "false");
    if (launch->start_directory.len)
        xml_print_line(cli, 3, "JB_cwd", "%s", describe_path(cli, launch->start_directory));
    print_list_of_one(cli, (const char *[]){"JB_stdout_path_list", "path_list", "PN_path"},
                      describe_path(cli, launch->output_path));
    print_list_of_one(cli, (const char *[]){"JB_stderr_path_list", "path_list", "PN_path"},
                      describe_path(cli, launch->error_path));
}

static void print_xml(struct cli *cli, const Waka__Job *job, const struct job_row *row)
{
    const Waka__JobSpec *spec = job->spec;
    cli_print(cli, "    <element>\n");
    xml_print_line(cli, 3, "JB_job_number", "%" PRIu64, job->id);
    xml_print_line(cli, 3, "JB_submission_time", "%" PRId64, spec->submitted_s);
    xml_print_line(cli, 3, "JB_owner", "%s", spec->user);
    xml_print_line(cli, 3, "JB_group", "%s", spec->group);
    xml_print_line(cli, 3, "JB_account", "%s", spec->account);
    xml_print_line(cli, 3, "JB_job_name", "%s", spec->name);
    xml_print_line(cli, 3, "JB_execution_time", "%" PRId64, spec->not_before_s);
    if (spec->launch)
        print_launch_xml(cli, spec->launch);
    cli_print(cli, "      <JB_hard_resource_list>\n");
    for (size_t i = 0; i < row->n_requests; i++) {
        cli_print(cli, "        <qstat_l_requests>\n");
        xml_print_line(cli, 5, "CE_name", "%s", row->requests[i].name);
        xml_print_line(cli, 5, "CE_stringval", "%s", row->requests[i].value);
        cli_print(cli, "        </qstat_l_requests>\n");
    }
    cli_print(cli, "      </JB_hard_resource_list>\n");
    print_list_of_one(cli, (const char *[]){"JB_hard_queue_list", "destin_ident_list", "QR_name"},
                      spec->queue);
    if (row->node)
        print_list_of_one(cli, (const char *[]){"JB_ja_tasks", "ulong_sublist", "JAT_start_time"},
                          arena_printf(cli->arena, "%" PRId64, row->time_s));
    cli_print(cli, "    </element>\n");
}

struct details {
    bool as_xml;
    size_t printed;
};

static bool print_job(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct details *details = data;
    if (details->as_xml && !details->printed)
        cli_print(cli, "<?xml version='1.0'?>\n<detailed_job_info>\n  <djob_info>\n");
    details->printed++;
    struct job_row row = rows_describe(cli->arena, job);
    (details->as_xml ? print_xml : print_text)(cli, job, &row);
    return true;
}

/* Tools take this for the job's end. With -xml, Grid Engine exits 0. */
static void report_unknown(struct cli *cli, const GArray *named, bool as_xml)
{
    g_autoptr(GString) names = g_string_new(NULL);
    if (as_xml)
        cli_print(cli, "<?xml version='1.0'?>\n<unknown_jobs>\n");
    for (unsigned i = 0; i < named->len; i++) {
        const char *typed = g_array_index(named, struct named_job, i).typed;
        g_string_append_printf(names, "%s%s", i ? ", " : "", typed);
        if (as_xml)
            xml_print_line(cli, 2, "ST_name", "%s", typed);
    }
    if (as_xml)
        cli_print(cli, "</unknown_jobs>\n");
    else
        fprintf(cli->err, "Following jobs do not exist: \n%s\n", cli_one_line(cli, names->str));
    cli->exit_status = !as_xml;
}

bool gridengine_print_details(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (!arguments->n_operands)
        return fail_usage(error, "-j needs a job; waka jobs says why each one waits");
    const GArray *named = job_list_resolve(cli, arguments, "*", error);
    if (!named)
        return false;
    Waka__ListJobs filter = select_whole_jobs_filter();
    for_each_item (const struct named_job, job, named)
        if (job->number)
            arena_append(cli->arena, &filter, ids, job->number);
    struct details details = {option_given(arguments, "xml")};
    if (filter.n_ids && !cli_visit_jobs(cli, &filter, print_job, &details, error))
        return false;
    if (!details.printed)
        report_unknown(cli, named, details.as_xml);
    else if (details.as_xml)
        cli_print(cli, "  </djob_info>\n</detailed_job_info>\n");
    return true;
}
