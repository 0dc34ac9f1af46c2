/* The table of squeue, sinfo, scancel and scontrol. */
#include "cmd/lib/commands/slurm/style.h"

const struct command slurm_queue_commands[] = {
    {0},
};
