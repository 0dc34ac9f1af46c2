/* qstat's tables of jobs, in Torque's layouts. */
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/listing.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "cmd/lib/commands/torque/dialect.h"
#include "cmd/lib/commands/torque/qstat.h"
#include "proto/base/idioms.h"
#include "sched/model/split.h"

#define UNFINISHED "QHWRSE"

/* Padded or cut to `width` characters, where printf would count bytes. Fits any `width` here. */
struct cell {
    char text[24 * 4];
};

static struct cell left(const char *text, long width)
{
    struct cell cell;
    long length = MIN(g_utf8_strlen(text, -1), width);
    char *end = mempcpy(cell.text, text, g_utf8_offset_to_pointer(text, length) - text);
    memset(end, ' ', width - length);
    end[width - length] = '\0';
    return cell;
}

/* Torque keeps the end of a long name here. */
static struct cell name_cell(struct cli *cli, const char *name)
{
    long length = g_utf8_strlen(name, -1);
    if (length > 16)
        name = arena_printf(cli->arena, "...%s", g_utf8_offset_to_pointer(name, length - 13));
    return left(name, 16);
}

static void print_line(struct cli *cli, const Waka__JobLine *line, void *printed)
{
    if ((*(size_t *)printed)++ == 0)
        cli_print(cli,
                  "Job ID                    Name             User            Time Use S Queue\n"
                  "------------------------- ---------------- --------------- -------- - -----\n");
    cli_print(cli, "%-25s %s %s %8s %c %s\n", describe_id(cli, line->id, line->is_array),
              name_cell(cli, line->name).text, left(line->user, 15).text,
              line->usage ? describe_hours(cli, line->usage->cpu_ms / 1000) : "0",
              describe_phase((enum job_phase)line->phase), line->queue);
}

/* Plain `qstat`, which programs run all day, and for which whole records would be a waste. */
static bool print_all_brief(struct cli *cli, GError **error)
{
    Waka__ListJobs filter = select_whole_jobs_filter();
    filter.with_completed = true;
    return cli_visit_job_lines(cli, filter, print_line, &(size_t){0}, error);
}

/* A thousand hours leave no room for the seconds. */
static const char *in_time_column(struct cli *cli, const char *time)
{
    return strlen(time) > strlen("999:59:59")
               ? arena_printf(cli->arena, "%.*s", (int)(strrchr(time, ':') - time), time)
               : time;
}

static void print_wide_row(struct cli *cli, const struct arguments *arguments, const Waka__Job *job)
{
    const Waka__JobSpec *spec = job->spec;
    struct job_size size = job_size_held(spec, job->status);
    bool started = job->status->state != STATE(QUEUED) && job->status->started_s;
    cli_print(cli, "%-23s %s %s %s %6s %5" PRIu64 " %6" PRIu64 " %9s %9s %c %9s",
              describe_id(cli, job->id, job->spec->array), left(spec->user, 11).text,
              left(spec->queue, 8).text, left(job_name(cli->arena, job->id, spec), 16).text, "--",
              size.units, size.procs,
              size.memory_mb ? qstat_size_text(cli, arguments, size.memory_mb) : "--",
              in_time_column(cli, describe_walltime(cli, spec, "--")), describe_state(job->status),
              started ? describe_hours(cli, job_elapsed_s(job->status, cli->moment.now_s)) : "--");
}

static void print_wide_heading(struct cli *cli)
{
    cli_print(cli, "\n%s:\n%82sReq'd       Req'd       Elap\n", cli->cluster_name ?: "", "");
    cli_print(cli, "Job ID                  Username    Queue    Jobname          SessID  NDS   TSK"
                   "   Memory      Time    S   Time\n"
                   "----------------------- ----------- -------- ---------------- ------ ----- "
                   "------ --------- --------- - ---------\n");
}

/* Which jobs are shown, and how. */
struct job_selection {
    const struct arguments *arguments;
    const char *letters; /* Of states. NULL: any. */
    bool with_members;
    void (*print)(struct cli *cli, const Waka__Job *job, const struct job_selection *selection);
    size_t printed;
};

static void print_brief(struct cli *cli, const Waka__Job *job,
                        const struct job_selection *selection)
{
    Waka__JobLine line = job_line(cli->arena, job->id, job->spec, job->status);
    print_line(cli, &line, &(size_t){selection->printed});
}

