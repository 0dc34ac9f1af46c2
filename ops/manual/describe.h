/* Prints the command table in other programs' formats, on standard output. */
#pragma once

#include "cmd/lib/cli/registry.h"

/* The commands of `waka` or of a classic name, or for "" all of them. Empty if there is no such
 * program. */
GPtrArray *commands_of_program(struct arena *arena, const char *program);

/* A command's own options, then the common ones, without those that help leaves out. */
GPtrArray *shown_options(struct arena *arena, const struct command *command);

/* Fails if the program has no commands. */
bool print_page(struct arena *arena, const char *program, GError **error);

/* The tables that completion.bash reads, and then that script, from `script_path`. */
bool print_completion(struct arena *arena, const char *script_path, GError **error);
