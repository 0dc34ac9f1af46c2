/* qstat -f, -x and -F json: one list of a job's attributes, given in three ways. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/cli/xml.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/torque/qstat.h"
#include "cmd/lib/submit/termination_options.h"
#include "proto/base/idioms.h"
#include "sched/text/dates.h"
#include "sched/text/units.h"

enum {
    LINE_WIDTH = 78,
    TAB_WIDTH = 8
};

struct job_attribute {
    const char *name; /* A dot makes it a member of a group, which XML nests. */
    const char *value;
};

struct attributes {
    struct cli *cli;
    bool for_xml; /* Which has times as numbers. */
    size_t n_items;
    struct job_attribute *items;
};

/* An attribute without a value is left out. */
G_GNUC_PRINTF(3, 4)
static void add(struct attributes *list, const char *name, const char *format, ...)
{
    g_autofree char *value = format_varargs(format);
    struct job_attribute item = {name, cli_one_line(list->cli, value)};
    if (*value)
        arena_append(list->cli->arena, list, items, item);
}

static void add_time(struct attributes *list, const char *name, int64_t time_s)
{
    if (time_s && list->for_xml)
        add(list, name, "%" PRId64, time_s);
    else if (time_s)
        add(list, name, "%s", kept(list->cli, date_format_torque(time_s, list->cli->moment.zone)));
}

/* Those that are shown as they are. */
static void add_fields(struct attributes *list, const Waka__JobSpec *spec)
{
    for_each_job_field (field) {
        if (!field->attribute)
            continue;
        struct job_value value = job_field_value(field, spec);
        if (field->type == JOB_FIELD_TIME)
            add_time(list, field->attribute, value.number);
        else if (field->type == JOB_FIELD_FLAG)
            add(list, field->attribute, "%s", value.number ? "True" : "False");
        else
            add(list, field->attribute, "%s", describe_field(list->cli, field, spec));
    }
}

static void add_usage(struct attributes *list, const Waka__JobStatus *status)
{
    struct cli *cli = list->cli;
    if (status->state == STATE(QUEUED) || !status->started_s)
        return;
    if (status->usage) {
        add(list, "resources_used.cput", "%s", describe_hours(cli, status->usage->cpu_ms / 1000));
        add(list, "resources_used.mem", "%" PRIu64 "kb", status->usage->memory_peak_kb);
    }
    add(list, "resources_used.walltime", "%s",
        describe_hours(cli, job_elapsed_s(status, cli->moment.now_s)));
}

static void add_resources(struct attributes *list, const Waka__JobSpec *spec)
{
    /* A client chose this text, so only a plain word may become the name of an element. */
    g_auto(GStrv) items = g_strsplit(spec->resource_list, ",", -1);
    for (char **item = items; *item; item++) {
        int length = strspn(*item, G_CSET_a_2_z);
        bool is_below = g_str_has_prefix(*item, "walltime=") || g_str_has_prefix(*item, "nodect=");
        if (length && (*item)[length] == '=' && !is_below)
            add(list, arena_printf(list->cli->arena, "Resource_List.%.*s", length, *item), "%s",
                *item + length + 1);
    }
    if (job_size(spec).procs > 1 &&
        !g_regex_match_simple("(^|,)(nodes|select|procs|ncpus)=", spec->resource_list, 0, 0))
        add(list, "Resource_List.procs", "%" PRIu64, job_size(spec).procs);
    g_autofree char *soft_walltime = duration_format_hours(spec->soft_walltime_s);
    if (spec->soft_walltime_s)
        add(list, "Resource_List.soft_walltime", "%s", soft_walltime);
    const char *warning = termination_warning_text(list->cli->arena, spec->termination);
    if (*warning)
        add(list, "Resource_List.signal", "%s", warning);
    add(list, "Resource_List.nodect", "%" PRIu64, job_size(spec).units);
    add(list, "Resource_List.walltime", "%s", describe_walltime(list->cli, spec, ""));
}

static void add_stream(struct attributes *list, const Waka__Job *job, const char *name, char letter)
{
    struct job_stream stream = job_stream(list->cli->arena, job->id, job->spec, letter);
    add(list, name, "%s:%s%s%s", job->spec->submit_host,
        g_path_is_absolute(stream.path) ? "" : "~/", stream.path,
        g_str_has_suffix(stream.path, "/") ? stream.name : stream.suffix);
}

static void add_order(struct attributes *list, const Waka__Job *job)
{
    struct arena *arena = list->cli->arena;
    const Waka__JobSpec *spec = job->spec;
    add(list, "depend", "%s",
        describe_conditions(arena, spec->conditions, spec->n_conditions, false));
    if (spec->mail) {
        add(list, "Mail_Points", "%s", describe_mail_events(arena, spec->mail));
        add(list, "Mail_Users", "%s", describe_recipients(arena, spec->mail));
    }
    if (spec->array)
        add(list, "job_array_request", "%s", array_text(arena, spec->array));
    if (job_is_member(job->id))
        add(list, "job_array_id", "%u", job_index(job->id));
}

static void add_launch(struct attributes *list, const Waka__Job *job)
{
    const Waka__Launch *launch = job->spec->launch;
    add_stream(list, job, "Error_Path", 'e');
    add(list, "Join_Path", "%s", describe_join(launch->join));
    add_stream(list, job, "Output_Path", 'o');
    add(list, "Shell_Path_List", "%s", describe_path(list->cli, launch->shell));
    add(list, "Variable_List", "PBS_O_QUEUE=%s,PBS_O_HOST=%s,PBS_O_WORKDIR=%s", job->spec->queue,
        job->spec->submit_host, describe_path(list->cli, launch->submit_directory));
    add(list, "init_work_dir", "%s", describe_path(list->cli, launch->start_directory));
}

