/* Slurm's variables. Clients test whether one exists, so none is set that Slurm would leave out,
 * and a job gets none of Torque's. The supervisor adds those that only it knows, such as
 * SLURM_JOB_UID. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/variables/job_variables.h"
#include "proto/base/idioms.h"
#include "proto/base/job_names.h"
#include "proto/base/job_settings.h"
#include "proto/base/run_tasks.h"
#include "proto/job_id.h"
#include "sched/resource/gres.h"
#include "sched/text/hostlist.h"
#include "sched/text/ranges.h"

static const char *if_not_zero(const struct job_context *job, uint64_t number)
{
    return number ? job_variable_number(job, number) : NULL;
}

static const char *get_id(const struct job_context *job)
{
    return job_variable_number(job, job->spec->plain_id ?: job_number(job->order->job));
}

static const char *get_qos(const struct job_context *job)
{
    const char *qos = job->spec->qos;
    return *qos && !g_str_equal(qos, "DEFAULT") ? qos : "normal";
}

static const char *get_restarts(const struct job_context *job)
{
    return if_not_zero(job, job->order->attempt - job->order->failed_attempts - 1);
}

/* An allocation has no script, and so no task of its own. */
static const char *zero_in_script(const struct job_context *job)
{
    return job->spec->launch->interactive ? NULL : "0";
}

static const char *get_kind(const struct job_context *job)
{
    return job->spec->launch->interactive ? NULL : "BATCH";
}

/* Nodes */

static const Waka__Resources *share_at(const struct job_context *job, size_t number)
{
    static const Waka__Resources nothing = WAKA__RESOURCES__INIT;
    return number < job->order->n_shares ? job->order->shares[number]->resources ?: &nothing
                                         : &nothing;
}

static const char *get_node(const struct job_context *job)
{
    const Waka__RunOrder *order = job->order;
    return job->node_number < order->n_shares ? order->shares[job->node_number]->node : NULL;
}

static const char *get_nodes(const struct job_context *job)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < job->order->n_shares; i++)
        if (share_at(job, i)->procs)
            g_ptr_array_add(names, job->order->shares[i]->node);
    return arena_keep(job->arena, hostlist_compress((const char *const *)names->pdata, names->len),
                      g_free);
}

/* `4(x2),1`, of a count for each share. Those of 0 are no nodes. */
static const char *folded_counts(const struct job_context *job, const uint32_t *counts)
{
    GString *text = g_string_new(NULL);
    for (size_t at = 0, end; at < job->order->n_shares; at = end) {
        for (end = at + 1; end < job->order->n_shares && counts[end] == counts[at];)
            end++;
        if (counts[at])
            g_string_append_printf(text, "%s%u", text->len ? "," : "", counts[at]);
        if (counts[at] && end - at > 1)
            g_string_append_printf(text, "(x%zu)", end - at);
    }
    return arena_keep(job->arena, g_string_free(text, false), g_free);
}

static const char *get_cpus_per_node(const struct job_context *job)
{
    uint32_t *counts = arena_array(job->arena, uint32_t, job->order->n_shares);
    for (size_t i = 0; i < job->order->n_shares; i++)
        counts[i] = share_at(job, i)->procs;
    return folded_counts(job, counts);
}

static const char *get_cpus_here(const struct job_context *job)
{
    return job_variable_number(job, share_at(job, job->node_number)->procs);
}

static const char *get_gpus_here(const struct job_context *job)
{
    return if_not_zero(job, gres_count_in(share_at(job, job->node_number), GRES_GPUS));
}

/* Tasks, and what was asked for */

static const Waka__ResourceRequest *request_of(const struct job_context *job)
{
    static const Waka__ResourceRequest nothing = WAKA__RESOURCE_REQUEST__INIT;
    return job->spec->request ?: &nothing;
}

static bool counts_tasks(const struct job_context *job)
{
    const Waka__ResourceRequest *request = request_of(job);
    return request->tasks || request->tasks_per_node || request->tasks_per_gpu;
}

/* A job that did not say has room for as many tasks as its processors allow. */
static const uint32_t *tasks_on_nodes(const struct job_context *job)
{
    const Waka__RunOrder *order = job->order;
    const Waka__Resources *task = request_of(job)->per_task;
    uint32_t *counts = run_tasks_on_nodes(job->spec, order->shares, order->n_shares);
    for (size_t i = 0; i < order->n_shares && !counts_tasks(job); i++)
        counts[i] =
            MAX(counts[i], share_at(job, i)->procs / (task && task->procs ? task->procs : 1));
    return arena_keep(job->arena, counts, g_free);
}

