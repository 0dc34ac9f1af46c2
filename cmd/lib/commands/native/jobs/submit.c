/* Submitting a job, under any dialect's command: read it, send it, reply, and perhaps wait. */
#include "cmd/lib/commands/native/jobs/submit.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/wait.h"
#include "cmd/lib/commands/native/tasks/tasks.h"
#include "cmd/lib/submit/paths.h"
#include "cmd/lib/submit/read_job.h"
#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"

enum {
    SHELL_SIGNALLED = 128
};

/* Exits as a shell would have, or with 1 if the job failed and has no status of its own. */
static bool report_end(const struct submission *submission, const Waka__Job *job, GError **error)
{
    int status = job->status->exit_status;
    wait_report_if_failed(submission->cli, job);
    if (status > 0)
        submission->cli->exit_status =
            status > RUN_SIGNALLED ? status - RUN_SIGNALLED + SHELL_SIGNALLED : status;
    return true;
}

const char *submit_reply_full_id(const struct submission *submission, uint64_t id)
{
    return submission->terse ? arena_printf(submission->cli->arena, "%s", job_label(id).text)
                             : describe_id(submission->cli, id, submission->spec->array);
}

/* The job's dialect if a command of this name is its alone, and else the command's. */
static const struct dialect *replying_dialect(const struct submission *submission)
{
    const struct dialect *own = submission->cli->command->dialect;
    const struct dialect *jobs = submission->dialect;
    return !jobs->claims && g_str_equal(jobs->command, own->command) ? jobs : own;
}

static void reply_with_id(struct cli *cli, const struct submission *submission, uint64_t id)
{
    __auto_type reply = replying_dialect(submission)->reply ?: cli->command->dialect->reply;
    g_assert(reply);
    if (cli->json)
        cli_print_json(cli, json_pack("{sI ss}", "id", (json_int_t)id, "full_id",
                                      describe_id(cli, id, submission->spec->array)));
    else if (!submission->quiet)
        cli_print(cli, "%s\n", reply(submission, id));
}

/* Sets `*fitted` to a copy. Returns whether the job loses anything by it. */
static bool fit_first_format(struct cli *cli, const Waka__JobSpec *spec, Waka__JobSpec **fitted,
                             struct job_fit *fit)
{
    *fitted = arena_hold(cli->arena, message_copy(spec));
    *fit = job_fields_fit_format(cli->arena, *fitted, 1);
    return !cli->is_simulated && (fit->n_warnings || fit->refused);
}

static bool refuse_format(const char *feature, uint32_t format, GError **error)
{
    return fail(error, WRONG_STATE,
                "%s needs format %u, which the cluster has once it is upgraded and "
                "`waka cluster finalize` has been run",
                feature, format);
}

bool submit_fit_cluster(struct cli *cli, Waka__JobSpec **spec, GError **error)
{
    Waka__JobSpec *fitted;
    struct job_fit fit;
    if (!fit_first_format(cli, *spec, &fitted, &fit))
        return true;
    const Waka__Reply *reply = cli_ask_verb(cli, cluster, status, NOTHING, error);
    if (!reply || reply->cluster->status->format >= fit.format)
        return reply;
    for (size_t i = 0; i < fit.n_warnings; i++)
        cli_warn(cli, "%s", fit.warnings[i]);
    *spec = fitted;
    return !fit.refused || refuse_format(fit.refused, fit.format, error);
}

/* -hold_jid_ad waited for whole arrays in 0.1.0, and does so until the upgrade is finalized. */
bool submit_fit_dependencies(struct cli *cli, Waka__Dependencies *wanted, GError **error)
{
    if (cli->is_simulated || !job_dependencies_beyond_format_1(wanted))
        return true;
    const Waka__Reply *reply = cli_ask_verb(cli, cluster, status, NOTHING, error);
    if (!reply || reply->cluster->status->format >= 2)
        return reply;
    for (size_t i = 0; i < wanted->n_names_by_index; i++)
        arena_append(cli->arena, wanted, names, wanted->names_by_index[i]);
    wanted->n_names_by_index = 0;
    const char *feature = job_dependencies_beyond_format_1(wanted);
    return !feature || refuse_format(feature, 2, error);
}

static const Waka__Submitted *ask(struct cli *cli, Waka__Submit *submit, GError **error)
{
    const Waka__Reply *reply = cli_ask_verb(cli, job, submit, submit, error);
    return reply ? reply->job->submit : NULL;
}

/* Sends the job again if the refusal was for something that it can do without. */
static const Waka__Submitted *ask_after_refusal(struct cli *cli, Waka__Submit submit,
                                                GError *refusal, GError **error)
{
    const Waka__JobSpec *spec = submit.spec;
    bool had_newer_dependencies = job_dependencies_beyond_format_1(submit.dependencies);
    bool may_be_for_format = error_status(refusal) == WAKA__STATUS__STATUS_INVALID ||
                             error_status(refusal) == WAKA__STATUS__STATUS_WRONG_STATE;
    if (may_be_for_format && !(submit_fit_cluster(cli, &submit.spec, error) &&
                               submit_fit_dependencies(cli, submit.dependencies, error)))
        return NULL;
    if (submit.spec != spec ||
        (had_newer_dependencies && !job_dependencies_beyond_format_1(submit.dependencies)))
        return ask(cli, &submit, error);
    g_propagate_error(error, g_error_copy(refusal));
    return NULL;
}

/* Only after a refusal is the cluster asked for its format, so a submission is one round trip. */
const Waka__Submitted *submit_ask(struct cli *cli, Waka__Submit submit, GError **error)
{
    Waka__JobSpec *fitted;
    if (!fit_first_format(cli, submit.spec, &fitted, &(struct job_fit){0}) &&
        !job_dependencies_beyond_format_1(submit.dependencies))
        return ask(cli, &submit, error);
    Waka__Submit guarded = submit;
    guarded.format_2_spec = g_steal_pointer(&guarded.spec);
    g_autoptr(GError) refusal = NULL;
    return ask(cli, &guarded, &refusal) ?: ask_after_refusal(cli, submit, refusal, error);
}

bool submit_send(struct submission *submission, GError **error)
{
    struct cli *cli = submission->cli;
    if (submission->only_checks || submission->submit.test_only) {
        submit_check_print(submission);
        return true;
    }
    bool interactive = submission->spec->launch->interactive;
    if (interactive ? !check_terminal(cli, error) : !paths_make_folders(submission, error))
        return false;
    if (submission->cancels_if_interrupted && cli->was_interrupted)
        cli->was_interrupted(cli->data);
    const Waka__Submitted *answer = submit_ask(cli, submission->submit, error);
    if (!answer)
        return false;
    uint64_t id = answer->id;
    if (interactive)
        return attend_job(cli, id, submission->session, error);
    reply_with_id(cli, submission, id);
    if (!submission->waits)
        return true;
    const Waka__Job *job = wait_for_job(cli, id, submission->cancels_if_interrupted, error);
    return job && (replying_dialect(submission)->report_end ?: report_end)(submission, job, error);
}

const struct option_spec *submit_options(const struct cli *cli, const struct command *command)
{
    return dialect_options(cli, command->dialect, NULL, 0, command->options);
}

bool run_submit(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct submission submission;
    if (!read_job(&submission, cli, arguments, error))
        return false;
    cli->exit_codes = replying_dialect(&submission)->exit_codes ?: cli->exit_codes;
    return submit_send(&submission, error);
}