static void print_wide(struct cli *cli, const Waka__Job *job, const struct job_selection *selection)
{
    const struct arguments *arguments = selection->arguments;
    if (!selection->printed)
        print_wide_heading(cli);
    print_wide_row(cli, arguments, job);
    const char *separator = option_given(arguments, "1") ? "   " : "\n   ";
    const char *hosts = option_given(arguments, "n") ? describe_exec_host(cli, job->status) : NULL;
    if (hosts)
        cli_print(cli, "%s%s", separator, *hosts ? hosts : " --");
    if (option_given(arguments, "s"))
        cli_print(cli, "%s%s", separator,
                  *job->status->note ? cli_one_line(cli, job->status->note) : " --");
    cli_print(cli, "\n");
}

static void print_full(struct cli *cli, const Waka__Job *job, const struct job_selection *selection)
{
    qstat_print_attributes(cli, job, !option_given(selection->arguments, "1"));
}

static void print_xml(struct cli *cli, const Waka__Job *job, const struct job_selection *selection)
{
    if (!selection->printed)
        cli_print(cli, "<Data>");
    qstat_print_xml(cli, job);
}

static void print_json(struct cli *cli, const Waka__Job *job, const struct job_selection *selection)
{
    qstat_json_add(cli, job, selection->printed);
}

static bool is_owned_by_any(const Waka__JobSpec *spec, char *const *users)
{
    for (; *users; users++) {
        const char *host = strchrnul(*users, '@');
        g_autofree char *user = g_strndup(*users, host - *users);
        if (g_str_equal(user, spec->user) &&
            (!*host || fnmatch(host + 1, spec->submit_host, FNM_CASEFOLD) == 0))
            return true;
    }
    return false;
}

struct class_walk {
    char **users; /* NULL: any. */
    job_visitor *visit;
    void *data;
    size_t listed;
};

static bool visit_if_owned(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct class_walk *walk = data;
    walk->listed++;
    return (walk->users && !is_owned_by_any(job->spec, walk->users)) ||
           walk->visit(cli, job, walk->data, error);
}

bool qstat_visit_class(struct cli *cli, const char *destination, const char *users,
                       const char *states, job_visitor *visit, void *data, GError **error)
{
    g_auto(GStrv) each = users ? g_strsplit(users, ",", -1) : NULL;
    struct class_walk walk = {each, visit, data};
    Waka__ListJobs filter = select_whole_jobs_filter();
    filter.with_completed = !states || strchr(states, 'C');
    filter.queue = arena_substring(cli->arena, destination, strcspn(destination, "@"));
    if (each && g_strv_length(each) == 1)
        filter.user = arena_substring(cli->arena, users, strcspn(users, "@"));
    return cli_visit_jobs(cli, &filter, visit_if_owned, &walk, error) &&
           (walk.listed || !*filter.queue || qstat_check_class(cli, filter.queue, error));
}

static bool print_if_in_state(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct job_selection *selection = data;
    if (!selection->letters || strchr(selection->letters, describe_state(job->status))) {
        selection->print(cli, job, selection);
        selection->printed++;
    }
    return true;
}

static bool select_job(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct job_selection *selection = data;
    return selection->with_members
               ? listing_visit_members(cli, job, print_if_in_state, selection, error)
               : print_if_in_state(cli, job, selection, error);
}

static bool select_from_class(struct cli *cli, const char *destination,
                              struct job_selection *selection, GError **error)
{
    return qstat_visit_class(cli, destination, option_value(selection->arguments, "u"),
                             selection->letters, select_job, selection, error);
}

/* As select_job(), but history answers for a job that has left the listings. */
static bool select_even_if_gone(struct cli *cli, const char *operand,
                                struct job_selection *selection, GError **error)
{
    uint64_t id;
    if (!parse_job_id(operand, &id, error))
        return false;
    g_autoptr(GError) cause = NULL;
    const Waka__Job *job = select_fetch_job(cli, id, &cause);
    if (job)
        return select_job(cli, job, selection, error);
    if (error_status(cause) == WAKA__STATUS__STATUS_NOT_FOUND)
        return qstat_json_add_past(cli, id, &selection->printed, error);
    return fail_with(error, cause);
}

/* A job that is named is shown whatever its state and owner. */
static bool select_named(struct cli *cli, const char *const *ids, struct job_selection *selection,
                         GError **error)
{
    struct job_selection any = *selection;
    any.letters = option_given(any.arguments, "c") ? UNFINISHED : NULL;
    bool done = true;
    if (any.print == print_json && option_given(any.arguments, "x"))
        for (; done && *ids; ids++)
            done = select_even_if_gone(cli, *ids, &any, error);
    else
        done = listing_visit_named(cli, ids, select_job, &any, error);
    selection->printed = any.printed;
    return done;
}

