/* waka-rsh: runs a shell command on one of a job's nodes, in place of ssh. */
#include <string.h>
#include <unistd.h>

#include "cmd/lib/commands/native/tasks/stream.h"
#include "cmd/lib/commands/native/tasks/tasks.h"
#include "proto/base/job_settings.h"

bool task_job_id(const struct cli *cli, const char *chosen, uint64_t *id, GError **error)
{
    const char *text = chosen ?: cli_getenv(cli, "PBS_JOBID") ?: cli_getenv(cli, "SLURM_JOB_ID");
    return text ? parse_job_id(text, id, error)
                : fail_usage(error, "this is not within a job: PBS_JOBID is not set");
}

static bool is_nodes_own(const char *entry)
{
    static const char *const names[] = {JOB_NODE_VARIABLES, NULL};
    g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
    return g_strv_contains(names, name);
}

static bool run_rsh(struct cli *cli, const struct arguments *arguments, GError **error)
{
    uint64_t id = 0;
    if (!task_job_id(cli, option_value(arguments, "job"), &id, error))
        return false;
    /* Launchers quote their words for ssh, which joins them for a shell. */
    const char **words = arguments->operands + 1;
    g_autofree char *command = g_strjoinv(" ", (char **)words + g_str_equal(*words, "--"));
    g_autoptr(Stream) stream = stream_open(cli, id, arguments->operands[0], REACH(TASK), error);
    bool exports = stream && option_given(arguments, "export");
    for (char **entry = cli->environment; exports && entry && *entry; entry++)
        if (!is_nodes_own(*entry))
            stream_put(stream, PACKET_VARIABLE, *entry, strlen(*entry));
    if (!stream || !stream_put_command(stream, (const char *[]){"", "-c", command, NULL}, error))
        return false;
    struct feed feed = NO_FEED;
    if (option_given(arguments, "n"))
        stream_put(stream, PACKET_INPUT, "", 0);
    else
        feed.input_fd = STDIN_FILENO;
    if (!streams_follow(cli, &stream, 1, feed, error))
        return false;
    cli->exit_status = stream->exit_status;
    return true;
}

static const struct option_spec shell_options[] = {
    {'n', "node", "NODE", "one of the job's nodes; by default its first"},
    {0},
};

static const struct option_spec rsh_options[] = {
    {'n', NULL, NULL, "give the command no input"},
    {'j', "job", "JOB", "one of your running jobs; by default $PBS_JOBID"},
    {0, "export", NULL, "pass on your variables, except a node's own, such as TMPDIR"},
    {'o', NULL, "OPTION"}, /* These are ssh's, which launchers add to keep it quiet. */
    {'q'},
    {'T'},
    {'x'},
    {0},
};

const struct command task_commands[] = {
    {.name = "waka shell",
     .operands = "JOB [COMMAND...]",
     .summary = "Open a shell inside one of your running jobs",
     .details = "It has the job's variables, processors, memory and GPUs on that node, and ends "
                "with the job.\nA COMMAND runs on the terminal in place of the shell.",
     .examples = "waka shell 7\nwaka shell --node n2 7 top",
     .options = shell_options,
     .flags = COMMAND_RUNS_OPERANDS,
     .run = run_shell},
    {.name = "waka-rsh",
     .operands = "NODE COMMAND...",
     .summary = "Run a shell command on a node of a job, as a part of the job",
     .details =
         "It stands in for ssh, so the words are joined and a shell on the node reads them.\n"
         "The mpirun of Open MPI and of MPICH use it unasked.",
     .examples = "waka-rsh n2 'du -s $TMPDIR'\nwaka-rsh --job 7 n2 ps x",
     .options = rsh_options,
     .flags = COMMAND_RUNS_OPERANDS,
     .run = run_rsh},
    {0},
};
