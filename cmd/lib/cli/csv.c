#include "cmd/lib/cli/csv.h"

#include <string.h>

#include "proto/base/idioms.h"

void csv_value(struct csv_row *row, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    fprintf(row->cli->out, "%s%s", row->cells++ ? "," : "", text);
}

/* Some programs drop leading blanks and quotation marks first. */
static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " \"")];
    return first && strchr("=+-@\t\r", first);
}

/* Where the decimal mark is a comma, spreadsheets split at `;` instead. They then take our
 * quotation marks for the middle of a cell, so whatever follows a `;` begins one. */
void csv_text(struct csv_row *row, const char *text)
{
    g_autoptr(GString) cell = g_string_new(looks_like_formula(text) ? "'" : "");
    for (const char *at = cli_one_line(row->cli, text); *at; at++) {
        g_string_append_c(cell, *at);
        if (*at == ';' && looks_like_formula(at + 1))
            g_string_append_c(cell, '\'');
    }
    const char *quote = strpbrk(cell->str, ",;\" ") ? "\"" : "";
    g_string_replace(cell, "\"", "\"\"", 0);
    csv_value(row, "%s%s%s", quote, cell->str, quote);
}

void csv_end(struct csv_row *row)
{
    fputc('\n', row->cli->out);
    row->cells = 0;
}

bool csv_is_wanted(const struct cli *cli, const struct arguments *arguments, bool *is_wanted,
                   GError **error)
{
    *is_wanted = option_given(arguments, "csv");
    return !(*is_wanted && cli->json) || fail_usage(error, "give --csv or --json, not both");
}
