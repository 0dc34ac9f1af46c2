/* Finding commands by name in a program's tables, and the help that is made from them. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* The commands whose names begin with the words of `prefix`, in the order that help lists them. */
GPtrArray *commands_under(const struct cli *cli, const char *prefix);

/* NULL if there is none. */
const struct command *command_named(const struct cli *cli, const char *name);

/* Reads `words` by the command's options, and runs it. */
bool command_run(struct cli *cli, const struct command *command, char *const *words,
                 GError **error);

/* Its own options, as a table. May be NULL. */
const struct option_spec *command_options(const struct cli *cli, const struct command *command);

/* The options that a command takes beside its own, as a table. */
const struct option_spec *common_options(struct arena *arena, const struct command *command);

void print_command_help(struct cli *cli, const struct command *command,
                        const struct option_spec *common);

/* For `waka`, one of its nouns, or a command with topics. Unless it was asked for, it is an error.
 */
void print_group_help(struct cli *cli, const char *prefix, bool was_asked);

/* Whether a word in place of a noun, verb or topic does. */
bool asks_for_help(const char *word);
