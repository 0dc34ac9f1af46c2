/* The table of sacct, sstat, seff, sprio, sshare, sacctmgr and sdiag. */
#include "cmd/lib/commands/slurm/style.h"

const struct command slurm_accounting_commands[] = {
    {0},
};
