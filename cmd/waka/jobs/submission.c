#include "cmd/waka/jobs/submission.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "sched/jobs/array.h"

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

static bool is_dialect(const struct submission *submission, Waka__Launch__Dialect dialect)
{
    return submission->spec->launch->dialect == dialect;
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
 * job's id and index are left to the leader. */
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
    expand_variable(text, "JOB_NAME", submission->spec->name);
    expand_variable(text, "MOAB_JOBNAME", submission->spec->name);
    expand_variable(text, "MOAB_JOBARRAYINDEX", "${PBS_ARRAYID}");
    expand_variable(text, "SGE_TASK_ID", "${TASK_ID}");
    if (is_dialect(submission, WAKA__LAUNCH__DIALECT__DIALECT_MOAB)) {
        g_string_replace(text, "%I", "${PBS_ARRAYID}", 0);
        g_string_replace(text, "%J", "${JOB_ID}", 0);
    }
    const char *expanded = arena_printf(cli->arena, "%s", text->str);

    static const char *const later[] = {"PBS_JOBID", "PBS_ARRAYID", "MOAB_JOBID", "JOB_ID",
                                        "TASK_ID"};
    for (size_t i = 0; i < G_N_ELEMENTS(later); i++)
        expand_variable(text, later[i], "");
    if (strchr(text->str, '$'))
        cli_warn(cli,
                 "%s keeps its $: only HOME, USER, PWD, PBS_O_WORKDIR and the job's name, id "
                 "and index are replaced",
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

/* Only Torque adds a member's index to a path that it was given, and never to a device. To Grid
 * Engine, a path starts where the job does. */
static void resolve_stream(struct submission *submission, const char *typed,
                           ProtobufCBinaryData *path, protobuf_c_boolean *has_index)
{
    if (!typed)
        return;
    struct cli *cli = submission->cli;
    bool grid_engine = is_dialect(submission, WAKA__LAUNCH__DIALECT__DIALECT_GRID_ENGINE);
    g_autofree char *start = binary_to_string(submission->spec->launch->start_directory);
    const char *base = !grid_engine ? NULL : *start ? start : cli_getenv(cli, "HOME");
    const char *whole = absolute_path(cli, base ?: cli->directory, expand_path(submission, typed));
    *path = binary_of_string(whole);
    *has_index = grid_engine || g_str_equal(whole, "/dev/null") ||
                 (is_dialect(submission, WAKA__LAUNCH__DIALECT__DIALECT_MOAB) &&
                  (strstr(whole, "PBS_ARRAYID") || strstr(whole, "MOAB_JOBID")));
}

static void finish_streams(struct submission *submission)
{
    Waka__Launch *launch = submission->spec->launch;
    submission->work_directory =
        arena_keep(submission->cli->arena, binary_to_string(launch->submit_directory), g_free);
    resolve_stream(submission, submission->output_path, &launch->output_path,
                   &launch->output_has_index);
    resolve_stream(submission, submission->error_path, &launch->error_path,
                   &launch->error_has_index);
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
    finish_streams(submission);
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

static void finish_environment(struct submission *submission)
{
    struct cli *cli = submission->cli;
    g_auto(GStrv) environment =
        with_origin(submission->whole_environment ? g_strdupv(cli->environment) : NULL, cli);
    /* Or a job submitted with -V from a member would take itself for one. */
    environment = g_environ_unsetenv(environment, "PBS_ARRAYID");
    if (submission->spec->array &&
        is_dialect(submission, WAKA__LAUNCH__DIALECT__DIALECT_GRID_ENGINE))
        environment = with_task_range(environment, submission->spec->array);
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

static bool finish_resources(struct submission *submission, GError **error)
{
    g_ptr_array_add(submission->resources, NULL);
    submission->spec->resource_list = arena_keep(
        submission->cli->arena, g_strjoinv(",", (char **)submission->resources->pdata), g_free);
    return shape_finish(submission, error);
}

static bool finish(struct submission *submission, GError **error)
{
    if (submission->spec->array && !submission->spec->array->places)
        return fail_usage(error, "a limit on running members needs an array: -t FIRST-LAST%%LIMIT");
    if (!finish_resources(submission, error))
        return false;
    finish_launch(submission);
    finish_environment(submission);
    return submit_validate(&submission->request, error) || as_usage_error(error);
}

/* As in Grid Engine, the shell sees the words again. */
static GBytes *script_of_command(struct cli *cli, const struct arguments *arguments)
{
    g_autofree char *words = g_strjoinv(" ", (char **)arguments->operands);
    char *script = g_strconcat(words, "\n", NULL);
    return arena_keep(cli->arena, g_bytes_new_take(script, strlen(script)),
                      (GDestroyNotify)g_bytes_unref);
}

static void take_operands(struct submission *submission, const struct arguments *arguments)
{
    Waka__Launch *launch = submission->spec->launch;
    for (size_t i = 1; i < arguments->n_operands; i++)
        arena_append(submission->cli->arena, launch, arguments,
                     binary_of_string(arguments->operands[i]));
}

static bool finish_session(struct submission *submission, const struct arguments *arguments,
                           GError **error)
{
    if (!submission->spec->launch->interactive)
        return !submission->runs_command || fail_usage(error, "-x needs -I");
    if (submission->spec->array)
        return fail_usage(error, "an array cannot be interactive");
    submission->spec->not_rerunnable = true;
    if (arguments->n_operands && (submission->runs_command || option_given(arguments, "command")))
        submission->command = arena_keep(submission->cli->arena,
                                         g_strjoinv(" ", (char **)arguments->operands), g_free);
    return true;
}

bool submission_read(struct submission *submission, struct cli *cli,
                     const struct arguments *arguments, const char *const *prefixes, GError **error)
{
    const char *path = g_strcmp0(arguments->operands[0], "-") ? arguments->operands[0] : NULL;
    start(submission, cli, path);
    if (g_str_equal(*prefixes, "#MSUB"))
        submission->spec->launch->dialect = WAKA__LAUNCH__DIALECT__DIALECT_MOAB;
    if (option_given(arguments, "grid-engine"))
        submission->spec->launch->dialect = WAKA__LAUNCH__DIALECT__DIALECT_GRID_ENGINE;

    const char *const chosen[] = {option_value(arguments, "C"), NULL};
    submission->prefix_is_chosen = chosen[0];
    /* With -I, nobody means to type a script. */
    bool is_command = path ? option_given(arguments, "command") || option_given(arguments, "x")
                           : option_given(arguments, "I");
    GBytes *script = is_command ? script_of_command(cli, arguments)
                                : cli_read(cli, path, JOB_SCRIPT_BYTES_MAX, error);
    if (!script || !submission_take_script(submission, path ?: "standard input", script,
                                           chosen[0] ? chosen : prefixes, error))
        return false;
    if (path && !g_bytes_get_size(script))
        cli_warn(cli, "%s is empty, so the job does nothing", path);
    submission->place = "";
    submission->shape_is_from_script = true;
    if (!submission_apply(submission, arguments, error))
        return false;
    if (!is_command)
        take_operands(submission, arguments);
    return finish_session(submission, arguments, error) && finish(submission, error);
}

static void *copy_of(struct arena *arena, const void *message)
{
    const ProtobufCMessage *base = message;
    return base ? arena_keep(arena, g_memdup2(base, base->descriptor->sizeof_message), g_free)
                : NULL;
}

/* The chunks come from all the resources together, so those typed before are read again. */
static bool reread_resources(struct submission *submission, GError **error)
{
    submission->spec->n_tokens = 0;
    submission->spec->tokens = NULL;
    char **items = g_regex_split_simple(",(?=[a-z_]+=)", submission->spec->resource_list, 0, 0);
    arena_keep(submission->cli->arena, items, (GDestroyNotify)g_strfreev);
    for (; *items; items++)
        if (!submission_add_resources(submission, g_strdelimit(*items, ",", ':'), error))
            return false;
    submission->shape_is_from_script = true;
    return true;
}

static bool check_revision(const Waka__JobSpec *revised, const Waka__JobSpec *spec, GError **error)
{
    if (!g_str_equal(revised->group, spec->group))
        return fail_usage(error, "a job's group cannot be changed");
    return !revised->array || (spec->array && revised->array->places == spec->array->places) ||
           fail_usage(error,
                      "-t can only change an array's limit, as in -t %%10; name members as 7[1-4]");
}

static bool changes_shape(const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->n_options; i++) {
        struct given_option given = arguments->options[i];
        if (given.spec->letter == 'q' || given.spec->letter == 'W' ||
            (given.spec->letter == 'l' &&
             !g_regex_match_simple("^(walltime|h_rt)=[^,]*$", given.value, G_REGEX_CASELESS, 0)))
            return true;
    }
    return false;
}

/* As the leader settled it, which is how a running job must keep it. */
static void keep_shape(Waka__JobSpec *revised, const Waka__JobSpec *spec)
{
    revised->n_chunks = spec->n_chunks;
    revised->chunks = spec->chunks;
    revised->n_tokens = spec->n_tokens;
    revised->tokens = spec->tokens;
    revised->node_access = spec->node_access;
    revised->qos = spec->qos;
    revised->partition = spec->partition;
    revised->reservation = spec->reservation;
}

bool submission_revise(struct submission *submission, struct cli *cli, const Waka__JobSpec *spec,
                       const struct arguments *arguments, GError **error)
{
    start(submission, cli, NULL);
    Waka__JobSpec *revised = submission->spec;
    *revised = *spec;
    revised->launch = copy_of(cli->arena, spec->launch);
    revised->mail = copy_of(cli->arena, spec->mail);
    revised->array = copy_of(cli->arena, spec->array);
    if (revised->array)
        revised->array->n_exceptions = 0;
    bool moves = option_given(arguments, "q");
    if (moves)
        revised->qos = "";
    bool reshapes = moves || option_given(arguments, "l") || option_given(arguments, "W");
    if ((reshapes && !reread_resources(submission, error)) ||
        !submission_apply(submission, arguments, error) ||
        (reshapes && !finish_resources(submission, error)))
        return false;
    if (!changes_shape(arguments))
        keep_shape(revised, spec);
    finish_streams(submission);
    return check_revision(revised, spec, error);
}
