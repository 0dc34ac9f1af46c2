/* Grid Engine's variables. */
#include "cmd/lib/variables/job_variables.h"
#include "proto/job_id.h"

static const char *get_id(const struct job_context *job)
{
    return job_variable_number(job, job_number(job->order->job));
}

static const char *get_task_id(const struct job_context *job)
{
    return job_variable_index(job) ?: "undefined";
}

static const char *index_at(const struct job_context *job, uint64_t place)
{
    return job_variable_number(job, place * job->spec->array->step + job->spec->array->offset);
}

static const char *get_first(const struct job_context *job)
{
    return job->spec->array ? index_at(job, job->spec->array->places->bounds[0]) : NULL;
}

static const char *get_last(const struct job_context *job)
{
    const Waka__Ranges *places = job->spec->array ? job->spec->array->places : NULL;
    return places ? index_at(job, places->bounds[places->n_bounds - 1] - 1) : NULL;
}

static const char *get_step(const struct job_context *job)
{
    return job->spec->array ? job_variable_number(job, job->spec->array->step) : NULL;
}

static const struct job_variable rows[] = {
    {"JOB_ID", get_id},
    {"JOB_NAME", job_variable_name},
    {"QUEUE", job_variable_class},
    {"NSLOTS", job_variable_procs},
    {"NHOSTS", job_variable_node_count},
    {"SGE_TASK_ID", get_task_id},
    {"SGE_TASK_FIRST", get_first, .at_submission = true},
    {"SGE_TASK_LAST", get_last, .at_submission = true},
    {"SGE_TASK_STEPSIZE", get_step, .at_submission = true},
    {"SGE_O_WORKDIR", job_variable_submit_directory},
    {"SGE_O_HOST", job_variable_submit_host},
    {0},
};

const struct job_variables gridengine_variables = {rows, "SGE_", "SGE_TASK_ID"};
