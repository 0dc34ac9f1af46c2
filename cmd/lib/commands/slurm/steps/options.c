/* The options that srun and salloc have besides sbatch's, or in place of them. A row with no
 * handler says nothing of the job, and is read when the step is. */
#include "cmd/lib/commands/slurm/steps/steps.h"
#include "cmd/lib/commands/slurm/submit/dialect.h"

#define ATTACHED (OPTION_VALUE_ATTACHED | OPTION_MAY_BE_EMPTY)

static bool refuse_for_sbatch(struct submission *submission, const char *value, GError **error)
{
    return fail_usage(error, "--%s is only for sbatch", submission->option->name);
}

static bool read_overcommit(struct submission *submission, const char *value, GError **error)
{
    slurm_reading(submission)->overcommits = true;
    return true;
}

/* Those of sbatch that neither has. */
#define SBATCH_ONLY                                                                                \
    {'a', "array", "INDICES", NULL, refuse_for_sbatch},                                            \
        {0, "wrap", "COMMAND", NULL, refuse_for_sbatch},                                           \
        {0, "export-file", "FILE", NULL, refuse_for_sbatch},                                       \
        {0, "requeue", NULL, NULL, refuse_for_sbatch},                                             \
        {0, "parsable", NULL, NULL, refuse_for_sbatch},                                            \
    {                                                                                              \
        0, "ignore-pbs", NULL, NULL, refuse_for_sbatch                                             \
    }

static const struct option_spec srun_options[] = {
    {0, "jobid", "JOB", "a running job of yours; by default the one that this is in"},
    {0, "exact", NULL, "hold only the tasks' own processors, as -c and --exclusive imply"},
    {0, "overlap", NULL, "share with other steps, and do not wait for them"},
    {'O', "overcommit", NULL, "allow more tasks than processors", read_overcommit},
    {'r', "relative", "N", "leave out the job's first N nodes"},
    {'I', "immediate", "SECONDS", "fail in place of waiting longer", NULL, ATTACHED},
    {'l', "label", NULL, "put its task's rank before each line"},
    {'u', "unbuffered", NULL, "pass output on without waiting for the line's end"},
    {'o', "output", "PATTERN", "a file, one for each task with %t; or none, or a rank", NULL,
     OPTION_MAY_BE_EMPTY},
    {'e', "error", "PATTERN", "likewise; by default errors go where -o says", NULL,
     OPTION_MAY_BE_EMPTY},
    {'i', "input", "PATTERN", "likewise; by default every task gets a copy of the input", NULL,
     OPTION_MAY_BE_EMPTY},
    {0, "pty", "SHELL", "give task 0 this terminal", NULL, ATTACHED},
    {'D', "chdir", "FOLDER", "where the tasks start, by default here"},
    {0, "export", "[ALL,]NAME[=VALUE],...", "or ALL, the default, or NONE", NULL,
     OPTION_MAY_BE_EMPTY},
    {'E', "preserve-env", NULL, "leave SLURM_NTASKS and SLURM_NNODES as the job's"},
    {0, "propagate", "ALL|NONE", "whether tasks get this command's resource limits", NULL,
     ATTACHED},
    {'K', "kill-on-bad-exit", "0|1", "end all tasks when one fails", NULL, ATTACHED},
    {'W', "wait", "SECONDS", "end the other tasks so long after the first has ended"},
    {0, "mpi", "none|pmi2|pmix|list", "both protocols are offered, unless it is none"},
    {0, "multi-prog", NULL, "PROGRAM is a file with a line of ranks and a command for each kind"},
    {0, "cpu-bind", "[verbose,]HOW", "none, cores, sockets, ldoms, map_cpu:LIST or mask_cpu:LIST"},
    {0, "cpu_bind", "HOW"},
    {0, "gpu-bind", "HOW", "none, single:TASKS, per_task:GPUS, map_gpu:LIST or mask_gpu:LIST"},
    {'Q', "quiet", NULL, "do not say what is waited for", TURNS_ON(quiet)},
    {0, "external-launcher"}, /* For mpirun's daemons: --overlap with --mpi=none. */
    {0, "whole"},             /* These four ask for what is done anyway. */
    {0, "quit-on-interrupt"},
    {'X', "disable-status"},
    {0, "wait-for-children"},

    {0, "bcast", "FILE", NULL, NULL, ATTACHED, .lacking = "copying of programs to nodes"},
    {0, "bcast-exclude", "PATHS", .harmless_because = "no program is copied"},
    {0, "compress", "TYPE", NULL, NULL, ATTACHED, .harmless_because = "no program is copied"},
    {0, "send-libs", "yes|no", NULL, NULL, ATTACHED, .harmless_because = "no program is copied"},
    {0, "accel-bind", "HOW", .harmless_because = "processors near the GPUs are always preferred"},
    {0, "msg-timeout", "SECONDS",
     .harmless_because = "a launch waits for as long as the job lives"},
    {0, "resv-ports", "N", NULL, NULL, ATTACHED, .harmless_because = "MPI finds its own ports"},
    {0, "slurmd-debug", "LEVEL", .harmless_because = "the nodes' messages always come here"},
    {'T', "threads", "N", .harmless_because = "the nodes launch each other"},
    {0, "epilog", "PROGRAM", .lacking = "hooks for a step; run it after srun"},
    {0, "prolog", "PROGRAM", .lacking = "hooks for a step; run it before srun"},
    {0, "task-epilog", "PROGRAM", .lacking = "hooks for a task; use a wrapper script"},
    {0, "task-prolog", "PROGRAM", .lacking = "hooks for a task; use a wrapper script"},
    {0, "het-group", "GROUPS", .lacking = "heterogeneous jobs"},
    {'Z', "no-allocate", .lacking = "tasks outside a job"},
    {0, "x11", "NODES", NULL, NULL, ATTACHED, .lacking = "X11 forwarding"},
    SBATCH_ONLY,
    {0},
};

