/* The table of sbatch. */
#include "cmd/lib/commands/slurm/style.h"

const struct command slurm_submit_commands[] = {
    {0},
};
