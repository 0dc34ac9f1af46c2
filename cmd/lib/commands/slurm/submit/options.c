/* Every option of Slurm's sbatch with its verdict, and the variables that stand for options. */
#include <string.h>

#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/submit/environment.h"
#include "cmd/lib/submit/options.h"
#include "cmd/lib/submit/paths.h"
#include "cmd/lib/submit/resources.h"
#include "proto/base/idioms.h"

static bool read_wrap(struct submission *submission, const char *value, GError **error)
{
    if (*submission->place) {
        submission_warn_no_effect(submission, "--wrap", "this is a script");
        return true;
    }
    submission->submit.script = binary_of_string(arena_printf(
        submission->cli->arena, "#!/bin/sh\n# sbatch --wrap made this script.\n\n%s\n", value));
    submission->default_name = "wrap";
    return true;
}

static bool read_requeue(struct submission *submission, const char *value, GError **error)
{
    submission->spec->not_rerunnable = g_str_equal(submission->option->name, "no-requeue");
    return true;
}

static bool read_ignore_pbs(struct submission *submission, const char *value, GError **error)
{
    slurm_reading(submission)->ignores_pbs = true;
    return true;
}

static bool read_parsable(struct submission *submission, const char *value, GError **error)
{
    slurm_reading(submission)->is_parsable = true;
    return true;
}

static bool read_verbose(struct submission *submission, const char *value, GError **error)
{
    slurm_reading(submission)->is_verbose = true;
    return true;
}

static bool read_test_only(struct submission *submission, const char *value, GError **error)
{
    submission->submit.test_only = true;
    return true;
}

static bool read_clusters(struct submission *submission, const char *value, GError **error)
{
    slurm_reading(submission)->clusters = *value ? value : NULL;
    return true;
}

/* Only the first part, which is about nodes, can change what a job's steps do. */
static bool read_distribution(struct submission *submission, const char *value, GError **error)
{
    g_autofree char *first = g_ascii_strdown(submission_before(submission, value, ":,="), -1);
    if (g_str_equal(first, "arbitrary") || g_str_equal(first, "plane"))
        return fail_unsupported(error, value, "such distribution; it has block and cyclic");
    if (!g_strv_contains((const char *[]){"block", "cyclic", "*", "pack", "nopack", NULL}, first))
        return fail_usage(error, "--distribution takes block or cyclic, not '%s'", value);
    environment_add(submission, "SLURM_DISTRIBUTION", value);
    return true;
}

#define ATTACHED (OPTION_VALUE_ATTACHED | OPTION_MAY_BE_EMPTY)

#define PLACED_BY_SITE "the site's policy chooses the nodes"
#define BOUND_BY_NODE "a node chooses the job's processors, and counts them as the site has set"
#define NO_CLOCK_RATES "clock rates are left as they are"

