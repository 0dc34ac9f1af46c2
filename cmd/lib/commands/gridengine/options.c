/* The options of Grid Engine's qsub and qalter, each with its verdict. A value that Grid Engine
 * would refuse is taken where it has only one reading, as with `-j oe` or `-t 0-9`. */
#include "cmd/lib/submit/options.h"

#include <string.h>

#include "cmd/lib/commands/gridengine/dialect.h"
#include "cmd/lib/submit/directives.h"
#include "cmd/lib/submit/environment.h"
#include "cmd/lib/submit/paths.h"
#include "cmd/lib/submit/timing_options.h"
#include "sched/model/job.h"
#include "sched/text/dates.h"

static bool read_project(struct submission *submission, const char *value, GError **error)
{
    gridengine_reading(submission)->project = *value ? value : NULL;
    return true;
}

static bool read_account(struct submission *submission, const char *value, GError **error)
{
    gridengine_reading(submission)->account = value;
    return true;
}

/* Scripts that work through blocks of indices end the last block at SGE_TASK_LAST. */
static bool read_tasks(struct submission *submission, const char *value, GError **error)
{
    if (!timing_read_array(submission, value, error))
        return false;
    const Waka__ArraySpec *array = submission->spec->array;
    if (!array || !array->places)
        return true;
    const char *dash = strpbrk(value, ",[") ? NULL : strchr(value, '-');
    uint32_t last_place = array->places->bounds[array->places->n_bounds - 1] - 1;
    const char *last =
        dash ? g_strstrip(submission_before(submission, dash + 1, ":%"))
             : arena_printf(submission->cli->arena, "%u", last_place * array->step + array->offset);
    gridengine_reading(submission)->last_task = last;
    environment_add(submission, "SGE_TASK_LAST", last);
    return true;
}

/* To Torque, a day that has passed is next year's. Here it lets the job start at once. */
static bool read_start(struct submission *submission, const char *value, GError **error)
{
    struct cli *cli = submission->cli;
    int64_t time_s;
    if (strcspn(value, ".") == strlen("MMDDhhmm") &&
        gridengine_parse_date(value, cli->moment, &time_s, NULL))
        value = arena_keep(cli->arena, date_format_iso(time_s, cli->moment.zone), g_free);
    return timing_read_start(submission, value, error);
}

/* What -terse prints of an array, `7.1-9:1`, stands for all of it. */
static bool read_awaited(struct submission *submission, const char *value, GError **error)
{
    struct arena *arena = submission->cli->arena;
    g_autoptr(GRegex) range =
        g_regex_new("(?<![^, ])(\\d+)\\.\\d+-\\d+(:\\d+)?(?![^, ])", 0, 0, NULL);
    char *jobs = arena_keep(
        arena, g_regex_replace(range, cli_one_line(submission->cli, value), -1, 0, "\\1", 0, NULL),
        g_free);
    if (submission->is_altering && !submission->submit.dependencies)
        submission->submit.dependencies = arena_message(arena, waka__dependencies);
    bool by_index = g_str_has_suffix(submission->option->name, "_ad");
    return (by_index ? timing_read_awaited_by_index : timing_read_awaited)(submission, jobs, error);
}

/* Each -m adds to those before it. */
static bool read_mail_events(struct submission *submission, const char *value, GError **error)
{
    struct gridengine_reading *reading = gridengine_reading(submission);
    if (!options_read_mail_events(submission, value, error))
        return false;
    Waka__Mail *mail = submission->spec->mail;
    if (!g_str_equal(value, "n")) {
        mail->at_abort |= reading->mail.at_abort;
        mail->at_begin |= reading->mail.at_begin;
        mail->at_end |= reading->mail.at_end;
    }
    reading->mail = *mail;
    return true;
}

/* `[[HOST]:]PATH,...`. A job has one shell wherever it runs: that for any host, or else the first.
 */
static bool read_interpreter(struct submission *submission, const char *value, GError **error)
{
    char **items = submission_split(submission, value, ",");
    const char *chosen = *items ?: value;
    for (char **item = items; *item; item++)
        if (**item == ':' || (**item && !strchr(*item, ':')))
            chosen = *item;
    chosen = strchr(chosen, ':') ? strchr(chosen, ':') + 1 : chosen;
    if (!g_str_equal(chosen, value + (*value == ':')))
        cli_warn(submission->cli, "%s%s is used on every node, of %s", submission->place, chosen,
                 value);
    submission->spec->launch->shell = binary_of_string(chosen);
    return true;
}

static bool read_options_file(struct submission *submission, const char *path, GError **error)
{
    if (gridengine_reading(submission)->is_in_options_file)
        return fail_usage(error, "a file of -@ cannot name another");
    GBytes *text = cli_read(submission->cli, path, JOB_SCRIPT_BYTES_MAX, error);
    gridengine_reading(submission)->is_in_options_file = true;
    bool done = text && directives_read_options(submission, path, text, error);
    gridengine_reading(submission)->is_in_options_file = false;
    return done;
}

