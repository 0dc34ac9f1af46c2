/* The values of variables that several dialects have. */
#include "cmd/lib/variables/job_variables.h"

#include <inttypes.h>

#include "proto/base/idioms.h"
#include "proto/job_id.h"

const char *job_variable_number(const struct job_context *job, uint64_t number)
{
    return arena_printf(job->arena, "%" PRIu64, number);
}

const char *job_variable_index(const struct job_context *job)
{
    uint64_t id = job->order->job;
    return job_is_member(id) ? job_variable_number(job, job_index(id)) : NULL;
}

static uint32_t procs_of(const Waka__Share *share)
{
    return share->resources ? share->resources->procs : 0;
}

const char *job_variable_procs(const struct job_context *job)
{
    uint64_t procs = 0;
    for (size_t i = 0; i < job->order->n_shares; i++)
        procs += procs_of(job->order->shares[i]);
    return job_variable_number(job, procs);
}

/* The share of cluster-wide tokens has no processors. */
const char *job_variable_node_count(const struct job_context *job)
{
    uint64_t nodes = 0;
    for (size_t i = 0; i < job->order->n_shares; i++)
        nodes += procs_of(job->order->shares[i]) > 0;
    return job_variable_number(job, nodes);
}

const char *job_variable_start_directory(const struct job_context *job)
{
    return arena_text(job->arena, job->spec->launch->start_directory);
}

const char *job_variable_submit_directory(const struct job_context *job)
{
    return arena_text(job->arena, job->spec->launch->submit_directory);
}
