/* What a Slurm site brings to a running cluster: its past usage, and its waiting jobs. */
#pragma once

#include "cmd/lib/cli/cli.h"

#define SACCT_FOR_USAGE                                                                            \
    "sacct -aXPD -o JobIDRaw,User,Group,Account,Partition,QOS,Start,End,AllocTRES"

command_runner import_slurm_usage, import_slurm_jobs;
