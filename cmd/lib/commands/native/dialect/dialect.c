/* `waka submit` and `waka alter`. They take the options and directives of qsub and msub, which is
 * why this folder is above those in the layers, and have defaults of their own. */
#include "cmd/lib/commands/native/dialect/dialect.h"

#include <string.h>

#include "cmd/lib/commands/maui/dialect.h"
#include "cmd/lib/commands/native/jobs/alter.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/submit.h"
#include "cmd/lib/submit/options.h"
#include "cmd/lib/submit/resources.h"
#include "sched/model/job_request.h"

/* Each of these options overrides only itself, unless the job has groups such as `nodes=2:ppn=8`.
 */
static void keep_shape(struct submission *submission)
{
    submission->inherits_shape &= submission->request->n_groups > 0;
}

static bool read_tasks(struct submission *submission, const char *value, GError **error)
{
    keep_shape(submission);
    resources_list(submission, "procs", NULL);
    return resources_read_tasks(submission, value, error);
}

static bool read_procs_per_task(struct submission *submission, const char *value, GError **error)
{
    keep_shape(submission);
    resources_list(submission, "ncpus", NULL);
    return resources_read_procs_per_task(submission, value, error);
}

static bool read_nodes(struct submission *submission, const char *value, GError **error)
{
    Waka__ResourceRequest *request = submission->request;
    const char *dash = strchr(value, '-');
    keep_shape(submission);
    resources_begin_shape(submission);
    return submission_read_count("--nodes", submission_before(submission, value, "-"),
                                 JOB_UNITS_MAX, &request->nodes_min, error) &&
           submission_read_count("--nodes", dash ? dash + 1 : value, JOB_UNITS_MAX,
                                 &request->nodes_max, error);
}

static bool read_memory_per_task(struct submission *submission, const char *value, GError **error)
{
    resources_forget_group_memory(submission);
    resources_forget_job_memory(submission);
    Waka__Resources *task =
        job_request_scope(submission->cli->arena, &submission->request->per_task);
    return resources_read_size(submission, value, &task->memory_mb, error);
}

static bool read_memory_per_node(struct submission *submission, const char *value, GError **error)
{
    resources_forget_group_memory(submission);
    resources_forget_job_memory(submission);
    Waka__Resources *node =
        job_request_scope(submission->cli->arena, &submission->request->per_node);
    return resources_read_size(submission, value, &node->memory_mb, error);
}

static const struct option_spec options[] = {
    {0, "tasks", "N", "so many tasks, on any nodes", read_tasks, OPTION_ALTERS},
    {0, "procs-per-task", "N", "processors for each task, on one node", read_procs_per_task,
     OPTION_ALTERS},
    {0, "tasks-per-node", "N", "at most so many tasks to a node", resources_read_tasks_per_node,
     OPTION_ALTERS},
    {0, "nodes", "MIN[-MAX]", "spread the tasks over so many different nodes", read_nodes,
     OPTION_ALTERS},
    {0, "memory-per-task", "SIZE", "such as 2gb", read_memory_per_task, OPTION_ALTERS},
    {0, "memory-per-node", "SIZE", "the same, with --nodes or --tasks-per-node",
     read_memory_per_node, OPTION_ALTERS},
    {0, "comment", "TEXT", "your own words about the job, which every user can read", NULL,
     OPTION_ALTERS | OPTION_MAY_BE_EMPTY, "comment"},
    /* With no letter, since -h is help. */
    {0, "hold", NULL, "submit it with a user hold", options_hold},
    {0},
};

const struct dialect native_dialect = {
    .name = "waka",
    .title = "Waka",
    .stored_as = WAKA__LAUNCH__DIALECT__DIALECT_TORQUE,
    .options = options,
    .base = &moab_dialect,
    .late_options = LATE_OPTIONS_WARNED,
    .starts_where_submitted = true,
    .exports_environment = true,
    .command = "waka submit",
    .reply = submit_reply_full_id,
};

static const struct option_spec force_options[] = {ALTER_FORCE_OPTION, {0}};

const struct command submit_commands[] = {
    {"waka submit", "[SCRIPT [ARGUMENT...]]", "Submit a job",
     SUBMIT_DETAILS "\nA job with no directives starts here, with your whole environment. One that "
                    "has them\nstarts in your home and reads your login profile.",
     "waka submit --tasks 16 -l walltime=1:00:00 job.sh\n"
     "echo hostname | waka submit --wait\n"
     "waka submit --check job.sh",
     NULL, COMMAND_JSON | COMMAND_RUNS_OPERANDS, run_submit, &native_dialect, submit_options},
    {"waka alter", "JOB...", "Change what jobs ask for", ALTER_DETAILS,
     "waka alter -l walltime=4:00:00 7\n"
     "waka alter -t %10 7[]",
     force_options, 0, run_alter, &native_dialect, alter_options},
    {0},
};