static const char *get_tasks_on_nodes(const struct job_context *job)
{
    return folded_counts(job, tasks_on_nodes(job));
}

static const char *get_tasks(const struct job_context *job)
{
    const uint32_t *counts = tasks_on_nodes(job);
    uint64_t sum = 0;
    for (size_t i = 0; i < job->order->n_shares && counts_tasks(job); i++)
        sum += counts[i];
    return if_not_zero(job, sum);
}

static const char *get_tasks_per_node(const struct job_context *job)
{
    return if_not_zero(job, request_of(job)->tasks_per_node);
}

static const char *get_tasks_per_gpu(const struct job_context *job)
{
    return if_not_zero(job, request_of(job)->tasks_per_gpu);
}

static const char *procs_text(const struct job_context *job, const Waka__Resources *scope)
{
    return scope ? if_not_zero(job, scope->procs) : NULL;
}

static const char *get_cpus_per_task(const struct job_context *job)
{
    return procs_text(job, request_of(job)->per_task);
}

static const char *get_cpus_per_gpu(const struct job_context *job)
{
    return procs_text(job, request_of(job)->per_gpu);
}

static const char *get_memory_per_gpu(const struct job_context *job)
{
    const Waka__Resources *gpu = request_of(job)->per_gpu;
    return gpu ? if_not_zero(job, gpu->memory_mb) : NULL;
}

static const char *get_memory_per_node(const struct job_context *job)
{
    const Waka__Resources *node = request_of(job)->per_node;
    return node ? if_not_zero(job, node->memory_mb) : NULL;
}

/* For a script it may be a default of the site's. */
static const char *get_memory_per_cpu(const struct job_context *job)
{
    const Waka__ResourceRequest *request = request_of(job);
    const Waka__Resources *share = share_at(job, job->node_number);
    if (job->spec->launch->interactive)
        return if_not_zero(job, request->memory_per_proc_mb);
    if (request->all_memory || get_memory_per_node(job) || get_memory_per_gpu(job))
        return NULL;
    if (job->spec->launch->interactive)
        return if_not_zero(job, request->memory_per_proc_mb);
    return if_not_zero(job, request->memory_per_proc_mb ?: share->memory_mb / MAX(share->procs, 1));
}

/* `2` or `a100:2`. */
static const char *gpus_text(const struct job_context *job, const Waka__Resources *scope)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; scope && i < scope->n_gres; i++) {
        const char *name = scope->gres[i]->name, *colon = strchr(name, ':');
        if (gres_counts_as(name, GRES_GPUS))
            g_string_append_printf(text, "%s%s%s%u", text->len ? "," : "", colon ? colon + 1 : "",
                                   colon ? ":" : "", scope->gres[i]->count);
    }
    return arena_keep(job->arena, g_string_free(text, false), g_free);
}

static const char *get_gpus(const struct job_context *job)
{
    return gpus_text(job, request_of(job)->per_job);
}

static const char *get_gpus_per_task(const struct job_context *job)
{
    return gpus_text(job, request_of(job)->per_task);
}

/* Arrays */

static const char *get_array_id(const struct job_context *job)
{
    uint64_t id = job->order->job;
    return job_is_member(id) ? job_variable_number(job, job_number(id)) : NULL;
}

static const char *get_member_count(const struct job_context *job)
{
    const Waka__ArraySpec *array = job->spec->array;
    return array ? job_variable_number(job, ranges_count(array->places)) : NULL;
}

static const char *index_at(const struct job_context *job, uint32_t place)
{
    return job_variable_number(job, place * job->spec->array->step + job->spec->array->offset);
}

static const char *get_first_index(const struct job_context *job)
{
    const Waka__ArraySpec *array = job->spec->array;
    return array ? index_at(job, array->places->bounds[0]) : NULL;
}

static const char *get_last_index(const struct job_context *job)
{
    const Waka__ArraySpec *array = job->spec->array;
    return array ? index_at(job, array->places->bounds[array->places->n_bounds - 1] - 1) : NULL;
}

static const char *get_index_step(const struct job_context *job)
{
    return job->spec->array ? job_variable_number(job, job->spec->array->step) : NULL;
}

