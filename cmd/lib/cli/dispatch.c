/* From the words that were typed to a command, and from its error to an exit status. */
#include <string.h>

#include "cmd/lib/cli/registry.h"
#include "sched/text/suggest.h"

static bool check_operands(const struct command *command, const struct arguments *arguments,
                           GError **error)
{
    const char *form = command->operands ?: "";
    g_auto(GStrv) words = g_strsplit(form, " ", -1);
    size_t required = 0;
    while (words[required] && words[required][0] != '[')
        required++;
    if (arguments->n_operands < required)
        return fail_usage(error, "%s is missing; the form is: %s [OPTIONS] %s",
                          words[arguments->n_operands], command->name, form);
    size_t allowed = strstr(form, "...") ? SIZE_MAX : g_strv_length(words);
    if (arguments->n_operands > allowed)
        return fail_usage(error, "unexpected '%s'; the form is: %s [OPTIONS] %s",
                          arguments->operands[allowed], command->name, form);
    return true;
}

static bool apply_verdicts(struct cli *cli, const struct arguments *arguments, GError **error)
{
    for (size_t i = 0; i < arguments->n_options; i++) {
        const struct option_spec *spec = arguments->options[i].spec;
        if (!option_apply_verdict(cli, "", spec, option_label(cli->arena, spec), error))
            return false;
    }
    return true;
}

bool command_run(struct cli *cli, const struct command *command, char *const *words, GError **error)
{
    cli->command = command;
    cli->exit_codes = command->exit_codes;
    if (cli->is_simulated && (command->flags & COMMAND_ON_HOST))
        return fail(error, UNSUPPORTED,
                    "that command acts on the real host, so a scenario cannot run it");
    if (command->flags & COMMAND_READS_WORDS)
        return command->run(cli, &(struct arguments){.words = words}, error);
    const struct option_spec *common = common_options(cli->arena, command);
    unsigned syntax = (command->flags & COMMAND_RUNS_OPERANDS ? OPTIONS_FIRST : 0) |
                      (command->style && command->style->takes_prefixes ? OPTIONS_BY_PREFIX : 0);
    struct arguments arguments;
    if (!arguments_parse(cli->arena, command_options(cli, command), common, words, syntax,
                         &arguments, error))
        return false;
    if (command->style && option_given(&arguments, "version")) {
        cli_print(cli, "%s\n", command->style->version);
        return true;
    }
    if (option_given(&arguments, "help") || (command->style && option_given(&arguments, "usage"))) {
        print_command_help(cli, command, common);
        return true;
    }
    cli->json = option_given(&arguments, "json");
    cli->stale = option_given(&arguments, "stale");
    return (command->dialect || apply_verdicts(cli, &arguments, error)) &&
           check_operands(command, &arguments, error) && command->run(cli, &arguments, error);
}

static bool fail_unknown_word(struct cli *cli, const char *prefix, const char *word, GError **error)
{
    struct suggestion suggestion = {.typed = word};
    GPtrArray *commands = commands_under(cli, prefix);
    for (unsigned i = 0; i < commands->len; i++) {
        const char *rest = ((const struct command *)commands->pdata[i])->name + strlen(prefix) + 1;
        suggestion_offer(&suggestion,
                         arena_printf(cli->arena, "%.*s", (int)strcspn(rest, " "), rest));
    }
    if (suggestion.nearest)
        return fail_usage(error, "unknown command '%s'; did you mean '%s %s'?", word, prefix,
                          suggestion.nearest);
    return fail_usage(error, "unknown command '%s'; '%s --help' lists them", word, prefix);
}

/* The longest run of words that names a command wins, so a noun may be a command too. */
static bool run_native(struct cli *cli, char *const *words, GError **error)
{
    const char *prefix = "waka";
    for (; *words; words++) {
        const char *longer = arena_printf(cli->arena, "%s %s", prefix, *words);
        if (commands_under(cli, longer)->len == 0)
            break;
        prefix = longer;
    }
    const struct command *command = command_named(cli, prefix);
    if (command)
        return command_run(cli, command, words, error);
    if (*words && !asks_for_help(*words))
        return fail_unknown_word(cli, prefix, *words, error);
    print_group_help(cli, prefix, *words != NULL);
    return true;
}

static bool is_classic(struct cli *cli, const char *name)
{
    return name && !strchr(name, ' ') && command_named(cli, name);
}

/* Torque and Grid Engine use the same names. The environment chooses, since asking the cluster
 * would double the cost of a qsub. */
static bool run_classic(struct cli *cli, const char *name, char *const *words, GError **error)
{
    const char *dialect = cli_getenv(cli, "WAKA_DIALECT") ?: "";
    const struct command *command = NULL;
    if (g_ascii_strcasecmp(dialect, "gridengine") == 0)
        command = command_named(cli, arena_printf(cli->arena, "waka gridengine %s", name));
    else if (*dialect && g_ascii_strcasecmp(dialect, "torque") != 0)
        return fail_usage(error, "WAKA_DIALECT is '%s', not torque or gridengine", dialect);
    return command_run(cli, command ?: command_named(cli, name), words, error);
}

static bool dispatch(struct cli *cli, char *const *argv, GError **error)
{
    const char *name = arena_keep(cli->arena, g_path_get_basename(*argv), g_free);
    /* `waka qsub ...` is `qsub ...`, for a host where Torque still owns the name. */
    if (!is_classic(cli, name) && is_classic(cli, argv[1]))
        name = *++argv;
    cli->program = is_classic(cli, name) ? name : "waka";

    if (g_strcmp0(argv[1], "--version") == 0 &&
        !(is_classic(cli, name) && command_named(cli, name)->style)) {
        cli_print(cli, "waka %s\n", WAKA_VERSION);
        return true;
    }
    if (is_classic(cli, name))
        return run_classic(cli, name, argv + 1, error);
    return run_native(cli, argv + 1, error);
}

int cli_run(const struct cli *setup, char *const *argv)
{
    g_autoptr(Arena) arena = arena_new();
    struct cli cli = *setup;
    cli.arena = arena;

    g_autoptr(GError) error = NULL;
    if (!dispatch(&cli, argv, &error))
        cli_report(&cli, error);
    if (fflush(cli.out) != 0 || ferror(cli.out)) {
        cli_complain(&cli, "the output could not be written");
        return cli.exit_status ?: EXIT_REFUSED;
    }
    return cli.exit_status;
}
