/* Walking the dialects' tables of variables, and the values that they share. */
#include "cmd/lib/variables/job_variables.h"

#include <inttypes.h>

#include "proto/job_id.h"
#include "proto/message.h"

static const char *value_of(const struct job_variable *row, const struct job_context *job)
{
    bool is_the_clients = row->copy_of || row->at_submission;
    if (is_the_clients != !job->order)
        return NULL;
    if (row->copy_of)
        return g_environ_getenv(job->submitters_environment, row->copy_of);
    return row->constant ?: row->get(job);
}

void job_variables_add(GString *environment, const struct job_context *job)
{
    for (size_t dialect = 0; job_variable_tables[dialect]; dialect++) {
        if (dialect != WAKA__LAUNCH__DIALECT__DIALECT_TORQUE &&
            dialect != job->spec->launch->dialect)
            continue;
        for (const struct job_variable *row = job_variable_tables[dialect]->rows; row->name;
             row++) {
            const char *value = value_of(row, job);
            if (value && *value)
                g_string_append_printf(environment, "%s=%s%c", row->name, value, '\0');
        }
    }
}

char *job_variables_host_file(const struct job_context *job)
{
    for (size_t dialect = 0; job_variable_tables[dialect]; dialect++)
        if (dialect == job->spec->launch->dialect && job_variable_tables[dialect]->host_file_text)
            return job_variable_tables[dialect]->host_file_text(job);
    return NULL;
}

/* A name such as JOB_ID is the user's own, except within a job of the dialect that sets it. */
char **job_variables_remove(char **environment)
{
    for (const struct job_variables *const *table = job_variable_tables; *table; table++) {
        bool is_within_job = g_environ_getenv(environment, (*table)->marker);
        for (const struct job_variable *row = (*table)->rows; row->name; row++)
            if (is_within_job || g_str_has_prefix(row->name, (*table)->prefix))
                environment = g_environ_unsetenv(environment, row->name);
    }
    return environment;
}

const char *job_variable_number(const struct job_context *job, uint64_t number)
{
    return arena_printf(job->arena, "%" PRIu64, number);
}

const char *job_variable_path(const struct job_context *job, ProtobufCBinaryData path)
{
    return arena_keep(job->arena, binary_to_string(path), g_free);
}

const char *job_variable_name(const struct job_context *job)
{
    return job->spec->name;
}

const char *job_variable_class(const struct job_context *job)
{
    return job->spec->queue;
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

const char *job_variable_cluster(const struct job_context *job)
{
    return job->cluster;
}

const char *job_variable_submit_directory(const struct job_context *job)
{
    return job_variable_path(job, job->spec->launch->submit_directory);
}

const char *job_variable_submit_host(const struct job_context *job)
{
    return job->spec->submit_host;
}
