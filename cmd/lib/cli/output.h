/* Text, tables and JSON. Control characters in what users wrote never reach a terminal from here.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

struct cli;

/* To standard output, with every control character but newline and tab shown as `?`. */
void cli_print(struct cli *cli, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One line to standard error: `PROGRAM: warning: ...`. */
void cli_warn(struct cli *cli, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* To standard error: `PROGRAM: TEXT`. */
void cli_complain(struct cli *cli, const char *text);

/* A copy that is UTF-8 and fit for one line: newlines and tabs become `?` too. */
const char *cli_one_line(struct cli *cli, const char *text);

/* Prints `value` and drops the reference to it. */
void cli_print_json(struct cli *cli, json_t *value);

/* Prints a JSON list an item at a time, so that it may be of any length. `count` starts at 0. */
void json_list_add(struct cli *cli, size_t *count, json_t *item);
void json_list_end(struct cli *cli, size_t count);

/* A JSON string of any bytes. The second gives null for none. */
json_t *json_text(const char *bytes);
json_t *json_text_if_set(const char *bytes);

/* A JSON array of strings. */
json_t *json_texts(char *const *texts, size_t count);

/* A JSON array of what `convert` makes of each of `items`. */
#define json_array_of(items, count, convert)                                                       \
    ({                                                                                             \
        json_t *converted = json_array();                                                          \
        for (size_t at = 0; at < (count); at++)                                                    \
            json_array_append_new(converted, convert((items)[at]));                                \
        converted;                                                                                 \
    })

/* `value`, or null for 0. */
json_t *json_if_set(json_int_t value);

/* `headings` are separated by blanks. One that begins with `>` is aligned right, and one that
 * begins with `~` is cut short if the terminal is narrow: "ID ~NAME >PROCS". */
struct table *table_new(struct cli *cli, const char *headings);

/* Fills the next cell, going on to a new row after the last column. A long table is printed in
 * parts as it grows, and a column may be wider in a later part. */
void table_cell(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Gives the last cell a colour such as "red", or none. It shows only on a terminal, and not with
 * NO_COLOR. */
void table_colour(struct table *table, const char *colour);

void table_print(struct table *table);
