#include "cmd/lib/submit/paths.h"

#include <limits.h>
#include <string.h>

#include "cmd/lib/submit/dialect.h"
#include "proto/base/job_names.h"
#include "sched/model/job.h"

#define PBS_PRO_INDEX "^array_index^"

/* What the leader replaces, once it knows them. */
static const char *const id_variables[] = {"PBS_JOBID", "MOAB_JOBID", "JOB_ID", NULL};
static const char *const index_variables[] = {"PBS_ARRAYID", "TASK_ID", NULL};

static bool is_this_host(const struct cli *cli, const char *host)
{
    size_t length = strcspn(host, ".");
    return g_str_equal(host, "localhost") ||
           (g_ascii_strncasecmp(host, cli->host, length) == 0 && strchr(".", cli->host[length]));
}

/* After a host, a relative path starts in the home, and none means the usual name. A name such as
 * `run:1.log` or `at-12:30/log` has no host, unless that is this one. */
static const char *without_host(struct submission *submission, const char *value)
{
    const char *host = submission_before(submission, value, ":/");
    if (value[strlen(host)] != ':')
        return value;
    const char *path = value + strlen(host) + 1;
    if (!*host)
        return *path ? path : value;
    bool is_rooted = strchr("/$~", *path);
    bool has_folder = strchr(path, '/') && !g_ascii_isdigit(*path) && !strchr(host, '$');
    if (!is_this_host(submission->cli, host) && !is_rooted && !has_folder)
        return value;
    if (!is_this_host(submission->cli, host))
        submission_warn_no_effect(submission, host, "output is written on the job's first node");
    if (!*path)
        return "$PBS_O_WORKDIR/";
    return is_rooted ? path : arena_printf(submission->cli->arena, "~/%s", path);
}

bool paths_read_input(struct submission *submission, const char *value, GError **error)
{
    submission->input_path = without_host(submission, value);
    return true;
}

bool paths_read_output(struct submission *submission, const char *value, GError **error)
{
    submission->output_path = without_host(submission, value);
    return true;
}

bool paths_read_error(struct submission *submission, const char *value, GError **error)
{
    submission->error_path = without_host(submission, value);
    return true;
}

bool paths_read_start_directory(struct submission *submission, const char *value, GError **error)
{
    submission->start_directory = value;
    return true;
}

bool paths_read_work_directory(struct submission *submission, const char *value, GError **error)
{
    submission->work_directory = value;
    return true;
}

/* Only the kernel can follow `..`, as the directory may be a link. */
const char *paths_absolute(struct cli *cli, const char *directory, const char *path)
{
    if (g_path_is_absolute(path))
        return path;
    g_autofree char *joined = strstr(path, "..") ? g_build_filename(directory, path, NULL)
                                                 : g_canonicalize_filename(path, directory);
    bool keep_slash = g_str_has_suffix(path, "/") && !g_str_has_suffix(joined, "/");
    return arena_printf(cli->arena, "%s%s", joined, keep_slash ? "/" : "");
}

/* Returns whether `text` had any of them. */
static bool remove_variables(GString *text, const char *const *names)
{
    size_t length = text->len;
    for (; *names; names++)
        expand_variable(text, *names, "");
    return text->len < length;
}

static void expand_known(const struct submission *submission, GString *text)
{
    const struct cli *cli = submission->cli;
    const char *home = cli_getenv(cli, "HOME"), *name = job_file_name(cli->arena, submission->spec);
    if (home && (g_str_has_prefix(text->str, "~/") || g_str_equal(text->str, "~")))
        g_string_replace(text, "~", home, 1);
    if (home)
        expand_variable(text, "HOME", home);
    expand_variable(text, "USER", cli->user);
    expand_variable(text, "PWD", cli->directory);
    expand_variable(text, "PBS_O_WORKDIR", submission->work_directory ?: cli->directory);
    expand_variable(text, "PBS_JOBNAME", name);
    expand_variable(text, "JOB_NAME", name);
    expand_variable(text, "MOAB_JOBNAME", name);
    expand_variable(text, "MOAB_JOBARRAYINDEX", "${PBS_ARRAYID}");
    expand_variable(text, "PBS_ARRAY_INDEX", "${PBS_ARRAYID}");
    expand_variable(text, "SGE_TASK_ID", "${TASK_ID}");
    g_string_replace(text, PBS_PRO_INDEX, "${PBS_ARRAYID}", 0);
    for (const char *const *pair = submission->dialect->path_patterns; pair && *pair; pair += 2)
        g_string_replace(text, pair[0], pair[1], 0);
}

#define ONLY_KNOWN                                                                                 \
    "only HOME, USER, PWD, PBS_O_WORKDIR and the job's name, id and index are replaced"

/* No shell sees a directive, so the variables that people write in one are replaced here. With an
 * unknown one in a folder's name, the job would fail or its output go astray. */
static const char *expand_path(struct submission *submission, const char *path, bool is_folder,
                               GError **error)
{
    if (strlen(path) >= PATH_MAX)
        return path; /* It will be refused, and replacing in it could take long. */
    g_autoptr(GString) text = g_string_new(path);
    expand_known(submission, text);
    const char *expanded = arena_printf(submission->cli->arena, "%s", text->str);

    if (!is_folder) {
        remove_variables(text, id_variables);
        remove_variables(text, index_variables);
    }
    if (*text->str == '~' && (is_folder || strchr(text->str, '/')))
        return fail_usage_null(error, "%s: ~ stands only for your own home; write the whole path",
                               path);
    const char *dollar = strchr(text->str, '$');
    bool is_variable = dollar && (g_ascii_isalpha(dollar[1]) || dollar[1] == '{');
    if (is_variable && (is_folder || strchr(dollar, '/')))
        return fail_usage_null(error, "%s has a variable that is not known here: %s", path,
                               is_folder ? "only HOME, USER, PWD and the job's name are replaced"
                                         : ONLY_KNOWN);
    if (dollar)
        cli_warn(submission->cli, "%s keeps its $: " ONLY_KNOWN, path);
    return expanded;
}