/* An operand is a job if it begins with a digit, and otherwise a class. */
static bool select_from_operands(struct cli *cli, struct job_selection *selection, GError **error)
{
    const struct arguments *arguments = selection->arguments;
    if (!arguments->n_operands)
        return select_from_class(cli, "", selection, error);
    const char **ids = arena_array(cli->arena, const char *, arguments->n_operands + 1);
    size_t id_count = 0;
    for (const char **operand = arguments->operands; *operand; operand++)
        if (g_ascii_isdigit(**operand))
            ids[id_count++] = *operand;
    if (!select_named(cli, ids, selection, error))
        return false;
    for (const char **operand = arguments->operands; *operand; operand++)
        if (!g_ascii_isdigit(**operand) && !select_from_class(cli, *operand, selection, error))
            return false;
    return true;
}

static const char *wanted_letters(const struct arguments *arguments)
{
    if (option_given(arguments, "r"))
        return "RS";
    if (option_given(arguments, "i"))
        return "QHW";
    bool is_unfinished_json = option_given(arguments, "F") && !option_given(arguments, "x");
    return option_given(arguments, "c") || is_unfinished_json ? UNFINISHED : NULL;
}

static bool any_given(const struct arguments *arguments, const char *letters)
{
    for (; *letters; letters++)
        if (option_given(arguments, (char[]){*letters, '\0'}))
            return true;
    return false;
}

/* Options that would otherwise be passed over in silence. */
static bool check_combination(const struct arguments *arguments, GError **error)
{
    static const char *const exclusive[][2] = {
        {"Q", "qBaurinscxtFGM"},
        {"B", "qaurinscxtFGM"},
        {"q", "faurinscxtF"},
        {"r", "i"},
        {"G", "M"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(exclusive); i++)
        for (const char *other = exclusive[i][1]; *other; other++)
            if (any_given(arguments, exclusive[i][0]) && any_given(arguments, (char[]){*other, 0}))
                return fail_usage(error, "-%s does not go with -%c", exclusive[i][0], *other);
    const char *format = option_value(arguments, "F");
    return !format || g_ascii_strcasecmp(format, "json") == 0 ||
           fail_usage(error, "-F takes only json, not '%s'", format);
}

static bool run_qstat(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (!check_combination(arguments, error))
        return false;
    if (any_given(arguments, "QqB"))
        return qstat_print_classes(cli, arguments, error);
    if (!arguments->n_operands && !any_given(arguments, "txfFaurinscGM"))
        return print_all_brief(cli, error);
    struct job_selection selection = {
        .arguments = arguments,
        .letters = wanted_letters(arguments),
        .with_members = option_given(arguments, "t"),
        .print = option_given(arguments, "F")       ? print_json
                 : option_given(arguments, "x")     ? print_xml
                 : option_given(arguments, "f")     ? print_full
                 : any_given(arguments, "aurinsGM") ? print_wide
                                                    : print_brief,
    };
    if (!select_from_operands(cli, &selection, error))
        return false;
    if (selection.print == print_json)
        qstat_json_end(cli, selection.printed);
    if (selection.print == print_xml)
        cli_print(cli, "%s</Data>\n", selection.printed ? "" : "<Data>");
    return true;
}

static const struct option_spec qstat_options[] = {
    {'a', NULL, NULL, "a wider table, with what each job asked for"},
    {'u', NULL, "USER[@HOST],...", "the same, for these users' jobs"},
    {'r', NULL, NULL, "the same, for running jobs"},
    {'i', NULL, NULL, "the same, for waiting jobs"},
    {'n', NULL, NULL, "the same, with each job's nodes"},
    {'s', NULL, NULL, "the same, with each job's comment"},
    {'G', NULL, NULL, "the same, with memory in gigabytes"},
    {'M', NULL, NULL, "the same, with memory in millions of 8-byte words"},
    {'c', NULL, NULL, "leave out completed jobs"},
    {'f', NULL, NULL, "every attribute; also with -Q and -B"},
    {'1', NULL, NULL, "with -f, -n or -s: do not break lines"},
    {'x', NULL, NULL, "every attribute, as XML"},
    {'F', NULL, "json", "every attribute, as JSON; -x then adds the jobs that have ended"},
    {'Q', NULL, NULL, "each class's jobs by state"},
    {'q', NULL, NULL, "each class's limits"},
    {'B', NULL, NULL, "the cluster's totals"},
    {'t', NULL, NULL, "each member of an array, instead of one row"},
    {'e'}, /* Jobs are routed as they are submitted, so all are in classes that run them. */
    {'l'}, /* Ids are always whole. */
    {0},
};

const struct command qstat_commands[] = {
    {"qstat", "[JOB|CLASS...]", "Show jobs or classes", NULL,
     "qstat -u $USER\n"
     "qstat -f 7",
     qstat_options, COMMAND_STALE, run_qstat, .exit_codes = torque_exit_codes},
    {0},
};
