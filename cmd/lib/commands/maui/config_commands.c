/* Maui's and Moab's commands about the configuration, and pausing the scheduler. */
#include "cmd/lib/commands/admin/config/config.h"

static bool showconfig(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return config_print_settings(cli, option_given(arguments, "v"), error);
}

static bool set_pause(struct cli *cli, bool pause, GError **error)
{
    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    if (pause)
        oneof_set(&request, pause, NOTHING);
    else
        oneof_set(&request, unpause, NOTHING);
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

const struct command maui_config_commands[] = {
    {.name = "mdiag -C",
     .operands = "[FILE]",
     .summary = "Check a configuration file, or the one in force",
     .examples = "mdiag -C moab.cfg",
     .options = config_check_options,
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
     .options = config_apply_options,
     .run = config_change},
    SCHEDCTL("schedctl"),
    SCHEDCTL("mschedctl"),
    {0},
};
