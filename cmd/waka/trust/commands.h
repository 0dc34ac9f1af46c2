/* The commands that replace certificates, and take them and tokens back. */
#pragma once

#include "cmd/waka/cli.h"

bool run_renew(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_revoke(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_revocations(struct cli *cli, const struct arguments *arguments, GError **error);
