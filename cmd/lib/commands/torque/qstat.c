/* qstat's tables of jobs, and qselect, in Torque's layouts. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/native/jobs/jobs.h"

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

static void print_line(struct cli *cli, const Waka__JobLine *line, bool is_first)
{
    if (is_first)
        cli_print(cli,
                  "Job ID                    Name             User            Time Use S Queue\n"
                  "------------------------- ---------------- --------------- -------- - -----\n");
    cli_print(cli, "%-25s %s %s %8s %c %s\n", full_id(cli, line->id, line->is_array),
              name_cell(cli, line->name).text, left(line->user, 15).text,
              line->usage ? hours_text(cli, line->usage->cpu_ms / 1000) : "0",
              letter_of_phase((enum job_phase)line->phase), line->queue);
}

/* Plain `qstat`, which programs run all day, and for which whole records would be a waste. */
static bool print_all_brief(struct cli *cli, GError **error)
{
    Waka__ListJobs filter = whole_jobs_filter();
    filter.with_completed = filter.brief = true;
    size_t count = 0;
    for (struct job_pages pages = job_pages_begin(cli, &filter);
         !pages.done && !ferror(cli->out);) {
        cli_scoped(for_page, cli);
        const Waka__JobPage *page = job_pages_next(for_page, &pages, error);
        if (!page)
            return false;
        for (size_t i = 0; i < page->n_lines; i++)
            print_line(for_page, page->lines[i], count++ == 0);
    }
    return true;
}

/* A thousand hours leave no room for the seconds. */
static const char *in_time_column(struct cli *cli, const char *time)
{
    return strlen(time) > strlen("999:59:59")
               ? arena_printf(cli->arena, "%.*s", (int)(strrchr(time, ':') - time), time)
               : time;
}

