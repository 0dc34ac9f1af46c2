/* The commands that set up a cluster and run it. All but those of `waka cluster` work on this
 * host's real files and processes. */
#pragma once

#include "cmd/lib/cli/cli.h"

#define DEFAULT_PORT "15100"

command_runner run_init, run_certify, run_invite, run_join, run_token, run_cluster_status,
    run_cluster_add, run_cluster_remove, run_cluster_transfer, run_cluster_upgrade,
    run_cluster_finalize, run_local_up, run_local_down;
