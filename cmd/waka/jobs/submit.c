/* `waka submit`, qsub and msub. */
#include "cmd/waka/jobs/jobs.h"
#include "cmd/waka/jobs/submission.h"
#include "cmd/waka/tasks/tasks.h"

static bool send_submission(struct cli *cli, struct submission *submission, GError **error)
{
    bool interactive = submission->spec->launch->interactive;
    if (interactive && !check_terminal(cli, error))
        return false;
    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    oneof_set(&request, submit, &submission->request);
    const Waka__Reply *reply = cli_ask(cli, job, &request, error);
    if (!reply)
        return false;
    uint64_t id = reply->job->submit->id;
    if (interactive)
        return attend_job(cli, id, submission->command, error);
    const char *full = full_id(cli, id, submission->spec->array);
    if (cli->json)
        cli_print_json(cli, json_pack("{sI ss}", "id", (json_int_t)id, "full_id", full));
    else if (!submission->quiet)
        cli_print(cli, "%s\n", submission->terse ? job_label(id).text : full);
    return !submission->waits || wait_for_jobs(cli, &id, 1, error);
}

bool run_submit(struct cli *cli, const struct arguments *arguments, GError **error)
{
    static const char *const prefixes[] = {"#PBS", "#MSUB", NULL};
    struct submission submission;
    if (!submission_read(&submission, cli, arguments, prefixes, error))
        return false;
    if (!option_given(arguments, "check"))
        return send_submission(cli, &submission, error);
    submission_print(&submission);
    return true;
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
