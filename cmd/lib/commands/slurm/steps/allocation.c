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

/* Only the SIGTERM at the job's end is meant for it. */
#define SESSION "trap '' HUP INT QUIT USR1 USR2 ALRM XCPU; read -r status; exit ${status:-1}"

static const struct exit_code refusals[] = {
    {STATUS(UNKNOWN_CLASS), 1,
     FAILED ": Invalid partition name specified: invalid partition specified"},
    {STATUS(UNSATISFIABLE), 1, FAILED ": Requested node configuration is not available"},
    {STATUS(QUEUE_FULL), 1, FAILED ": Job violates accounting/QOS policy"},
    {0},
};

static bool open_session(struct cli *cli, struct held_job *job, GError **error)
{
    job->session = stream_open(cli, job->id, "", REACH(SESSION), error);
    return job->session &&
           stream_put_command(job->session, (const char *[]){"/bin/sh", "-c", SESSION, NULL},
                              error) &&
           buffered_socket_write(&job->session->buffered, error);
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
    if (!submission->quiet)
        wait.notice =
            arena_printf(cli->arena, "job %" PRIu64 " queued and waiting for resources", job->id);
    g_autofree char *node = await_start(cli, job->id, wait, error);
    if (node && (!submission->spec->launch->interactive || open_session(cli, job, error)))
        return true;
    cancel_unattended(cli, job->id);
    g_clear_pointer(&job->session, stream_close);
    return fail_within(error, FAILED ": ");
}

bool allocation_enter(struct cli *cli, uint64_t id, GError **error)
{
    const Waka__StepSurvey *survey = steps_survey(cli, id, error);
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

bool allocation_release(struct cli *cli, struct held_job *job, int exit_status)
{
    g_autoptr(Stream) session = g_steal_pointer(&job->session);
    if (!session || session->ended)
        return false;
    stream_printf(session, PACKET_INPUT, "%d\n", exit_status);
    bool has_ended = streams_follow(cli, &session, 1, NO_FEED, NULL);
    return has_ended && session->exit_status == exit_status;
}