static bool clear(struct submission *submission, const char *value, GError **error)
{
    bool is_in_options_file = gridengine_reading(submission)->is_in_options_file;
    submission_clear(submission);
    gridengine_reading(submission)->is_in_options_file = is_in_options_file;
    return true;
}

static bool notify(struct submission *submission, const char *value, GError **error)
{
    submission->spec->notify = true;
    return true;
}

static bool start_here(struct submission *submission, const char *value, GError **error)
{
    return paths_read_start_directory(submission, ".", error);
}

static bool read_sync(struct submission *submission, const char *value, GError **error)
{
    if (!submission_read_yes(submission, value, &submission->waits, error))
        return false;
    submission->cancels_if_interrupted = submission->waits;
    return true;
}

static bool read_binary(struct submission *submission, const char *value, GError **error)
{
    bool is_yes;
    return submission_read_yes(submission, value, &is_yes, error) &&
           (!is_yes || options_command(submission, value, error));
}

static bool read_shell(struct submission *submission, const char *value, GError **error)
{
    bool is_yes;
    if (!submission_read_yes(submission, value, &is_yes, error))
        return false;
    submission->without_shell = !is_yes;
    return true;
}

/* For an option that is honoured only with n. */
static bool read_only_no(struct submission *submission, const char *value, GError **error)
{
    bool is_yes;
    return submission_read_yes(submission, value, &is_yes, error) &&
           (!is_yes ||
            fail_usage(error,
                       "-%s y is unsupported: a job waits its turn, and has no terminal; "
                       "waka submit -I gives a shell on a node",
                       submission->option->name));
}

static bool read_join(struct submission *submission, const char *value, GError **error)
{
    bool is_yes;
    if (submission_read_yes(submission, value, &is_yes, NULL))
        value = is_yes ? "oe" : "n";
    return options_read_join(submission, value, error);
}

/* With v or p, nothing is submitted. A job that no node could run always gets a warning. */
static bool read_validation(struct submission *submission, const char *value, GError **error)
{
    if (g_str_equal(value, "v") || g_str_equal(value, "p"))
        return options_check(submission, value, error);
    if (g_str_equal(value, "e"))
        submission_warn_no_effect(submission, "-w e",
                                  "a job that no node could run is kept, with a warning");
    else if (!g_str_equal(value, "w") && !g_str_equal(value, "n"))
        submission_warn_no_effect(submission, "-w",
                                  "to Grid Engine it is a level; -wd names a directory");
    return true;
}

#define WORD OPTION_ONE_DASH
#define ALTERS OPTION_ALTERS
#define BY_POLICY "priority comes from the site's policy"

/* clang-format off */
#define HARMLESS(name, value, why) {0, name, value, .flags = WORD | ALTERS, .harmless_because = (why)}
/* These must not be read as letters: `-verbose` is not `-v erbose`. Nor may a value that follows be
 * taken for the script. */
#define REFUSED(name, what) \
    {0, name, "VALUE", .flags = WORD | OPTION_VALUE_OPTIONAL | OPTION_MAY_BE_EMPTY | OPTION_EARLY, \
     .lacking = (what)}
#define OF_QRSH(name) REFUSED(name, "qrsh or qsh; see waka submit -I and waka-rsh")
#define OF_UNIVA(name) REFUSED(name, "such option of Univa's Grid Engine")

