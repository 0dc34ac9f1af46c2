/* Grid Engine's commands. Each is `waka gridengine NAME`, and is plain NAME where the environment
 * has WAKA_DIALECT=gridengine. Their words and layouts are those that Grid Engine 8.1.9 printed;
 * tests/clients/test_grid_engine.py holds the two side by side. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* details.c: qstat -j. */
bool gridengine_print_details(struct cli *cli, const struct arguments *arguments, GError **error);

/* The row of an option such as -xml. */
/* clang-format off */
#define GRIDENGINE_WORD(word, ...) {0, word, .flags = OPTION_ONE_DASH, __VA_ARGS__}
/* clang-format on */