const char *paths_expand_folder(struct submission *submission, const char *typed, GError **error)
{
    return expand_path(submission, typed, true, error);
}

static bool resolve_directory(struct submission *submission, const char *typed,
                              ProtobufCBinaryData *path, GError **error)
{
    struct cli *cli = submission->cli;
    const char *expanded = expand_path(submission, typed, true, error);
    if (expanded)
        *path = binary_of_string(paths_absolute(cli, cli->directory, expanded));
    return expanded;
}

/* As in Torque, -d also gives PBS_O_WORKDIR unless -w does. */
bool paths_finish_directories(struct submission *submission, GError **error)
{
    Waka__Launch *launch = submission->spec->launch;
    const char *work_directory = g_steal_pointer(&submission->work_directory);
    const char *start = submission->start_directory
                            ?: submission->dialect->starts_where_submitted ? "."
                                                                           : NULL;
    if (start && !resolve_directory(submission, start, &launch->start_directory, error))
        return false;
    launch->submit_directory = start && !submission->dialect->paths_follow_start
                                   ? launch->start_directory
                                   : binary_of_string(submission->cli->directory);
    return !work_directory ||
           resolve_directory(submission, work_directory, &launch->submit_directory, error);
}

/* A member never adds its index to a device. */
static bool resolve_stream(struct submission *submission, const char *typed,
                           ProtobufCBinaryData *path, protobuf_c_boolean *has_index, GError **error)
{
    const char *expanded = typed ? expand_path(submission, typed, false, error) : NULL;
    if (!expanded)
        return !typed;
    struct cli *cli = submission->cli;
    const struct dialect *dialect = submission->dialect;
    g_autofree char *start = binary_to_string(submission->spec->launch->start_directory);
    const char *base = !dialect->paths_follow_start ? NULL
                       : *start                     ? start
                                                    : cli_getenv(cli, "HOME");
    const char *whole = paths_absolute(cli, base ?: cli->directory, expanded);
    *path = binary_of_string(whole);
    *has_index = g_str_equal(whole, "/dev/null") || strstr(typed, PBS_PRO_INDEX) ||
                 (dialect->path_is_complete && dialect->path_is_complete(whole));
    return true;
}

bool paths_finish_streams(struct submission *submission, GError **error)
{
    if (submission->dialect->finish_streams)
        return submission->dialect->finish_streams(submission, error);
    Waka__Launch *launch = submission->spec->launch;
    submission->work_directory =
        arena_keep(submission->cli->arena, binary_to_string(launch->submit_directory), g_free);
    return resolve_stream(submission, submission->input_path, &launch->input_path,
                          &(protobuf_c_boolean){0}, error) &&
           resolve_stream(submission, submission->output_path, &launch->output_path,
                          &launch->output_has_index, error) &&
           resolve_stream(submission, submission->error_path, &launch->error_path,
                          &launch->error_has_index, error);
}

static bool is_same_path(ProtobufCBinaryData path, const char *canonical)
{
    g_autofree char *text = binary_to_string(path);
    g_autofree char *whole = g_canonicalize_filename(text, "/");
    return g_str_equal(whole, canonical);
}

bool paths_check_script(const struct submission *submission, const char *script, GError **error)
{
    const Waka__Launch *launch = submission->spec->launch;
    g_autofree char *whole = g_canonicalize_filename(script, submission->cli->directory);
    bool is_written =
        is_same_path(launch->output_path, whole) || is_same_path(launch->error_path, whole);
    return !is_written || g_str_equal(whole, "/dev/null") ||
           fail_usage(error, "%s is what the job runs, so -o or -e must name another file", script);
}

/* A node makes no folder, because there it could hide a missing mount. One that cannot be made here
 * may still be on the nodes. */
static bool make_folder(const struct submission *submission, ProtobufCBinaryData path,
                        GError **error)
{
    struct cli *cli = submission->cli;
    g_autofree char *file = binary_to_string(path);
    g_autoptr(GString) folder = g_string_new_len(file, strrchr(file, '/') + 1 - file);
    if (remove_variables(folder, id_variables))
        return submission->submit.held ||
               fail_usage(error,
                          "the folder of %s cannot be made before the job has its id: put the id "
                          "in the file's name, or submit the job held and make the folder yourself",
                          file);
    g_autoptr(GError) cause = NULL;
    if (!remove_variables(folder, index_variables) &&
        !cli->make_folder(cli->data, folder->str, &cause))
        cli_warn(cli, "%s; the job will fail unless its node has that folder", cause->message);
    return true;
}

bool paths_make_folders(const struct submission *submission, GError **error)
{
    if (!submission->cli->make_folder)
        return true;
    if (submission->dialect->make_folders) {
        submission->dialect->make_folders(submission);
        return true;
    }
    const Waka__Launch *launch = submission->spec->launch;
    bool has_output =
        submission->output_path && launch->join != WAKA__LAUNCH__JOIN__JOIN_INTO_ERROR;
    bool has_errors =
        submission->error_path && launch->join != WAKA__LAUNCH__JOIN__JOIN_INTO_OUTPUT;
    return (!has_output || make_folder(submission, launch->output_path, error)) &&
           (!has_errors || make_folder(submission, launch->error_path, error));
}
