/* srun, and `waka run`: finds or gets a job, and runs one step in it. */
#include "cmd/lib/commands/native/tasks/tasks.h"
#include "cmd/lib/commands/slurm/steps/allocation.h"
#include "cmd/lib/commands/slurm/steps/steps.h"
#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "cmd/lib/submit/read_job.h"
#include "proto/base/idioms.h"

static bool parse_one_job(struct cli *cli, const char *text, uint64_t *id, GError **error)
{
    GArray *ids = arena_items(cli->arena, struct slurm_id);
    if (!slurm_ids_parse(cli->arena, text, ids, error))
        return false;
    const struct slurm_id *first = (struct slurm_id *)ids->data;
    if (ids->len != 1 || first->indices)
        return fail_usage(error, "'%s' is not one job's id", text);
    *id = first->job;
    return true;
}

/* 0 outside a job. A member goes by its index, since only the leader knows its plain id. To srun, a
 * script that has unset SLURM_JOB_ID is outside. */
static bool find_enclosing_job(struct cli *cli, uint64_t *id, GError **error)
{
    const char *plain = cli_getenv(cli, "SLURM_JOB_ID") ?: cli_getenv(cli, "SLURM_JOBID");
    const char *array = cli_getenv(cli, "SLURM_ARRAY_JOB_ID");
    const char *index = cli_getenv(cli, "SLURM_ARRAY_TASK_ID");
    if (plain && *plain)
        return parse_one_job(
            cli, array && index ? arena_printf(cli->arena, "%s_%s", array, index) : plain, id,
            error);
    return !cli_getenv(cli, "PBS_JOBID") || task_job_id(cli, NULL, id, error);
}

static bool run_step(struct submission *submission, const struct arguments *arguments,
                     struct step_call *call, bool has_own_job, GError **error)
{
    struct cli *cli = submission->cli;
    call->job_label = slurm_job_id(cli->arena, call->job);
    call->is_quiet = submission->quiet;
    call->request->shape = step_shape_read(submission, arguments, has_own_job, error);
    step_command_finish(submission, arguments, call->job_label, call->request->command);
    return call->request->shape && step_run(cli, call, error);
}

static bool run_in_own_job(struct cli *cli, const struct arguments *arguments,
                           struct step_call *call, GError **error)
{
    struct submission submission;
    struct held_job job;
    if (!read_job(&submission, cli, arguments, error))
        return false;
    if (submission.submit.test_only)
        return slurm_test_submission(&submission, error);
    if (!allocation_get(&submission, arguments, &job, error))
        return false;
    call->job = job.id;
    call->request->command->limit_s = 0; /* It is the job's. */
    bool has_run = run_step(&submission, arguments, call, true, error);
    if (!allocation_release(cli, &job, has_run ? cli->exit_status : EXIT_REFUSED))
        tell_why_ended(cli, job.id);
    return has_run;
}

static bool run_in_job(struct cli *cli, const struct arguments *arguments, struct step_call *call,
                       bool is_inside, GError **error)
{
    struct submission submission;
    submission_begin(&submission, cli, &srun_dialect);
    if (!submission_apply(&submission, arguments, 0, error) ||
        !read_immediate(arguments, &call->request->patience_ms, error))
        return false;
    if (submission.submit.test_only)
        return fail_usage(error, "--test-only is for a job, and this would be a step");
    return (is_inside || allocation_enter(cli, call->job, error)) &&
           run_step(&submission, arguments, call, false, error);
}

static bool check_program(const struct arguments *arguments, GError **error)
{
    for (size_t i = 0; i < arguments->n_operands; i++)
        if (g_str_equal(arguments->operands[i], ":"))
            return slurm_fail_heterogeneous(error, "a : between commands");
    return arguments->n_operands || fail(error, INVALID, "No command given to execute.");
}

bool run_srun(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (g_strcmp0(option_value(arguments, "mpi"), "list") == 0) {
        cli_print(cli, "MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\n");
        return true;
    }
    struct step_call call = {.request = arena_message(cli->arena, waka__step_request)};
    uint64_t enclosing = 0;
    const char *chosen = option_value(arguments, "jobid");
    if (!check_program(arguments, error) || !step_command_read(cli, arguments, &call, error) ||
        !find_enclosing_job(cli, &enclosing, error) ||
        (chosen && !parse_one_job(cli, chosen, &call.job, error)))
        return false;
    if (!chosen || g_strcmp0(chosen, cli_getenv(cli, "SLURM_JOB_ID")) == 0)
        call.job = enclosing;
    return call.job ? run_in_job(cli, arguments, &call, call.job == enclosing, error)
                    : run_in_own_job(cli, arguments, &call, error);
}
