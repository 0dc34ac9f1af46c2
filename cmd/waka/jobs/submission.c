#include "cmd/waka/jobs/submission.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "sched/jobs/job.h"

char **submission_split(struct submission *submission, const char *text, const char *separators)
{
    char **pieces = g_strsplit_set(text, separators, -1);
    for (char **piece = pieces; *piece; piece++)
        g_strstrip(*piece);
    return arena_keep(submission->cli->arena, pieces, (GDestroyNotify)g_strfreev);
}

bool read_count(const char *what, const char *text, uint64_t max, uint64_t *count, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, 1, max, count, NULL) ||
           fail_usage(error, "%s must be a number from 1 to %" PRIu64 ", not '%s'", what, max,
                      text);
}

Waka__Gres *submission_gres(struct submission *submission, const char *name, uint64_t count)
{
    Waka__Gres *gres = arena_message(submission->cli->arena, waka__gres);
    gres->name = (char *)name;
    gres->count = count;
    return gres;
}

void submission_warn_no_effect(struct submission *submission, const char *what, const char *why)
{
    cli_warn(submission->cli, "%s%s has no effect: %s", submission->place, what, why);
}

bool fail_unsupported(GError **error, const char *what, const char *feature)
{
    return fail_usage(error, "%s is unsupported: this version has no %s", what, feature);
}

/* Keeps a final slash, which says that a directory is meant. */
static const char *absolute_path(struct cli *cli, const char *directory, const char *path)
{
    if (g_path_is_absolute(path))
        return path;
    g_autofree char *joined = g_canonicalize_filename(path, directory);
    bool keep_slash = g_str_has_suffix(path, "/") && !g_str_has_suffix(joined, "/");
    return arena_printf(cli->arena, "%s%s", joined, keep_slash ? "/" : "");
}

/* No shell sees a directive, so the variables that people write in one are replaced here. The
 * job's id is left to the leader. */
static const char *expand_path(struct submission *submission, const char *path)
{
    struct cli *cli = submission->cli;
    if (strlen(path) >= PATH_MAX)
        return path; /* It will be refused, and replacing in it could take long. */
    const char *home = cli_getenv(cli, "HOME");
    g_autoptr(GString) text = g_string_new(path);
    if (home && (g_str_has_prefix(path, "~/") || g_str_equal(path, "~")))
        g_string_replace(text, "~", home, 1);
    if (home)
        expand_variable(text, "HOME", home);
    expand_variable(text, "USER", cli->user);
    expand_variable(text, "PWD", cli->directory);
    expand_variable(text, "PBS_O_WORKDIR", submission->work_directory ?: cli->directory);
    expand_variable(text, "PBS_JOBNAME", submission->spec->name);
    const char *expanded = arena_printf(cli->arena, "%s", text->str);

    expand_variable(text, "PBS_JOBID", "");
    expand_variable(text, "MOAB_JOBID", "");
    if (strchr(text->str, '$'))
        cli_warn(cli,
                 "%s keeps its $: only HOME, USER, PWD, PBS_O_WORKDIR, PBS_JOBNAME and PBS_JOBID "
                 "are replaced",
                 path);
    return expanded;
}

static ProtobufCBinaryData resolve_path(struct submission *submission, const char *path)
{
    if (!path)
        return (ProtobufCBinaryData){0};
    struct cli *cli = submission->cli;
    return binary_of_string(absolute_path(cli, cli->directory, expand_path(submission, path)));
}

/* As in Torque, -d also gives PBS_O_WORKDIR unless -w does. */
static void finish_launch(struct submission *submission)
{
    Waka__Launch *launch = submission->spec->launch;
    const char *work_directory = g_steal_pointer(&submission->work_directory);
    launch->start_directory = resolve_path(submission, submission->start_directory);
    if (work_directory)
        launch->submit_directory = resolve_path(submission, work_directory);
    else if (submission->start_directory)
        launch->submit_directory = launch->start_directory;
    else
        launch->submit_directory = binary_of_string(submission->cli->directory);

    submission->work_directory = (const char *)launch->submit_directory.data;
    launch->output_path = resolve_path(submission, submission->output_path);
    launch->error_path = resolve_path(submission, submission->error_path);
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

static void finish_environment(struct submission *submission)
{
    struct cli *cli = submission->cli;
    g_auto(GStrv) environment =
        with_origin(submission->whole_environment ? g_strdupv(cli->environment) : NULL, cli);
    for (size_t i = 0; i < submission->n_variables; i++) {
        g_auto(GStrv) pair = g_strsplit(submission->variables[i], "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], true);
    }

    GString *packed = g_string_new(NULL);
    for (char **entry = environment; entry && *entry; entry++)
        if (**entry != '=' && strchr(*entry, '='))
            g_string_append_len(packed, *entry, strlen(*entry) + 1);
    submission->request.environment = binary_of_bytes(
        arena_keep(cli->arena, g_string_free_to_bytes(packed), (GDestroyNotify)g_bytes_unref));
}

static char *default_name(struct cli *cli, const char *path)
{
    if (!path)
        return "STDIN";
    g_autofree char *base = g_path_get_basename(path);
    return (char *)cli_one_line(cli, base);
}

static void start(struct submission *submission, struct cli *cli, const char *path)
{
    Waka__JobSpec *spec = arena_message(cli->arena, waka__job_spec);
    spec->name = default_name(cli, path);
    spec->launch = arena_message(cli->arena, waka__launch);
    *submission = (struct submission){
        .cli = cli,
        .request = WAKA__SUBMIT__INIT,
        .spec = spec,
        .place = "",
        .resources = arena_keep(cli->arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref),
    };
    submission->request.spec = spec;
}

static bool finish(struct submission *submission, GError **error)
{
    if (!shape_finish(submission, error))
        return false;
    finish_launch(submission);
    finish_environment(submission);
    g_ptr_array_add(submission->resources, NULL);
    submission->spec->resource_list = arena_keep(
        submission->cli->arena, g_strjoinv(",", (char **)submission->resources->pdata), g_free);
    return submit_validate(&submission->request, error) || as_usage_error(error);
}

bool submission_read(struct submission *submission, struct cli *cli,
                     const struct arguments *arguments, const char *const *prefixes, GError **error)
{
    const char *path = g_strcmp0(arguments->operands[0], "-") ? arguments->operands[0] : NULL;
    start(submission, cli, path);
    /* Before waiting for a script that, with -I, nobody means to type. */
    if (option_given(arguments, "I"))
        return fail_unsupported(error, "-I", "interactive jobs");

    const char *const chosen[] = {option_value(arguments, "C"), NULL};
    GBytes *script = cli_read(cli, path, JOB_SCRIPT_BYTES_MAX, error);
    if (!script || !submission_take_script(submission, path ?: "standard input", script,
                                           chosen[0] ? chosen : prefixes, error))
        return false;
    submission->place = "";
    submission->shape_is_from_script = true;
    return submission_apply(submission, arguments, error) && finish(submission, error);
}
