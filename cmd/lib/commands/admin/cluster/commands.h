/* The commands that set up a cluster and run it. All but those of `waka cluster` work on this
 * host's real files and processes. */
#pragma once

#include "cmd/lib/cli/cli.h"

#define DEFAULT_PORT "15100"

bool run_init(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_certify(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_token(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_cluster_status(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_cluster_add(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_cluster_remove(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_cluster_transfer(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_cluster_upgrade(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_cluster_finalize(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_local_up(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_local_down(struct cli *cli, const struct arguments *arguments, GError **error);
