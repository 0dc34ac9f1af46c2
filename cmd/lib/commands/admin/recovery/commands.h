/* The commands that guard a cluster's state, and bring it back after a disaster. */
#pragma once

#include "cmd/lib/cli/cli.h"

bool run_verify(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_backup(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_restore(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_recover(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_recovery_status(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_recovery_release(struct cli *cli, const struct arguments *arguments, GError **error);

const Waka__Reply *ask_for_report(struct cli *cli, GError **error);

/* Such as "a backup taken 2031-05-04T03:00:00Z". */
const char *backup_source(struct cli *cli, int64_t taken_s);
