/* What all of Slurm's commands share. Each row of a table of commands names one of these styles. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* The release whose behaviour the commands follow. Clients choose their options by it. */
#define SLURM_VERSION "22.05.8"

/* Bad usage exits with 1. */
extern const struct command_style slurm_style;

/* For the commands that describe a job. Bad usage exits with 255. */
extern const struct command_style slurm_job_style;
