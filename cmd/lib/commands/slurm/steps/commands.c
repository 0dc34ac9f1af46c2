/* The table of srun, salloc and `waka run`. */
#include "cmd/lib/commands/slurm/style.h"

const struct command slurm_step_commands[] = {
    {0},
};
