/* The run's private TMPDIR, which goes when the run ends. */
#include <stdio.h>
#include <unistd.h>

#include "cmd/waka-supervisor/program.h"
#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

bool tmpdir_make(const struct run_context *run, char path[PATH_MAX], struct result *result)
{
    const char *scratch = field_text(run->spec, FIELD_SCRATCH);
    snprintf(path, PATH_MAX, "%s/waka-%s-XXXXXX", scratch, run->name);
    if (mkdtemp(path))
        return true;
    *path = '\0';
    return result_fail(result, RUN_RETRY_START, "cannot make a directory in %s: %m", scratch);
}

/* The owner can change the tree meanwhile, and rm is not misled by that. */
void tmpdir_remove(const char *path)
{
    if (*path && rmdir(path) != 0)
        program_run((const char *[]){"/bin/rm", "-rf", "--one-file-system", path, NULL});
}

static bool make_directory(struct run_context *run, struct result *result)
{
    return tmpdir_make(run, run->temporary, result);
}

static bool give_to_owner(const struct run_context *run, struct owner_ids owner,
                          struct result *result)
{
    return chown(run->temporary, owner.user, owner.group) == 0 ||
           result_fail(result, RUN_RETRY_START, "cannot hand over %s: %m", run->temporary);
}

static void remove_directory(const struct run_context *run)
{
    tmpdir_remove(run->temporary);
}

const struct stage tmpdir_stage = {
    .make = make_directory, .prepare = give_to_owner, .remove = remove_directory};
