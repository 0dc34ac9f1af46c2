/* Prints one of mdiag's tables, as text or as JSON. */
#include "cmd/lib/commands/maui/mdiag/diagnose.h"

#include "proto/base/idioms.h"

struct report {
    struct cli *cli;
    struct table *table;
    char **keys;
    size_t column;
    json_t *row; /* Until it is whole. */
    size_t printed;
};

struct report *report_new(struct cli *cli, const char *headings)
{
    g_autofree char *small = g_ascii_strdown(headings, -1);
    return arena_struct(cli->arena, struct report, cli, table_new(cli, headings),
                        arena_words(cli->arena, g_strsplit(small, " ", -1)));
}

static void add_member(struct report *report, const char *text)
{
    if (report->column == 0)
        report->row = json_object();
    json_t *row = report->row;
    const char *key = report->keys[report->column++];
    if (*key == '>')
        json_object_set_new(row, key + 1, json_integer(g_ascii_strtoll(text, NULL, 10)));
    else
        json_object_set_new(row, key, json_text_if_set(text));
    if (!report->keys[report->column]) {
        json_list_add(report->cli, &report->printed, g_steal_pointer(&report->row));
        report->column = 0;
    }
}

void report_cell(struct report *report, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    if (report->cli->json)
        add_member(report, text);
    else
        table_cell(report->table, "%s", *text ? text : "-");
}

void report_print(struct report *report)
{
    if (report->cli->json)
        json_list_end(report->cli, report->printed);
    else
        table_print(report->table);
}

const char *bracketed(struct cli *cli, const char *const *names)
{
    if (!names || !*names)
        return "";
    g_autofree char *joined = g_strjoinv("][", (char **)names);
    return arena_printf(cli->arena, "[%s]", joined);
}
