#include "cmd/lib/commands/admin/config/config.h"
#include "sched/config/describe.h"

static bool print_reference(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_autofree char *page = config_reference();
    cli_print(cli, "%s", page);
    return true;
}

static bool showconfig(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return config_print_settings(cli, option_given(arguments, "v"), error);
}

static bool set_pause(struct cli *cli, bool pause, GError **error)
{
    Waka__Nothing nothing = WAKA__NOTHING__INIT;
    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    if (pause)
        oneof_set(&request, pause, &nothing);
    else
        oneof_set(&request, unpause, &nothing);
    if (!cli_ask(cli, job, &request, error))
        return false;
    cli_print(cli,
              pause ? "scheduling is paused: no job starts until %s -r\n"
                    : "scheduling has resumed; %s -p pauses it\n",
              cli->program);
    return true;
}

/* Moab puts the word `config` before the line that Maui takes by itself. */
static bool schedctl(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct arguments line = *arguments;
    if (line.n_operands && g_str_equal(*line.operands, "config")) {
        line.operands++;
        line.n_operands--;
    }
    if (option_given(arguments, "m") && line.n_operands)
        return config_change(cli, &line, error);
    if (option_given(arguments, "R") && !arguments->n_operands)
        return config_reload(cli, arguments, error);
    if (option_given(arguments, "l") && !line.n_operands)
        return config_print_settings(cli, true, error);
    bool pause = option_given(arguments, "p") || option_given(arguments, "s");
    if (pause != option_given(arguments, "r") && !arguments->n_operands)
        return set_pause(cli, pause, error);
    return fail_usage(error, "give -p, -r, -R, -l or -m LINE; there are no iterations to count");
}

static const struct option_spec check_options[] = {
    {0, "strict", NULL, "fail on warnings too"},
    {'v', "verbose", NULL, "print the verdict on every line"},
    {0, "nodes", "HOSTS", "compare host lists with these nodes"},
    {0, "live", NULL, "compare them with the cluster's, and fail if it does not answer"},
    {0, "offline", NULL, "ask no cluster"},
    {0}};

#define FORCE_OPTION                                                                               \
    {                                                                                              \
        0, "force", NULL, "accept what looks like an accident, such as a limit of 0"               \
    }
#define IF_VERSION_OPTION                                                                          \
    {                                                                                              \
        0, "if-version", "N", "only if version N is in force; 0 is before the first"               \
    }

static const struct option_spec apply_options[] = {FORCE_OPTION, IF_VERSION_OPTION, {0}};

static const struct option_spec log_options[] = {{'n', "count", "N", "only the newest N"}, {0}};

static const struct option_spec showconfig_options[] = {
    {'v', NULL, NULL, "add the keys that have their defaults"}, {0}};

static const struct option_spec schedctl_options[] = {
    {'p', NULL, NULL, "pause: start and preempt no jobs, even after a failover"},
    {'s', NULL, NULL, "the same"},
    {'r', NULL, NULL, "resume"},
    {'R', NULL, NULL, "apply the site's file again; nothing restarts"},
    {'l', NULL, NULL, "list the settings"},
    {'m', NULL, NULL, "change one, as changeparam does"},
    FORCE_OPTION,
    {0}};

#define SCHEDCTL(program)                                                                          \
    {                                                                                              \
        .name = (program), .operands = "[LINE...]",                                                \
        .summary = "Pause or resume, apply the site's file again, or change settings",             \
        .details =                                                                                 \
            "The file is the one from which the version in force came, as this host has it.",      \
        .examples = program " -R\n" program " -m config 'RESERVATIONDEPTH 4'",                     \
        .options = schedctl_options, .run = schedctl                                               \
    }

const struct command config_commands[] = {
    {.name = "waka config check",
     .operands = "FILE",
     .summary = "Give a verdict on every line of a configuration; needs no cluster",
     .details =
         "A line is used, ignored, unsupported, unknown or an error. There are also warnings\n"
         "where Maui read a line differently, and where a policy cannot work as meant.",
     .examples = "waka config check /usr/local/maui/maui.cfg\n"
                 "waka config check --strict --nodes 'n[1-64]' waka.cfg",
     .options = check_options,
     .flags = COMMAND_JSON,
     .run = config_check},
    {.name = "waka config plan",
     .operands = "FILE",
     .summary = "Show what a configuration would do to reservations and queued jobs",
     .details = "Nothing is changed. Starts are forecast from the live state, as if every job ran\n"
                "for its whole walltime and no other were submitted. It fails where apply would.",
     .examples = "waka config plan waka.cfg",
     .options = apply_options,
     .flags = COMMAND_JSON,
     .run = config_plan},
    {.name = "waka config apply",
     .operands = "FILE",
     .summary = "Put a configuration in force, whole or not at all",
     .details =
         "Running jobs and usage history are left alone. A FILE of - is standard input.\n"
         "Without --force it stops at a file with no setting or one that seems cut short, an\n"
         "unknown word, a limit of 0, a restriction that would not be enforced, or the loss\n"
         "of a change that changeparam made.",
     .examples = "waka config apply waka.cfg\nwaka config apply --if-version 7 --json waka.cfg",
     .options = apply_options,
     .flags = COMMAND_JSON,
     .run = config_apply},
    {.name = "waka config show",
     .operands = "[VERSION]",
     .summary = "Print the configuration in force, or an older one",
     .examples = "waka config show\nwaka config show 3 > old.cfg",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = config_show},
    {.name = "waka config log",
     .summary = "List the versions: who changed what, and when",
     .examples = "waka config log -n 1",
     .options = log_options,
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = config_log},
    {.name = "waka config rollback",
     .operands = "VERSION",
     .summary = "Put an older configuration in force again, as a new version",
     .examples = "waka config rollback 3",
     .options = apply_options,
     .flags = COMMAND_JSON,
     .run = config_rollback},
    {.name = "waka config reference",
     .summary = "Print every key and attribute, with its default and meaning",
     .examples = "waka config reference | grep BACKFILL",
     .run = print_reference},
    {.name = "mdiag -C",
     .operands = "[FILE]",
     .summary = "Check a configuration file, or the one in force",
     .examples = "mdiag -C moab.cfg",
     .options = check_options,
     .flags = COMMAND_JSON,
     .run = config_check},
    {.name = "showconfig",
     .summary = "Print the settings in force",
     .examples = "showconfig -v | grep WEIGHT",
     .options = showconfig_options,
     .flags = COMMAND_STALE,
     .run = showconfig},
    {.name = "changeparam",
     .operands = "KEY [VALUE...]",
     .summary = "Add one line to the configuration, as a new version",
     .details = "A file that lacks the change is then applied only with --force.\n"
                "Put -- before a value that begins with a dash.",
     .examples = "changeparam RESERVATIONDEPTH 4\nchangeparam 'USERCFG[ann]' MAXJOB=8",
     .options = apply_options,
     .run = config_change},
    SCHEDCTL("schedctl"),
    SCHEDCTL("mschedctl"),
    {0},
};
