/* The commands that show limits, priorities and fairshare. */
#pragma once

#include "cmd/lib/cli/cli.h"

command_runner show_quota, show_priorities, show_fairshare;

/* Each asks the cluster, and prints JSON or else calls `print`. `user` and `job` may be NULL. */
bool quotas_show(struct cli *cli, const char *user,
                 void (*print)(struct cli *, const Waka__Quotas *), GError **error);
bool priorities_show(struct cli *cli, const char *job,
                     void (*print)(struct cli *, const Waka__Priorities *), GError **error);

/* In the limit's own unit. */
const char *quota_amount_text(struct cli *cli, const Waka__Quota *quota, double amount);
