/* What a job inherits from its submitter: variables and the umask. */
#include <string.h>

#include "cmd/lib/submit/submission.h"
#include "proto/base/job_umask.h"
#include "sched/model/array.h"

/* Takes one of `A=1,B,C='x,y'` from `*text`, and the comma after it. `*value` is NULL for B. */
static const char *next_variable(struct submission *submission, const char **text,
                                 const char **value)
{
    const char *name = g_strstrip(submission_before(submission, *text, "=,"));
    const char *at = *text + strcspn(*text, "=,");
    *value = NULL;
    if (*at == '=') {
        at++;
        const char *closing = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
        bool quoted = closing && strchr(",", closing[1]);
        *value = quoted ? submission_before(submission, at + 1, (char[]){*at, '\0'})
                        : submission_before(submission, at, ",");
        at = quoted ? closing + 1 : at + strlen(*value);
    }
    *text = at + (*at == ',');
    return name;
}

static bool is_identifier(const char *name)
{
    return *name && !g_ascii_isdigit(*name) &&
           !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")];
}

static void add_variable(struct submission *submission, const char *name, const char *value)
{
    static const char *const set_on_node[] = {"HOME", "LOGNAME", "SHELL", "TMPDIR", "USER", NULL};
    struct cli *cli = submission->cli;
    if (value && g_strv_contains(set_on_node, name))
        submission_warn_no_effect(submission, name, "the node sets it; change it in the script");
    value = value ?: cli_getenv(cli, name);
    if (!value)
        cli_warn(cli,
                 "%s-v %s: it is not set here, so it will be empty; a value with commas is "
                 "written \"A='x,y'\"",
                 submission->place, name);
    arena_append(cli->arena, submission, variables,
                 arena_printf(cli->arena, "%s=%s", name, value ?: ""));
}

bool environment_read_variables(struct submission *submission, const char *value, GError **error)
{
    for (const char *rest = value, *given; *rest;) {
        const char *name = next_variable(submission, &rest, &given);
        if (!*name || (!given && !is_identifier(name) && !cli_getenv(submission->cli, name)))
            return fail_usage(error,
                              "-v takes NAME or NAME=VALUE, with commas between, not '%s'; a value "
                              "with commas is written \"A='x,y'\"",
                              value);
        add_variable(submission, name, given);
    }
    return true;
}

/* Without the 0, Torque reads the number as decimal and PBS as octal. */
bool environment_read_umask(struct submission *submission, const char *value, GError **error)
{
    guint64 number;
    if (*value != '0' || !g_ascii_string_to_unsigned(value, 8, 0, JOB_UMASK_MAX, &number, NULL))
        return fail_usage(
            error, "umask takes an octal number that begins with 0, such as 0027, not '%s'", value);
    mode_t *mask = arena_array(submission->cli->arena, mode_t, 1);
    *mask = number;
    submission->umask = mask;
    return true;
}

static char **without(char **environment, const char *const *names)
{
    for (; *names; names++)
        environment = g_environ_unsetenv(environment, *names);
    return environment;
}

/* For -V. What describes the submitter's host or job would mislead the new job wherever its node
 * does not set it afresh. A token would be stored, for every administrator to read. */
static char **inherited(const struct cli *cli)
{
    static const char *const never[] = {
        "HOSTNAME",        "WAKA_TOKEN",        "PBS_ARRAYID",
        "PBS_ARRAY_INDEX", "PBS_GPUFILE",       "PBS_O_INITDIR",
        "PBS_O_QUEUE",     "MOAB_CLASS",        "MOAB_JOBARRAYINDEX",
        "MOAB_JOBID",      "MOAB_JOBNAME",      "MOAB_NODECOUNT",
        "MOAB_PROCCOUNT",  "MOAB_SUBMITDIR",    "SGE_O_HOST",
        "SGE_O_WORKDIR",   "SGE_TASK_FIRST",    "SGE_TASK_ID",
        "SGE_TASK_LAST",   "SGE_TASK_STEPSIZE", NULL};
    /* Outside a Grid Engine job, these names are the user's own. */
    static const char *const of_grid_engine[] = {"JOB_ID", "JOB_NAME", "NHOSTS",
                                                 "NSLOTS", "QUEUE",    NULL};
    char **environment = without(g_strdupv(cli->environment), never);
    return cli_getenv(cli, "SGE_TASK_ID") ? without(environment, of_grid_engine) : environment;
}

static char **with_origin(char **environment, const struct cli *cli)
{
    static const char *const names[] = {"HOME", "LOGNAME", "PATH", "SHELL", "MAIL", "LANG"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = cli_getenv(cli, names[i]);
        g_autofree char *name = g_strconcat("PBS_O_", names[i], NULL);
        if (value)
            environment = g_environ_setenv(environment, name, value, true);
    }
    return environment;
}

static char **with_number(char **environment, const char *name, uint32_t number)
{
    g_autofree char *text = g_strdup_printf("%u", number);
    return g_environ_setenv(environment, name, text, true);
}

static char **with_task_range(char **environment, const Waka__ArraySpec *array)
{
    const Waka__Ranges *places = array->places;
    environment =
        with_number(environment, "SGE_TASK_FIRST", array_index_at(array, places->bounds[0]));
    environment = with_number(environment, "SGE_TASK_LAST",
                              array_index_at(array, places->bounds[places->n_bounds - 1] - 1));
    return with_number(environment, "SGE_TASK_STEPSIZE", array->step);
}

static char **with_mask(char **environment, const char *name, const mode_t *mask)
{
    g_autofree char *text = g_strdup_printf("%04o", mask ? *mask : JOB_UMASK_PRIVATE);
    return g_environ_setenv(environment, name, text, true);
}

/* Torque and Moab keep output private, whatever the submitter's umask is. */
static char **with_umasks(char **environment, const struct submission *submission)
{
    const mode_t *of_job = submission->umask ?: submission->cli->umask;
    bool output_follows = is_grid_engine(submission) || is_native(submission);
    environment = with_mask(environment, JOB_UMASK_VARIABLE, of_job);
    return with_mask(environment, JOB_OUTPUT_UMASK_VARIABLE,
                     output_follows ? of_job : submission->umask);
}

void environment_finish(struct submission *submission)
{
    struct cli *cli = submission->cli;
    g_auto(GStrv) environment =
        with_origin(submission->whole_environment ? inherited(cli) : NULL, cli);
    if (submission->spec->array && is_grid_engine(submission))
        environment = with_task_range(environment, submission->spec->array);
    for (size_t i = 0; i < submission->n_variables; i++) {
        g_auto(GStrv) pair = g_strsplit(submission->variables[i], "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], true);
    }
    environment = with_umasks(environment, submission);

    GString *packed = g_string_new(NULL);
    for (char **entry = environment; *entry; entry++)
        if (**entry != '=' && strchr(*entry, '='))
            g_string_append_len(packed, *entry, strlen(*entry) + 1);
    submission->request.environment = binary_of_bytes(
        arena_keep(cli->arena, g_string_free_to_bytes(packed), (GDestroyNotify)g_bytes_unref));
}
