/* Which of its submitter's variables a job gets, and those that tell its steps of its options. */
#include <string.h>

#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/commands/slurm/submit/folders.h"
#include "cmd/lib/submit/environment.h"
#include "proto/base/job_settings.h"
#include "sched/model/job.h"

bool slurm_read_export(struct submission *submission, const char *value, GError **error)
{
    slurm_reading(submission)->export = *value ? value : NULL;
    return true;
}

/* A number is an open file. */
bool slurm_read_export_file(struct submission *submission, const char *value, GError **error)
{
    struct cli *cli = submission->cli;
    bool is_number = !value[strspn(value, G_CSET_DIGITS)];
    GBytes *file = cli_read(cli, is_number ? arena_printf(cli->arena, "/dev/fd/%s", value) : value,
                            JOB_ENVIRONMENT_BYTES_MAX, error);
    if (!file)
        return false;
    ProtobufCBinaryData entries = binary_of_bytes(file);
    for (size_t at = 0, length; at < entries.len; at += length + 1) {
        const char *start = (const char *)entries.data + at;
        length = strnlen(start, entries.len - at);
        char *entry = arena_substring(cli->arena, start, length);
        if (strchr(entry, '='))
            arena_append(cli->arena, submission, variables, entry);
    }
    submission->withholds_environment = true;
    return true;
}

bool slurm_read_get_user_env(struct submission *submission, const char *value, GError **error)
{
    submission->reads_profile = true;
    return true;
}

static void pass_slurms_own(struct submission *submission)
{
    struct cli *cli = submission->cli;
    g_auto(GStrv) environment = job_variables_remove(g_strdupv(cli->environment));
    for (char **entry = environment; entry && *entry; entry++)
        if (g_str_has_prefix(*entry, "SLURM_") && strchr(*entry, '='))
            arena_append(cli->arena, submission, variables, arena_printf(cli->arena, "%s", *entry));
}

static bool lists_keyword(struct submission *submission, const char *list, const char *keyword)
{
    for (const char *value; *list;) {
        const char *name = environment_next_variable(submission, &list, &value);
        if (!value && g_ascii_strcasecmp(name, keyword) == 0)
            return true;
    }
    return false;
}

/* Without ALL a job has its login profile in place of what is not named; with NIL, not even that. A
 * name that is not set is left out. */
static bool apply_export(struct submission *submission, const char *list, GError **error)
{
    if (!lists_keyword(submission, list, "ALL")) {
        submission->withholds_environment = true;
        submission->reads_profile |= !lists_keyword(submission, list, "NIL");
        pass_slurms_own(submission);
    }
    for (const char *rest = list, *value; *rest;) {
        const char *name = environment_next_variable(submission, &rest, &value);
        if (!*name && value)
            return fail_usage(error, "--export has a value with no name in '%s'", list);
        if (value || cli_getenv(submission->cli, name))
            environment_export(submission, name, value);
    }
    if (g_ascii_strcasecmp(list, "ALL") != 0)
        environment_add(submission, "SLURM_EXPORT_ENV", list);
    return true;
}

/* The folder in which Slurm's names are Waka's commands: this program's own, unless that package is
 * left out because the names belong to a live Slurm. NULL in a build that is not installed. */
static const char *folder_of_commands(struct cli *cli)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    const char *own = kept(cli, g_path_get_dirname(self ?: ""));
    g_autofree char *target = g_file_read_link(arena_printf(cli->arena, "%s/squeue", own), NULL);
    if (g_strcmp0(target, "waka") == 0)
        return own;
    const char *spare = kept(cli, g_canonicalize_filename(SPARE_NAMES_FROM_BINDIR, own));
    return g_file_test(spare, G_FILE_TEST_IS_DIR) ? spare : NULL;
}

static const char *path_of_job(const struct submission *submission)
{
    for (size_t i = submission->n_variables; i-- > 0;)
        if (g_str_has_prefix(submission->variables[i], "PATH="))
            return submission->variables[i] + strlen("PATH=");
    const char *own =
        submission->withholds_environment ? NULL : cli_getenv(submission->cli, "PATH");
    return own ?: JOB_DEFAULT_PATH;
}

/* Slurm's own srun would take the job's id for that of one of its jobs. NULL if the PATH is right.
 */
static const char *path_with_commands(struct submission *submission)
{
    struct cli *cli = submission->cli;
    const char *folder = cli->is_simulated ? NULL : folder_of_commands(cli);
    const char *path = path_of_job(submission);
    return folder && !g_strv_contains((const char *const *)submission_split(submission, path, ":"),
                                      folder)
               ? arena_printf(cli->arena, "%s:%s", folder, path)
               : NULL;
}

bool slurm_finish_environment(struct submission *submission, GError **error)
{
    const struct slurm_reading *reading = slurm_reading(submission);
    if (reading->export && !apply_export(submission, reading->export, error))
        return false;
    if (submission->reads_profile ||
        (reading->export && g_ascii_strcasecmp(reading->export, "ALL")))
        environment_add(submission, "SLURM_GET_USER_ENV", "1");
    if (!submission->only_checks) {
        const char *path = slurm_reading(submission)->path = path_with_commands(submission);
        if (path)
            environment_add(submission, "PATH", path);
        environment_add(submission, "SLURM_SUBMIT_HOST", submission->cli->host);
    }
    if (reading->dependency)
        environment_add(submission, "SLURM_JOB_DEPENDENCY", reading->dependency);
    if (submission->spec->launch->appends_output)
        environment_add(submission, "SLURM_OPEN_MODE", "a");
    return true;
}
