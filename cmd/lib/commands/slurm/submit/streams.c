/* A Slurm job's files. They are stored as absolute patterns, which proto/base/job_names.c expands.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/submit/paths.h"
#include "proto/base/idioms.h"
#include "proto/base/job_names.h"

/* An empty value means the default. */
static const char *typed_path(const char *value)
{
    return !*value ? NULL : g_ascii_strcasecmp(value, "none") == 0 ? "/dev/null" : value;
}

bool slurm_read_input(struct submission *submission, const char *value, GError **error)
{
    submission->input_path = typed_path(value);
    return true;
}

bool slurm_read_output(struct submission *submission, const char *value, GError **error)
{
    submission->output_path = typed_path(value);
    return true;
}

bool slurm_read_error(struct submission *submission, const char *value, GError **error)
{
    submission->error_path = typed_path(value);
    return true;
}

bool slurm_read_open_mode(struct submission *submission, const char *value, GError **error)
{
    char letter = g_ascii_tolower(*value);
    submission->spec->launch->appends_output = letter == 'a';
    return letter == 'a' || letter == 't' ||
           fail_usage(error, "--open-mode takes append or truncate, not '%s'", value);
}

static const char *replaced(struct arena *arena, const char *text, const char *old, const char *new)
{
    g_auto(GStrv) parts = g_strsplit(text, old, -1);
    return arena_keep(arena, g_strjoinv(new, parts), g_free);
}

/* Slurm leaves `~` and `$HOME` as they are, and the job then fails for want of such a folder. Here
 * that folder would be made, so in a folder's name they are replaced, as in other dialects. A path
 * with a backslash has no patterns. */
static bool resolve(struct submission *submission, const char *typed, ProtobufCBinaryData *path,
                    GError **error)
{
    if (!typed)
        return true;
    struct cli *cli = submission->cli;
    if (strchr(typed, '\\'))
        typed = replaced(cli->arena, replaced(cli->arena, typed, "\\", ""), "%", "%%");
    const char *name = strrchr(typed, '/') ? strrchr(typed, '/') + 1 : typed;
    const char *folder =
        paths_expand_folder(submission, arena_substring(cli->arena, typed, name - typed), error);
    if (!folder)
        return false;
    const char *start = arena_text(cli->arena, submission->spec->launch->start_directory);
    *path = binary_of_string(paths_absolute(cli, replaced(cli->arena, start, "%", "%%"),
                                            arena_printf(cli->arena, "%s%s", folder, name)));
    return true;
}

bool slurm_finish_streams(struct submission *submission, GError **error)
{
    Waka__Launch *launch = submission->spec->launch;
    const char *errors = submission->error_path;
    if (errors ? !g_strcmp0(errors, submission->output_path) : !launch->error_path.len)
        launch->join = WAKA__LAUNCH__JOIN__JOIN_INTO_OUTPUT;
    else if (errors && submission->is_altering)
        launch->join = WAKA__LAUNCH__JOIN__JOIN_NONE;
    if (submission->script_path)
        launch->script_path = binary_of_string(
            paths_absolute(submission->cli, submission->cli->directory, submission->script_path));
    return resolve(submission, submission->input_path, &launch->input_path, error) &&
           resolve(submission, submission->output_path, &launch->output_path, error) &&
           resolve(submission, submission->error_path, &launch->error_path, error);
}

static void warn_if_closed(struct cli *cli, const char *folder)
{
    if (access(folder, W_OK) != 0)
        cli_warn(cli, "cannot write in %s: %s; the job will fail unless its node can", folder,
                 g_strerror(errno));
}

/* The node makes the folders whose names only it knows, such as `%j`, within this one. */
static void make_folder(const struct submission *submission, ProtobufCBinaryData pattern)
{
    struct cli *cli = submission->cli;
    Waka__JobSpec spec = *submission->spec;
    spec.user = (char *)cli->user;
    if (!pattern.len)
        return;
    const char *folder = job_fixed_folder(cli->arena, &spec, pattern);
    g_autoptr(GError) cause = NULL;
    if (!cli->make_folder(cli->data, folder, &cause))
        cli_warn(cli, "%s; the job will fail unless its node has that folder", cause->message);
    else if (access(arena_text(cli->arena, pattern), W_OK) != 0)
        warn_if_closed(cli, folder);
}

/* A mistyped --chdir is not made by the way. */
void slurm_make_folders(const struct submission *submission)
{
    const Waka__Launch *launch = submission->spec->launch;
    const char *start = arena_text(submission->cli->arena, launch->start_directory);
    if (submission->start_directory && !g_file_test(start, G_FILE_TEST_IS_DIR)) {
        cli_warn(submission->cli, "%s is no folder here; the job will fail unless its node has it",
                 start);
        return;
    }
    if (!launch->output_path.len)
        warn_if_closed(submission->cli, start);
    make_folder(submission, launch->output_path);
    make_folder(submission, launch->error_path);
}
