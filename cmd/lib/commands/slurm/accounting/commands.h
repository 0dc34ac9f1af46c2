/* The commands of this folder. Private to it. */
#pragma once

#include "cmd/lib/cli/cli.h"

extern const struct option_spec sacct_options[], sstat_options[], sprio_options[], sshare_options[],
    sacctmgr_options[], sdiag_options[];

command_runner run_sacct, run_sstat, run_seff, run_sprio, run_sshare, run_sacctmgr, run_sdiag;
