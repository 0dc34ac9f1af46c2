/* qalter and `waka alter`. */
#include "cmd/waka/jobs/jobs.h"
#include "cmd/waka/jobs/submission.h"

static bool alter_job(struct cli *cli, uint64_t id, const struct arguments *arguments,
                      GError **error)
{
    const Waka__Job *job = fetch_job(cli, id, error);
    if (!job)
        return false;
    if (!job->spec->launch)
        return fail(error, DENIED, "altering another user's job needs ADMIN2");
    struct submission submission;
    if (!submission_revise(&submission, cli, job->spec, arguments, error))
        return false;
    Waka__Alter alter = WAKA__ALTER__INIT;
    alter.id = id;
    alter.spec = submission.spec;
    alter.dependencies = submission.request.dependencies;
    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    oneof_set(&request, alter, &alter);
    return cli_ask(cli, job, &request, error);
}

/* Torque's -h sets the holds that it names, or with n lifts the user's. */
static bool change_holds(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct given_option given = {&(struct option_spec){'h'}, option_value(arguments, "h")};
    struct arguments holds = {&given, 1, arguments->operands, arguments->n_operands};
    if (!g_str_equal(given.value, "n"))
        return run_qhold(cli, &holds, error);
    given.value = "u";
    return run_qrls(cli, &holds, error);
}

bool run_alter(struct cli *cli, const struct arguments *arguments, GError **error)
{
    size_t count;
    const uint64_t *ids = parse_job_ids(cli, arguments->operands, &count, error);
    if (!ids)
        return false;
    if (!arguments->n_options)
        return fail_usage(error, "say what to change, as with -l walltime=2:00:00");
    bool holds = option_given(arguments, "h");
    for (size_t i = 0; i < count && arguments->n_options > holds; i++) {
        g_autoptr(GError) cause = NULL;
        if (!alter_job(cli, ids[i], arguments, &cause) &&
            !carry_on_after(cli, (struct choice){ids[i]}, cause, error))
            return false;
    }
    return !holds || change_holds(cli, arguments, error);
}
