#include "cmd/lib/cli/xml.h"

#include "cmd/lib/cli/cli.h"
#include "proto/base/idioms.h"

const char *xml_text(struct cli *cli, const char *bytes)
{
    g_autoptr(GString) text = g_string_new(cli_one_line(cli, bytes));
    /* These are valid UTF-8, but XML forbids them. */
    g_string_replace(text, "\uFFFE", "?", 0);
    g_string_replace(text, "\uFFFF", "?", 0);
    return arena_keep(cli->arena, g_markup_escape_text(text->str, -1), g_free);
}

void xml_print_line(struct cli *cli, int depth, const char *name, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    cli_print(cli, "%*s<%s>%s</%s>\n", 2 * depth, "", name, xml_text(cli, text), name);
}

void xml_print_attribute(struct cli *cli, const char *name, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    if (*text)
        cli_print(cli, " %s=\"%s\"", name, xml_text(cli, text));
}
