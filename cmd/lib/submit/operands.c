#include "cmd/lib/submit/operands.h"

#include <string.h>

/* As arguments, the words are never read by a shell, whichever is the owner's. */
#define RUN_ARGUMENTS "#!/bin/sh\nexec \"$@\"\n"

/* Such as `-l walltime=60`, which no script is likely to take. */
static bool is_setting(char letter, const char *value)
{
    return letter && strchr("lWv", letter) && strchr(value, '=');
}

static bool has_setting(const char *const *words)
{
    for (; *words && words[1]; words++)
        if (strlen(*words) == 2 && **words == '-' && is_setting((*words)[1], words[1]))
            return true;
    return false;
}

/* -C comes too late here: the directives have been read. */
static bool are_plainly_options(const struct arguments *late)
{
    bool plainly = option_given(late, "F");
    for (size_t i = 0; i < late->n_options; i++)
        plainly |= is_setting(late->options[i].spec->letter, late->options[i].value);
    return plainly && !option_given(late, "C");
}

static bool has_long_option(const char *const *words)
{
    for (; *words; words++)
        if (g_str_has_prefix(*words, "--"))
            return true;
    return false;
}

static bool keeps_from_running(const struct arguments *late)
{
    return option_given(late, "check") || option_given(late, "verify") ||
           option_given(late, "hold");
}

/* Torque and Moab take options after the script, and no arguments. So only words that are all
 * options can have been meant for them:
 *
 *     qsub a.sh in.fq -n 5             the script's
 *     qsub a.sh -F in.fq -l nodes=2    qsub's, as in Torque
 *     qsub a.sh -t 8                   either, so refused
 */
bool operands_take_options(struct submission *submission, const struct dialect *dialect,
                           struct arguments *arguments, GError **error)
{
    struct cli *cli = submission->cli;
    const char **rest = arguments->operands + 1;
    if (arguments->n_operands < 2 || arguments->options_were_ended ||
        dialect->late_options == LATE_OPTIONS_IGNORED)
        return true;
    if (g_str_equal(*rest, "--")) {
        *rest = *arguments->operands++;
        arguments->n_operands--;
        return true;
    }
    struct arguments late;
    bool all_options = arguments_parse(cli->arena, dialect_options(cli, dialect, NULL, 0, NULL),
                                       NULL, (char *const *)rest, OPTIONS_ANYWHERE, &late, NULL) &&
                       !late.n_operands;
    bool is_classic = dialect->late_options == LATE_OPTIONS_TAKEN;
    if (is_classic && all_options && are_plainly_options(&late)) {
        arguments->n_operands = 1;
        return submission_apply(submission, &late, 0, error);
    }
    if (all_options && (keeps_from_running(&late) || (is_classic && !has_long_option(rest))))
        return fail_usage(error,
                          "%s could be meant for %s or for %s: put options before the script, or "
                          "-- before it to give it all that follows",
                          *rest, cli->program, *arguments->operands);
    if (all_options || has_setting(rest))
        cli_warn(cli, "the words after %s are its arguments; options for %s go before it",
                 *arguments->operands, cli->command->name);
    return true;
}

static void add_arguments(struct submission *submission, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        arena_append(submission->cli->arena, submission->spec->launch, arguments,
                     binary_of_string(words[i]));
}

void operands_give_script(struct submission *submission, const struct arguments *arguments)
{
    if (arguments->n_operands)
        add_arguments(submission, arguments->operands + 1, arguments->n_operands - 1);
}

/* Grid Engine has a shell read a command, and jobs count on it for `>`, variables and patterns. An
 * argument that the shell would split, drop or refuse is quoted. */
static const char *shell_line(struct arena *arena, const struct arguments *arguments)
{
    GString *line = g_string_new(*arguments->operands);
    for (size_t i = 1; i < arguments->n_operands; i++) {
        const char *word = arguments->operands[i];
        int count = 0;
        bool is_one_word = g_shell_parse_argv(word, &count, NULL, NULL) && count == 1;
        g_autofree char *quoted = is_one_word ? NULL : g_shell_quote(word);
        g_string_append_printf(line, " %s", quoted ?: word);
    }
    return arena_keep(arena, g_string_free(g_string_append_c(line, '\n'), false), g_free);
}

void operands_make_command(struct submission *submission, const struct arguments *arguments)
{
    bool needs_shell = submission->dialect->command_needs_shell || arguments->n_operands == 1;
    if (needs_shell && !submission->without_shell) {
        submission->submit.script = binary_of_string(shell_line(submission->cli->arena, arguments));
        return;
    }
    Waka__Launch *launch = submission->spec->launch, given = *launch;
    launch->shell = (ProtobufCBinaryData){0};
    launch->n_arguments = 0;
    launch->arguments = NULL;
    add_arguments(submission, arguments->operands, arguments->n_operands);
    for (size_t i = 0; i < given.n_arguments; i++)
        arena_append(submission->cli->arena, launch, arguments, given.arguments[i]);
    submission->submit.script = binary_of_string(RUN_ARGUMENTS);
}

void operands_make_session(struct submission *submission, const struct arguments *arguments)
{
    size_t count = submission->is_command ? arguments->n_operands : 0;
    const char **shell = arena_array(submission->cli->arena, const char *, 4);
    shell[0] = "";
    shell[1] = count ? "-c" : "-l";
    shell[2] = count ? *arguments->operands : NULL;
    submission->session = count > 1 ? arguments->operands : shell;
}
