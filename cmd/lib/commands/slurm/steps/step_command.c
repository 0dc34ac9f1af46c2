/* What a step's tasks run, with which streams and variables. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/lib/commands/slurm/steps/steps.h"
#include "cmd/lib/commands/slurm/text/times.h"
#include "cmd/lib/submit/environment.h"
#include "proto/base/idioms.h"
#include "proto/base/step_path.h"

#define NO_FILE "/dev/null"

/* Streams */

/* `value` may be NULL. `here` is set to a file that is this host's. */
static Waka__StepStream *read_stream(struct cli *cli, const char *value, const char **here)
{
    Waka__StepStream *stream = arena_message(cli->arena, waka__step_stream);
    guint64 rank;
    if (!value || !*value || g_ascii_strcasecmp(value, "all") == 0)
        return stream;
    stream->is_for_one = g_ascii_string_to_unsigned(value, 10, 0, UINT32_MAX, &rank, NULL);
    if (stream->is_for_one)
        stream->rank = rank;
    else if (g_ascii_strcasecmp(value, "none") == 0 || g_str_equal(value, NO_FILE))
        stream->path = binary_of_string(NO_FILE);
    else if (step_path_is_for_nodes(value))
        stream->path = binary_of_string(value);
    else
        *here = value;
    return stream;
}

/* As in a batch script. Its tasks are then spared their pipes. */
static bool has_no_input(void)
{
    struct stat input, none;
    return fstat(STDIN_FILENO, &input) != 0 ||
           (S_ISCHR(input.st_mode) && stat(NO_FILE, &none) == 0 && input.st_rdev == none.st_rdev);
}

static void read_streams(struct cli *cli, const struct arguments *arguments, struct step_call *call)
{
    Waka__StepCommand *command = call->request->command;
    struct winsize window = {0};
    command->has_terminal =
        option_given(arguments, "pty") && ioctl(STDIN_FILENO, TIOCGWINSZ, &window) == 0;
    command->rows = window.ws_row;
    command->columns = window.ws_col;
    if (option_given(arguments, "pty") && !command->has_terminal)
        cli_warn(cli, "--pty has no effect: standard input is not a terminal");

    const char *only = command->has_terminal ? "0" : NULL;
    const char *input = only ?: option_value(arguments, "input") ?: has_no_input() ? NO_FILE : NULL;
    const char *output = only ?: option_value(arguments, "output");
    command->input = read_stream(cli, input, &call->input_path);
    command->output = read_stream(cli, output, &call->output_path);
    command->errors =
        read_stream(cli, only ?: option_value(arguments, "error") ?: output, &call->error_path);
}

/* The rest of the options */

/* A login host's other limits, such as those on time and locked memory, are no use to a task. */
static void read_limits(struct cli *cli, const struct arguments *arguments,
                        Waka__StepCommand *command)
{
    const char *asked = option_value(arguments, "propagate");
    if (asked && g_ascii_strcasecmp(asked, "none") == 0)
        return;
    bool is_on_node = cli_getenv(cli, "SLURMD_NODENAME") || cli_getenv(cli, "PBS_NODENUM");
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit own;
        if (!(asked || is_on_node || resource == RLIMIT_STACK || resource == RLIMIT_CORE) ||
            getrlimit(resource, &own) != 0)
            continue;
        Waka__StepCommand__Limit *limit = arena_add(cli->arena, command, soft_limits);
        limit->resource = resource;
        limit->value = own.rlim_cur;
    }
}

static bool read_mpi(struct cli *cli, const struct arguments *arguments, Waka__StepCommand *command,
                     GError **error)
{
    const char *type = srun_option(cli, arguments, "mpi") ?: "pmix";
    command->without_mpi =
        g_str_equal(type, "none") || option_given(arguments, "external-launcher");
    return g_str_equal(type, "none") || g_str_has_prefix(type, "pmi") ||
           fail(error, INVALID, "--mpi takes none, pmi2 or pmix, not '%s'", type);
}

static bool read_times(struct cli *cli, const struct arguments *arguments,
                       Waka__StepCommand *command, GError **error)
{
    const char *wait = srun_option(cli, arguments, "wait") ?: "0";
    gint64 wait_s;
    if (!g_ascii_string_to_signed(wait, 10, 0, INT32_MAX, &wait_s, NULL))
        return fail_usage(error, "--wait takes a number of seconds, not '%s'", wait);
    command->wait_s = wait_s;
    return slurm_duration_parse(option_value(arguments, "time") ?: "0", &command->limit_s, error);
}