static void print_wide_row(struct cli *cli, const Waka__Job *job)
{
    const Waka__JobSpec *spec = job->spec;
    struct job_size size = job_size(spec);
    bool started =
        job->status->state != WAKA__JOB_STATE__JOB_STATE_QUEUED && job->status->started_s;
    cli_print(cli, "%-23s %s %s %s %6s %5" PRIu64 " %6" PRIu64 " %9s %9s %c %9s",
              full_id(cli, job->id, job->spec->array), left(spec->user, 11).text,
              left(spec->queue, 8).text, left(job_name(cli->arena, job->id, spec), 16).text, "--",
              size.units, size.procs, size.memory_mb ? memory_text(cli, size.memory_mb) : "--",
              in_time_column(cli, walltime_text(cli, spec, "--")), phase_letter(job->status),
              started ? hours_text(cli, job_elapsed_s(job->status, cli->moment.now_s)) : "--");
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
struct selection {
    const struct arguments *arguments;
    char **users;        /* NULL: any. */
    const char *letters; /* Of states. NULL: any. */
    bool with_members;
    void (*print)(struct cli *cli, const Waka__Job *job, const struct selection *selection);
    size_t listed; /* By the cluster. */
    size_t printed;
};

static void print_brief(struct cli *cli, const Waka__Job *job, const struct selection *selection)
{
    Waka__JobLine line = job_line(cli->arena, job->id, job->spec, job->status);
    print_line(cli, &line, !selection->printed);
}

static void print_wide(struct cli *cli, const Waka__Job *job, const struct selection *selection)
{
    const struct arguments *arguments = selection->arguments;
    if (!selection->printed)
        print_wide_heading(cli);
    print_wide_row(cli, job);
    const char *separator = option_given(arguments, "1") ? "   " : "\n   ";
    const char *hosts = option_given(arguments, "n") ? exec_host_text(cli, job->status) : NULL;
    if (hosts)
        cli_print(cli, "%s%s", separator, *hosts ? hosts : " --");
    if (option_given(arguments, "s"))
        cli_print(cli, "%s%s", separator,
                  *job->status->note ? cli_one_line(cli, job->status->note) : " --");
    cli_print(cli, "\n");
}

static void print_full(struct cli *cli, const Waka__Job *job, const struct selection *selection)
{
    print_job_attributes(cli, job, !option_given(selection->arguments, "1"));
}

static void print_xml(struct cli *cli, const Waka__Job *job, const struct selection *selection)
{
    if (!selection->printed)
        cli_print(cli, "<Data>");
    print_job_xml(cli, job);
}

/* Of -u, which is `USER[@HOST],...`. */
static char **wanted_users(struct cli *cli, const struct arguments *arguments)
{
    const char *users = option_value(arguments, "u");
    char **names = users ? g_strsplit(users, ",", -1) : NULL;
    for (char **name = names; name && *name; name++)
        *strchrnul(*name, '@') = '\0';
    return arena_keep(cli->arena, names, (GDestroyNotify)g_strfreev);
}

static bool print_if_in_state(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct selection *selection = data;
    if (!selection->letters || strchr(selection->letters, phase_letter(job->status))) {
        selection->print(cli, job, selection);
        selection->printed++;
    }
    return true;
}

static bool select_job(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct selection *selection = data;
    selection->listed++;
    if (selection->users &&
        !g_strv_contains((const char *const *)selection->users, job->spec->user))
        return true;
    return selection->with_members ? visit_members(cli, job, print_if_in_state, selection, error)
                                   : print_if_in_state(cli, job, selection, error);
}

static bool select_from_class(struct cli *cli, const char *destination, struct selection *selection,
                              GError **error)
{
    Waka__ListJobs filter = whole_jobs_filter();
    filter.with_completed = !selection->letters || strchr(selection->letters, 'C');
    filter.queue = arena_printf(cli->arena, "%.*s", (int)strcspn(destination, "@"), destination);
    if (selection->users && g_strv_length(selection->users) == 1)
        filter.user = selection->users[0];
    selection->listed = 0;
    if (!cli_visit_jobs(cli, &filter, select_job, selection, error))
        return false;
    if (selection->listed || !*filter.queue)
        return true;
    const Waka__JobSummary *summary = ask_for_summary(cli, error);
    return summary && find_class(summary, filter.queue, error);
}

/* An operand is a job if it begins with a digit, and otherwise a class. */
static bool select_from_operands(struct cli *cli, struct selection *selection, GError **error)
{
    const struct arguments *arguments = selection->arguments;
    if (!arguments->n_operands)
        return select_from_class(cli, "", selection, error);
    const char **ids = arena_array(cli->arena, const char *, arguments->n_operands + 1);
    size_t id_count = 0;
    for (const char **operand = arguments->operands; *operand; operand++)
        if (g_ascii_isdigit(**operand))
            ids[id_count++] = *operand;
    if (!visit_named_jobs(cli, ids, select_job, selection, error))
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
    return option_given(arguments, "c") ? "QHWRSE" : NULL;
}

static bool any_given(const struct arguments *arguments, const char *letters)
{
    for (; *letters; letters++)
        if (option_given(arguments, (char[]){*letters, '\0'}))
            return true;
    return false;
}

bool run_qstat(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (any_given(arguments, "QqB"))
        return print_class_view(cli, arguments, error);
    if (!arguments->n_operands && !any_given(arguments, "txfaurinsc"))
        return print_all_brief(cli, error);
    struct selection selection = {
        .arguments = arguments,
        .users = wanted_users(cli, arguments),
        .letters = wanted_letters(arguments),
        .with_members = option_given(arguments, "t"),
        .print = option_given(arguments, "x")     ? print_xml
                 : option_given(arguments, "f")   ? print_full
                 : any_given(arguments, "aurins") ? print_wide
                                                  : print_brief,
    };
    if (!select_from_operands(cli, &selection, error))
        return false;
    if (selection.print == print_xml && selection.printed)
        cli_print(cli, "</Data>\n");
    return true;
}

static bool differs(const char *wanted, const char *value)
{
    return wanted && !g_str_equal(wanted, value);
}

static void print_id(struct cli *cli, const Waka__Job *job, const struct selection *selection)
{
    if (!differs(option_value(selection->arguments, "N"), job->spec->name) &&
        !differs(option_value(selection->arguments, "A"), job->spec->account))
        cli_print(cli, "%s\n", full_id(cli, job->id, job->spec->array));
}

bool run_qselect(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *letters = option_value(arguments, "s");
    if (letters && letters[strspn(letters, "CEHQRSTW")])
        return fail_usage(error, "-s takes letters from CEHQRSTW, not '%s'", letters);
    struct selection selection = {arguments, wanted_users(cli, arguments), letters,
                                  .with_members = true, .print = print_id};
    return select_from_class(cli, option_value(arguments, "q") ?: "", &selection, error);
}
