/* A manual page, in the man macros of roff. */
#include <string.h>

#include "ops/manual/describe.h"

static const char waka_description[] =
    ".SH DESCRIPTION\n"
    "Waka is a batch scheduler that keeps working when a server dies.\n"
    "This command submits and controls its jobs, and sets up and runs its clusters.\n"
    "A command of Torque, Maui or Moab also works as its first word, as in\n"
    ".BR \"waka qsub\" .\n";

static const char waka_ending[] =
    ".SH EXIT STATUS\n"
    "0 on success, 1 on refusal, 2 on bad usage.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B WAKA_SERVER\n"
    "Socket paths or HOST:PORT addresses, with commas between (/run/waka/waka.sock).\n"
    ".TP\n.BR WAKA_TOKEN \", \" WAKA_CA\n"
    "For an address: a token, and the path of the cluster's ca.pem.\n"
    ".TP\n.B WAKA_TIMEOUT\n"
    "Seconds to keep trying without an answer.\n"
    ".SH SEE ALSO\n"
    ".BR wakad (8),\n.BR waka\\-agent (8),\n"
    "and the guides in /usr/share/doc/waka.\n";

/* Plain dashes and quotes, so that what is copied from the page runs, and no line is a request. */
static const char *roff(struct arena *arena, const char *text)
{
    static const char *const escapes[][2] = {
        {"\\", "\\e"},   {"-", "\\-"},   {"'", "\\(aq"}, {"`", "\\(ga"},
        {"\"", "\\(dq"}, {"^", "\\(ha"}, {"~", "\\(ti"}, {"\n.", "\n\\&."},
    };
    GString *escaped = g_string_new(text);
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(escaped, escapes[i][0], escapes[i][1], 0);
    if (*text == '.')
        g_string_prepend(escaped, "\\&");
    return arena_keep(arena, g_strchomp(g_string_free(escaped, false)), g_free);
}

static void print_option(struct arena *arena, const struct option_spec *spec)
{
    printf(".TP\n");
    if (spec->letter)
        printf("\\fB\\-%c\\fR%s", spec->letter, spec->name ? ", " : "");
    if (spec->name)
        printf("\\fB\\-%s%s\\fR", spec->flags & OPTION_ONE_DASH ? "" : "\\-",
               roff(arena, spec->name));
    if (spec->value)
        printf(" \\fI%s\\fR", roff(arena, spec->value));
    printf("\n%s\n", roff(arena, spec->help));
}

static void print_form(struct arena *arena, const struct command *command)
{
    printf(".B %s\n[OPTIONS] %s\n", roff(arena, command->name),
           roff(arena, command->operands ?: ""));
}

/* With `is_alone`, the command has the page to itself and its parts are sections. */
static void print_command(struct arena *arena, const struct command *command, bool is_alone)
{
    printf(is_alone ? ".SH SYNOPSIS\n" : ".SS %s\n", roff(arena, command->name));
    print_form(arena, command);
    printf("%s\n%s.\n", is_alone ? ".SH DESCRIPTION" : ".PP", roff(arena, command->summary));
    if (command->details)
        printf(".PP\n%s\n", roff(arena, command->details));
    if (is_alone)
        printf(".SH OPTIONS\n");
    GPtrArray *options = shown_options(arena, command);
    for (unsigned i = 0; i < options->len; i++) {
        const struct option_spec *spec = options->pdata[i];
        if (is_alone || g_strcmp0(spec->name, "help") != 0)
            print_option(arena, spec);
    }
    if (command->examples)
        printf("%s\n.EX\n%s\n.EE\n",
               is_alone ? ".SH EXAMPLES" : ".TP\nExamples:", roff(arena, command->examples));
}

bool print_page(struct arena *arena, const char *program, GError **error)
{
    GPtrArray *commands = commands_of_program(arena, program);
    if (commands->len == 0)
        return fail(error, NOT_FOUND, "%s is in no command table", program);
    const struct command *first = commands->pdata[0];
    bool is_waka = g_str_equal(program, "waka"), is_alone = g_str_equal(first->name, program);
    const char *summary = is_waka    ? "Use and operate the Waka batch scheduler"
                          : is_alone ? first->summary
                                     : "Examine the state of the scheduler";

    g_autofree char *title = g_ascii_strup(program, -1);
    printf(".TH %s 1 \"\" \"Waka " WAKA_VERSION "\" \"User Commands\"\n.nh\n.ad l\n", title);
    printf(".SH NAME\n%s \\- %s\n", program, roff(arena, summary));
    if (!is_alone)
        printf(".SH SYNOPSIS\n.B %s\n%s [OPTIONS]\n%s.SH COMMANDS\n", program,
               is_waka ? "COMMAND" : "TOPIC", is_waka ? waka_description : "");
    for (unsigned i = 0; i < commands->len; i++)
        print_command(arena, commands->pdata[i], is_alone);
    printf("%s", is_waka ? waka_ending : ".SH SEE ALSO\n.BR waka (1)\n");
    return true;
}
