/* The tables of sacct, sstat, sshare and sacctmgr: fields that the user chooses, either in columns
 * of a fixed width over a line of dashes, or with a delimiter between them. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* A command's table of fields ends with a row of zeros. */
struct table_field {
    const char *name;
    int width; /* Below 0, it is aligned left. */
    /* Given the command's own kind of row. NULL, or a result of NULL, is an empty cell. */
    const char *(*text)(struct arena *arena, const void *row);
    const char *heading; /* If that is not its name. */
};

struct field_table {
    struct cli *cli;
    GArray *columns; /* Of struct table_field. */
    bool has_header;
    const char *delimiter; /* NULL for fixed widths. */
    bool ends_with_delimiter;
};

/* clang-format off */
#define FIELD_TABLE_OPTIONS                                                                             \
    {'n', "noheader", NULL, "print no headings"},                                                  \
    {'p', "parsable", NULL, "put | after each field"},                                             \
    {'P', "parsable2", NULL, "put | between fields"}
/* clang-format on */

/* By FIELD_TABLE_OPTIONS and --delimiter. It has no columns yet. */
struct field_table field_table_new(struct cli *cli, const struct arguments *arguments);

/* Adds the columns of a list such as `jobid,state%20,name%-30`. A name may be in any case, or be
 * cut short, and `ALL` is every field. */
bool field_table_choose(struct field_table *table, const struct table_field *fields,
                        const char *list, GError **error);

/* By every --format or --fields in turn, or else by `usual`. */
bool field_table_choose_by_options(struct field_table *table, const struct table_field *fields,
                                   const struct arguments *arguments, const char *usual,
                                   GError **error);

void field_table_print_header(const struct field_table *table);
void field_table_print_row(const struct field_table *table, const void *row);

/* For --helpformat. */
void field_table_print_names(struct cli *cli, const struct table_field *fields);
