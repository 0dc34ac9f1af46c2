/* What makes a job Grid Engine's: its defaults, its files of default options, and what its qsub
 * prints. */
#include "cmd/lib/commands/gridengine/dialect.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/listing.h"
#include "cmd/lib/submit/directives.h"
#include "proto/base/exit_status.h"
#include "sched/text/units.h"

enum {
    /* How long a job with only a soft limit on time runs on after its warning. */
    SOFT_LIMIT_GRACE_S = 60
};

/* The site's, the user's and the directory's. A later one overrides. */
static bool read_default_requests(struct submission *submission, GError **error)
{
    struct cli *cli = submission->cli;
    const char *root = cli_getenv(cli, "SGE_ROOT"), *home = cli_getenv(cli, "HOME");
    const char *paths[] = {
        root ? arena_printf(cli->arena, "%s/%s/common/sge_request", root,
                            cli_getenv(cli, "SGE_CELL") ?: "default")
             : NULL,
        home && !g_str_equal(home, cli->directory)
            ? arena_printf(cli->arena, "%s/.sge_request", home)
            : NULL,
        ".sge_request",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        GBytes *text = paths[i] ? cli_read(cli, paths[i], JOB_SCRIPT_BYTES_MAX, NULL) : NULL;
        if (text && !directives_read_options(submission, paths[i], text, error))
            return false;
    }
    return true;
}

static bool finish(struct submission *submission, GError **error)
{
    const struct gridengine_reading *reading = gridengine_reading(submission);
    Waka__JobSpec *spec = submission->spec;
    if (reading->project && reading->account && !g_str_equal(reading->project, reading->account))
        submission_warn_no_effect(submission, "-A", "a job has one account, and -P names it");
    if (reading->project || reading->account)
        spec->account = (char *)(reading->project ?: reading->account);
    const Waka__ResourceRequest *request = submission->request;
    if (!submission->is_altering && submission->dialect == &gridengine_dialect &&
        request->tasks > 1 && request->per_node && request->per_node->n_gres)
        cli_warn(submission->cli,
                 "each of the %u slots gets the GPUs, as they may be on any nodes; with -pe smp "
                 "they are for the job",
                 request->tasks);
    if (spec->soft_walltime_s && !spec->walltime_s)
        spec->walltime_s = MIN(spec->soft_walltime_s + SOFT_LIMIT_GRACE_S, G_MAXUINT32);
    return true;
}

/* It adds no index to a path that it was given. */
static bool path_is_complete(const char *path)
{
    return true;
}

static const char *reply(const struct submission *submission, uint64_t id)
{
    struct arena *arena = submission->cli->arena;
    const Waka__ArraySpec *array = submission->spec->array;
    const struct gridengine_reading *reading = submission->dialect_data;
    const char *label = arena_printf(arena, "%" PRIu64, id);
    if (array && reading->last_task)
        label = arena_printf(arena, "%s.%u-%s:%u", label,
                             array_index_at(array, array->places->bounds[0]), reading->last_task,
                             array->step);
    return submission->terse ? label
                             : arena_printf(arena, "Your job%s %s (\"%s\") has been submitted",
                                            array ? "-array" : "", label, submission->spec->name);
}

/* qsub exits with the first failing task's own status, or with 1 if it had none. */
static bool report_task(struct cli *cli, const Waka__Job *job, void *is_terse, GError **error)
{
    int status = job->status->exit_status;
    const char *label =
        job_is_member(job->id)
            ? arena_printf(cli->arena, "%" PRIu64 ".%u", job_number(job->id), job_index(job->id))
            : arena_printf(cli->arena, "%" PRIu64, job->id);
    const char *signal_name = status > RUN_SIGNALLED ? sigabbrev_np(status - RUN_SIGNALLED) : NULL;
    if (!status && !*(const bool *)is_terse)
        cli_print(cli, "Job %s exited with exit code 0.\n", label);
    else if (status > 0 && status < RUN_SIGNALLED)
        fprintf(cli->err, "Job %s exited with exit code %d.\n", label, status);
    else if (signal_name && job->status->attempt)
        fprintf(cli->err, "Job %s exited because of signal SIG%s\n", label, signal_name);
    else if (status)
        fprintf(cli->err, "Job %s failed: %s\n", label, cli_one_line(cli, job->status->note));
    return true;
}

static bool report_end(const struct submission *submission, const Waka__Job *job, GError **error)
{
    int status = job->status->exit_status;
    submission->cli->exit_status = status >= 0 && status < RUN_SIGNALLED ? status : 1;
    return listing_visit_members(submission->cli, job, report_task, (void *)&submission->terse,
                                 error);
}

/* Its memory is for each slot. */
static const char *request_text(struct arena *arena, struct request_size size, bool with_procs)
{
    g_autofree char *walltime = duration_format_hours(size.walltime_s);
    g_autoptr(GString) list = g_string_new(NULL);
    if (size.walltime_s)
        g_string_append_printf(list, ",h_rt=%s", walltime);
    if (size.memory_mb)
        g_string_append_printf(list, ",h_vmem=%" PRIu64 "M",
                               (size.memory_mb - 1) / MAX(size.procs, 1) + 1);
    const char *slots = with_procs ? arena_printf(arena, "-pe smp %" PRIu64 " ", size.procs) : "";
    return arena_printf(arena, "%s-l %s", slots, list->str + (list->len > 0));
}

const struct dialect gridengine_dialect = {
    .name = "grid engine",
    .title = "Grid Engine",
    .stored_as = DIALECT(GRID_ENGINE),
    .prefix = "#$",
    .directives_anywhere = true,
    .options = gridengine_options,
    .resources = gridengine_resources,
    .claims = gridengine_claims,
    .begin = read_default_requests,
    .finish = finish,
    .request_text = request_text,
    .reads_profile = true,
    .command_needs_shell = true,
    .paths_follow_start = true,
    .path_is_complete = path_is_complete,
    .variables = &gridengine_variables,
    .command = "qsub",
    .alter_command = "waka gridengine qalter",
    .reply = reply,
    .report_end = report_end,
    .other_commands =
        (const char *const[]){"waka gridengine qstat", "waka gridengine qdel", "qacct", NULL},
};
