/* `waka submit` and `waka alter`. They take the options and directives of qsub and msub, which is
 * why this folder is above those in the layers, and have defaults of their own. */
#include "cmd/lib/commands/native/dialect/dialect.h"

#include "cmd/lib/commands/maui/dialect.h"
#include "cmd/lib/commands/native/jobs/alter.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/submit.h"
#include "cmd/lib/submit/host_options.h"
#include "cmd/lib/submit/options.h"
#include "cmd/lib/submit/resources.h"
#include "cmd/lib/submit/termination_options.h"
#include "sched/model/job_request.h"
#include "sched/resource/gres.h"

/* Moves what each unit of a group needs besides processors into the request as a whole. */
static void keep_needs(struct submission *submission, const Waka__Chunk *group)
{
    struct arena *arena = submission->cli->arena;
    Waka__ResourceRequest *request = submission->request;
    Waka__Resources *node = job_request_scope(arena, &request->per_node);
    Waka__Resources *each = group->layout == WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE
                                ? job_request_scope(arena, &request->per_task)
                                : node;
    each->memory_mb = each->memory_mb ?: group->unit->memory_mb;
    for (size_t i = 0; i < group->unit->n_gres; i++) {
        const Waka__Gres *gres = group->unit->gres[i];
        if (!gres_lists_base(node->gres, node->n_gres, gres->name))
            resources_set_gres(submission, &each->gres, &each->n_gres, gres->name, gres->count);
    }
    for (size_t i = 0; i < group->n_features; i++)
        resources_add_feature(submission, group->features[i]);
    if (*group->host)
        resources_read_hosts(submission, group->host, NULL);
}

/* Each of these options overrides only itself. So an inherited group is first put in their terms:
 * `nodes=2:ppn=8` is --nodes 2 --tasks-per-node 8, and `select=2:ncpus=8` is --tasks 2
 * --procs-per-task 8. */
static bool keep_shape(struct submission *submission, GError **error)
{
    Waka__ResourceRequest *request = submission->request;
    bool has_groups = submission->inherits_shape && request->n_groups;
    submission->inherits_shape = false;
    if (!has_groups)
        return true;
    const Waka__Chunk *group = request->groups[0];
    if (request->n_groups > 1 || request->tasks || group->tasks > 1)
        return fail_usage(
            error,
            "--%s could mean any part of the job's nodes or select; give its new size in that form",
            submission->option->name);
    keep_needs(submission, group);
    request->n_groups = 0;
    request->groups = NULL;
    resources_list(submission, "nodes", NULL);
    resources_list(submission, "select", NULL);
    Waka__Resources *task = job_request_scope(submission->cli->arena, &request->per_task);
    uint32_t procs = group->unit->procs;
    if (group->layout == WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE) {
        request->tasks = group->count;
        task->procs = procs;
    } else if (group->count > 1 || procs > 1) {
        request->nodes_min = request->nodes_max = group->count;
        request->tasks_per_node = request->tasks_per_node ?: procs > 1 && !task->procs ? procs : 0;
    }
    return true;
}

static bool read_tasks(struct submission *submission, const char *value, GError **error)
{
    resources_list(submission, "procs", NULL);
    return keep_shape(submission, error) && resources_read_tasks(submission, value, error);
}

static bool read_procs_per_task(struct submission *submission, const char *value, GError **error)
{
    resources_list(submission, "ncpus", NULL);
    return keep_shape(submission, error) && resources_read_procs_per_task(submission, value, error);
}

static bool read_tasks_per_node(struct submission *submission, const char *value, GError **error)
{
    resources_list(submission, "tpn", NULL);
    return keep_shape(submission, error) && resources_read_tasks_per_node(submission, value, error);
}

static bool read_nodes(struct submission *submission, const char *value, GError **error)
{
    Waka__ResourceRequest *request = submission->request;
    const char *dash = strchr(value, '-');
    return keep_shape(submission, error) &&
           submission_read_count("--nodes", submission_before(submission, value, "-"),
                                 JOB_UNITS_MAX, &request->nodes_min, error) &&
           submission_read_count("--nodes", dash ? dash + 1 : value, JOB_UNITS_MAX,
                                 &request->nodes_max, error);
}

/* Torque adds `procs` to `nodes`, but nobody means that by these options. */
static bool finish(struct submission *submission, GError **error)
{
    const Waka__ResourceRequest *request = submission->request;
    if (request->tasks && request->tasks < request->nodes_min)
        return fail_usage(error, "%u tasks are too few for %u nodes", request->tasks,
                          request->nodes_min);
    bool has_tasks =
        request->nodes_min || (request->tasks && !resources_listed(submission, "procs"));
    return !has_tasks || !request->n_groups || submission->inherits_shape ||
           fail_usage(error, "give the job's size with --tasks and --nodes, or with nodes or "
                             "select in -l, but not with both");
}

static bool read_memory(struct submission *submission, const char *value, Waka__Resources **scope,
                        GError **error)
{
    resources_forget_group_memory(submission);
    resources_forget_job_memory(submission);
    return resources_read_size(submission, value,
                               &job_request_scope(submission->cli->arena, scope)->memory_mb, error);
}

static bool read_memory_per_task(struct submission *submission, const char *value, GError **error)
{
    return read_memory(submission, value, &submission->request->per_task, error);
}

/* The options from here on leave the split of tasks over nodes open. */
static bool split_freely(struct submission *submission, GError **error)
{
    submission->request->splits_freely = true;
    return keep_shape(submission, error);
}

static bool read_any_split(struct submission *submission, const char *value, GError **error)
{
    return split_freely(submission, error);
}

