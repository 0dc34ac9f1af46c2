#pragma once

#include "cmd/waka/cli.h"

/* `waka sim --swf`, with the options --procs, --ppn, --config and --starts. */
bool replay_command(struct cli *cli, const struct arguments *arguments, GError **error);
