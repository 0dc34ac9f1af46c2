/* The commands that guard a cluster's state, and bring it back after a disaster. */
#pragma once

#include "cmd/lib/cli/cli.h"

command_runner run_verify, run_backup, run_restore, run_recover, run_recovery_status,
    run_recovery_release;

const Waka__Reply *ask_for_report(struct cli *cli, GError **error);

/* Such as "a backup taken 2031-05-04T03:00:00Z". */
const char *backup_source(struct cli *cli, int64_t taken_s);
