/* Printing XML. Whatever bytes a user wrote, they stay text, and the document stays well formed. */
#pragma once

#include <glib.h>

struct cli;

/* Fit for an element's content or an attribute's value. It belongs to the command's arena. */
const char *xml_text(struct cli *cli, const char *bytes);

/* Prints `<NAME>TEXT</NAME>` on a line of its own, indented by two blanks for each of `depth`. */
void xml_print_line(struct cli *cli, int depth, const char *name, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Prints ` NAME="TEXT"`, or nothing if the text is empty. */
void xml_print_attribute(struct cli *cli, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
