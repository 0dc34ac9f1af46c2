#include "cmd/lib/commands/slurm/accounting/field_table.h"

#include <stdlib.h>

#include "proto/base/idioms.h"

enum {
    WIDTH_MAX = 10000,
    NAMES_ON_A_LINE = 4,
};

struct field_table field_table_new(struct cli *cli, const struct arguments *arguments)
{
    struct field_table table = {cli, arena_items(cli->arena, struct table_field),
                                !option_given(arguments, "noheader")};
    for (size_t i = 0; i < arguments->n_options; i++) {
        char letter = arguments->options[i].spec->letter;
        if (letter != 'p' && letter != 'P')
            continue;
        table.delimiter = option_value(arguments, "delimiter") ?: "|";
        table.ends_with_delimiter = letter == 'p';
    }
    return table;
}

/* Choosing */

static const struct table_field *find_field(const struct table_field *fields, const char *name)
{
    const struct table_field *first = NULL;
    for (const struct table_field *field = fields; field->name; field++) {
        if (g_ascii_strcasecmp(field->name, name) == 0)
            return field;
        if (!first && g_ascii_strncasecmp(field->name, name, strlen(name)) == 0)
            first = field;
    }
    return *name ? first : NULL;
}

static bool add_item(struct field_table *table, const struct table_field *fields, char *item,
                     GError **error)
{
    char *width_text = strchr(item, '%');
    gint64 width = 0;
    if (width_text) {
        *width_text++ = '\0';
        if (!g_ascii_string_to_signed(width_text, 10, -WIDTH_MAX, WIDTH_MAX, &width, NULL))
            return fail_usage(error, "the width of %s must be a number up to %d, and not '%s'",
                              item, WIDTH_MAX, width_text);
    }
    bool wants_all = g_ascii_strcasecmp(item, "all") == 0;
    const struct table_field *field = wants_all ? fields : find_field(fields, item);
    if (!field)
        return fail_usage(error, "Invalid field requested: \"%s\"", item);
    do {
        struct table_field column = *field;
        column.width = (int)width ?: field->width;
        g_array_append_val(table->columns, column);
    } while (wants_all && (++field)->name);
    return true;
}

bool field_table_choose(struct field_table *table, const struct table_field *fields,
                        const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit_set(list, ", \t\n", -1);
    for (char **item = items; *item; item++)
        if (**item && !add_item(table, fields, *item, error))
            return false;
    return true;
}

bool field_table_choose_by_options(struct field_table *table, const struct table_field *fields,
                                   const struct arguments *arguments, const char *usual,
                                   GError **error)
{
    for (size_t i = 0; i < arguments->n_options; i++) {
        const struct given_option *option = &arguments->options[i];
        if ((!g_strcmp0(option->spec->name, "format") ||
             !g_strcmp0(option->spec->name, "fields")) &&
            !field_table_choose(table, fields, option->value, error))
            return false;
    }
    return table->columns->len || field_table_choose(table, fields, usual, error);
}

/* Printing */

/* `mark` replaces the last character of a text that is cut short, unless it is "". */
static void append_fitted(GString *line, const char *text, int width, const char *mark)
{
    long room = abs(width), length = g_utf8_strlen(text, -1);
    if (length > room)
        g_string_append(
            g_string_append_len(line, text,
                                g_utf8_offset_to_pointer(text, room - (long)strlen(mark)) - text),
            mark);
    else if (width < 0)
        g_string_append_printf(line, "%s%*s", text, (int)(room - length), "");
    else
        g_string_append_printf(line, "%*s%s", (int)(room - length), "", text);
    g_string_append_c(line, ' ');
}

static void append_cell(const struct field_table *table, GString *line, unsigned column,
                        const char *text, const char *mark)
{
    if (!table->delimiter) {
        append_fitted(line, text, g_array_index(table->columns, struct table_field, column).width,
                      mark);
        return;
    }
    g_string_append(line, text);
    if (table->ends_with_delimiter || column + 1 < table->columns->len)
        g_string_append(line, table->delimiter);
}

/* Not by cli_print(), since the delimiter may be a control character. */
static void print_line(const struct field_table *table, const GString *line)
{
    fprintf(table->cli->out, "%s\n", line->str);
}

void field_table_print_header(const struct field_table *table)
{
    if (!table->has_header)
        return;
    g_autoptr(GString) line = g_string_new(NULL), dashes = g_string_new(NULL);
    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct table_field *field = &g_array_index(table->columns, struct table_field, i);
        append_cell(table, line, i, field->heading ?: field->name, "");
        g_autofree char *rule = g_strnfill(abs(field->width), '-');
        g_string_append_printf(dashes, "%s ", rule);
    }
    print_line(table, line);
    if (!table->delimiter)
        print_line(table, dashes);
}

void field_table_print_row(const struct field_table *table, const void *row)
{
    cli_scoped(cli, table->cli);
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct table_field *field = &g_array_index(table->columns, struct table_field, i);
        const char *text = field->text ? field->text(cli->arena, row) : NULL;
        append_cell(table, line, i, text ? cli_one_line(cli, text) : "", "+");
    }
    print_line(table, line);
}

void field_table_print_names(struct cli *cli, const struct table_field *fields)
{
    for (size_t i = 0; fields[i].name; i++)
        cli_print(cli, "%s%-19s ", i && i % NAMES_ON_A_LINE == 0 ? "\n" : "", fields[i].name);
    cli_print(cli, "\n");
}