static bool read_memory_per_node(struct submission *submission, const char *value, GError **error)
{
    Waka__ResourceRequest *request = submission->request;
    request->all_memory = g_ascii_strcasecmp(value, "all") == 0;
    return read_memory(submission, request->all_memory ? "0" : value, &request->per_node, error) &&
           (!request->all_memory || split_freely(submission, error));
}

static bool read_memory_per_gpu(struct submission *submission, const char *value, GError **error)
{
    return split_freely(submission, error) &&
           read_memory(submission, value, &submission->request->per_gpu, error);
}

static bool read_whole_nodes(struct submission *submission, const char *value, GError **error)
{
    submission->request->all_procs = true;
    return split_freely(submission, error) && options_exclusive(submission, value, error);
}

static bool read_included(struct submission *submission, const char *value, GError **error)
{
    submission->request->included_hosts = (char *)value;
    return split_freely(submission, error);
}

static bool read_gpus(struct submission *submission, const char *value, Waka__Resources **scope,
                      GError **error)
{
    struct arena *arena = submission->cli->arena;
    const Waka__Gres *gpus = gres_parse(arena, arena_printf(arena, GRES_GPUS ":%s", value), error);
    if (!gpus || !split_freely(submission, error))
        return false;
    Waka__Resources *need = job_request_scope(arena, scope);
    resources_forget_gres(submission, GRES_GPUS);
    job_request_remove_gres(need->gres, &need->n_gres, GRES_GPUS);
    resources_set_gres(submission, &need->gres, &need->n_gres, gpus->name, gpus->count);
    return true;
}

static bool read_gpus_per_job(struct submission *submission, const char *value, GError **error)
{
    return read_gpus(submission, value, &submission->request->per_job, error);
}

static bool read_gpus_per_task(struct submission *submission, const char *value, GError **error)
{
    return read_gpus(submission, value, &submission->request->per_task, error);
}

static bool read_procs_per_gpu(struct submission *submission, const char *value, GError **error)
{
    Waka__Resources *gpu = job_request_scope(submission->cli->arena, &submission->request->per_gpu);
    return split_freely(submission, error) &&
           submission_read_count("the count", value, JOB_PROCS_MAX, &gpu->procs, error);
}

static bool read_tasks_per_gpu(struct submission *submission, const char *value, GError **error)
{
    return split_freely(submission, error) &&
           submission_read_count("the count", value, JOB_UNITS_MAX,
                                 &submission->request->tasks_per_gpu, error);
}

static const struct option_spec options[] = {
    {0, "tasks", "N", "so many tasks, on any nodes", read_tasks, OPTION_ALTERS},
    {0, "procs-per-task", "N", "processors for each task, on one node", read_procs_per_task,
     OPTION_ALTERS},
    {0, "tasks-per-node", "N", "at most so many tasks to a node", read_tasks_per_node,
     OPTION_ALTERS},
    {0, "nodes", "MIN[-MAX]", "spread the tasks over so many different nodes", read_nodes,
     OPTION_ALTERS},
    {0, "memory-per-task", "SIZE", "such as 2gb", read_memory_per_task, OPTION_ALTERS},
    {0, "memory-per-node", "SIZE",
     "the same, with --nodes, --tasks-per-node or --any-split; or all", read_memory_per_node,
     OPTION_ALTERS},
    {0, "any-split", NULL, "split the tasks in any way, and take the most of a range of nodes",
     read_any_split, OPTION_ALTERS},
    {0, "whole-nodes", NULL, "all the processors of each node", read_whole_nodes, OPTION_ALTERS},
    {0, "gpus-per-job", "[TYPE:]N", "GPUs in all, at least one on each node", read_gpus_per_job,
     OPTION_ALTERS},
    {0, "gpus-per-task", "[TYPE:]N", "GPUs for each task", read_gpus_per_task, OPTION_ALTERS},
    {0, "procs-per-gpu", "N", "processors for each GPU", read_procs_per_gpu, OPTION_ALTERS},
    {0, "memory-per-gpu", "SIZE", "memory for each GPU", read_memory_per_gpu, OPTION_ALTERS},
    {0, "tasks-per-gpu", "N", "tasks for each GPU", read_tasks_per_gpu, OPTION_ALTERS},
    {0, "include-nodes", "LIST", "nodes that the job must have, such as n[1-2],big1", read_included,
     OPTION_ALTERS | OPTION_MAY_BE_EMPTY},
    {0, "only-nodes", "LIST", "the nodes to choose from", host_options_allow,
     OPTION_ALTERS | OPTION_MAY_BE_EMPTY},
    {0, "exclude-nodes", "LIST", "nodes to keep away from", host_options_exclude,
     OPTION_ALTERS | OPTION_MAY_BE_EMPTY},
    {0, "comment", "TEXT", "your own words about the job, which every user can read", NULL,
     OPTION_ALTERS | OPTION_MAY_BE_EMPTY, "comment"},
    {0, "signal", "[TO:]SIGNAL[@TIME]",
     "a warning so long before the walltime, by default a minute; TO is script, tasks or all",
     termination_read_warning, OPTION_ALTERS},
    {0, "kill-delay", "TIME", "a longer time from SIGTERM to SIGKILL, within the walltime",
     termination_read_kill_delay, OPTION_ALTERS},
    /* With no letter, since -h is help. */
    {0, "hold", NULL, "submit it with a user hold", options_hold},
    {0},
};

const struct dialect native_dialect = {
    .name = "waka",
    .title = "Waka",
    .stored_as = DIALECT(TORQUE),
    .options = options,
    .base = &moab_dialect,
    .late_options = LATE_OPTIONS_WARNED,
    .finish = finish,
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