bool step_command_read(struct cli *cli, const struct arguments *arguments, struct step_call *call,
                       GError **error)
{
    Waka__StepCommand *command = arena_message(cli->arena, waka__step_command);
    call->request->command = command;
    for (size_t i = 0; i < arguments->n_operands; i++)
        arena_append(cli->arena, command, words, binary_of_string(arguments->operands[i]));
    const char *program = kept(cli, g_path_get_basename(*arguments->operands));
    command->name = (char *)cli_one_line(cli, option_value(arguments, "job-name") ?: program);
    command->directory = binary_of_string(kept(
        cli, g_canonicalize_filename(option_value(arguments, "chdir") ?: ".", cli->directory)));
    command->umask = *cli->umask;
    command->appends = g_ascii_tolower(*(srun_option(cli, arguments, "open-mode") ?: "")) == 'a';
    command->labels = srun_flag(cli, arguments, "label");
    command->is_unbuffered = srun_flag(cli, arguments, "unbuffered");
    command->kills_on_failure = srun_flag(cli, arguments, "kill-on-bad-exit");
    command->keeps_job_counts = option_given(arguments, "preserve-env");
    read_streams(cli, arguments, call);
    read_limits(cli, arguments, command);
    return read_mpi(cli, arguments, command, error) && read_times(cli, arguments, command, error) &&
           step_binding_read(cli, arguments, command, error) &&
           (!option_given(arguments, "multi-prog") ||
            step_programs_read(cli, arguments, command, error));
}

/* Variables */

/* Asking for a name could hang, so it is that of the first interface that leads anywhere. */
static const char *own_address(struct cli *cli)
{
    char text[INET_ADDRSTRLEN] = "127.0.0.1";
    struct ifaddrs *interfaces = NULL, *at = getifaddrs(&interfaces) == 0 ? interfaces : NULL;
    while (at && (!at->ifa_addr || at->ifa_addr->sa_family != AF_INET ||
                  (at->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING))
        at = at->ifa_next;
    if (at)
        inet_ntop(AF_INET, &((struct sockaddr_in *)at->ifa_addr)->sin_addr, text, sizeof text);
    freeifaddrs(interfaces);
    return arena_printf(cli->arena, "%s", text);
}

/* To be freed. Slurm's own variables always pass. */
static char **exported(struct submission *submission, const char *list)
{
    const struct cli *cli = submission->cli;
    g_auto(GStrv) named = NULL;
    bool passes_all = !*list;
    for (const char *value; *list;) {
        const char *name = environment_next_variable(submission, &list, &value);
        passes_all |= !value && g_ascii_strcasecmp(name, "ALL") == 0;
        if (*name && (value ?: cli_getenv(cli, name)))
            named = g_environ_setenv(named, name, value ?: cli_getenv(cli, name), true);
    }
    g_autoptr(GStrvBuilder) entries = g_strv_builder_new();
    for (char **entry = cli->environment; entry && *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        if ((passes_all || g_str_has_prefix(name, "SLURM_")) && !g_environ_getenv(named, name) &&
            !g_str_equal(name, "WAKA_TOKEN"))
            g_strv_builder_add(entries, *entry);
    }
    if (named)
        g_strv_builder_addv(entries, (const char **)named);
    return g_strv_builder_end(entries);
}

static void set_environment(struct submission *submission, const struct arguments *arguments,
                            Waka__StepCommand *command)
{
    struct cli *cli = submission->cli;
    const char *address = own_address(cli);
    const char *const added[][2] = {
        {"SLURM_LAUNCH_NODE_IPADDR", address},
        {"SLURM_SRUN_COMM_HOST", address},
        {"SLURM_UMASK", arena_printf(cli->arena, "%04o", command->umask)},
        {"SLURM_JOB_NAME", option_value(arguments, "job-name")},
        {"SLURM_CPUS_PER_TASK",
         option_value(arguments, "cpus-per-task") ?: cli_getenv(cli, "SRUN_CPUS_PER_TASK")},
        {"SLURM_NTASKS_PER_NODE", option_value(arguments, "ntasks-per-node")},
        {"PWD",
         option_given(arguments, "chdir") ? arena_text(cli->arena, command->directory) : NULL},
    };
    g_auto(GStrv) entries = exported(submission, srun_option(cli, arguments, "export") ?: "");
    for (size_t i = 0; i < G_N_ELEMENTS(added); i++)
        if (added[i][1])
            entries = g_environ_setenv(entries, added[i][0], added[i][1], true);
    GString *packed = g_string_new(NULL);
    for (char **entry = entries; *entry; entry++)
        g_string_append_c(g_string_append(packed, *entry), '\0');
    command->environment = binary_of_bytes(
        arena_keep(cli->arena, g_string_free_to_bytes(packed), (GDestroyNotify)g_bytes_unref));
}

void step_command_finish(struct submission *submission, const struct arguments *arguments,
                         const char *job_label, Waka__StepCommand *command)
{
    struct cli *cli = submission->cli;
    set_environment(submission, arguments, command);
    command->is_cyclic =
        g_str_has_prefix(srun_option(cli, arguments, "distribution") ?: "", "cyclic");
    const char *job = cli_getenv(cli, "SLURM_JOB_ID") ?: job_label;
    const char *const patterns[][2] = {
        {"j", job},
        {"A", cli_getenv(cli, "SLURM_ARRAY_JOB_ID") ?: job},
        {"a", cli_getenv(cli, "SLURM_ARRAY_TASK_ID") ?: "4294967294"},
        {"x", option_value(arguments, "job-name") ?: cli_getenv(cli, "SLURM_JOB_NAME") ?: command->name},
        {"u", cli->user},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        arena_append(
            cli->arena, command, patterns,
            binary_of_string(arena_printf(cli->arena, "%s%s", patterns[i][0], patterns[i][1])));
}