const struct option_spec slurm_options[] = {
    {'J', "job-name", "NAME", "by default the script's", .field = "name"},
    {0, "comment", "TEXT", "your own words, which every user can read", NULL, OPTION_MAY_BE_EMPTY,
     "comment"},
    {'p', "partition", "CLASS[,CLASS...]", "whichever can start it first", .field = "class"},
    {'A', "account", "ACCOUNT", "the account to charge", NULL, OPTION_MAY_BE_EMPTY, "account"},
    {'q', "qos", "QOS", "the quality of service", NULL, OPTION_MAY_BE_EMPTY, "qos"},
    {0, "reservation", "NAME", "run within it", NULL, OPTION_MAY_BE_EMPTY, "reservation"},
    {0, "gid", "GROUP", "run as this one of your groups", .field = "group"},
    {'M', "clusters", "NAME[,NAME...]", "this cluster must be among them", read_clusters,
     OPTION_MAY_BE_EMPTY},
    {0, "cluster", "NAME", NULL, read_clusters, OPTION_MAY_BE_EMPTY},

    {'t', "time", "TIME", "MINUTES, M:S, H:M:S or D-H[:M[:S]]; 0 is no limit", slurm_read_time},
    {'N', "nodes", "MIN[-MAX]", "so many different nodes", slurm_read_nodes},
    {'n', "ntasks", "N", "so many tasks, each whole on one node", slurm_read_tasks},
    {0, "ntasks-per-node", "N", "with -n, at most so many", slurm_read_tasks_per_node},
    {0, "tasks-per-node", "N", NULL, slurm_read_tasks_per_node},
    {0, "ntasks-per-gpu", "N", "tasks for each GPU", slurm_read_tasks_per_gpu},
    {'c', "cpus-per-task", "N", "processors for each task", slurm_read_cpus_per_task},
    {0, "cpus-per-gpu", "N", "processors for each GPU", slurm_read_cpus_per_gpu},
    {0, "mem", "SIZE", "for each node, in MiB or with K, M, G or T; 0 is all", slurm_read_memory},
    {0, "mem-per-cpu", "SIZE", "for each processor", slurm_read_memory_per_cpu},
    {0, "mem-per-gpu", "SIZE", "for each GPU", slurm_read_memory_per_gpu},
    {0, "gres", "NAME[:TYPE][:N],...", "generic resources on each node, such as gpu:2",
     slurm_read_gres, OPTION_MAY_BE_EMPTY},
    {'G', "gpus", "[TYPE:]N", "GPUs for the whole job", slurm_read_gpus},
    {0, "gpus-per-node", "[TYPE:]N", "GPUs on each node", slurm_read_gpus_per_node},
    {0, "gpus-per-task", "[TYPE:]N", "GPUs for each task", slurm_read_gpus_per_task},
    {'L', "licenses", "NAME[:N],...", "licences for the whole job", slurm_read_licenses,
     OPTION_MAY_BE_EMPTY},
    {0, "exclusive", "user", "whole nodes, or nodes that no other user shares",
     slurm_read_exclusive, ATTACHED},
    {'C', "constraint", "FEATURES", "that each node has, joined by & and |", slurm_read_constraint,
     OPTION_MAY_BE_EMPTY},
    {'w', "nodelist", "NODES", "the job has all of these, such as n[1-4]", slurm_read_nodelist,
     OPTION_MAY_BE_EMPTY},
    {'F', "nodefile", "FILE", "the same, from a file", slurm_read_nodefile},
    {'x', "exclude", "NODES", "the job has none of these", slurm_read_exclude, OPTION_MAY_BE_EMPTY},
    {'m', "distribution", "block|cyclic", "how srun deals ranks to nodes", read_distribution},

    {'a', "array", "INDICES[%LIMIT]", "such as 0-9, 1,3,5-7 or 1-99:2%4", slurm_read_array},
    {'d', "dependency", "KIND:JOB...",
     "afterok, afternotok, afterany, after, aftercorr or singleton; joined by , or ?",
     slurm_read_dependency, OPTION_MAY_BE_EMPTY},
    {0, "kill-on-invalid-dep", "yes|no", "cancel the job if that can never be met",
     slurm_read_kill_on_invalid_dep},
    {'b', "begin", "DATE", "not before, such as now+1hour, 16:00 or 2030-01-31T09:00",
     slurm_read_begin},
    {'H', "hold", NULL, "submit it with a user hold", options_hold},
    {0, "nice", "N", "lower its priority, by default by 100", slurm_read_nice, ATTACHED},
    {0, "requeue", NULL, "it may be run again after a lost node or preemption", read_requeue},
    {0, "no-requeue", NULL, "it may not", read_requeue},
    {0, "signal", "[B:]SIGNAL[@SECONDS]",
     "a warning before the time limit, to its steps or with B: to the script", slurm_read_signal},
    {0, "mail-type", "EVENT,...", "BEGIN, END, FAIL, TIME_LIMIT, ALL or NONE",
     slurm_read_mail_type},
    {0, "mail-user", "ADDRESS,...", "by default yourself", slurm_read_mail_user,
     OPTION_MAY_BE_EMPTY},

    {0, "wrap", "COMMAND", "a line for /bin/sh, in place of a script", read_wrap,
     OPTION_EARLY | OPTION_MAY_BE_EMPTY},
    {'D', "chdir", "FOLDER", "where the job starts, by default here", paths_read_start_directory},
    {'o', "output", "PATTERN", "by default slurm-%j.out, or slurm-%A_%a.out", slurm_read_output,
     OPTION_MAY_BE_EMPTY},
    {'e', "error", "PATTERN", "by default errors go to the output file", slurm_read_error,
     OPTION_MAY_BE_EMPTY},
    {'i', "input", "PATTERN", "by default /dev/null", slurm_read_input, OPTION_MAY_BE_EMPTY},
    {0, "open-mode", "append|truncate", "for files that exist; a later run always appends",
     slurm_read_open_mode},
    {0, "export", "[ALL,]NAME[=VALUE],...", "or ALL, the default, NONE or NIL", slurm_read_export,
     OPTION_MAY_BE_EMPTY},
    {0, "export-file", "FILE", "in place of yours, variables that each end with a NUL",
     slurm_read_export_file},
    {0, "get-user-env", "MODE", "read your login profile first", slurm_read_get_user_env, ATTACHED},
    {0, "wait-all-nodes", "0|1", "with either, the script waits until all nodes are ready"},
    {0, "ignore-pbs", NULL, "do not read #PBS lines", read_ignore_pbs, OPTION_EARLY},

    {0, "parsable", NULL, "print only the job's id", read_parsable},
    {'Q', "quiet", NULL, "print no id", TURNS_ON(quiet)},
    {'v', "verbose", NULL, "show how the job was read", read_verbose},
    {'W', "wait", NULL, "wait until the job ends, and exit with its status", TURNS_ON(waits)},
    {0, "test-only", NULL, "ask whether it would be accepted, and submit nothing", read_test_only},

    {0, "acctg-freq", "INTERVALS", .harmless_because = "usage is counted, and not sampled"},
    {0, "cluster-constraint", "FEATURES", .harmless_because = "there is one cluster"},
    {0, "consolidate-segments", .harmless_because = PLACED_BY_SITE},
    {0, "contiguous", .harmless_because = PLACED_BY_SITE},
    {0, "cores-per-socket", "N", .harmless_because = BOUND_BY_NODE},
    {0, "cpu-freq", "RATE", .harmless_because = NO_CLOCK_RATES},
    {0, "delay-boot", "MINUTES", .harmless_because = "no node is rebooted for a feature"},
    {0, "extra", "TEXT", .harmless_because = "it is not kept; --comment is"},
    {'B', "extra-node-info", "S[:C[:T]]", .harmless_because = BOUND_BY_NODE},
    {0, "gpu-bind", "HOW", .harmless_because = "a task sees all of its step's GPUs on the node"},
    {0, "gpu-freq", "RATE", .harmless_because = NO_CLOCK_RATES},
    {0, "gres-flags", "FLAGS", .harmless_because = "processors near the GPUs are always preferred"},
    {0, "hint", "HINT", .harmless_because = BOUND_BY_NODE},
    {0, "mcs-label", "LABEL", .harmless_because = "jobs have no security labels"},
    {0, "mem-bind", "HOW", .harmless_because = "the kernel places memory near its processors"},
    {0, "network", "TYPE", .harmless_because = "the network is not set up for each job"},
    {'k', "no-kill", "off", NULL, NULL, ATTACHED,
     .harmless_because = "a job that loses a node is ended, or run again"},
    {0, "ntasks-per-core", "N", .harmless_because = BOUND_BY_NODE},
    {0, "ntasks-per-socket", "N", .harmless_because = BOUND_BY_NODE},
    {0, "oom-kill-step", "0|1", NULL, NULL, ATTACHED,
     .harmless_because = "the job's memory is limited as a whole"},
    {'s', "oversubscribe", .harmless_because = "no two jobs share a processor"},
    {0, "power", "FLAGS", .harmless_because = "power is not capped"},
    {0, "prefer", "FEATURES", .harmless_because = PLACED_BY_SITE},
    {0, "priority", "N", .harmless_because = "priority is the site's policy; --nice lowers it"},
    {0, "profile", "TYPES", .harmless_because = "usage is counted, and not sampled"},
    {0, "propagate", "LIMITS", NULL, NULL, ATTACHED,
     .harmless_because = "a job has its node's resource limits"},
    {0, "segment", "N", .harmless_because = PLACED_BY_SITE},
    {0, "sockets-per-node", "N", .harmless_because = BOUND_BY_NODE},
    {0, "spread-job", .harmless_because = PLACED_BY_SITE},
    {0, "spread-segments", .harmless_because = PLACED_BY_SITE},
    {0, "stepmgr", .harmless_because = "a job's own nodes always manage its steps"},
    {0, "switches", "N[@TIME]", .harmless_because = PLACED_BY_SITE},
    {0, "threads-per-core", "N", .harmless_because = BOUND_BY_NODE},
    {0, "time-min", "TIME", .harmless_because = "a job always gets the whole of its --time"},
    {0, "tmp", "SIZE", .harmless_because = "disk space is not scheduled"},
    {0, "tres-bind", "HOW", .harmless_because = "a task sees all of its step's GPUs on the node"},
    {0, "use-min-nodes", .harmless_because = "a job gets as many of its range as are free"},
    {0, "wckey", "KEY", .harmless_because = "usage is recorded by account"},

    {0, "batch", "FEATURES", .lacking = "choice of the script's node"},
    {0, "bb", "SPEC", .lacking = "burst buffers"},
    {0, "bbf", "FILE", .lacking = "burst buffers"},
    {0, "container", "BUNDLE", .lacking = "containers; start one in the script"},
    {0, "container-id", "NAME", .lacking = "containers; start one in the script"},
    {0, "container-image", "IMAGE", .lacking = "containers; start one in the script"},
    {'S', "core-spec", "N", .lacking = "cores that a job sets aside"},
    {0, "deadline", "DATE", .lacking = "deadlines"},
    {0, "gpus-per-socket", "[TYPE:]N", .lacking = "requests by socket; use --gpus-per-node"},
    {0, "mincpus", "N", .lacking = "least processors for a node; use -c or --ntasks-per-node"},
    {'O', "overcommit", .lacking = "jobs with fewer processors than tasks"},
    {0, "reboot", .lacking = "reboots for a job"},
    {0, "resv-ports", "N", NULL, NULL, ATTACHED, .lacking = "reserved ports"},
    {0, "thread-spec", "N", .lacking = "threads that a job sets aside"},
    {0, "tres-per-task", "LIST", .lacking = "such lists; use -c and --gpus-per-task"},
    {0, "uid", "USER", .lacking = "submission in another user's name"},
    {0},
};

