/* The options of Grid Engine's qsub, and the resources of its -l. */
#include "cmd/lib/submit/options.h"

#include <string.h>

#include "cmd/lib/commands/gridengine/dialect.h"
#include "cmd/lib/submit/environment.h"
#include "cmd/lib/submit/paths.h"
#include "cmd/lib/submit/resources.h"
#include "cmd/lib/submit/timing_options.h"

#define NOTHING_LIKE_IT "Waka has nothing like it"

/* Resources */

/* In a time, an empty field is 0: `2::` is two hours. */
static const char *with_zeros(struct submission *submission, const char *time)
{
    char **fields = submission_split(submission, time, ":");
    if (g_strv_length(fields) != 3)
        return time;
    return arena_printf(submission->cli->arena, "%s:%s:%s", *fields[0] ? fields[0] : "0",
                        *fields[1] ? fields[1] : "0", *fields[2] ? fields[2] : "0");
}

static bool read_hard_time(struct submission *submission, const char *value, GError **error)
{
    return resources_read_walltime(submission, with_zeros(submission, value), error);
}

static bool read_soft_time(struct submission *submission, const char *value, GError **error)
{
    return resources_read_soft_walltime(submission, with_zeros(submission, value), error);
}

static bool read_exclusive(struct submission *submission, const char *value, GError **error)
{
    bool is_yes = true;
    return (!*value || submission_read_yes(submission, value, &is_yes, error)) &&
           (!is_yes || options_exclusive(submission, value, error));
}

#define PER_SLOT(name)                                                                             \
    {                                                                                              \
        0, name, "SIZE", "memory for each slot; of several, the largest applies",                  \
            resources_read_memory_per_slot, OPTION_UNLISTED                                        \
    }

const struct option_spec gridengine_resources[] = {
    {0, "h_rt", "TIME", "the walltime", read_hard_time, .same_as = "walltime"},
    {0, "s_rt", "TIME", "the same, for a job with no h_rt", read_soft_time, OPTION_UNLISTED},
    PER_SLOT("h_vmem"),
    PER_SLOT("s_vmem"),
    PER_SLOT("h_rss"),
    PER_SLOT("h_data"),
    PER_SLOT("mem_free"),
    PER_SLOT("mf"),
    PER_SLOT("m_mem_free"),
    PER_SLOT("virtual_free"),
    PER_SLOT("vf"),
    {0, "hostname", "NAME", "the node", resources_read_hosts, .same_as = "hostlist"},
    {0, "h", .same_as = "hostname"},
    {0, "gpu", "N", "GPUs", resources_read_gpus, .same_as = "gpus"},
    {0, "exclusive", NULL, "share no node with another job", read_exclusive, OPTION_UNLISTED},
    {0, "excl", .same_as = "exclusive"},
    {0, "h_cpu", .harmless_because = "only walltime is limited"},
    {0, "h_stack", .harmless_because = NOTHING_LIKE_IT},
    {0, "s_stack", .harmless_because = NOTHING_LIKE_IT},
    {0, "s_cpu", .harmless_because = NOTHING_LIKE_IT},
    {0, "s_core", .harmless_because = NOTHING_LIKE_IT},
    {0, "s_data", .harmless_because = NOTHING_LIKE_IT},
    {0, "s_fsize", .harmless_because = NOTHING_LIKE_IT},
    {0, "s_rss", .harmless_because = NOTHING_LIKE_IT},
    {0},
};

/* Options */

/* A site names its parallel environments itself; these are the usual names for one node. Of a
 * range of slots, the least is taken. */