/* A row with "" is set by sbatch, or by the supervisor. */
static const struct job_variable rows[] = {
    {"SLURM_JOB_ID", get_id},
    {"SLURM_JOBID", get_id},
    {"SLURM_JOB_NAME", FROM_SPEC(name)},
    {"SLURM_JOB_PARTITION", FROM_SPEC(queue)},
    {"SLURM_JOB_ACCOUNT", FROM_SPEC(account)},
    {"SLURM_JOB_QOS", get_qos},
    {"SLURM_JOB_RESERVATION", FROM_SPEC(reservation)},
    {"SLURM_JOB_USER", FROM_SPEC(user)},
    {"SLURM_JOB_UID", .constant = ""},
    {"SLURM_JOB_GID", .constant = ""},
    {"SLURM_TASK_PID", .constant = ""},
    {"SLURM_CLUSTER_NAME", FROM_CONTEXT(cluster)},
    {"SLURM_SUBMIT_DIR", job_variable_submit_directory},
    {"SLURM_SUBMIT_HOST", .constant = ""},
    {"SLURM_RESTART_COUNT", get_restarts},
    {"SLURM_JOB_NUM_NODES", job_variable_node_count},
    {"SLURM_NNODES", job_variable_node_count},
    {"SLURM_JOB_NODELIST", get_nodes},
    {"SLURM_NODELIST", get_nodes},
    {"SLURM_JOB_CPUS_PER_NODE", get_cpus_per_node},
    {"SLURM_TASKS_PER_NODE", get_tasks_on_nodes},
    {"SLURM_CPUS_ON_NODE", get_cpus_here},
    {"SLURMD_NODENAME", get_node},
    {"SLURM_PROCID", zero_in_script},
    {"SLURM_LOCALID", zero_in_script},
    {"SLURM_NODEID", zero_in_script},
    {"SLURM_GTIDS", zero_in_script},
    {"SLURM_NTASKS", get_tasks},
    {"SLURM_NPROCS", get_tasks},
    {"SLURM_NTASKS_PER_NODE", get_tasks_per_node},
    {"SLURM_NTASKS_PER_GPU", get_tasks_per_gpu},
    {"SLURM_CPUS_PER_TASK", get_cpus_per_task},
    {"SLURM_CPUS_PER_GPU", get_cpus_per_gpu},
    {"SLURM_MEM_PER_NODE", get_memory_per_node},
    {"SLURM_MEM_PER_CPU", get_memory_per_cpu},
    {"SLURM_MEM_PER_GPU", get_memory_per_gpu},
    {"SLURM_GPUS", get_gpus},
    {"SLURM_GPUS_PER_NODE", .constant = ""},
    {"SLURM_GPUS_PER_TASK", get_gpus_per_task},
    {"SLURM_GPUS_ON_NODE", get_gpus_here},
    {"SLURM_JOB_GPUS", FROM_CONTEXT(gpus)},
    {"SLURM_ARRAY_JOB_ID", get_array_id},
    {"SLURM_ARRAY_TASK_ID", job_variable_index},
    {"SLURM_ARRAY_TASK_COUNT", get_member_count, .at_submission = true},
    {"SLURM_ARRAY_TASK_MIN", get_first_index, .at_submission = true},
    {"SLURM_ARRAY_TASK_MAX", get_last_index, .at_submission = true},
    {"SLURM_ARRAY_TASK_STEP", get_index_step, .at_submission = true},
    {"SLURM_JOB_DEPENDENCY", .constant = ""},
    {"SLURM_DISTRIBUTION", .constant = ""},
    {"SLURM_OPEN_MODE", .constant = ""},
    {"SLURM_EXPORT_ENV", .constant = ""},
    {"SLURM_GET_USER_ENV", .constant = ""},
    {"ENVIRONMENT", get_kind, .at_submission = true},
    {0},
};

static const char *const of_steps[] = {
    "SLURM_STEP", "SLURM_SRUN_COMM_", "SLURM_LAUNCH_NODE_IPADDR", "SLURM_CPU_BIND", "SLURM_LABELIO",
    "SLURM_PTY_", "SLURM_UMASK",      "SLURM_UNBUFFEREDIO",       JOB_PMI_PREFIXES, NULL,
};

/* Outside a job, people set these to try a script, or for srun to read; so there is no prefix. */
const struct job_variables slurm_variables = {rows, .marker = "SLURM_JOB_ID", .of_steps = of_steps,
                                              .stands_alone = true};
