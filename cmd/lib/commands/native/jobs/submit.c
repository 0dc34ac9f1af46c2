/* `waka submit`, qsub and msub. */
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/tasks/tasks.h"
#include "cmd/lib/submit/submission.h"
#include "proto/base/exit_status.h"

enum {
    SHELL_SIGNALLED = 128
};

/* Exits as a shell would have, or with 1 if the job failed and has no status of its own. */
static bool wait_for_status(struct cli *cli, uint64_t id, GError **error)
{
    if (!wait_for_jobs(cli, (uint64_t[]){id}, 1, error))
        return false;
    const Waka__Job *job = cli->exit_status ? fetch_job(cli, id, NULL) : NULL;
    int status = job ? job->status->exit_status : 0;
    if (status > 0)
        cli->exit_status =
            status > RUN_SIGNALLED ? status - RUN_SIGNALLED + SHELL_SIGNALLED : status;
    return true;
}

static bool send_submission(struct cli *cli, struct submission *submission, GError **error)
{
    if (submission->only_checks) {
        submission_print(submission);
        return true;
    }
    bool interactive = submission->spec->launch->interactive;
    if (interactive ? !check_terminal(cli, error) : !paths_make_folders(submission, error))
        return false;
    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    oneof_set(&request, submit, &submission->request);
    const Waka__Reply *reply = cli_ask(cli, job, &request, error);
    if (!reply)
        return false;
    uint64_t id = reply->job->submit->id;
    if (interactive)
        return attend_job(cli, id, submission->session, error);
    const char *full = full_id(cli, id, submission->spec->array);
    if (cli->json)
        cli_print_json(cli, json_pack("{sI ss}", "id", (json_int_t)id, "full_id", full));
    else if (!submission->quiet)
        cli_print(cli, "%s\n", submission->terse ? job_label(id).text : full);
    return !submission->waits || wait_for_status(cli, id, error);
}

bool run_submit(struct cli *cli, const struct arguments *arguments, GError **error)
{
    static const char *const prefixes[] = {"#PBS", "#MSUB", NULL};
    struct submission submission;
    return submission_read(&submission, cli, arguments, prefixes, error) &&
           send_submission(cli, &submission, error);
}

bool run_qsub(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *const prefixes[] = {cli_getenv(cli, "PBS_DPREFIX") ?: "#PBS", NULL};
    struct submission submission;
    return submission_read(&submission, cli, arguments, prefixes, error) &&
           send_submission(cli, &submission, error);
}

bool run_msub(struct cli *cli, const struct arguments *arguments, GError **error)
{
    static const char *const prefixes[] = {"#MSUB", "#PBS", NULL};
    struct submission submission;
    if (!submission_read(&submission, cli, arguments, prefixes, error))
        return false;
    submission.terse = true;
    return send_submission(cli, &submission, error);
}
