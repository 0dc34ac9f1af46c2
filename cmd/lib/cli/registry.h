/* Finding commands by name in a program's tables, and the help that is made from them. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* The commands whose names begin with the words of `prefix`, in the order that help lists them. */
GPtrArray *commands_under(const struct cli *cli, const char *prefix);

/* NULL if there is none. */
const struct command *command_named(const struct cli *cli, const char *name);

/* The options that a command takes beside its own, as a table. */
const struct option_spec *common_options(struct arena *arena, const struct command *command);

void print_command_help(struct cli *cli, const struct command *command,
                        const struct option_spec *common);

/* For `waka`, one of its nouns, or `mdiag`. */
void print_group_help(struct cli *cli, const char *prefix);