static bool read_slots(struct submission *submission, const char *value, GError **error)
{
    static const char *const one_node[] = {"smp",    "shm",    "shared", "thread", "omp",
                                           "openmp", "serial", "local",  "single", "multicore"};
    const char *range = strrchr(value, ' ') + 1;
    g_autofree char *name = g_ascii_strdown(value, range - 1 - value);
    bool on_one_node = false;
    for (size_t i = 0; i < G_N_ELEMENTS(one_node); i++)
        on_one_node |= strstr(name, one_node[i]) != NULL;
    const char *slots = *range == '-' ? "1" : submission_before(submission, range, "-");
    if (!(on_one_node ? resources_read_procs_per_task : resources_read_tasks)(submission, slots,
                                                                              error))
        return false;
    resources_list(submission, on_one_node ? "ncpus" : "procs", slots);
    return true;
}

static bool read_queue(struct submission *submission, const char *value, GError **error)
{
    submission->spec->queue = submission_before(submission, value, "@");
    const char *host = strchr(value, '@');
    if (!host || !host[1])
        return true;
    if (strpbrk(host + 1, "@,*?[|"))
        return fail_unsupported(error, value, "choice of hosts after a class; name one host");
    resources_list(submission, "hostlist", host + 1);
    return resources_read_hosts(submission, host + 1, error);
}

static bool start_here(struct submission *submission, const char *value, GError **error)
{
    return paths_read_start_directory(submission, ".", error);
}

static bool be_terse(struct submission *submission, const char *value, GError **error)
{
    submission->terse = true;
    return true;
}

