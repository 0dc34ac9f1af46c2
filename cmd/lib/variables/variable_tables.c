/* Every dialect's table of variables, and the walks over them. */
#include "cmd/lib/variables/job_variables.h"
#include "proto/base/short_names.h"

extern const struct job_variables torque_variables, moab_variables, gridengine_variables,
    slurm_variables;

/* By Launch.Dialect, then NULL. */
static const struct job_variables *const tables[] = {
    [DIALECT(TORQUE)] = &torque_variables,
    [DIALECT(MOAB)] = &moab_variables,
    [DIALECT(GRID_ENGINE)] = &gridengine_variables,
    [DIALECT(SLURM)] = &slurm_variables,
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

static const struct job_variables *table_of(const struct job_context *job)
{
    unsigned dialect = job->spec->launch->dialect;
    return tables[dialect < G_N_ELEMENTS(tables) - 1 ? dialect : DIALECT(TORQUE)];
}

static void add_table(GString *environment, const struct job_variables *table,
                      const struct job_context *job)
{
    for (const struct job_variable *row = table->rows; row->name; row++) {
        const char *value = value_of(row, job);
        if (value && *value)
            g_string_append_printf(environment, "%s=%s%c", row->name, value, '\0');
    }
}

void job_variables_add(GString *environment, const struct job_context *job)
{
    const struct job_variables *own = table_of(job);
    if (own != &torque_variables && !own->stands_alone)
        add_table(environment, &torque_variables, job);
    add_table(environment, own, job);
}

char *job_variables_host_file(const struct job_context *job)
{
    return table_of(job)->host_file_text ? table_of(job)->host_file_text(job) : NULL;
}

static void remove_beginning_with(char **environment, const char *prefix)
{
    char **kept = environment;
    for (char **entry = environment; *entry; entry++) {
        if (g_str_has_prefix(*entry, prefix))
            g_free(*entry);
        else
            *kept++ = *entry;
    }
    *kept = NULL;
}

/* A name such as JOB_ID is the user's own, except within a job of the dialect that sets it. */
static char **remove_table(char **environment, const struct job_variables *table)
{
    bool is_within_job = g_environ_getenv(environment, table->marker);
    for (const struct job_variable *row = table->rows; row->name; row++)
        if (is_within_job || (table->prefix && g_str_has_prefix(row->name, table->prefix)))
            environment = g_environ_unsetenv(environment, row->name);
    for (const char *const *prefix = table->of_steps; is_within_job && prefix && *prefix; prefix++)
        remove_beginning_with(environment, *prefix);
    return environment;
}

char **job_variables_remove(char **environment)
{
    for (const struct job_variables *const *table = tables; *table; table++)
        environment = remove_table(environment, *table);
    return environment;
}