const char *qstat_hold_letters(struct cli *cli, const Waka__JobStatus *status)
{
    const uint32_t system_holds = HOLD(SYSTEM) | HOLD(DEPENDENCY);
    const char *letters = arena_printf(cli->arena, "%s%s%s", status->holds & HOLD(USER) ? "u" : "",
                                       status->holds & HOLD(BATCH) ? "o" : "",
                                       status->holds & system_holds ? "s" : "");
    return *letters ? letters : "n";
}

static void add_progress(struct attributes *list, const Waka__Job *job)
{
    const Waka__JobStatus *status = job->status;
    add(list, "exec_host", "%s", describe_exec_host(list->cli, status));
    add(list, "Hold_Types", "%s", qstat_hold_letters(list->cli, status));
    add(list, *job->spec->comment ? "sched_hint" : "comment", "%s", status->note);
    if (status->state != STATE(QUEUED))
        add_time(list, "start_time", status->started_s);
    add(list, "start_count", "%u", status->attempt);
    if (status->state == STATE(COMPLETED)) {
        add(list, "exit_status", "%d", status->exit_status);
        add_time(list, "comp_time", status->ended_s);
    }
}

static struct attributes attributes_of(struct cli *cli, const Waka__Job *job, bool for_xml)
{
    const Waka__JobSpec *spec = job->spec;
    struct attributes list = {cli, for_xml};
    add(&list, "Job_Name", "%s", job_name(cli->arena, job->id, spec));
    add(&list, "Job_Owner", "%s@%s", spec->user, spec->submit_host);
    add_usage(&list, job->status);
    add(&list, "job_state", "%c", describe_state(job->status));
    add_fields(&list, spec);
    add(&list, "server", "%s", cli->cluster_name ?: "");
    add_time(&list, "ctime", spec->submitted_s);
    add_time(&list, "qtime", spec->submitted_s);
    add_time(&list, "etime",
             job->status->held_since_s ? 0 : spec->submitted_s + job->status->held_s);
    add_order(&list, job);
    add_resources(&list, spec);
    if (spec->launch)
        add_launch(&list, job);
    add(&list, "euser", "%s", spec->user);
    add_progress(&list, job);
    add(&list, "submit_host", "%s", spec->submit_host);
    return list;
}

static void print_wrapped(struct cli *cli, const char *line)
{
    long left = g_utf8_strlen(line, -1);
    for (long room = LINE_WIDTH; left > room; left -= room, room = LINE_WIDTH - TAB_WIDTH) {
        const char *rest = g_utf8_offset_to_pointer(line, room);
        cli_print(cli, "%.*s\n\t", (int)(rest - line), line);
        line = rest;
    }
    cli_print(cli, "%s\n", line);
}

void qstat_print_attributes(struct cli *cli, const Waka__Job *job, bool wrapped)
{
    struct attributes list = attributes_of(cli, job, false);
    cli_print(cli, "Job Id: %s\n", describe_id(cli, job->id, job->spec->array));
    for (size_t i = 0; i < list.n_items; i++) {
        const char *line =
            arena_printf(cli->arena, "    %s = %s", list.items[i].name, list.items[i].value);
        if (wrapped)
            print_wrapped(cli, line);
        else
            cli_print(cli, "%s\n", line);
    }
    cli_print(cli, "\n");
}

static void print_element(struct cli *cli, const char *name, const char *value)
{
    cli_print(cli, "<%s>%s</%s>", name, xml_text(cli, value), name);
}

static bool same_group(const struct attributes *list, size_t one, size_t other)
{
    const char *name = list->items[one].name;
    return other < list->n_items &&
           strncmp(name, list->items[other].name, strcspn(name, ".") + 1) == 0;
}

void qstat_print_xml(struct cli *cli, const Waka__Job *job)
{
    struct attributes list = attributes_of(cli, job, true);
    cli_print(cli, "<Job>");
    print_element(cli, "Job_Id", describe_id(cli, job->id, job->spec->array));
    for (size_t i = 0; i < list.n_items; i++) {
        const char *name = list.items[i].name, *dot = strchr(name, '.');
        if (dot && !same_group(&list, i, i - 1))
            cli_print(cli, "<%.*s>", (int)(dot - name), name);
        print_element(cli, dot ? dot + 1 : name, list.items[i].value);
        if (dot && !same_group(&list, i, i + 1))
            cli_print(cli, "</%.*s>", (int)(dot - name), name);
    }
    cli_print(cli, "</Job>");
}

json_t *qstat_job_object(struct cli *cli, const Waka__Job *job)
{
    struct attributes list = attributes_of(cli, job, false);
    json_t *object = json_object(), *group = NULL;
    for (size_t i = 0; i < list.n_items; i++) {
        const char *name = list.items[i].name, *dot = strchr(name, '.');
        if (dot && !same_group(&list, i, i - 1))
            json_object_setn_new(object, name, dot - name, group = json_object());
        json_object_set_new(dot ? group : object, dot ? dot + 1 : name,
                            json_text(list.items[i].value));
    }
    return object;
}
