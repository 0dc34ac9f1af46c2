/* qstat's tables of jobs, and qselect, in Torque's layouts. */
#include <inttypes.h>
#include <string.h>

#include "cmd/waka/jobs/jobs.h"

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

static void print_lines(struct cli *cli, const GPtrArray *lines)
{
    if (!lines->len)
        return;
    cli_print(cli, "Job ID                    Name             User            Time Use S Queue\n"
                   "------------------------- ---------------- --------------- -------- - -----\n");
    for (unsigned i = 0; i < lines->len; i++) {
        const Waka__JobLine *line = lines->pdata[i];
        cli_print(cli, "%-25s %s %s %8s %c %s\n", full_id(cli, line->id, line->is_array),
                  name_cell(cli, line->name).text, left(line->user, 15).text,
                  line->usage ? hours_text(cli, line->usage->cpu_ms / 1000) : "0",
                  letter_of_phase((enum job_phase)line->phase), line->queue);
    }
}

static void print_brief(struct cli *cli, const GPtrArray *jobs)
{
    GPtrArray *lines = new_list(cli);
    for (unsigned i = 0; i < jobs->len; i++) {
        const Waka__Job *job = jobs->pdata[i];
        Waka__JobLine *line = arena_array(cli->arena, Waka__JobLine, 1);
        *line = job_line(cli->arena, job->id, job->spec, job->status);
        g_ptr_array_add(lines, line);
    }
    print_lines(cli, lines);
}

/* Plain `qstat`, which programs run all day, and for which whole records would be a waste. */
static bool print_all_brief(struct cli *cli, GError **error)
{
    Waka__ListJobs filter = whole_jobs_filter();
    filter.with_completed = filter.brief = true;
    const GPtrArray *lines = cli_list_jobs(cli, &filter, error);
    if (lines)
        print_lines(cli, lines);
    return lines;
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

static void print_wide(struct cli *cli, const struct arguments *arguments, const GPtrArray *jobs)
{
    cli_print(cli, "\n%s:\n%82sReq'd       Req'd       Elap\n", cli->cluster_name ?: "", "");
    cli_print(cli, "Job ID                  Username    Queue    Jobname          SessID  NDS   TSK"
                   "   Memory      Time    S   Time\n"
                   "----------------------- ----------- -------- ---------------- ------ ----- "
                   "------ --------- --------- - ---------\n");
    const char *separator = option_given(arguments, "1") ? "   " : "\n   ";
    for (unsigned i = 0; i < jobs->len; i++) {
        const Waka__Job *job = jobs->pdata[i];
        print_wide_row(cli, job);
        const char *hosts = option_given(arguments, "n") ? exec_host_text(cli, job->status) : NULL;
        if (hosts)
            cli_print(cli, "%s%s", separator, *hosts ? hosts : " --");
        if (option_given(arguments, "s"))
            cli_print(cli, "%s%s", separator,
                      *job->status->note ? cli_one_line(cli, job->status->note) : " --");
        cli_print(cli, "\n");
    }
}

static GPtrArray *jobs_in_class(struct cli *cli, const char *destination, const char *user,
                                GError **error)
{
    Waka__ListJobs filter = whole_jobs_filter();
    filter.with_completed = true;
    filter.queue = arena_printf(cli->arena, "%.*s", (int)strcspn(destination, "@"), destination);
    if (user && !strpbrk(user, ",@"))
        filter.user = (char *)user;
    GPtrArray *jobs = cli_list_jobs(cli, &filter, error);
    if (!jobs || jobs->len || !*filter.queue)
        return jobs;
    const Waka__JobSummary *summary = ask_for_summary(cli, error);
    return summary && find_class(summary, filter.queue, error) ? jobs : NULL;
}

/* An operand is a job if it begins with a digit, and otherwise a class. */
static GPtrArray *jobs_of_operands(struct cli *cli, const struct arguments *arguments,
                                   GError **error)
{
    const char *user = option_value(arguments, "u");
    if (!arguments->n_operands)
        return jobs_in_class(cli, "", user, error);
    const char **ids = arena_array(cli->arena, const char *, arguments->n_operands + 1);
    size_t id_count = 0;
    for (const char **operand = arguments->operands; *operand; operand++)
        if (g_ascii_isdigit(**operand))
            ids[id_count++] = *operand;

    GPtrArray *jobs = id_count ? find_jobs(cli, ids, error) : new_list(cli);
    for (const char **operand = arguments->operands; jobs && *operand; operand++) {
        if (g_ascii_isdigit(**operand))
            continue;
        GPtrArray *more = jobs_in_class(cli, *operand, user, error);
        if (!more)
            return NULL;
        g_ptr_array_extend(jobs, more, NULL, NULL);
    }
    return jobs;
}

/* NULL means any. `users` is `USER[@HOST],...`. */
static GPtrArray *select_jobs(struct cli *cli, const GPtrArray *jobs, const char *users,
                              const char *letters)
{
    g_auto(GStrv) names = users ? g_strsplit(users, ",", -1) : NULL;
    for (char **name = names; name && *name; name++)
        *strchrnul(*name, '@') = '\0';
    GPtrArray *selected = new_list(cli);
    for (unsigned i = 0; i < jobs->len; i++) {
        Waka__Job *job = jobs->pdata[i];
        if ((!names || g_strv_contains((const char *const *)names, job->spec->user)) &&
            (!letters || strchr(letters, phase_letter(job->status))))
            g_ptr_array_add(selected, job);
    }
    return selected;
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
    GPtrArray *jobs = jobs_of_operands(cli, arguments, error);
    if (jobs && option_given(arguments, "t"))
        jobs = expand_arrays(cli, jobs, error);
    if (!jobs)
        return false;
    jobs = select_jobs(cli, jobs, option_value(arguments, "u"), wanted_letters(arguments));
    if (!jobs->len)
        return true;

    if (option_given(arguments, "x"))
        print_jobs_xml(cli, jobs);
    else if (option_given(arguments, "f"))
        for (unsigned i = 0; i < jobs->len; i++)
            print_job_attributes(cli, jobs->pdata[i], !option_given(arguments, "1"));
    else if (any_given(arguments, "aurins"))
        print_wide(cli, arguments, jobs);
    else
        print_brief(cli, jobs);
    return true;
}

static bool differs(const char *wanted, const char *value)
{
    return wanted && !g_str_equal(wanted, value);
}

bool run_qselect(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *letters = option_value(arguments, "s"), *users = option_value(arguments, "u");
    if (letters && letters[strspn(letters, "CEHQRSTW")])
        return fail_usage(error, "-s takes letters from CEHQRSTW, not '%s'", letters);
    GPtrArray *jobs = jobs_in_class(cli, option_value(arguments, "q") ?: "", users, error);
    if (!jobs || !(jobs = expand_arrays(cli, jobs, error)))
        return false;
    jobs = select_jobs(cli, jobs, users, letters);
    for (unsigned i = 0; i < jobs->len; i++) {
        const Waka__Job *job = jobs->pdata[i];
        if (!differs(option_value(arguments, "N"), job->spec->name) &&
            !differs(option_value(arguments, "A"), job->spec->account))
            cli_print(cli, "%s\n", full_id(cli, job->id, job->spec->array));
    }
    return true;
}
