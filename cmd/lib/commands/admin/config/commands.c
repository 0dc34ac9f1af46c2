/* The table of `waka config` commands. */
#include "cmd/lib/commands/admin/config/config.h"
#include "sched/config/describe.h"

static bool print_reference(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_autofree char *page = config_reference();
    cli_print(cli, "%s", page);
    return true;
}

const struct option_spec config_check_options[] = {
    {0, "strict", NULL, "fail on warnings too"},
    {'v', "verbose", NULL, "print the verdict on every line"},
    {0, "nodes", "HOSTS", "compare host lists with these nodes"},
    {0, "live", NULL, "compare them with the cluster's, and fail if it does not answer"},
    {0, "offline", NULL, "ask no cluster"},
    {0}};

#define IF_VERSION_OPTION                                                                          \
    {                                                                                              \
        0, "if-version", "N", "only if version N is in force; 0 is before the first"               \
    }

const struct option_spec config_apply_options[] = {FORCE_OPTION, IF_VERSION_OPTION, {0}};

static const struct option_spec log_options[] = {{'n', "count", "N", "only the newest N"}, {0}};

const struct command config_commands[] = {
    {.name = "waka config check",
     .operands = "FILE",
     .summary = "Give a verdict on every line of a configuration; needs no cluster",
     .details =
         "A line is used, ignored, unsupported, unknown or an error. There are also warnings\n"
         "where Maui read a line differently, and where a policy cannot work as meant.",
     .examples = "waka config check /usr/local/maui/maui.cfg\n"
                 "waka config check --strict --nodes 'n[1-64]' waka.cfg",
     .options = config_check_options,
     .flags = COMMAND_JSON,
     .run = config_check},
    {.name = "waka config plan",
     .operands = "FILE",
     .summary = "Show what a configuration would do to reservations, access and queued jobs",
     .details = "Nothing is changed. Starts are forecast from the live state, as if every job ran\n"
                "for its whole walltime and no other were submitted. It fails where apply would.",
     .examples = "waka config plan waka.cfg",
     .options = config_apply_options,
     .flags = COMMAND_JSON,
     .run = config_plan},
    {.name = "waka config apply",
     .operands = "FILE",
     .summary = "Put a configuration in force, whole or not at all",
     .details =
         "Running jobs and usage history are left alone. A FILE of - is standard input.\n"
         "Without --force it stops at a file with no setting or one that seems cut short, an\n"
         "unknown word, a limit of 0, a restriction that would not be enforced, or the loss\n"
         "of a change that changeparam or `waka account` made.",
     .examples = "waka config apply waka.cfg\nwaka config apply --if-version 7 --json waka.cfg",
     .options = config_apply_options,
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
     .options = config_apply_options,
     .flags = COMMAND_JSON,
     .run = config_rollback},
    {.name = "waka config reference",
     .summary = "Print every key and attribute, with its default and meaning",
     .examples = "waka config reference | grep BACKFILL",
     .run = print_reference},
    {0},
};
