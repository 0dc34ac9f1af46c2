/* What makes a job Grid Engine's. */
#include "cmd/lib/commands/gridengine/dialect.h"

/* It adds no index to a path that it was given. */
static bool path_is_complete(const char *path)
{
    return true;
}

const struct dialect gridengine_dialect = {
    .name = "grid engine",
    .title = "Grid Engine",
    .stored_as = WAKA__LAUNCH__DIALECT__DIALECT_GRID_ENGINE,
    .prefix = "#$",
    .directives_anywhere = true,
    .options = gridengine_options,
    .resources = gridengine_resources,
    .claims = gridengine_claims,
    .reads_profile = true,
    .command_needs_shell = true,
    .paths_follow_start = true,
    .path_is_complete = path_is_complete,
    .variables = &gridengine_variables,
    .command = "qsub",
};
