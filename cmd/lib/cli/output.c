#include "cmd/lib/cli/cli.h"

#include <libsmartcols.h>
#include <string.h>

#include "proto/base/idioms.h"

enum {
    TABLE_ROWS_HELD_MAX = 5000
};

struct table {
    struct libscols_table *columns;
    struct libscols_line *row;
    size_t cells;
};

static char *without_controls(const char *bytes, const char *kept)
{
    char *text = g_utf8_make_valid(bytes, -1);
    char *end = text;
    while (g_ascii_isprint(*end))
        end++;
    for (const char *at = end, *next; *at; at = next) {
        next = g_utf8_next_char(at);
        if (g_unichar_iscntrl(g_utf8_get_char(at)) && !strchr(kept, *at))
            *end++ = '?';
        else
            while (at < next)
                *end++ = *at++;
    }
    *end = '\0';
    return text;
}

void cli_print(struct cli *cli, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    g_autofree char *safe = without_controls(text, "\n\t");
    fputs(safe, cli->out);
}

void cli_warn(struct cli *cli, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    fprintf(cli->err, "%s: warning: %s\n", cli->program, cli_one_line(cli, text));
}

const char *cli_one_line(struct cli *cli, const char *text)
{
    return arena_keep(cli->arena, without_controls(text, ""), g_free);
}

void cli_complain(struct cli *cli, const char *text)
{
    g_autofree char *safe = without_controls(text, "\n\t");
    const struct command_style *style = cli->command ? cli->command->style : NULL;
    fprintf(cli->err, "%s: %s%s\n", cli->program, style ? style->error_label : "", safe);
}

void cli_print_json(struct cli *cli, json_t *value)
{
    json_dumpf(value, cli->out, JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    fputc('\n', cli->out);
    json_decref(value);
}

void json_list_add(struct cli *cli, size_t *count, json_t *item)
{
    fputs((*count)++ ? ",\n" : "[\n", cli->out);
    json_dumpf(item, cli->out, JSON_ENSURE_ASCII);
    json_decref(item);
}

void json_list_end(struct cli *cli, size_t count)
{
    fputs(count ? "\n]\n" : "[]\n", cli->out);
}

json_t *json_text(const char *bytes)
{
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    return json_string(text);
}

json_t *json_text_if_set(const char *bytes)
{
    return *bytes ? json_text(bytes) : json_null();
}

json_t *json_texts(char *const *texts, size_t count)
{
    return json_array_of(texts, count, json_text);
}

json_t *json_if_set(json_int_t value)
{
    return value ? json_integer(value) : json_null();
}

struct table *table_new(struct cli *cli, const char *headings)
{
    struct table *table = arena_array(cli->arena, struct table, 1);
    table->columns = arena_keep(cli->arena, scols_new_table(), (GDestroyNotify)scols_unref_table);
    scols_table_set_stream(table->columns, cli->out);
    scols_table_set_column_separator(table->columns, "  ");
    scols_table_set_termforce(table->columns,
                              cli->columns ? SCOLS_TERMFORCE_ALWAYS : SCOLS_TERMFORCE_NEVER);
    scols_table_set_termwidth(table->columns, cli->columns);
    const char *refusal = cli_getenv(cli, "NO_COLOR");
    scols_table_enable_colors(table->columns, cli->columns && !(refusal && *refusal) &&
                                                  g_strcmp0(cli_getenv(cli, "TERM"), "dumb") != 0);

    g_auto(GStrv) names = g_strsplit(headings, " ", -1);
    for (char **name = names; *name; name++) {
        int flags = **name == '>' ? SCOLS_FL_RIGHT : **name == '~' ? SCOLS_FL_TRUNC : 0;
        scols_table_new_column(table->columns, *name + (flags != 0), **name == '~' ? 0.1 : 0,
                               flags);
    }
    return table;
}

/* The rows that follow get no headings, and columns that are at least as wide. */
static void print_rows_so_far(struct libscols_table *columns)
{
    scols_print_table(columns);
    scols_table_remove_lines(columns);
    scols_table_enable_noheadings(columns, true);
    for (size_t i = 0; i < scols_table_get_ncols(columns); i++) {
        struct libscols_column *column = scols_table_get_column(columns, i);
        scols_column_set_whint(column, (double)scols_column_get_width(column));
    }
}

void table_cell(struct table *table, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);

    size_t column = table->cells++ % scols_table_get_ncols(table->columns);
    if (column == 0 && scols_table_get_nlines(table->columns) == TABLE_ROWS_HELD_MAX)
        print_rows_so_far(table->columns);
    if (column == 0)
        table->row = scols_table_new_line(table->columns, NULL);
    g_autofree char *safe = without_controls(text, "");
    scols_line_set_data(table->row, column, safe);
}

void table_colour(struct table *table, const char *colour)
{
    size_t column = (table->cells - 1) % scols_table_get_ncols(table->columns);
    if (colour)
        scols_cell_set_color(scols_line_get_cell(table->row, column), colour);
}

void table_print(struct table *table)
{
    scols_print_table(table->columns);
}