/* Most are named after their options: SBATCH_MEM_PER_CPU. */
static const struct option_variable {
    const char *suffix, *option;
} option_variables[] = {
    {"ACCOUNT"},
    {"ACCTG_FREQ"},
    {"ARRAY_INX", "array"},
    {"BATCH"},
    {"CLUSTERS"},
    {"CONSTRAINT"},
    {"CONTAINER"},
    {"CORE_SPEC"},
    {"CPUS_PER_GPU"},
    {"DELAY_BOOT"},
    {"DISTRIBUTION"},
    {"DEBUG", "verbose"},
    {"ERROR"},
    {"EXCLUSIVE"},
    {"EXPORT"},
    {"GET_USER_ENV"},
    {"GPUS"},
    {"GPUS_PER_NODE"},
    {"GPUS_PER_TASK"},
    {"GPU_BIND"},
    {"GPU_FREQ"},
    {"GRES"},
    {"GRES_FLAGS"},
    {"HINT"},
    {"IGNORE_PBS"},
    {"INPUT"},
    {"JOB_NAME"},
    {"MEM_BIND"},
    {"MEM_PER_CPU"},
    {"MEM_PER_GPU"},
    {"NETWORK"},
    {"NO_KILL"},
    {"MEM_PER_NODE", "mem"},
    {"NO_REQUEUE"},
    {"OPEN_MODE"},
    {"OUTPUT"},
    {"OVERCOMMIT"},
    {"PARTITION"},
    {"POWER"},
    {"PROFILE"},
    {"QOS"},
    {"REQ_SWITCH", "switches"},
    {"REQUEUE"},
    {"RESERVATION"},
    {"SIGNAL"},
    {"SPREAD_JOB"},
    {"THREAD_SPEC"},
    {"TIMELIMIT", "time"},
    {"THREADS_PER_CORE"},
    {"USE_MIN_NODES"},
    {"WAIT"},
    {"WCKEY"},
};

