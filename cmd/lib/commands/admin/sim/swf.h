/* `waka sim --swf`: replays a trace under one or two configurations, and prints the figures. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* `waka sim --swf`, with the options --procs, --ppn, --config, --starts and --html. */
bool replay_command(struct cli *cli, const struct arguments *arguments, GError **error);
