#include "cmd/lib/commands/slurm/steps/allocation.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/native/jobs/submit.h"
#include "cmd/lib/commands/native/tasks/tasks.h"
#include "cmd/lib/commands/slurm/steps/steps.h"
#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "proto/base/idioms.h"

#define STATUS(name) WAKA__STATUS__STATUS_##name
#define FAILED "Unable to allocate resources"

static const struct exit_code refusals[] = {
    {STATUS(UNKNOWN_CLASS), 1,
     FAILED ": Invalid partition name specified: invalid partition specified"},
    {STATUS(UNSATISFIABLE), 1, FAILED ": Requested node configuration is not available"},
    {STATUS(QUEUE_FULL), 1, FAILED ": Job violates accounting/QOS policy"},
    {0},
};

static bool take_variables(struct cli *cli, const Waka__StepSurvey *survey)
{
    if (!survey)
        return false;
    char **environment = job_variables_remove(g_strdupv(cli->environment));
    ProtobufCBinaryData entries = survey->environment;
    for (size_t at = 0, length; at < entries.len; at += length + 1) {
        length = strnlen((const char *)entries.data + at, entries.len - at);
        char *value = arena_substring(cli->arena, (const char *)entries.data + at, length);
        const char *name = strsep(&value, "=");
        environment = g_environ_setenv(environment, name, value ?: "", true);
    }
    cli->environment = arena_words(cli->arena, environment);
    return true;
}

bool allocation_get(struct submission *submission, const struct arguments *arguments,
                    struct held_job *job, GError **error)
{
    struct cli *cli = submission->cli;
    struct start_wait wait = {0};
    if (!read_immediate(arguments, &wait.patience_ms, error) ||
        !slurm_check_clusters(submission, error))
        return false;
    const struct exit_code *exit_codes = cli->exit_codes;
    cli->exit_codes = refusals;
    const Waka__Submitted *answer = submit_ask(cli, submission->submit, error);
    if (!answer)
        return false;
    cli->exit_codes = exit_codes;
    *job = (struct held_job){answer->id};
    const char *path = slurm_reading(submission)->path;
    if (path)
        cli->environment = arena_words(
            cli->arena, g_environ_setenv(g_strdupv(cli->environment), "PATH", path, true));
    if (!submission->quiet)
        wait.notice =
            arena_printf(cli->arena, "job %" PRIu64 " queued and waiting for resources", job->id);
    g_autofree char *node = await_start(cli, job->id, wait, error);
    if (node)
        job->stream =
            stream_open_steps(cli, job->id,
                              option_given(arguments, "no-shell") ? step_message(keeps_job, true)
                                                                  : step_message(holds_job, true),
                              error);
    if (take_variables(cli, steps_read_survey(cli, job->stream, error)))
        return true;
    cancel_unattended(cli, job->id);
    g_clear_pointer(&job->stream, stream_close);
    return fail_within(error, FAILED ": ");
}

bool allocation_enter(struct cli *cli, uint64_t id, GError **error)
{
    return take_variables(cli, steps_survey(cli, id, error));
}

bool allocation_renew(struct cli *cli, struct held_job *job)
{
    if (buffered_socket_read(&job->stream->buffered, NULL))
        return true;
    stream_close(job->stream);
    job->stream = stream_open_steps(cli, job->id, step_message(holds_job, true), NULL);
    return job->stream != NULL;
}

bool allocation_release(struct cli *cli, struct held_job *job, int exit_status)
{
    g_autoptr(Stream) hold = g_steal_pointer(&job->stream);
    g_autoptr(Stream) release =
        hold ? stream_open_steps(cli, job->id, step_message(releases_job, exit_status), NULL)
             : NULL;
    return release != NULL;
}
