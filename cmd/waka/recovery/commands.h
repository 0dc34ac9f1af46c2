/* The commands that guard a cluster's state, and bring it back after a disaster. */
#pragma once

#include "cmd/waka/cli.h"

bool run_verify(struct cli *cli, const struct arguments *arguments, GError **error);
