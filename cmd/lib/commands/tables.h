/* Every command and dialect of `waka`, for `struct cli`. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* Each ends with NULL. */
extern const struct command *const all_commands[];
extern const struct dialect *const all_dialects[];
