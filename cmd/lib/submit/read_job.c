/* The steps of reading a job, in order:
 *
 * 1. The dispatcher has split the command line by the options of the command's own dialect. If it
 *    holds an option that only another dialect has, that one claims it, and it is split again.
 * 2. The few options that say where the script is are applied, and the script is read.
 * 3. Unless the job was claimed, the script's directives settle its dialect. They are applied.
 * 4. The dialect's variables and then the command line are applied, and so override them.
 * 5. The dialect's defaults fill the gaps, and the request becomes chunks.
 *
 * In `qsub -P lab a.sh`, nothing claims the job. If a.sh has `#$` lines it is Grid Engine's, and -P
 * is a project. Otherwise it is Torque's, and -P, which names another user, is refused. */
#include "cmd/lib/submit/read_job.h"

#include <string.h>

#include "cmd/lib/cli/registry.h"
#include "cmd/lib/submit/directives.h"
#include "cmd/lib/submit/environment.h"
#include "cmd/lib/submit/operands.h"
#include "cmd/lib/submit/paths.h"
#include "cmd/lib/submit/resources.h"
#include "sched/model/job_fields.h"
#include "sched/model/job_request.h"

struct command_line {
    const struct dialect *dialect;
    struct arguments arguments;
};

/* The command's own options still work, where the other dialect has none of the same spelling. */
static bool split_again(struct cli *cli, struct command_line *line, const struct dialect *dialect,
                        GError **error)
{
    if (!dialect || !dialect->claims || dialect == line->dialect)
        return true;
    line->dialect = dialect;
    return arguments_parse(cli->arena,
                           dialect_options(cli, dialect, cli->command->dialect, 0, NULL),
                           common_options(cli->arena, cli->command), line->arguments.words,
                           OPTIONS_FIRST, &line->arguments, error);
}

/* Every user sees a name, so that of a command line leaves out its arguments. */
static char *default_name(struct cli *cli, const char *operand, bool is_command)
{
    if (!operand)
        return (char *)(cli->command->dialect->name_of_input ?: "STDIN");
    g_autofree char *path = g_strndup(operand, strcspn(operand, is_command ? " \t\n=" : ""));
    g_autofree char *base = g_path_get_basename(path);
    return (char *)cli_one_line(cli, base);
}

static bool read_script(struct submission *submission, const char *path, GError **error)
{
    bool is_interactive = submission->spec->launch->interactive;
    if (submission->is_command)
        return is_interactive || (path && *path)
                   ? dialect_begin(submission, error)
                   : fail_usage(error, "the command to run is missing");
    if (is_interactive && !path)
        return true; /* Nobody means to type a script. */
    if (submission->submit.script.len)
        return !path || fail(error, INVALID, "%s is one script too many: an option gave one", path);
    submission->script_path = path;
    GBytes *script = cli_read(submission->cli, path, JOB_SCRIPT_BYTES_MAX, error);
    if (!script || !directives_read(submission, path ?: "standard input", script, error))
        return false;
    /* It would succeed, and let the jobs that depend on it start. */
    if (path && !g_bytes_get_size(script) && !g_str_equal(path, "/dev/null"))
        return fail_usage(error, "%s is empty; for a job that does nothing, name /dev/null", path);
    resources_inherit(submission);
    return true;
}

static bool take_operands(struct submission *submission, struct command_line line, GError **error)
{
    struct arguments *arguments = &line.arguments;
    if (!submission->is_command &&
        !operands_take_options(submission, line.dialect, arguments, error))
        return false;
    if (submission->spec->launch->interactive) {
        submission->spec->not_rerunnable = true;
        operands_make_session(submission, arguments);
        return !submission->spec->array || fail_usage(error, "an array cannot be interactive");
    }
    if (submission->needs_session)
        return fail_usage(error, "-x needs -I");
    (submission->is_command ? operands_make_command : operands_give_script)(submission, arguments);
    return true;
}

static bool finish(struct submission *submission, GError **error)
{
    const struct dialect *dialect = submission->dialect;
    Waka__JobSpec *spec = submission->spec;
    if (spec->array && !spec->array->places)
        return fail_usage(error, "a limit on running members needs an array: -t FIRST-LAST%%LIMIT");
    spec->launch->dialect = dialect->stored_as ?: spec->launch->dialect;
    if (!resources_finish(submission, error) || !paths_finish_directories(submission, error) ||
        !paths_finish_streams(submission, error))
        return false;
    spec->request = submission->request;
    if (!job_request_expand(submission->cli->arena, spec, error))
        return as_usage_error(error);
    if (!waka__resource_request__get_packed_size(spec->request))
        spec->request = NULL;
    environment_finish(submission);
    return job_fields_validate(&submission->submit, error) || as_usage_error(error);
}

bool read_job(struct submission *submission, struct cli *cli, const struct arguments *arguments,
              GError **error)
{
    struct command_line line = {cli->command->dialect, *arguments};
    if (!line.dialect->keeps_command_line &&
        !split_again(cli, &line, dialect_claimant(cli, arguments), error))
        return false;
    submission_begin(submission, cli, line.dialect);
    submission->is_command = line.dialect->is_interactive;
    submission->spec->launch->interactive = line.dialect->is_interactive;
    if (!submission_apply(submission, &line.arguments, OPTION_EARLY, error))
        return false;

    const char *operand = *line.arguments.operands;
    const char *path = g_strcmp0(operand, "-") ? operand : NULL;
    if (!submission->default_name)
        submission->default_name = default_name(cli, path, submission->is_command);
    submission->spec->name = submission->default_name;
    bool runs_file = path && (!submission->is_command || strchr(path, '/'));
    return read_script(submission, path, error) &&
           (!submission->dialect->read_variables ||
            submission->dialect->read_variables(submission, error)) &&
           split_again(cli, &line, submission->dialect, error) &&
           submission_apply(submission, &line.arguments, 0, error) &&
           take_operands(submission, line, error) && finish(submission, error) &&
           (!runs_file || paths_check_script(submission, path, error));
}
