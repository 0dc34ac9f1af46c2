#include "cmd/lib/submit/submission.h"

#include <inttypes.h>
#include <string.h>

#include "sched/model/job.h"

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

char *submission_before(struct submission *submission, const char *text, const char *ends)
{
    return arena_printf(submission->cli->arena, "%.*s", (int)strcspn(text, ends), text);
}

/* Every user sees a name, so that of a command line leaves out its arguments. */
static char *default_name(struct cli *cli, const char *operand, bool is_command)
{
    if (!operand)
        return "STDIN";
    g_autofree char *path = g_strndup(operand, strcspn(operand, is_command ? " \t\n=" : ""));
    g_autofree char *base = g_path_get_basename(path);
    return (char *)cli_one_line(cli, base);
}

void submission_begin(struct submission *submission, struct cli *cli)
{
    Waka__JobSpec *spec = arena_message(cli->arena, waka__job_spec);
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

/* After the @, Grid Engine has a node and Torque a server. Where the dialect is not plain from the
 * job, the cluster knows which it is. */
static bool settle_queue_host(struct submission *submission, GError **error)
{
    struct cli *cli = submission->cli;
    char *host = (char *)submission->queue_host;
    const char *resource = arena_printf(cli->arena, "hostlist=%s", host);
    if (is_grid_engine(submission))
        return submission_add_resources(submission, resource, error);
    if (submission->only_checks && cli->has_cluster && !cli->has_cluster(cli->data))
        return true;

    Waka__ListNodes list = WAKA__LIST_NODES__INIT;
    list.n_names = 1;
    list.names = &host;
    Waka__NodeRequest request = WAKA__NODE_REQUEST__INIT;
    oneof_set(&request, list, &list);
    g_autoptr(GError) cause = NULL;
    bool is_node = cli_ask(cli, node, &request, &cause);
    if (!is_node && error_status(cause) != WAKA__STATUS__STATUS_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (g_strcmp0(host, cli->cluster_name) == 0)
        return true;
    if (!is_node)
        cli_warn(cli, "@%s has no effect: no node has that name, so it is taken for a server",
                 host);
    return !is_node || submission_add_resources(submission, resource, error);
}

bool submission_list_resources(struct submission *submission, GError **error)
{
    if (submission->queue_host && !settle_queue_host(submission, error))
        return false;
    g_ptr_array_add(submission->resources, NULL);
    submission->spec->resource_list = arena_keep(
        submission->cli->arena, g_strjoinv(",", (char **)submission->resources->pdata), g_free);
    return true;
}

static bool finish(struct submission *submission, GError **error)
{
    if (submission->spec->array && !submission->spec->array->places)
        return fail_usage(error, "a limit on running members needs an array: -t FIRST-LAST%%LIMIT");
    if (!submission_list_resources(submission, error) || !shape_finish(submission, error) ||
        !paths_finish_directories(submission, error) || !paths_finish_streams(submission, error))
        return false;
    environment_finish(submission);
    return submit_validate(&submission->request, error) || as_usage_error(error);
}

static bool read_script(struct submission *submission, const char *path,
                        const struct arguments *arguments, const char *const *prefixes,
                        GError **error)
{
    const char *const chosen[] = {option_value(arguments, "C"), NULL};
    submission->prefix_is_chosen = chosen[0];
    GBytes *script = cli_read(submission->cli, path, JOB_SCRIPT_BYTES_MAX, error);
    if (!script || !submission_take_script(submission, path ?: "standard input", script,
                                           chosen[0] ? chosen : prefixes, error))
        return false;
    /* It would succeed, and let the jobs that depend on it start. */
    if (path && !g_bytes_get_size(script) && !g_str_equal(path, "/dev/null"))
        return fail_usage(error, "%s is empty; for a job that does nothing, name /dev/null", path);
    submission->place = "";
    submission->shape_is_from_script = true;
    return true;
}

static bool take_operands(struct submission *submission, struct arguments arguments, GError **error)
{
    bool is_command = option_given(&arguments, "command");
    if (!is_command && !operands_take_options(submission, &arguments, error))
        return false;
    if (submission->spec->launch->interactive) {
        submission->spec->not_rerunnable = true;
        submission->runs_command |= is_command;
        operands_make_session(submission, &arguments);
        return !submission->spec->array || fail_usage(error, "an array cannot be interactive");
    }
    if (submission->runs_command)
        return fail_usage(error, "-x needs -I");
    (is_command ? operands_make_command : operands_give_script)(submission, &arguments);
    return true;
}

bool submission_read(struct submission *submission, struct cli *cli,
                     const struct arguments *arguments, const char *const *prefixes, GError **error)
{
    const char *path = g_strcmp0(arguments->operands[0], "-") ? arguments->operands[0] : NULL;
    bool is_command = option_given(arguments, "command") || option_given(arguments, "x");
    bool is_interactive = option_given(arguments, "I");
    if (option_given(arguments, "command") && !is_interactive && (!path || !*path))
        return fail_usage(error, "the command to run is missing");
    submission_begin(submission, cli);
    submission->spec->name = default_name(cli, path, is_command);
    if (g_str_equal(*prefixes, "#MSUB"))
        submission->spec->launch->dialect = WAKA__LAUNCH__DIALECT__DIALECT_MOAB;
    if (option_given(arguments, "grid-engine"))
        submission->spec->launch->dialect = WAKA__LAUNCH__DIALECT__DIALECT_GRID_ENGINE;

    /* With -I, nobody means to type a script. */
    bool has_script = !is_command && (path || !is_interactive);
    bool runs_file = path && (!is_command || strchr(path, '/'));
    return (!has_script || read_script(submission, path, arguments, prefixes, error)) &&
           submission_apply(submission, arguments, error) &&
           take_operands(submission, *arguments, error) && finish(submission, error) &&
           (!runs_file || paths_check_script(submission, path, error));
}
