/* Rows of comma-separated values (RFC 4180, with plain newlines), for spreadsheets. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* A row under way. Begin it as `{cli}`. */
struct csv_row {
    struct cli *cli;
    unsigned cells;
};

/* Text that a spreadsheet would take for a formula gets an apostrophe before it. Control characters
 * become `?`. */
void csv_text(struct csv_row *row, const char *text);

/* A number or a date that the program made. "" leaves the cell empty. */
void csv_value(struct csv_row *row, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Ends the row, which can then be used for the next. */
void csv_end(struct csv_row *row);

/* Whether --csv is given. Fails if --json is too. */
bool csv_is_wanted(const struct cli *cli, const struct arguments *arguments, bool *is_wanted,
                   GError **error);
