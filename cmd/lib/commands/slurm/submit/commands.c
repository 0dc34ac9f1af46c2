/* sbatch: reads a job, sends it, and words a refusal as Slurm's clients expect. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/native/jobs/submit.h"
#include "cmd/lib/commands/slurm/style.h"
#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/submit/read_job.h"
#include "proto/base/idioms.h"
#include "sched/model/job.h"

#define STATUS(name) WAKA__STATUS__STATUS_##name
#define FAILED "Batch job submission failed"

static const struct exit_code refusals[] = {
    {STATUS(UNKNOWN_CLASS), 1,
     FAILED ": Invalid partition name specified: invalid partition specified"},
    {STATUS(UNSATISFIABLE), 1, FAILED ": Requested node configuration is not available"},
    {STATUS(NOT_FOUND), 1, FAILED ": Job dependency problem"},
    {STATUS(QUEUE_FULL), 1, FAILED ": Job violates accounting/QOS policy"},
    {STATUS(UNAVAILABLE), 1, FAILED ": Unable to contact slurm controller"},
    {STATUS(INVALID), 1, FAILED},
    {STATUS(DENIED), 1, FAILED},
    {STATUS(REFUSED), 1, FAILED},
    {0},
};

/* A name with no slash that is not in this folder is looked for on the PATH. */
static const char *find_script(struct cli *cli, const char *name)
{
    if (cli->is_simulated || strchr(name, '/') || g_file_test(name, G_FILE_TEST_EXISTS))
        return name;
    g_auto(GStrv) folders = g_strsplit(cli_getenv(cli, "PATH") ?: "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        const char *path = kept(cli, g_build_filename(*folder, name, NULL));
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return path;
    }
    return name;
}

bool slurm_check_clusters(struct submission *submission, GError **error)
{
    struct cli *cli = submission->cli;
    const char *names = slurm_reading(submission)->clusters;
    if (!names)
        return true;
    if (!cli_ask_time(cli, error))
        return false;
    for (char **name = submission_split(submission, names, ","); *name; name++)
        if (!g_ascii_strcasecmp(*name, cli->cluster_name ?: "") || g_str_equal(*name, "all"))
            return true;
    return fail(error, INVALID, "-M names %s, but the only cluster in reach is %s", names,
                cli->cluster_name ?: "");
}

static void show_reading(struct submission submission)
{
    struct cli to_errors = *submission.cli;
    to_errors.out = to_errors.err;
    submission.cli = &to_errors;
    submit_check_print(&submission);
}

bool slurm_test_submission(struct submission *submission, GError **error)
{
    struct cli *cli = submission->cli;
    const Waka__Submitted *answer = submit_ask(cli, submission->submit, error);
    if (!answer)
        return false;
    fprintf(cli->err,
            "%s: Job %" PRIu64 " would be accepted, using %" PRIu64 " processors in partition %s\n",
            cli->program, answer->id, job_size(answer->spec).procs,
            cli_one_line(cli, answer->spec->queue));
    return true;
}

static bool run_sbatch(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (g_strcmp0(*arguments->operands, ":") == 0)
        return slurm_fail_heterogeneous(error, "a : between options");
    if (arguments->n_operands)
        arguments->operands[0] = find_script(cli, *arguments->operands);
    struct submission submission;
    if (!read_job(&submission, cli, arguments, error))
        return false;
    const struct slurm_reading *reading = slurm_reading(&submission);
    if (reading->is_verbose)
        show_reading(submission);
    cli->exit_codes = refusals;
    if (!slurm_check_clusters(&submission, error))
        return false;
    return (submission.submit.test_only ? slurm_test_submission : submit_send)(&submission, error);
}

const struct command slurm_submit_commands[] = {
    {"sbatch", "[SCRIPT [ARGUMENT...]]", "Submit a job, as in Slurm",
     "The script is the operand or standard input, and is copied at once. Its #SBATCH lines, up "
     "to\n"
     "the first command, hold options too. Variables such as SBATCH_ACCOUNT override them, and\n"
     "the command line overrides both. `waka dialects` lists the options that are warned of or\n"
     "refused.",
     "sbatch -n 16 -t 2:00:00 --mem-per-cpu 2G job.sh\n"
     "sbatch --array 0-99%10 -o logs/%A_%a.out job.sh\n"
     "sbatch -d afterok:$(sbatch --parsable first.sh) --wrap 'make report'",
     (const struct option_spec[]){{'h', "help"}, {0}}, COMMAND_RUNS_OPERANDS, run_sbatch,
     &slurm_dialect, submit_options, .style = &slurm_job_style},
    {0},
};
