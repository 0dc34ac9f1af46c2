/* The options of qsub, which a `#PBS` line and qalter use too, and the attributes of -W. */
#include <string.h>

#include "cmd/lib/commands/torque/dialect.h"
#include "cmd/lib/submit/environment.h"
#include "cmd/lib/submit/options.h"
#include "cmd/lib/submit/paths.h"
#include "cmd/lib/submit/resources.h"
#include "cmd/lib/submit/timing_options.h"
#include "proto/base/idioms.h"

/* -q */

/* In a directive, what follows an @ can only be a server. */
static bool read_queue(struct submission *submission, const char *value, GError **error)
{
    submission->spec->queue = submission_before(submission, value, "@");
    const char *host = strchr(value, '@');
    bool is_server = !host || !host[1] || *submission->place;
    submission->queue_host = is_server ? NULL : host + 1;
    return is_server || !strpbrk(host + 1, "@,*?[|") ||
           fail_unsupported(error, value, "choice of hosts after a class; name one host");
}

/* After the @, Torque has a server and Grid Engine a node. The cluster knows which this is. */
bool torque_finish_queue(struct submission *submission, GError **error)
{
    struct cli *cli = submission->cli;
    char *host = (char *)submission->queue_host;
    if (!host || (submission->only_checks && cli->has_cluster && !cli->has_cluster(cli->data)))
        return true;

    Waka__ListNodes list = WAKA__LIST_NODES__INIT;
    list.n_names = 1;
    list.names = &host;
    g_autoptr(GError) cause = NULL;
    bool is_node = cli_ask_verb(cli, node, list, &list, &cause);
    if (!is_node && error_status(cause) != WAKA__STATUS__STATUS_NOT_FOUND)
        return fail_with(error, cause);
    if (g_strcmp0(host, cli->cluster_name) == 0)
        return true;
    if (!is_node) {
        cli_warn(cli, "@%s has no effect: no node has that name, so it is taken for a server",
                 host);
        return true;
    }
    resources_list(submission, "hostlist", host);
    return resources_read_hosts(submission, host, error);
}

/* -W */

static bool read_extensions(struct submission *submission, const char *list, GError **error)
{
    for (char **item = submission_split(submission, list, ";\""); *item; item++) {
        if (strchr(*item, ',') && strchr(strchr(*item, ','), '='))
            return fail_usage(error, "-W x=%s: a semicolon goes between extensions", list);
        if (**item && !resources_read_item(submission, torque_resources, *item, ":=", error))
            return false;
    }
    return true;
}

static bool read_group(struct submission *submission, const char *value, GError **error)
{
    if (strchr(value, ',') && !strchr(value, '@'))
        return fail_usage(error, "group_list takes one group, not '%s'", value);
    submission->spec->group = (char *)options_for_any_host(submission, value);
    return true;
}

static bool read_block(struct submission *submission, const char *value, GError **error)
{
    return submission_read_yes(submission, value, &submission->waits, error);
}

const struct option_spec torque_attributes[] = {
    {0, "depend", "KIND:JOB,...", "wait for other jobs; in qalter, nothing drops them all",
     timing_read_depend, OPTION_MAY_BE_EMPTY},
    {0, "group_list", "GROUP", "run with this group of yours; not in qalter", read_group},
    {0, "umask", "0NNN", "of the job and of its output files, in octal; not in qalter",
     environment_read_umask},
    {0, "x", "NAME:VALUE;...", "resources, as Maui takes them", read_extensions},
    {0, "comment", "TEXT", "your own words about the job", NULL, OPTION_MAY_BE_EMPTY, "comment"},
    {0, "block", "true|false", "as --wait", read_block},
    {0, "fault_tolerant", .harmless_because = "a job ends or is requeued when it loses a node"},
    {0, "job_radix", .harmless_because = "each node hears of its jobs from a replica"},
    {0, "interactive", .lacking = "way to ask for a session but -I"},
    {0, "sandbox", .lacking = "private starting directories; use $TMPDIR"},
    {0, "stagein", .lacking = "file staging"},
    {0, "stageout", .lacking = "file staging"},
    {0},
};