static bool turns_flag_on(const char *value)
{
    return !*value || g_ascii_strcasecmp(value, "yes") == 0 || g_ascii_strtoll(value, NULL, 10);
}

static bool apply_variable(struct submission *submission, const char *name,
                           struct option_variable variable, GError **error)
{
    const char *value = cli_getenv(submission->cli, name);
    if (!value)
        return true;
    g_autofree char *option = g_strdelimit(g_strdup(variable.option ?: variable.suffix), "_", '-');
    const struct option_spec *row = resources_find(slurm_options, option);
    if (!row->value && !turns_flag_on(value))
        return true;
    struct arena *arena = submission->cli->arena;
    submission->place = arena_printf(arena, "%s: ", name);
    return submission_apply_row(submission, row, arena_printf(arena, "--%s", row->name), value,
                                error) ||
           fail_within(error, "%s: ", name);
}

bool slurm_apply_variables(struct submission *submission, const char *prefix, GError **error)
{
    slurm_reading(submission)->is_in_variables = true;
    for (size_t i = 0; i < G_N_ELEMENTS(option_variables); i++) {
        g_autofree char *name = g_strconcat(prefix, option_variables[i].suffix, NULL);
        if (!apply_variable(submission, name, option_variables[i], error))
            return false;
    }
    slurm_reading(submission)->is_in_variables = false;
    submission->place = "";
    return true;
}
