#include "cmd/lib/submit/environment.h"

#include <string.h>

#include "cmd/lib/submit/dialect.h"
#include "proto/base/idioms.h"
#include "proto/base/job_settings.h"

const char *environment_next_variable(struct submission *submission, const char **text,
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

void environment_add(struct submission *submission, const char *name, const char *value)
{
    struct arena *arena = submission->cli->arena;
    arena_append(arena, submission, variables, arena_printf(arena, "%s=%s", name, value));
}

void environment_export(struct submission *submission, const char *name, const char *value)
{
    static const char *const set_on_node[] = {
        "HOME", "LOGNAME", "SHELL", "TMPDIR", "USER", JOB_DEVICE_VARIABLES, NULL};
    struct cli *cli = submission->cli;
    if (value && g_strv_contains(set_on_node, name))
        submission_warn_no_effect(submission, name, "the node sets it; change it in the script");
    value = value ?: cli_getenv(cli, name);
    if (!value)
        cli_warn(cli,
                 "%s-v %s: it is not set here, so it will be empty; a value with commas is "
                 "written \"A='x,y'\"",
                 submission->place, name);
    environment_add(submission, name, value ?: "");
}

bool environment_read_variables(struct submission *submission, const char *value, GError **error)
{
    for (const char *rest = value, *given; *rest;) {
        const char *name = environment_next_variable(submission, &rest, &given);
        if (!*name || (!given && !is_identifier(name) && !cli_getenv(submission->cli, name)))
            return fail_usage(error,
                              "-v takes NAME or NAME=VALUE, with commas between, not '%s'; a value "
                              "with commas is written \"A='x,y'\"",
                              value);
        environment_export(submission, name, given);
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
    submission->umask = arena_struct(submission->cli->arena, mode_t, number);
    return true;
}

/* What describes the submitter's host or job would mislead the new job wherever its node does not
 * set it afresh. A token would be stored, for every administrator to read. */
static char **inherited(const struct cli *cli)
{
    char **environment = job_variables_remove(g_strdupv(cli->environment));
    return g_environ_unsetenv(g_environ_unsetenv(environment, "HOSTNAME"), "WAKA_TOKEN");
}

static char **with_entry(char **environment, const char *entry)
{
    g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
    return g_environ_setenv(environment, pair[0], pair[1], true);
}

static char **with_dialect_variables(char **environment, const struct submission *submission)
{
    const struct cli *cli = submission->cli;
    g_autoptr(GString) entries = g_string_new(NULL);
    job_variables_add(entries,
                      &(struct job_context){cli->arena, submission->spec, cli->environment});
    for (const char *entry = entries->str; *entry; entry += strlen(entry) + 1)
        environment = with_entry(environment, entry);
    return environment;
}

static char **with_mask(char **environment, const char *name, const mode_t *mask)
{
    g_autofree char *text = g_strdup_printf("%04o", mask ? *mask : JOB_UMASK_PRIVATE);
    return g_environ_setenv(environment, name, text, true);
}

void environment_finish(struct submission *submission)
{
    struct cli *cli = submission->cli;
    submission->whole_environment |=
        submission->dialect->exports_environment && !submission->withholds_environment;
    g_auto(GStrv) environment =
        with_dialect_variables(submission->whole_environment ? inherited(cli) : NULL, submission);
    for (size_t i = 0; i < submission->n_variables; i++)
        environment = with_entry(environment, submission->variables[i]);
    const mode_t *of_job = submission->umask ?: cli->umask;
    environment = with_mask(environment, JOB_UMASK_VARIABLE, of_job);
    environment = with_mask(environment, JOB_OUTPUT_UMASK_VARIABLE,
                            submission->dialect->output_is_private ? submission->umask : of_job);
    environment = submission->dialect->reads_profile || submission->reads_profile
                      ? g_environ_setenv(environment, JOB_LOGIN_VARIABLE, "yes", true)
                      : g_environ_unsetenv(environment, JOB_LOGIN_VARIABLE);

    GString *packed = g_string_new(NULL);
    for (char **entry = environment; *entry; entry++)
        if (**entry != '=' && strchr(*entry, '='))
            g_string_append_len(packed, *entry, strlen(*entry) + 1);
    submission->submit.environment = binary_of_bytes(
        arena_keep(cli->arena, g_string_free_to_bytes(packed), (GDestroyNotify)g_bytes_unref));
}