/* Some clients put quotation marks around the value, within the word. */
static bool read_attribute(struct submission *submission, const char *item, GError **error)
{
    const char *key = submission_before(submission, item, "=");
    const char *value = item[strlen(key)] ? item + strlen(key) + 1 : "";
    size_t length = strlen(value);
    if (length > 1 && strchr("\"'", *value) && strchr(value + 1, *value) == value + length - 1)
        value = arena_substring(submission->cli->arena, value + 1, length - 2);
    const struct option_spec *row = resources_find(torque_attributes, key);
    if (!row)
        return resources_fail_unknown(torque_attributes, "attribute", key, error);
    g_autofree char *label = g_strconcat("-W ", row->name, NULL);
    return submission_apply_row(submission, row, label, value, error);
}

static bool begins_attribute(const char *text)
{
    for_each_option (row, torque_attributes)
        if (g_ascii_strncasecmp(text, row->name, strlen(row->name)) == 0 &&
            text[strlen(row->name)] == '=')
            return true;
    return false;
}

/* A comma may also be within a value, so only one before a key ends it. */
static bool read_attributes(struct submission *submission, const char *list, GError **error)
{
    for (const char *item = list, *end = list;; end++) {
        if (*end && (*end != ',' || !begins_attribute(end + 1)))
            continue;
        if (!read_attribute(submission, arena_substring(submission->cli->arena, item, end - item),
                            error))
            return false;
        if (!*end)
            return true;
        item = end + 1;
    }
}

/* The others */

static bool read_arguments(struct submission *submission, const char *value, GError **error)
{
    struct arena *arena = submission->cli->arena;
    /* The added word is lost if a # has begun a comment. */
    g_autofree char *marked = g_strconcat(value, " \1", NULL);
    char **words = NULL;
    int count = 0;
    if (g_shell_parse_argv(marked, &count, &words, NULL))
        arena_keep(arena, words, (GDestroyNotify)g_strfreev);
    if (!words || !g_str_equal(words[count - 1], "\1"))
        return fail_usage(
            error, "-F %s: close each quotation mark, and quote a # that begins a word", value);
    Waka__Launch *launch = submission->spec->launch;
    launch->n_arguments = 0;
    launch->arguments = NULL;
    for (; words[1]; words++)
        arena_append(arena, launch, arguments, binary_of_string(*words));
    return true;
}

/* Old scripts name their own user here, as `USER[@HOST],...`. */
static bool read_user(struct submission *submission, const char *value, GError **error)
{
    const char *owner = submission->is_altering ? submission->spec->user : submission->cli->user;
    for (char **item = submission_split(submission, value, ","); *item; item++)
        if (!g_str_equal(submission_before(submission, *item, "@"), owner))
            return fail_unsupported(error, "-u", "submission for another user");
    return true;
}

static bool run_in_session(struct submission *submission, const char *value, GError **error)
{
    submission->needs_session = true;
    return options_command(submission, value, error);
}

static bool give_moabs_variables(struct submission *submission, const char *value, GError **error)
{
    submission->spec->launch->dialect = DIALECT(MOAB);
    return true;
}

/* Grid Engine's dry runs, `-w v` and -verify, leave a job in the dialect that it has without them.
 */
static bool read_work_directory(struct submission *submission, const char *value, GError **error)
{
    bool is_dry_run = !*submission->place && !value[1] && strchr("vp", *value);
    return (is_dry_run ? options_check : paths_read_work_directory)(submission, value, error);
}

#define ALTERS OPTION_ALTERS

