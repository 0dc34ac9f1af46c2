#include "cmd/lib/commands/native/tasks/tasks.h"

static const struct option_spec pbsdsh_options[] = {
    {'c', NULL, "COPIES", "only on the first so many processors"},
    {'n', NULL, "NUMBER", "only on this processor, counted from 0"},
    {'h', NULL, "NODE", "once, on this node"},
    {'u', NULL, NULL, "once on each node"},
    {'s', NULL, NULL, "one after the other"},
    {'v', NULL, NULL, "report every exit status"},
    {'o'}, /* Output always comes back to pbsdsh. */
    {0},
};

static const struct option_spec rsh_options[] = {
    {'n', NULL, NULL, "give the command no input"},
    {'j', "job", "JOB", "one of your running jobs; by default $PBS_JOBID"},
    {'o', NULL, "OPTION"}, /* These are ssh's, which launchers add to keep it quiet. */
    {'q'},
    {'T'},
    {'x'},
    {0},
};

const struct command task_commands[] = {
    {.name = "pbsdsh",
     .operands = "PROGRAM [ARGUMENT...]",
     .summary = "Within a job, run a program on each of its processors",
     .details =
         "Each copy finds its place in PBS_VNODENUM and PBS_NODENUM. The exit status is that "
         "of the\nfirst copy that failed.",
     .examples = "pbsdsh -u hostname\npbsdsh $PBS_O_WORKDIR/step.sh",
     .options = pbsdsh_options,
     .flags = COMMAND_RUNS_OPERANDS,
     .run = run_pbsdsh},
    {.name = "waka-rsh",
     .operands = "NODE COMMAND...",
     .summary = "Run a shell command on a node of a job, as a part of the job",
     .details =
         "It stands in for ssh, so the words are joined and a shell on the node reads them.\n"
         "Open MPI's mpirun uses it unasked.",
     .examples = "waka-rsh n2 'du -s $TMPDIR'\nwaka-rsh --job 7 n2 ps x",
     .options = rsh_options,
     .flags = COMMAND_RUNS_OPERANDS,
     .run = run_rsh},
    {0},
};
