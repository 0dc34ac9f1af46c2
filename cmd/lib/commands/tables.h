/* Every command of `waka`, for `struct cli`. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* Ends with NULL. */
extern const struct command *const all_commands[];
