/* Prints --help, from the tables of commands and options. */
#include <string.h>

#include "cmd/lib/cli/registry.h"
#include "proto/base/loops.h"

#define LABEL_WIDTH 26

static void print_row(struct cli *cli, const char *label, const char *text)
{
    if (strlen(label) > LABEL_WIDTH) {
        cli_print(cli, "  %s\n", label);
        label = "";
    }
    cli_print(cli, "  %-*s  %s\n", LABEL_WIDTH, label, text);
}

static void print_options(struct cli *cli, const struct option_spec *table)
{
    for_each_option (spec, table)
        if (spec->help)
            print_row(cli, option_form(cli->arena, spec), spec->help);
}

static void print_lines(struct cli *cli, const char *indent, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && (**line || line[1]); line++)
        cli_print(cli, "%s%s\n", indent, *line);
}

void print_command_help(struct cli *cli, const struct command *command,
                        const struct option_spec *common)
{
    cli_print(cli, "Usage: %s [OPTIONS]%s%s\n\n%s.\n", command->name, command->operands ? " " : "",
              command->operands ?: "", command->summary);
    if (command->details) {
        cli_print(cli, "\n");
        print_lines(cli, "", command->details);
    }
    cli_print(cli, "\nOptions:\n");
    print_options(cli, command_options(cli, command));
    print_options(cli, common);
    if (command->examples) {
        cli_print(cli, "\nExamples:\n");
        print_lines(cli, "  ", command->examples);
    }
}

static void print_classic_names(struct cli *cli)
{
    cli_print(cli, "\nThe commands of Slurm, Torque, Maui, Moab and Grid Engine, each with its own "
                   "--help:\n ");
    GPtrArray *commands = commands_under(cli, "");
    size_t column = 1;
    for_each_pointer (const struct command, command, commands) {
        const char *name = command->name;
        if (strchr(name, ' '))
            continue;
        column += 1 + strlen(name);
        if (column > 80) {
            cli_print(cli, "\n ");
            column = 2 + strlen(name);
        }
        cli_print(cli, " %s", name);
    }
    cli_print(cli, "\n");
}

bool asks_for_help(const char *word)
{
    return g_str_equal(word, "--help") || g_str_equal(word, "-h") || g_str_equal(word, "help");
}

void print_group_help(struct cli *cli, const char *prefix, bool was_asked)
{
    if (!was_asked) {
        cli->out = cli->err;
        cli->exit_status = EXIT_USAGE;
    }
    const char *word = g_str_has_prefix(prefix, "waka") ? "COMMAND" : "TOPIC";
    cli_print(cli, "Usage: %s %s [OPTIONS]\n\n", prefix, word);
    GPtrArray *commands = commands_under(cli, prefix);
    for_each_pointer (const struct command, command, commands)
        if (!g_str_equal(command->name, prefix))
            print_row(cli, command->name + strlen(prefix) + 1, command->summary);
    if (g_str_equal(prefix, "waka"))
        print_classic_names(cli);
    cli_print(cli, "\nFor options and examples: %s %s --help\n", prefix, word);
}
