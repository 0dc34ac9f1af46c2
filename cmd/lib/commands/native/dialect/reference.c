/* `waka dialects`: the reference page of every dialect's options, made from their tables. */
#include <string.h>

#include "cmd/lib/cli/registry.h"
#include "cmd/lib/submit/dialect.h"
#include "cmd/lib/submit/resources.h"

static const char introduction[] =
    "# Options of each dialect\n"
    "\n"
    "`waka dialects` prints this page from the tables that the commands use. [Running\n"
    "jobs](../user/jobs.md) explains how a job's dialect is chosen.\n"
    "\n"
    "An option is *honoured*; or *warned of*, and the job is accepted without it; or *refused*, "
    "as\n"
    "is any that is not listed. Those marked *alters* can also change a job that is queued.\n";

/* In a table's cell, a bar would end the cell. */
static const char *cell(struct cli *cli, const char *text)
{
    GString *escaped = g_string_new(text);
    g_string_replace(escaped, "|", "\\|", 0);
    return arena_keep(cli->arena, g_string_free(escaped, false), g_free);
}

static void print_row(struct cli *cli, const char *form, const struct option_spec *row)
{
    const char *verdict = row->flags & OPTION_ALTERS ? "honoured, alters" : "honoured";
    const char *meaning = row->help;
    if (row->harmless_because) {
        verdict = "warned of";
        meaning = row->harmless_because;
    } else if (row->lacking) {
        verdict = "refused";
        meaning = arena_printf(cli->arena, "no %s", row->lacking);
    } else if (row->same_as && !meaning) {
        meaning = arena_printf(cli->arena, "as %s", row->same_as);
    }
    if (meaning)
        cli_print(cli, "| `%s` | %s | %s |\n", cell(cli, form), verdict, cell(cli, meaning));
}

static void print_table(struct cli *cli, const char *title, const struct option_spec *table,
                        bool has_keywords)
{
    if (!table)
        return;
    cli_print(cli, "\n### %s\n\n| Form | Verdict | Meaning or reason |\n|---|---|---|\n", title);
    for_each_option (row, table) {
        const struct option_spec *meant = row->same_as ? resources_find(table, row->name) : row;
        print_row(cli,
                  !has_keywords ? option_form(cli->arena, row)
                  : row->value  ? arena_printf(cli->arena, "%s=%s", row->name, row->value)
                                : row->name,
                  meant->lacking ? meant : row);
    }
}

static void print_defaults(struct cli *cli, const struct dialect *dialect)
{
    cli_print(cli, "\n## %s\n\n| | |\n|---|---|\n| Command | `%s` |\n", dialect->title,
              dialect->command);
    if (dialect->prefix)
        cli_print(cli, "| Directives | `%s`, %s |\n", dialect->prefix,
                  dialect->directives_anywhere ? "anywhere" : "up to the first command");
    if (dialect->base)
        cli_print(cli, "| Also takes | all that %s does |\n", dialect->base->title);
    cli_print(cli, "| Starts | %s |\n| Environment | %s |\n| Output files | %s |\n",
              dialect->starts_where_submitted ? "where it was submitted" : "in the owner's home",
              dialect->exports_environment ? "the submitter's, whole"
              : dialect->reads_profile     ? "the login profile, and what `-v` and `-V` pass on"
                                           : "what `-v` and `-V` pass on",
              dialect->output_is_private ? "0600" : "by the submitter's umask");
    for (const struct exit_code *row = dialect->exit_codes; row && row->code; row++)
        cli_print(cli, "| Exit code %d | %s |\n", row->code, row->words);
}

static void print_variables(struct cli *cli, const struct job_variables *variables)
{
    enum {
        LINE_WIDTH = 100
    };
    if (!variables)
        return;
    cli_print(cli, "\n### Variables\n");
    size_t column = LINE_WIDTH;
    for (const struct job_variable *row = variables->rows; row->name; row++) {
        size_t width = strlen(row->name) + strlen(" ``");
        bool wraps = column + width > LINE_WIDTH;
        cli_print(cli, "%s`%s`", wraps ? "\n" : " ", row->name);
        column = (wraps ? 0 : column) + width;
    }
    cli_print(cli, "\n");
}

static void print_dialect(struct cli *cli, const struct dialect *dialect)
{
    print_defaults(cli, dialect);
    print_table(cli, "Options", dialect->options, false);
    print_table(cli, "Resources, in `-l`", dialect->resources, true);
    for (const struct keyword_table *table = dialect->keywords; table && table->rows; table++)
        print_table(cli, table->title, table->rows, true);
    print_variables(cli, dialect->variables);
    for (const char *const *name = dialect->other_commands; name && *name; name++)
        print_table(cli, arena_printf(cli->arena, "`%s`", *name),
                    command_named(cli, *name)->options, false);
}

static bool print_reference(struct cli *cli, const struct arguments *arguments, GError **error)
{
    cli_print(cli, "%s", introduction);
    for (const struct dialect *const *dialect = cli->dialects; *dialect; dialect++)
        print_dialect(cli, *dialect);
    return true;
}

const struct command dialect_commands[] = {
    {.name = "waka dialects",
     .summary = "Print the options of qsub, msub and their kin, and what Waka does with each",
     .examples = "waka dialects | grep refused",
     .run = print_reference},
    {0},
};