static bool read_sync(struct submission *submission, const char *value, GError **error)
{
    return submission_read_yes(submission, value, &submission->waits, error);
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

static bool read_now(struct submission *submission, const char *value, GError **error)
{
    bool is_yes;
    return submission_read_yes(submission, value, &is_yes, error) &&
           (!is_yes || fail_unsupported(error, "-now", "jobs that start at once or never"));
}

static bool read_join(struct submission *submission, const char *value, GError **error)
{
    bool is_yes;
    if (submission_read_yes(submission, value, &is_yes, NULL))
        value = is_yes ? "oe" : "n";
    return options_read_join(submission, value, error);
}

static bool is_validation_level(const char *value)
{
    return strlen(value) == 1 && strchr("ewnpv", *value);
}

/* With v or p, nothing is submitted. */
static bool read_validation(struct submission *submission, const char *value, GError **error)
{
    if (!is_validation_level(value))
        return fail_usage(error, "-w takes e, w, n, p or v, not '%s'", value);
    if (strchr("vp", *value))
        return options_check(submission, value, error);
    submission_warn_no_effect(submission, "-w", NOTHING_LIKE_IT);
    return true;
}

#define WORD OPTION_ONE_DASH
/* These must not be read as letters: `-verbose` is not `-v erbose`. */
#define REFUSED(name)                                                                              \
    {                                                                                              \
        0, name, .flags = WORD, .lacking = "such option of Grid Engine's"                          \
    }

/* clang-format off */
const struct option_spec gridengine_options[] = {
    {'N', NULL, "NAME", "the job's name", .field = "name"},
    {'l', NULL, "LIST", "resources, such as h_rt=1:00:00,h_vmem=2G", resources_read},
    {'q', NULL, "CLASS[@HOST]", "the class, and a node", read_queue},
    {'P', NULL, "NAME", "the account", .field = "account"},
    {'A', NULL, "NAME", "the same", .field = "account"},
    {'o', NULL, "PATH", "the file or directory for standard output", paths_read_output},
    {'e', NULL, "PATH", "the same for standard error", paths_read_error},
    {'j', NULL, "y|n", "put both streams in the output file", read_join},
    {'S', NULL, "PATH", "the interpreter", options_read_shell},
    {'t', NULL, "FIRST-LAST[:STEP]", "an array", timing_read_array},
    {'a', NULL, "TIME", "not before this time", timing_read_start},
    {'m', NULL, "abe|n", "when to send mail", options_read_mail_events},
    {'M', NULL, "ADDRESS,...", "to these, instead of you", options_read_recipients},
    {'r', NULL, "y|n", "whether the job may be run again", options_read_rerunnable},
    {'R', NULL, "y|n", "whether it may have a priority reservation", options_read_may_reserve},
    {'V', NULL, NULL, "pass on the whole environment", environment_export_all},
    {'v', NULL, "A=1,B", "pass on these variables", environment_read_variables, OPTION_MAY_BE_EMPTY},
    {'C', NULL, "PREFIX", "what directives begin with", options_read_prefix, OPTION_MAY_BE_EMPTY | OPTION_EARLY},
    {'h', NULL, NULL, "submit it with a user hold", options_hold},
    {'b', NULL, "y|n", "the operands are a command", read_binary, OPTION_EARLY},
    {'w', NULL, "LEVEL", "with v or p, as -verify", read_validation},
    {0, "cwd", NULL, "start in this directory", start_here, WORD},
    {0, "wd", "DIR", "start in that one", paths_read_start_directory, WORD},
    {0, "pe", "NAME SLOTS", "slots, on one node or anywhere", read_slots, WORD | OPTION_TWO_VALUES},
    {0, "hold_jid", "JOB|NAME,...", "start once these have ended", timing_read_awaited, WORD},
    {0, "hold_jid_ad", "JOB|NAME,...", "the same", timing_read_awaited, WORD},
    {0, "tc", "N", "members of the array that run at a time", timing_read_throttle, WORD},
    {0, "ar", "NAME", "run only in this reservation", NULL, WORD, "reservation"},
    {0, "terse", NULL, "print only the job's number", be_terse, WORD},
    {0, "sync", "y|n", "wait until it ends", read_sync, WORD},
    {0, "shell", "y|n", "whether a shell reads a command", read_shell, WORD},
    {0, "verify", NULL, "submit nothing: print how it was read", options_check, WORD},
    {0, "hard", NULL, "what follows is needed, as is always so", NULL, WORD},
    {0, "now", "n", "wait to start; y is refused", read_now, WORD},
    {'c', NULL, "WHEN", .harmless_because = "jobs are not checkpointed"},
    {'p', NULL, "PRIORITY", .harmless_because = "priority comes from the site's policy"},
    {0, "notify", .flags = WORD, .harmless_because = NOTHING_LIKE_IT},
    {0, "js", "SHARE", .flags = WORD, .harmless_because = NOTHING_LIKE_IT},
    {0, "binding", "HOW", .flags = WORD, .harmless_because = NOTHING_LIKE_IT},
    {0, "ckpt", "NAME", .flags = WORD, .harmless_because = NOTHING_LIKE_IT},
    {0, "ac", "A=1", .flags = WORD, .harmless_because = NOTHING_LIKE_IT},
    {'i', NULL, "PATH", .lacking = "standard input from a file"},
    {0, "soft", .flags = WORD, .lacking = "soft requests"},
    {0, "clear", .flags = WORD, .lacking = "way to take back options; leave them out"},
    REFUSED("adds"), REFUSED("bgio"), REFUSED("clearp"), REFUSED("clears"), REFUSED("dc"),
    REFUSED("display"), REFUSED("dl"), REFUSED("inherit"), REFUSED("jc"), REFUSED("jsv"),
    REFUSED("masterl"), REFUSED("masterq"), REFUSED("mbind"), REFUSED("mods"), REFUSED("noshell"),
    REFUSED("nostdin"), REFUSED("ot"), REFUSED("par"), REFUSED("pty"), REFUSED("rdi"),
    REFUSED("rou"), REFUSED("sc"), REFUSED("tcon"), REFUSED("umask"), REFUSED("verbose"),
    REFUSED("version"), REFUSED("xd"),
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
    const char *input = option_value(arguments, "i") ?: "";
    return is_yes(option_value(arguments, "j")) || is_yes(option_value(arguments, "b")) ||
           is_validation_level(option_value(arguments, "w") ?: "") ||
           input[strspn(input, "0123456789")];
}
