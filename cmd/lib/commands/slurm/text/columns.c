/* Each record is made into its line as it is added. Only the lines and the keys are kept. */
#include "cmd/lib/commands/slurm/text/columns.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/slurm/text/sizes.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/text/units.h"

enum {
    NAMED_WIDTH = 20,
    WIDTH_MAX = 10000,
};

struct slurm_column {
    const struct slurm_field *field;
    size_t width; /* 0: as the text needs. */
    bool is_right;
    const char *label; /* If set, it comes first, and neither is shown without a value. */
    const char *suffix;
};

struct slurm_sort_key {
    const struct slurm_field *field;
    bool descends;
};

union slurm_sort_value {
    int64_t number;
    const char *text;
};

struct slurm_line {
    size_t start, length; /* In the table's text. */
    size_t first_value;
};

struct slurm_table {
    struct cli *cli;
    const struct slurm_field *fields;
    struct slurm_wording wording;
    const char *prefix;
    GArray *columns, *keys;

    GString *text;
    GArray *lines, *values;
    GStringChunk *key_texts; /* Equal ones are one. */
};

#define for_each_column(column, table)                                                             \
    for (const struct slurm_column *(column) = (void *)(table)->columns->data,                     \
                                   *column##_end = (column) ? (column) + (table)->columns->len     \
                                                            : NULL;                                \
         (column) != column##_end; (column)++)

static void free_text(void *text)
{
    g_string_free(text, true);
}

struct slurm_table *slurm_table_new(struct cli *cli, const struct slurm_field *fields,
                                    struct slurm_wording wording)
{
    struct arena *arena = cli->arena;
    return arena_struct(
        arena, struct slurm_table, cli, fields, wording, "",
        arena_items(arena, struct slurm_column), arena_items(arena, struct slurm_sort_key),
        arena_keep(arena, g_string_new(NULL), free_text), arena_items(arena, struct slurm_line),
        arena_items(arena, union slurm_sort_value),
        arena_keep(arena, g_string_chunk_new(4096), (GDestroyNotify)g_string_chunk_free));
}

/* Reading formats */

static const struct slurm_field *find_field(const struct slurm_table *table, const char *word)
{
    for (const struct slurm_field *field = table->fields; *word && field->name; field++)
        if (word[1] ? g_ascii_strcasecmp(word, field->name) == 0 : *word == field->letter)
            return field;
    return NULL;
}

static const struct slurm_field *offered_field(const struct slurm_table *table, const char *word)
{
    const struct slurm_field *field = find_field(table, word);
    if (field && field->heading)
        return field;
    cli_complain(table->cli, arena_printf(table->cli->arena, "Invalid format specification: %s",
                                          cli_one_line(table->cli, word)));
    return NULL;
}

/* Reads `[.][WIDTH]`, and returns what follows it. */
static const char *read_width(const char *text, struct slurm_column *column)
{
    column->is_right = *text == '.';
    text += column->is_right;
    guint64 width = g_ascii_isdigit(*text) ? g_ascii_strtoull(text, NULL, 10) : 0;
    column->width = MIN(width, WIDTH_MAX);
    return text + strspn(text, "0123456789");
}

static void use_every_letter(struct slurm_table *table)
{
    for (const struct slurm_field *field = table->fields; field->name; field++)
        if (field->letter)
            g_array_append_val(table->columns, ((struct slurm_column){field, .suffix = "|"}));
    g_array_index(table->columns, struct slurm_column, table->columns->len - 1).suffix = "";
}

void slurm_table_use_letters(struct slurm_table *table, const char *format)
{
    static const struct slurm_field percent_sign = {.heading = "%", .fixed = "%"};
    if (g_ascii_strcasecmp(format, "%all") == 0) {
        use_every_letter(table);
        return;
    }
    char **pieces = arena_words(table->cli->arena, g_strsplit(format, "%", -1));
    table->prefix = *pieces ? *pieces++ : "";
    for (; *pieces; pieces++) {
        if (!**pieces)
            continue;
        struct slurm_column column = {0};
        const char *letter = read_width(*pieces, &column);
        column.field = offered_field(table, (char[]){*letter, '\0'});
        column.suffix = letter + (*letter != '\0');
        if (!column.field)
            column = (struct slurm_column){&percent_sign, .suffix = *pieces};
        g_array_append_val(table->columns, column);
    }
}

void slurm_table_use_names(struct slurm_table *table, const char *format)
{
    if (g_ascii_strcasecmp(format, "all") == 0) {
        use_every_letter(table);
        return;
    }
    for (char **item = arena_words(table->cli->arena, g_strsplit(format, ",", -1)); *item; item++) {
        char *rest = *item;
        const char *name = strsep(&rest, ":");
        if (!*name)
            continue;
        struct slurm_column column = {offered_field(table, name), NAMED_WIDTH, .suffix = ""};
        if (rest)
            column.suffix = read_width(rest, &column);
        if (column.field)
            g_array_append_val(table->columns, column);
    }
}

void slurm_table_use_template(struct slurm_table *table, const char *template)
{
    char **pieces = arena_words(table->cli->arena, g_strsplit(template, "{", -1));
    for (table->prefix = *pieces++; *pieces; pieces++) {
        char *suffix = *pieces, *name = strsep(&suffix, "}");
        const char *label = strchr(name, '|') ? strsep(&name, "|") : NULL;
        struct slurm_column column = {find_field(table, name), .label = label, .suffix = suffix};
        g_assert(column.field && suffix);
        g_array_append_val(table->columns, column);
    }
}

void slurm_table_sort_by(struct slurm_table *table, const char *keys)
{
    g_auto(GStrv) items = g_strsplit(keys, ",", -1);
    for (char **item = items; *item; item++) {
        struct slurm_sort_key key = {find_field(table, *item + strspn(*item, " +-%")),
                                     strchr(*item, '-') == *item + strspn(*item, " ")};
        if (key.field && key.field->form != SLURM_FIXED)
            g_array_append_val(table->keys, key);
    }
}

unsigned slurm_table_shown_flags(const struct slurm_table *table)
{
    unsigned flags = 0;
    for_each_column (column, table)
        flags |= column->field->flags;
    return flags;
}

unsigned slurm_table_sorted_flags(const struct slurm_table *table)
{
    unsigned flags = 0;
    for (unsigned i = 0; i < table->keys->len; i++)
        flags |= g_array_index(table->keys, struct slurm_sort_key, i).field->flags;
    return flags;
}

/* Making lines */

static const char *duration_text(struct arena *arena, const struct slurm_wording *wording,
                                 int64_t duration_s)
{
    if (duration_s >= DURATION_INFINITE_S)
        return wording->no_limit;
    return (wording->has_full_durations ? slurm_duration : slurm_duration_short)(arena, duration_s);
}

/* NULL if there is none. */
static const char *value_of(const struct slurm_table *table, const struct slurm_field *field,
                            const void *record, struct arena *arena)
{
    if (field->form == SLURM_FIXED)
        return field->fixed;
    if (field->form == SLURM_TEXT)
        return G_STRUCT_MEMBER(const char *, record, field->offset);
    int64_t number = G_STRUCT_MEMBER(int64_t, record, field->offset);
    switch (field->form) {
    case SLURM_DATE:
        return slurm_date(arena, &table->wording.calendar, number, table->wording.no_date);
    case SLURM_DURATION:
        return duration_text(arena, &table->wording, number);
    case SLURM_MEGABYTES:
        return slurm_size(arena, number * 1024, table->wording.unit);
    default:
        return arena_printf(arena, "%" PRId64, number);
    }
}

/* The value, padded or cut, and the suffix. A long listing spends much of its time here. */
static void append_cell(struct cli *cli, GString *text, const struct slurm_column *column,
                        const char *value)
{
    size_t length = 0;
    while (g_ascii_isprint(value[length]))
        length++;
    bool is_plain = !value[length];
    if (!is_plain) {
        value = cli_one_line(cli, value);
        length = g_utf8_strlen(value, -1);
    }
    size_t shown = MIN(length, column->width ?: length), blanks = (column->width ?: length) - shown;
    size_t bytes =
        is_plain ? shown : (size_t)(g_utf8_offset_to_pointer(value, (long)shown) - value);
    size_t start = text->len;
    char *cell =
        g_string_set_size(text, start + bytes + blanks + strlen(column->suffix))->str + start;
    memset(cell, ' ', bytes + blanks);
    memcpy(cell + (column->is_right ? blanks : 0), value, bytes);
    if (column->field->keeps_star && shown < length && g_str_has_suffix(value, "*") && is_plain)
        cell[bytes - 1] = '*';
    memcpy(cell + bytes + blanks, column->suffix, text->len - start - bytes - blanks);
}

static bool sorts_as_text(const struct slurm_field *field)
{
    return field->form == SLURM_TEXT && !field->order;
}

static void add_sort_values(struct slurm_table *table, const void *record)
{
    for (unsigned i = 0; i < table->keys->len; i++) {
        const struct slurm_field *field =
            g_array_index(table->keys, struct slurm_sort_key, i).field;
        union slurm_sort_value value;
        if (sorts_as_text(field))
            value.text = g_string_chunk_insert_const(
                table->key_texts, G_STRUCT_MEMBER(const char *, record, field->offset) ?: "");
        else
            value.number = G_STRUCT_MEMBER(int64_t, record, field->order ?: field->offset);
        g_array_append_val(table->values, value);
    }
}

void slurm_table_add(struct slurm_table *table, const void *record)
{
    cli_scoped(for_line, table->cli);
    struct slurm_line line = {table->text->len, .first_value = table->values->len};
    g_string_append(table->text, table->prefix);
    for_each_column (column, table) {
        const char *value = value_of(table, column->field, record, for_line->arena);
        if (value && column->label)
            g_string_append(table->text, column->label);
        if (value || !column->label)
            append_cell(for_line, table->text, column, value ?: "(null)");
        else
            g_string_append(table->text, column->suffix);
    }
    g_string_append_c(table->text, '\n');
    line.length = table->text->len - line.start;
    g_array_append_val(table->lines, line);
    add_sort_values(table, record);
}

char *slurm_table_key(const struct slurm_table *table, const void *record, unsigned flags)
{
    g_autoptr(Arena) arena = arena_new();
    GString *key = g_string_new(NULL);
    for_each_column (column, table)
        if (column->field->flags & flags)
            g_string_append_printf(key, "%s\n",
                                   value_of(table, column->field, record, arena) ?: "");
    return g_string_free(key, false);
}

/* Printing */

void slurm_table_print_headings(struct slurm_table *table)
{
    g_autoptr(GString) text = g_string_new(table->prefix);
    for_each_column (column, table)
        append_cell(table->cli, text, column, column->field->heading);
    fprintf(table->cli->out, "%s\n", text->str);
}

static int compare_lines(const void *left_line, const void *right_line, void *data)
{
    const struct slurm_table *table = data;
    const union slurm_sort_value *values = (void *)table->values->data,
                                 *left =
                                     values + ((const struct slurm_line *)left_line)->first_value,
                                 *right =
                                     values + ((const struct slurm_line *)right_line)->first_value;
    for (unsigned i = 0; i < table->keys->len; i++) {
        const struct slurm_sort_key *key = &g_array_index(table->keys, struct slurm_sort_key, i);
        int order = !sorts_as_text(key->field)      ? COMPARE(left[i].number, right[i].number)
                    : left[i].text == right[i].text ? 0
                                                    : strcmp(left[i].text, right[i].text);
        if (order)
            return key->descends ? -order : order;
    }
    return 0;
}

size_t slurm_table_flush(struct slurm_table *table)
{
    size_t count = table->lines->len;
    if (table->keys->len)
        g_array_sort_with_data(table->lines, compare_lines, table);
    for (size_t i = 0; i < count; i++) {
        struct slurm_line line = g_array_index(table->lines, struct slurm_line, i);
        fwrite(table->text->str + line.start, 1, line.length, table->cli->out);
    }
    g_string_truncate(table->text, 0);
    g_array_set_size(table->lines, 0);
    g_array_set_size(table->values, 0);
    g_string_chunk_clear(table->key_texts);
    return count;
}
