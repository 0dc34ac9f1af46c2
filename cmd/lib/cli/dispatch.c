/* From the words that were typed to a command, and from its error to an exit status. */
#include <string.h>

#include "cmd/lib/cli/registry.h"
#include "sched/text/suggest.h"

enum {
    EXIT_REFUSED = 1,
    EXIT_USAGE = 2
};

/* Tools look for these words. Torque exits with its error number, modulo 256. */
static const struct torque_error {
    Waka__Status status;
    int number;
    const char *words;
} torque_errors[] = {
    {WAKA__STATUS__STATUS_NOT_FOUND, 15001, "Unknown Job Id"},
    {WAKA__STATUS__STATUS_DENIED, 15007, "Unauthorized Request"},
    {WAKA__STATUS__STATUS_WRONG_STATE, 15018, "Request invalid for state of job"},
    {WAKA__STATUS__STATUS_UNKNOWN_CLASS, 15020, "Unknown queue"},
    {WAKA__STATUS__STATUS_QUEUE_FULL, 15076, "Maximum number of jobs already in queue"},
};

static const struct torque_error *torque_error_of(const struct cli *cli, const GError *error)
{
    if (!cli->command || !(cli->command->flags & COMMAND_TORQUE))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(torque_errors); i++)
        if (torque_errors[i].status == error_status(error))
            return &torque_errors[i];
    return NULL;
}

void cli_report(struct cli *cli, const GError *error)
{
    const struct torque_error *torque = torque_error_of(cli, error);
    if (torque) {
        cli_complain(cli, arena_printf(cli->arena, "%s: %s", torque->words, error->message));
        cli->exit_status = torque->number % 256;
    } else {
        cli_complain(cli, error->message);
        cli->exit_status = error->domain == G_OPTION_ERROR ? EXIT_USAGE : EXIT_REFUSED;
    }
}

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

static bool run_command(struct cli *cli, const struct command *command, char *const *words,
                        GError **error)
{
    cli->command = command;
    if (cli->is_simulated && (command->flags & COMMAND_ON_HOST))
        return fail(error, UNSUPPORTED,
                    "that command acts on the real host, so a scenario cannot run it");
    const struct option_spec *common = common_options(cli->arena, command);
    if (command->translate && !(words = command->translate(cli->arena, words, error)))
        return false;
    __auto_type parse =
        command->flags & COMMAND_RUNS_OPERANDS ? arguments_parse_leading : arguments_parse;
    struct arguments arguments;
    if (!parse(cli->arena, command->options, common, words, &arguments, error))
        return false;
    if (option_given(&arguments, "help")) {
        print_command_help(cli, command, common);
        return true;
    }
    cli->json = option_given(&arguments, "json");
    cli->stale = option_given(&arguments, "stale");
    return apply_verdicts(cli, &arguments, error) && check_operands(command, &arguments, error) &&
           command->run(cli, &arguments, error);
}

static bool asks_for_help(const char *word)
{
    return g_str_equal(word, "--help") || g_str_equal(word, "-h") || g_str_equal(word, "help");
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

static bool show_group(struct cli *cli, const char *prefix, bool asked)
{
    if (!asked) {
        cli->out = cli->err;
        cli->exit_status = EXIT_USAGE;
    }
    print_group_help(cli, prefix);
    return true;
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
        return run_command(cli, command, words, error);
    if (!*words || asks_for_help(*words))
        return show_group(cli, prefix, *words != NULL);
    return fail_unknown_word(cli, prefix, *words, error);
}

static const struct command *find_topic(struct cli *cli, const char *word)
{
    return command_named(cli, arena_printf(cli->arena, "%s %s", cli->program, word))
               ?: command_named(cli, arena_printf(cli->arena, "mdiag %s", word));
}

/* The first option that names a topic chooses the command, which is given the other words. */
static bool run_diagnosis(struct cli *cli, char *const *words, GError **error)
{
    size_t count = g_strv_length((char **)words);
    for (size_t i = 0; i < count; i++) {
        const struct command *topic = find_topic(cli, words[i]);
        if (!topic)
            continue;
        char **others = arena_array(cli->arena, char *, count);
        memcpy(others, words, i * sizeof *words);
        memcpy(others + i, words + i + 1, (count - i) * sizeof *words);
        return run_command(cli, topic, others, error);
    }
    if (!*words || asks_for_help(*words))
        return show_group(cli, "mdiag", *words != NULL);
    return fail_usage(error, "unknown topic %s; '%s --help' lists them", *words, cli->program);
}

static bool is_diagnosis(const char *name)
{
    return g_str_equal(name, "mdiag") || g_str_equal(name, "diagnose");
}

static bool is_classic(struct cli *cli, const char *name)
{
    return name && (is_diagnosis(name) || (!strchr(name, ' ') && command_named(cli, name)));
}

static bool dispatch(struct cli *cli, char *const *argv, GError **error)
{
    const char *name = arena_keep(cli->arena, g_path_get_basename(*argv), g_free);
    /* `waka qsub ...` is `qsub ...`, for a host where Torque still owns the name. */
    if (!is_classic(cli, name) && is_classic(cli, argv[1]))
        name = *++argv;
    cli->program = is_classic(cli, name) ? name : "waka";

    if (g_strcmp0(argv[1], "--version") == 0) {
        cli_print(cli, "waka %s\n", WAKA_VERSION);
        return true;
    }
    if (is_diagnosis(name))
        return run_diagnosis(cli, argv + 1, error);
    if (is_classic(cli, name))
        return run_command(cli, command_named(cli, name), argv + 1, error);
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
