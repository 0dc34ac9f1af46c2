/* What makes a job Slurm's: its defaults, and what sbatch prints. */
#include "cmd/lib/commands/slurm/submit/dialect.h"

#include <inttypes.h>

#include "cmd/lib/commands/native/jobs/listing.h"
#include "cmd/lib/commands/slurm/text/times.h"
#include "proto/base/exit_status.h"

static bool read_variables(struct submission *submission, GError **error)
{
    struct slurm_reading *reading = slurm_reading(submission);
    const char *clusters = cli_getenv(submission->cli, "SLURM_CLUSTERS");
    reading->clusters = clusters && *clusters ? clusters : reading->clusters;
    return slurm_apply_variables(submission, "SBATCH_", error);
}

static bool finish(struct submission *submission, GError **error)
{
    if (!slurm_finish_geometry(submission, error))
        return false;
    if (submission->is_altering)
        return true;
    slurm_finish_timing(submission);
    return slurm_finish_environment(submission, error);
}

static const char *reply(const struct submission *submission, uint64_t id)
{
    struct arena *arena = submission->cli->arena;
    const struct slurm_reading *reading = submission->dialect_data;
    const char *cluster = reading->clusters ? submission->cli->cluster_name : NULL;
    const char *text =
        arena_printf(arena, "%s%" PRIu64, reading->is_parsable ? "" : "Submitted batch job ", id);
    if (!cluster)
        return text;
    return arena_printf(arena, "%s%s%s", text, reading->is_parsable ? ";" : " on cluster ",
                        cluster);
}

static bool note_exit_status(struct cli *cli, const Waka__Job *job, void *highest, GError **error)
{
    int status = job->status->exit_status;
    *(int *)highest = MAX(*(int *)highest, status >= 0 && status < RUN_SIGNALLED ? status : 1);
    return true;
}

/* The job's own status, or 1 if it had none; of an array, the highest. Why a script never began is
 * said, since it may be in no file. */
static bool report_end(const struct submission *submission, const Waka__Job *job, GError **error)
{
    struct cli *cli = submission->cli;
    int highest = 0, status = job->status->exit_status;
    if (status == RUN_NO_OUTPUT || status == RUN_NOT_STARTED)
        cli_complain(cli, arena_printf(cli->arena, "job %" PRIu64 " did not run: %s", job->id,
                                       job->status->note));
    note_exit_status(cli, job, &highest, error);
    bool is_whole = !status || listing_visit_members(cli, job, note_exit_status, &highest, error);
    cli->exit_status = highest;
    return is_whole;
}

static const char *request_text(struct arena *arena, struct request_size size, bool with_procs)
{
    g_autoptr(GString) words = g_string_new(NULL);
    if (with_procs)
        g_string_append_printf(words, " --cpus-per-task=%" PRIu64, size.procs);
    if (with_procs && size.gpus)
        g_string_append_printf(words, " --gpus=%" PRIu64, size.gpus);
    if (size.walltime_s)
        g_string_append_printf(words, " --time=%s", slurm_duration(arena, size.walltime_s));
    if (size.memory_mb && with_procs)
        g_string_append_printf(words, " --mem=%" PRIu64 "M", size.memory_mb);
    else if (size.memory_mb)
        g_string_append_printf(words, " --mem-per-cpu=%" PRIu64 "M",
                               (size.memory_mb - 1) / MAX(size.procs, 1) + 1);
    return arena_printf(arena, "%s", words->str + (words->len > 0));
}

const struct dialect slurm_dialect = {
    .name = "slurm",
    .title = "Slurm",
    .stored_as = DIALECT(SLURM),
    .prefix = SLURM_PREFIX,
    .read_directives = slurm_read_directives,
    .options = slurm_options,
    .keeps_command_line = true,
    .read_variables = read_variables,
    .finish = finish,
    .request_text = request_text,
    .name_of_input = "sbatch",
    .starts_where_submitted = true,
    .exports_environment = true,
    .paths_follow_start = true,
    .finish_streams = slurm_finish_streams,
    .make_folders = slurm_make_folders,
    .variables = &slurm_variables,
    .command = "sbatch",
    .reply = reply,
    .report_end = report_end,
    .other_commands = (const char *const[]){"squeue", "sinfo", "scancel", "scontrol", "sacct",
                                            "sstat", "sprio", "sshare", "sacctmgr", "sdiag", NULL},
};
