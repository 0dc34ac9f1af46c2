#include "cmd/lib/commands/slurm/style.h"

/* Clients take the second of two words. Debian's first is `slurm-wlm`. */
#define VERSION_LINE "slurm-waka " SLURM_VERSION

const struct command_style slurm_style = {true, "error: ", 1, VERSION_LINE};
const struct command_style slurm_job_style = {true, "error: ", 255, VERSION_LINE};
