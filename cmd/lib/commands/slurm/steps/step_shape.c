/* What a step is to hold: what its options say, and where they are silent, its job's variables. */
#include <string.h>

#include "cmd/lib/commands/native/nodes/nodes.h"
#include "cmd/lib/commands/slurm/steps/steps.h"
#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "sched/resource/features.h"
#include "sched/resource/gres.h"

/* The number at the end of its value, as in `a100:2`. 0 if it is not set. */
static uint32_t job_number_in(const struct cli *cli, const char *variable)
{
    const char *value = cli_getenv(cli, variable) ?: "", *colon = strrchr(value, ':');
    return MIN(g_ascii_strtoull(colon ? colon + 1 : value, NULL, 10), UINT32_MAX);
}

/* Tasks that are counted for each node are counted afresh for the step's own nodes. */
static void read_counts(struct submission *submission, Waka__StepShape *shape)
{
    struct cli *cli = submission->cli;
    const Waka__ResourceRequest *request = submission->request;
    shape->tasks = request->tasks;
    shape->tasks_per_node = request->tasks_per_node;
    shape->nodes_min = request->nodes_min;
    shape->nodes_max = request->nodes_max;
    if (!request->tasks && !request->tasks_per_node) {
        shape->tasks_per_node = job_number_in(cli, "SLURM_NTASKS_PER_NODE");
        if (!shape->tasks_per_node || !request->nodes_min)
            shape->tasks = job_number_in(cli, "SLURM_NTASKS");
    }
    if (shape->tasks && shape->nodes_min > shape->tasks)
        cli_warn(cli, "%u tasks cannot fill %u nodes, so the step has %u", shape->tasks,
                 shape->nodes_min, shape->tasks);
}

/* The job's own -c does not make a step exact, since mpirun's daemons need their whole nodes. */
static void read_procs(struct submission *submission, const struct arguments *arguments,
                       bool has_own_job, Waka__StepShape *shape)
{
    const struct cli *cli = submission->cli;
    const Waka__Resources *per_task = submission->request->per_task;
    uint32_t asked = (per_task ? per_task->procs : 0) ?: job_number_in(cli, "SRUN_CPUS_PER_TASK");
    shape->procs_per_task = asked ?: job_number_in(cli, "SLURM_CPUS_PER_TASK");
    shape->is_exact = srun_flag(cli, arguments, "exact") ||
                      (!has_own_job && (asked || option_given(arguments, "exclusive")));
    shape->overlaps =
        srun_flag(cli, arguments, "overlap") || option_given(arguments, "external-launcher");
    shape->overcommits = srun_flag(cli, arguments, "overcommit");
}

static void read_memory_and_gpus(struct submission *submission, const struct arguments *arguments,
                                 Waka__StepShape *shape)
{
    const Waka__ResourceRequest *request = submission->request;
    shape->memory_per_node_mb = request->per_node ? request->per_node->memory_mb : 0;
    shape->memory_per_proc_mb = request->memory_per_proc_mb;
    shape->gpus = gres_count_in(request->per_job, GRES_GPUS);
    shape->gpus_per_node = gres_count_in(request->per_node, GRES_GPUS);
    shape->gpus_per_task = gres_count_in(request->per_task, GRES_GPUS);
    const char *gres = option_value(arguments, "gres") ?: "";
    bool names_gpus = option_given(arguments, "gpus") || option_given(arguments, "gpus-per-node") ||
                      option_given(arguments, "gpus-per-task") || strstr(gres, "gpu") ||
                      g_ascii_strcasecmp(gres, "none") == 0;
    if (!names_gpus && !option_given(arguments, "external-launcher"))
        shape->gpus_per_task = job_number_in(submission->cli, "SLURM_GPUS_PER_TASK");
    shape->has_no_gpus = names_gpus;
    for (size_t i = 0; request->per_node && i < request->per_node->n_gres; i++)
        if (!g_str_has_prefix(request->per_node->gres[i]->name, GRES_GPUS))
            submission_warn_no_effect(submission, request->per_node->gres[i]->name,
                                      "of generic resources, a step holds only GPUs");
}

static bool read_hosts(struct arena *arena, const char *list, char ***names, size_t *count,
                       GError **error)
{
    *names = slurm_hosts_parse(arena, list, error);
    *count = *names ? g_strv_length(*names) : 0;
    return *names != NULL;
}

/* A job's nodes do not know each other's features, so the cluster is asked. */
static bool exclude_by_constraint(struct submission *submission, Waka__StepShape *shape,
                                  GError **error)
{
    if (!submission->request->n_features)
        return true;
    struct cli *cli = submission->cli;
    const char *constraint = submission->request->features[0];
    char **names =
        slurm_hosts_parse(cli->arena, cli_getenv(cli, "SLURM_JOB_NODELIST") ?: "", error);
    const GPtrArray *nodes = names && features_check_expression(constraint, error)
                                 ? nodes_fetch(cli, names, error)
                                 : NULL;
    if (!nodes)
        return false;
    Waka__StepShape narrowed = WAKA__STEP_SHAPE__INIT;
    for (unsigned i = 0; i < nodes->len; i++) {
        const Waka__NodeView *view = nodes->pdata[i];
        if (!features_satisfy(view->profile->features, view->profile->n_features, constraint))
            arena_append(cli->arena, &narrowed, excluded, view->node->name);
    }
    if (narrowed.n_excluded == nodes->len)
        return fail(error, REFUSED, "no node of the job has the features '%s'", constraint);
    for (size_t i = 0; i < shape->n_excluded; i++)
        arena_append(cli->arena, &narrowed, excluded, shape->excluded[i]);
    shape->excluded = narrowed.excluded;
    shape->n_excluded = narrowed.n_excluded;
    return true;
}

Waka__StepShape *step_shape_read(struct submission *submission, const struct arguments *arguments,
                                 bool has_own_job, GError **error)
{
    struct arena *arena = submission->cli->arena;
    const Waka__ResourceRequest *request = submission->request;
    Waka__StepShape *shape = arena_message(arena, waka__step_shape);
    read_procs(submission, arguments, has_own_job, shape);
    if (has_own_job) {
        shape->overlaps |= option_given(arguments, "pty"); /* Its shell may run srun or mpirun. */
        shape->tasks = slurm_reading(submission)->overcommitted_tasks
                           ?: job_number_in(submission->cli, "SLURM_NTASKS");
        shape->tasks_per_node = request->tasks_per_node;
        shape->gpus_per_task = gres_count_in(request->per_task, GRES_GPUS);
        return shape;
    }
    const char *const by_gpu[] = {"--cpus-per-gpu", "--mem-per-gpu", "--ntasks-per-gpu"};
    for (size_t i = 0; i < G_N_ELEMENTS(by_gpu); i++)
        if (option_given(arguments, by_gpu[i] + strlen("--")))
            submission_warn_no_effect(submission, by_gpu[i], "a step goes by -n, -c and --mem");
    read_counts(submission, shape);
    read_memory_and_gpus(submission, arguments, shape);
    guint64 skipped = 0;
    bool is_read =
        option_number(arguments, "relative", 0, INT32_MAX, &skipped, error) &&
        read_hosts(arena, request->included_hosts, &shape->included, &shape->n_included, error) &&
        read_hosts(arena, request->host_filter ? request->host_filter->excluded : "",
                   &shape->excluded, &shape->n_excluded, error) &&
        exclude_by_constraint(submission, shape, error);
    shape->skipped_nodes = skipped;
    return is_read ? shape : NULL;
}
