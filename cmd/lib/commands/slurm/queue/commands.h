/* The commands of this folder, each with its options. */
#pragma once

#include "cmd/lib/cli/cli.h"

extern const struct option_spec squeue_options[], sinfo_options[], scancel_options[],
    scontrol_options[];

command_runner run_squeue, run_sinfo, run_scancel, run_scontrol;