const struct option_spec torque_options[] = {
    {'N', "name", "NAME", "the job's name; by default the script's", NULL, ALTERS, "name"},
    {'l', "resources", "LIST", "such as nodes=2:ppn=8,mem=4gb,walltime=1:00:00", resources_read,
     ALTERS},
    {'q', "queue", "CLASS", "the class", read_queue, ALTERS},
    {'A', "account", "NAME", "the account", NULL, ALTERS, "account"},
    {'o', "output", "PATH", "the file or directory for standard output", paths_read_output, ALTERS},
    {'e', "error", "PATH", "the same for standard error", paths_read_error, ALTERS},
    {'j', "join", "oe|eo|n", "put both streams in the output file, or in the error file",
     options_read_join, ALTERS},
    {'S', "shell", "PATH", "the interpreter", options_read_shell, ALTERS},
    {'t', "array", "RANGES[%N]", "an array, such as 1-100, of which N run at a time",
     timing_read_array, ALTERS},
    {'J', NULL, "RANGE", "an array, as PBS Pro has it: 1-99:2", timing_read_array},
    {'a', "start", "TIME", "not before [[[[CC]YY]MM]DD]hhmm[.SS], or +DURATION from now",
     timing_read_start, ALTERS},
    {'W', NULL, "KEY=VALUE", "depend=afterok:JOB, group_list=GROUP, umask=0027, x=KEY:VALUE",
     read_attributes, ALTERS},
    {'m', "mail", "abe|n", "send mail when the job is aborted, begins or ends",
     options_read_mail_events, ALTERS},
    {'M', "mail-to", "ADDRESS,...", "to these, instead of you", options_read_recipients, ALTERS},
    {'r', NULL, "y|n", "whether the job may be run again; by default y", options_read_rerunnable,
     ALTERS},
    {'R', NULL, "y|n", "whether it may have a priority reservation; by default y",
     options_read_may_reserve, ALTERS},
    {'n', "exclusive", NULL, "share no node with another job", options_exclusive, ALTERS},
    {'u', NULL, "USER", "the job's owner, who must be you", read_user, ALTERS},
    {'d', "directory", "DIR", "where the job starts", paths_read_start_directory},
    {'w', NULL, "DIR", "PBS_O_WORKDIR; by default that of -d, or this directory",
     read_work_directory},
    {'V', "export-all", NULL, "pass on the whole environment", TURNS_ON(whole_environment)},
    {'v', "export", "A=1,B", "pass on these variables", environment_read_variables,
     OPTION_MAY_BE_EMPTY},
    {'F', "arguments", "WORDS", "the script's arguments", read_arguments, OPTION_MAY_BE_EMPTY},
    {'C', NULL, "PREFIX", "what directives begin with; '' reads none", options_read_prefix,
     OPTION_MAY_BE_EMPTY | OPTION_EARLY},
    {'I', "interactive", NULL, "a shell on this terminal, in place of a script",
     options_interactive, OPTION_EARLY},
    {'x', NULL, NULL, "with -I: the operands are a command to run in it", run_in_session,
     OPTION_EARLY},
    {'E', NULL, NULL, "set Moab's variables too, as msub always does", give_moabs_variables},
    {'z', NULL, NULL, "do not print the job's id", TURNS_ON(quiet)},
    {'h', "hold", NULL, "submit it with a user hold", options_hold},

    /* Waka's additions. */
    {0, "after-jobs", "JOB|NAME,...", "start once these jobs of yours have ended",
     timing_read_awaited},
    {0, "command", NULL, "the operands are a program and its arguments, or one shell line",
     options_command, OPTION_EARLY},
    {0, "wait", NULL, "wait until it ends, and exit with its status", TURNS_ON(waits)},
    {0, "check", NULL, "submit nothing: print how the script and the options were read",
     options_check, OPTION_EARLY},
    /* So that `-dry-run` is not read as `-d ry-run`. */
    {0, "dry-run", .read = options_check, .flags = OPTION_EARLY},
    {0, "verify", .read = options_check, .flags = OPTION_EARLY | OPTION_ONE_DASH},

    {'b', NULL, "SECONDS", .harmless_because = "set WAKA_TIMEOUT instead"},
    {'c', NULL, "OPTIONS", .flags = ALTERS, .harmless_because = "jobs are not checkpointed"},
    {'f', .harmless_because = "a job ends or is requeued when it loses a node"},
    {'i', NULL, "COUNT", .harmless_because = "an array's members become jobs as there is room"},
    {'k', NULL, "STREAMS", .flags = ALTERS,
     .harmless_because = "output is written straight to its file"},
    {'K', NULL, "SECONDS", .harmless_because = "the site sets the delay before SIGKILL"},
    {'p', NULL, "PRIORITY", .flags = ALTERS,
     .harmless_because = "priority comes from the site's policy"},
    {'D', NULL, "DIR", .lacking = "root directories"},
    {'L', NULL, "TASKS", .flags = ALTERS, .lacking = "requests by NUMA node; use -l nodes"},
    {'P', NULL, "USER", .lacking = "submission for another user"},
    {'T', NULL, "NAME", .lacking = "prologues or epilogues of a job's own"},
    {'X', .lacking = "X11 forwarding"},
    {0},
};
