/* Every dialect's table of variables, and the walks over them. */
#include "cmd/lib/variables/job_variables.h"
#include "proto/base/short_names.h"

extern const struct job_variables torque_variables, moab_variables, gridengine_variables;

/* By Launch.Dialect, then NULL. */
static const struct job_variables *const tables[] = {
    [DIALECT(TORQUE)] = &torque_variables,
    [DIALECT(MOAB)] = &moab_variables,
    [DIALECT(GRID_ENGINE)] = &gridengine_variables,
    NULL,
};

static const char *value_of(const struct job_variable *row, const struct job_context *job)
{
    bool is_the_clients = row->copy_of || row->at_submission;
    if (is_the_clients != !job->order)
        return NULL;
    if (row->copy_of)
        return g_environ_getenv(job->submitters_environment, row->copy_of);
    if (row->spec_offset)
        return G_STRUCT_MEMBER(const char *, job->spec, row->spec_offset);
    if (row->context_offset)
        return G_STRUCT_MEMBER(const char *, job, row->context_offset);
    return row->constant ?: row->get(job);
}

void job_variables_add(GString *environment, const struct job_context *job)
{
    for (size_t dialect = 0; tables[dialect]; dialect++) {
        if (dialect != DIALECT(TORQUE) && dialect != job->spec->launch->dialect)
            continue;
        for (const struct job_variable *row = tables[dialect]->rows; row->name; row++) {
            const char *value = value_of(row, job);
            if (value && *value)
                g_string_append_printf(environment, "%s=%s%c", row->name, value, '\0');
        }
    }
}

char *job_variables_host_file(const struct job_context *job)
{
    for (size_t dialect = 0; tables[dialect]; dialect++)
        if (dialect == job->spec->launch->dialect && tables[dialect]->host_file_text)
            return tables[dialect]->host_file_text(job);
    return NULL;
}

/* A name such as JOB_ID is the user's own, except within a job of the dialect that sets it. */
char **job_variables_remove(char **environment)
{
    for (const struct job_variables *const *table = tables; *table; table++) {
        bool is_within_job = g_environ_getenv(environment, (*table)->marker);
        for (const struct job_variable *row = (*table)->rows; row->name; row++)
            if (is_within_job || g_str_has_prefix(row->name, (*table)->prefix))
                environment = g_environ_unsetenv(environment, row->name);
    }
    return environment;
}
