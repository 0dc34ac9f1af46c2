/* Torque's variables, which every job gets. */
#include "cmd/lib/variables/job_variables.h"
#include "proto/base/job_names.h"
#include "proto/job_id.h"

static const char *get_id(const struct job_context *job)
{
    return arena_printf(job->arena, "%s.%s", job_label(job->order->job).text, job->cluster);
}

static const char *get_name(const struct job_context *job)
{
    return job_name(job->arena, job->order->job, job->spec);
}

static const char *get_kind(const struct job_context *job)
{
    return job->spec->launch->interactive ? "PBS_INTERACTIVE" : "PBS_BATCH";
}

static const char *get_procs_per_node(const struct job_context *job)
{
    const Waka__Resources *unit = job->spec->n_chunks ? job->spec->chunks[0]->unit : NULL;
    return job_variable_number(job, unit ? unit->procs : 1);
}

static const char *get_walltime(const struct job_context *job)
{
    return job_variable_number(job, (uint64_t)job->spec->walltime_s);
}

/* A start that failed before the script began is none. */
static const char *get_restarts(const struct job_context *job)
{
    return job_variable_number(job, job->order->attempt - job->order->failed_attempts - 1);
}

static const char *get_node_number(const struct job_context *job)
{
    return job_variable_number(job, job->node_number);
}

static const struct job_variable rows[] = {
    {"PBS_JOBID", get_id},
    {"PBS_JOBNAME", get_name},
    {"PBS_QUEUE", FROM_SPEC(queue)},
    {"PBS_ARRAYID", job_variable_index},
    {"PBS_ARRAY_INDEX", job_variable_index},
    {"PBS_ENVIRONMENT", get_kind},
    {"PBS_SERVER", FROM_CONTEXT(cluster)},
    {"PBS_VERSION", .constant = "Waka-" WAKA_VERSION},
    {"PBS_NP", job_variable_procs},
    {"PBS_NUM_NODES", job_variable_node_count},
    {"PBS_NUM_PPN", get_procs_per_node},
    {"PBS_WALLTIME", get_walltime},
    {"PBS_NODEFILE", FROM_CONTEXT(node_file)},
    {"PBS_GPUFILE", FROM_CONTEXT(gpu_file)},
    {"PBS_NODENUM", get_node_number},
    {"PBS_VNODENUM", .constant = "0"},
    {"PBS_TASKNUM", .constant = "1"},
    {"WAKA_RESTART_COUNT", get_restarts},
    {"PBS_O_WORKDIR", job_variable_submit_directory},
    {"PBS_O_INITDIR", job_variable_start_directory},
    {"PBS_O_HOST", FROM_SPEC(submit_host)},
    {"PBS_O_QUEUE", FROM_SPEC(queue)},
    {"PBS_O_SERVER", FROM_CONTEXT(cluster)},
    {"PBS_O_HOME", .copy_of = "HOME"},
    {"PBS_O_LOGNAME", .copy_of = "LOGNAME"},
    {"PBS_O_PATH", .copy_of = "PATH"},
    {"PBS_O_SHELL", .copy_of = "SHELL"},
    {"PBS_O_MAIL", .copy_of = "MAIL"},
    {"PBS_O_LANG", .copy_of = "LANG"},
    {"PBS_O_TZ", .copy_of = "TZ"},
    {0},
};

/* The agent gives these for mpirun. A job of Slurm's gets no new ones. */
static const char *const of_steps[] = {
    "OMPI_MCA_orte_default_hostfile=", "PRTE_MCA_prte_default_hostfile=", NULL};

const struct job_variables torque_variables = {rows, "PBS_", "PBS_JOBID", .of_steps = of_steps};
