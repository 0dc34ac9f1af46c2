/* The run's private TMPDIR, which goes when the run ends. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/waka-supervisor/program.h"
#include "cmd/waka-supervisor/stages/stage.h"
#include "cmd/waka-supervisor/stuck.h"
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

/* In a child, since even this waits for ever on a frozen file system. */
static bool remains_after_rmdir(const char *path)
{
    pid_t pid = fork();
    if (pid == 0) {
        closefrom(STDERR_FILENO + 1); /* The run lasts as long as its FIFO is open. */
        _exit(rmdir(path) != 0);
    }
    if (pid < 0)
        return true;
    int status = stuck_await(pid, stuck_timeout_ms(), "the removal of its TMPDIR");
    return WIFEXITED(status) && WEXITSTATUS(status);
}

/* The owner can change the tree meanwhile, and rm is not misled by that. */
void tmpdir_remove(const char *path)
{
    if (*path && remains_after_rmdir(path))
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