const struct option_spec gridengine_options[] = {
    {'N', NULL, "NAME", "the job's name", NULL, ALTERS, "name"},
    {'l', NULL, "LIST", "resources, such as h_rt=1:00:00,h_vmem=2G", gridengine_read_resources,
     ALTERS},
    {'q', NULL, "CLASS[@HOST]", "the class, and a node", gridengine_read_queue, ALTERS},
    {0, "pe", "NAME SLOTS", "slots, on one node or anywhere", gridengine_read_slots,
     WORD | OPTION_TWO_VALUES | ALTERS},
    {'P', NULL, "NAME", "the account", read_project, ALTERS | OPTION_MAY_BE_EMPTY},
    {'A', NULL, "NAME", "the same, for a job with no -P", read_account, ALTERS},
    {0, "ar", "NAME", "run only in this reservation", NULL, WORD | ALTERS, "reservation"},
    {0, "cwd", NULL, "start in this directory", start_here, WORD},
    {0, "wd", "DIR", "start in that one", paths_read_start_directory, WORD},
    {'o', NULL, "PATH", "the file or directory for standard output", paths_read_output, ALTERS},
    {'e', NULL, "PATH", "the same for standard error", paths_read_error, ALTERS},
    {'i', NULL, "PATH", "the file for standard input", paths_read_input, ALTERS},
    {'j', NULL, "y|n", "put both streams in the output file", read_join, ALTERS},
    {'S', NULL, "PATH", "the interpreter", read_interpreter, ALTERS},
    {'b', NULL, "y|n", "the operands are a command", read_binary, OPTION_EARLY},
    {0, "shell", "y|n", "whether a shell reads a command", read_shell, WORD},
    {'V', NULL, NULL, "pass on the whole environment", TURNS_ON(whole_environment)},
    {'v', NULL, "A=1,B", "pass on these variables", environment_read_variables,
     OPTION_MAY_BE_EMPTY},
    {'t', NULL, "FIRST-LAST[:STEP]", "an array", read_tasks},
    {0, "tc", "N", "tasks of the array that run at a time", timing_read_throttle, WORD | ALTERS},
    {'h', NULL, NULL, "submit it with a user hold", options_hold},
    {'a', NULL, "DATE", "not before [[CC]YY]MMDDhhmm[.SS]", read_start, ALTERS},
    {0, "hold_jid", "JOB|NAME,...", "start once these have ended", read_awaited,
     WORD | ALTERS | OPTION_MAY_BE_EMPTY},
    {0, "hold_jid_ad", "JOB|NAME,...", "each task waits for their tasks of the same number",
     read_awaited, WORD | ALTERS | OPTION_MAY_BE_EMPTY},
    {'m', NULL, "abe|n", "when to send mail", read_mail_events, ALTERS},
    {'M', NULL, "ADDRESS,...", "to these, instead of you", options_read_recipients, ALTERS},
    {'r', NULL, "y|n", "whether the job may be run again", options_read_rerunnable, ALTERS},
    {'R', NULL, "y|n", "whether it may have a priority reservation", options_read_may_reserve,
     ALTERS},
    {0, "notify", NULL, "send SIGUSR2 before a kill, and SIGUSR1 before a suspension", notify,
     WORD | ALTERS},
    {0, "terse", NULL, "print only the job's number", .flags = WORD, TURNS_ON(terse)},
    {0, "sync", "y|n", "wait until it ends; an interrupt deletes it", read_sync, WORD},
    {0, "verify", NULL, "submit nothing: print how it was read", options_check,
     WORD | OPTION_EARLY},
    {'w', NULL, "LEVEL", "with v or p, as -verify; e has no effect", read_validation},
    {'C', NULL, "PREFIX", "what directives begin with", options_read_prefix,
     OPTION_MAY_BE_EMPTY | OPTION_EARLY},
    {0, "@", "FILE", "read options from this file", read_options_file, WORD},
    {0, "clear", NULL, "forget the options so far", clear, WORD},
    {0, "soft", NULL, "drop the -l and -q that follow, with a warning", gridengine_read_soft,
     WORD | ALTERS},
    {0, "hard", NULL, "end -soft", gridengine_read_hard, WORD | ALTERS},
    {0, "now", "n", "wait to start; y is refused", read_only_no, WORD},
    {0, "pty", "n", "have no terminal; y is refused", read_only_no, WORD},
    {'c', NULL, "WHEN", .flags = ALTERS, .harmless_because = "jobs are not checkpointed"},
    {'p', NULL, "PRIORITY", .flags = ALTERS, .harmless_because = BY_POLICY},
    HARMLESS("ckpt", "NAME", "jobs are not checkpointed"),
    HARMLESS("js", "SHARE", BY_POLICY),
    HARMLESS("dl", "DATE", BY_POLICY),
    HARMLESS("ot", "TICKETS", BY_POLICY),
    {0, "binding", "[env|pe|set] HOW", .flags = WORD | ALTERS | OPTION_TWO_VALUES,
     .harmless_because = "the node binds each job to its processors"},
    HARMLESS("ac", "A=1,...", "jobs have no context"),
    HARMLESS("dc", "A,...", "jobs have no context"),
    HARMLESS("sc", "A=1,...", "jobs have no context"),
    REFUSED("jsv", "submission verifiers"),
    REFUSED("masterq", "class of its own for a job's first node"),
    OF_QRSH("display"), OF_QRSH("inherit"), OF_QRSH("noshell"), OF_QRSH("nostdin"),
    OF_QRSH("verbose"),
    OF_UNIVA("adds"), OF_UNIVA("bgio"), OF_UNIVA("clearp"), OF_UNIVA("clears"), OF_UNIVA("jc"),
    OF_UNIVA("masterl"), OF_UNIVA("mbind"), OF_UNIVA("mods"), OF_UNIVA("par"), OF_UNIVA("rdi"),
    OF_UNIVA("rou"), OF_UNIVA("tcon"), OF_UNIVA("umask"), OF_UNIVA("version"), OF_UNIVA("xd"),
    {0},
};
/* clang-format on */

static bool is_yes(const char *value)
{
    return value && (g_ascii_strcasecmp(value, "y") == 0 || g_ascii_strcasecmp(value, "yes") == 0);
}

/* A letter that Torque has too, with a value that only Grid Engine takes. Torque's -i takes a
 * count, and Grid Engine's a file. */
bool gridengine_claims(struct cli *cli, const struct arguments *arguments)
{
    const char *input = option_value(arguments, "i") ?: "",
               *level = option_value(arguments, "w") ?: "";
    return is_yes(option_value(arguments, "j")) || is_yes(option_value(arguments, "b")) ||
           (strlen(level) == 1 && strchr("ewn", *level)) || input[strspn(input, "0123456789")];
}
