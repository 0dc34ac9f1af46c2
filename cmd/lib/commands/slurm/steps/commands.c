/* The table of srun, salloc and `waka run`. */
#include "cmd/lib/commands/native/jobs/submit.h"
#include "cmd/lib/commands/slurm/steps/steps.h"
#include "cmd/lib/commands/slurm/style.h"

#define STEP_DETAILS                                                                               \
    "Within a job, the step holds a part of it, and waits while other steps hold that. Outside\n"  \
    "one, it first waits for a job of its own, which sbatch's options describe. Tasks get this\n"  \
    "command's variables, folder and input. The exit status is the highest of theirs."

static const struct option_spec help_letter[] = {{'h', "help"}, {0}};

const struct command slurm_step_commands[] = {
    {"srun", "[PROGRAM [ARGUMENT...]]", "Run a program's tasks as a step of a job, as in Slurm",
     STEP_DETAILS,
     "srun ./solver\nsrun -n1 --exact -o part-$i.out ./part $i &\nsrun -c4 -t 30 --pty bash",
     help_letter, COMMAND_RUNS_OPERANDS | COMMAND_ON_HOST, run_srun, &srun_dialect, submit_options,
     .style = &slurm_job_style},
    {"waka run", "PROGRAM [ARGUMENT...]",
     "Run a program's tasks on a job's nodes, and wait for them",
     STEP_DETAILS "\nIt is the same as srun, and works in a job of any dialect.",
     "waka run -n 64 ./solver\nwaka run -l -N 2 hostname\nwaka run -c 4 -t 30 --pty bash", NULL,
     COMMAND_RUNS_OPERANDS | COMMAND_ON_HOST, run_srun, &srun_dialect, submit_options},
    {"salloc", "[COMMAND [ARGUMENT...]]", "Hold a job while a command runs here, as in Slurm",
     "The command, by default your shell, runs on this host with the job's variables, so that "
     "srun\n"
     "starts steps in the job. The job ends when the command or salloc does.",
     "salloc -N2 -t 1:00:00\nsalloc -n16 mpirun ./solver", help_letter,
     COMMAND_RUNS_OPERANDS | COMMAND_ON_HOST, run_salloc, &salloc_dialect, submit_options,
     .style = &slurm_job_style},
    {0},
};