static const struct option_spec salloc_options[] = {
    {'I', "immediate", "SECONDS", "fail in place of waiting longer", NULL, ATTACHED},
    {'D', "chdir", "FOLDER", "where the command starts, by default here"},
    {'K', "kill-command", "SIGNAL", "signal the command if the job ends first", NULL, ATTACHED},
    {0, "no-shell", NULL, "leave the job running, for srun --jobid, until it is cancelled"},
    {'Q', "quiet", NULL, "say nothing of the job", TURNS_ON(quiet)},
    {0, "no-bell"},
    {0, "bell", .harmless_because = "the terminal is not rung"},
    {0, "x11", "NODES", NULL, NULL, ATTACHED, .lacking = "X11 forwarding"},
    {'o', "output", "PATTERN", NULL, refuse_for_sbatch},
    {'e', "error", "PATTERN", NULL, refuse_for_sbatch},
    {'i', "input", "PATTERN", NULL, refuse_for_sbatch},
    {0, "export", "NAMES", NULL, refuse_for_sbatch},
    {0, "wait", NULL, NULL, refuse_for_sbatch},
    SBATCH_ONLY,
    {0},
};

const char *srun_option(const struct cli *cli, const struct arguments *arguments, const char *name)
{
    static const char *const variables[][2] = {
        {"cpu-bind", "SLURM_CPU_BIND"},
        {"distribution", "SLURM_DISTRIBUTION"},
        {"exact", "SLURM_EXACT"},
        {"export", "SRUN_EXPORT_ENV"},
        {"export", "SLURM_EXPORT_ENV"},
        {"gpu-bind", "SLURM_GPU_BIND"},
        {"label", "SLURM_LABELIO"},
        {"kill-on-bad-exit", "SLURM_KILL_BAD_EXIT"},
        {"mpi", "SLURM_MPI_TYPE"},
        {"open-mode", "SLURM_OPEN_MODE"},
        {"overcommit", "SLURM_OVERCOMMIT"},
        {"overlap", "SLURM_OVERLAP"},
        {"unbuffered", "SLURM_UNBUFFEREDIO"},
        {"wait", "SLURM_WAIT"},
    };
    const char *value = option_value(arguments, name);
    for (size_t i = 0; !value && i < G_N_ELEMENTS(variables); i++)
        if (g_str_equal(variables[i][0], name))
            value = cli_getenv(cli, variables[i][1]);
    return value;
}

bool srun_flag(const struct cli *cli, const struct arguments *arguments, const char *name)
{
    return !g_str_equal(srun_option(cli, arguments, name) ?: "0", "0");
}

bool read_immediate(const struct arguments *arguments, int64_t *patience_ms, GError **error)
{
    guint64 seconds = option_given(arguments, "immediate");
    if (seconds && *option_value(arguments, "immediate") &&
        !option_number(arguments, "immediate", 0, INT32_MAX / 1000, &seconds, error))
        return false;
    *patience_ms = (int64_t)seconds * 1000;
    return true;
}

static bool read_srun_variables(struct submission *submission, GError **error)
{
    return slurm_apply_variables(submission, "SLURM_", error);
}

static bool read_salloc_variables(struct submission *submission, GError **error)
{
    return slurm_apply_variables(submission, "SALLOC_", error);
}

static bool finish(struct submission *submission, GError **error)
{
    struct slurm_reading *reading = slurm_reading(submission);
    Waka__ResourceRequest *request = submission->request;
    if (reading->overcommits) {
        reading->overcommitted_tasks =
            request->tasks ?: request->tasks_per_node * MAX(request->nodes_min, 1);
        request->tasks = request->tasks_per_node = 0;
    }
    return slurm_dialect.finish(submission, error);
}

#define ALLOCATION_DIALECT                                                                         \
    .name = "slurm", .title = "Slurm", .stored_as = DIALECT(SLURM), .base = &slurm_dialect,        \
    .keeps_command_line = true, .is_interactive = true, .finish = finish,                          \
    .starts_where_submitted = true, .exports_environment = true, .variables = &slurm_variables

const struct dialect srun_dialect = {ALLOCATION_DIALECT, .command = "srun", .options = srun_options,
                                     .read_variables = read_srun_variables};
const struct dialect salloc_dialect = {ALLOCATION_DIALECT, .command = "salloc",
                                       .options = salloc_options,
                                       .read_variables = read_salloc_variables};
