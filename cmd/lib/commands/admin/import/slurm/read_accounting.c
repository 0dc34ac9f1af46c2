/* Reading what Slurm's accounting prints: `sacctmgr dump`, and tables with `|` between cells. */
#include <string.h>

#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"

#define DUMP_FORM "a line of `sacctmgr dump` is like: Account - 'chem':Fairshare=30"

/* The dump */

struct dump_reader {
    struct slurm_files *site;
    struct arena *arena;
    const char *parent; /* Of the lines that follow. */
};

/* A colon within a time, or within `gres/gpu:a100=2`, does not end a value. */
static bool ends_value(const char *start, const char *colon)
{
    const char *key_end = colon + 1 + strspn(colon + 1, G_CSET_A_2_Z G_CSET_a_2_z);
    const char *word = colon;
    while (word > start && is_plain_name((char[]){word[-1], '\0'}))
        word--;
    return key_end > colon + 1 && *key_end == '=' && (word == start || word[-1] != '/');
}

/* Splits off a value, with or without quotes. NULL if it is malformed. */
static char *next_value(char **text)
{
    char *value = *text + strspn(*text, " "), *end;
    bool is_quoted = *value == '\'' || *value == '"';
    if (is_quoted) {
        end = strchr(value + 1, *value);
        value++;
    } else {
        for (end = strchrnul(value, ':'); *end && !ends_value(value, end);)
            end = strchrnul(end + 1, ':');
    }
    char *after = end && is_quoted ? end + 1 + strspn(end + 1, " ") : end;
    if (!after || (*after && *after != ':'))
        return NULL;
    *text = after + (*after == ':');
    *end = '\0';
    return g_strchomp(value);
}

static bool is_root(const char *account)
{
    return names_include("root", account);
}

static struct foreign_object *add_association(struct dump_reader *reader, bool is_user,
                                              const char *name, const char *place, GError **error)
{
    struct slurm_files *site = reader->site;
    if (!is_user && is_root(name))
        return fail_null(error, INVALID, "root is the cluster's own account, and cannot be added");
    const struct foreign_object *earlier = is_user ? NULL : object_named(&site->accounts, name);
    if (earlier)
        return fail_null(error, INVALID, "account %s is also at %s", name, earlier->place);
    struct foreign_object *object =
        object_add(reader->arena, is_user ? &site->members : &site->accounts, name, place, error);
    if (object && (is_user || !is_root(reader->parent)))
        attribute_set(reader->arena, object,
                      (struct foreign_attribute){"Parent", reader->parent, place}, false, NULL);
    return object;
}

static struct foreign_object *object_of(struct dump_reader *reader, const char *kind,
                                        const char *name, const char *place, GError **error)
{
    struct slurm_files *site = reader->site;
    if (names_include("User Account Project", kind))
        return add_association(reader, names_include("User", kind), name, place, error);
    if (names_include("QOS", kind))
        return object_open(reader->arena, &site->qos, name, place, error);
    if (!names_include("Cluster Machine", kind))
        return fail_null(error, INVALID, DUMP_FORM);
    if (site->root.place)
        return fail_null(error, INVALID, "there is another cluster at %s", site->root.place);
    site->root.place = place;
    return &site->root;
}

static bool set_parent(struct dump_reader *reader, const char *name, GError **error)
{
    reader->parent = is_root(name) ? "root" : name;
    return is_root(name) || object_named(&reader->site->accounts, name) ||
           fail(error, INVALID, "no line before this one adds the account %s", name);
}

static bool read_dump_line(struct dump_reader *reader, char *line, const char *place,
                           GError **error)
{
    const char *kind = g_strchomp(strsep(&line, "-")), *name = line ? next_value(&line) : NULL;
    if (!name)
        return fail(error, INVALID, DUMP_FORM);
    if (!check_plain_name(name, error))
        return false;
    if (!names_include("User", kind))
        name = slurm_as_credential(reader->arena, name);
    else if (names_include("default all", name))
        return fail(error, INVALID, "a user called %s would stand for every user here", name);
    if (names_include("Parent", kind))
        return set_parent(reader, name, error);
    struct foreign_object *object = object_of(reader, kind, name, place, error);
    while (object && *line) {
        struct foreign_attribute given = {g_strstrip(strsep(&line, "=")), .place = place};
        if (!line || !is_plain_name(given.name) || !(given.value = next_value(&line)))
            return fail(error, INVALID, DUMP_FORM);
        if (!attribute_set(reader->arena, object, slurm_with_credentials(reader->arena, given),
                           false, error))
            return false;
    }
    return object;
}

bool slurm_read_dump(struct slurm_files *site, const char *path, GError **error)
{
    struct dump_reader reader = {site, site->cli->arena, "root"};
    char **lines = import_read_lines(site->cli, path, error);
    site->root.name = "the cluster";
    for (unsigned i = 0; lines && lines[i]; i++) {
        const char *place = import_place(reader.arena, path, i);
        if (*lines[i] && *lines[i] != '#' && !read_dump_line(&reader, lines[i], place, error))
            return fail_within(error, "%s: ", place);
    }
    return lines && (site->members.n_items || fail(error, INVALID, "%s has no user", path));
}

/* Tables */

static bool check_headings(char **headings, struct table_reading table, GError **error)
{
    g_auto(GStrv) wanted = g_strsplit(table.columns, " ", -1);
    for (char **column = wanted; *column; column++) {
        char **heading = headings;
        while (*heading && !names_include(*column, g_strstrip(*heading)))
            heading++;
        if (!*heading)
            return fail(error, INVALID,
                        "the first line has no column %s, with | between columns; use `%s`",
                        *column, table.example);
    }
    return true;
}

static bool read_row(struct cli *cli, char **headings, char *line, const char *place,
                     struct table_reading table, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    struct foreign_object row = {"the row", place};
    char **heading = headings;
    for (; *heading && line; heading++) {
        struct foreign_attribute cell = {g_strstrip(*heading), g_strstrip(strsep(&line, "|")),
                                         place};
        if (*cell.value &&
            !attribute_set(arena, &row, slurm_with_credentials(cli->arena, cell), false, error))
            return false;
    }
    if (*heading || line)
        return fail(error, INVALID, "this has %s columns than the first line",
                    line ? "more" : "fewer");
    return table.take(table.data, &row, error);
}

bool slurm_read_table(struct cli *cli, const char *path, struct table_reading table, GError **error)
{
    char **lines = import_read_lines(cli, path, error), **headings = NULL;
    for (unsigned i = 0; lines && lines[i]; i++) {
        if (!lines[i][strspn(lines[i], "| ")] || *lines[i] == '#')
            continue;
        const char *place = import_place(cli->arena, path, i);
        bool is_first = !headings;
        if (is_first)
            headings = arena_words(cli->arena, g_strsplit(lines[i], "|", -1));
        if (is_first ? !check_headings(headings, table, error)
                     : !read_row(cli, headings, lines[i], place, table, error))
            return fail_within(error, "%s: ", place);
    }
    return lines && (headings || fail(error, INVALID, "%s is empty", path));
}

static bool take_qos(void *data, const struct foreign_object *row, GError **error)
{
    struct slurm_files *site = data;
    struct arena *arena = site->cli->arena;
    const char *name = slurm_as_credential(arena, attribute_text(row, "Name", ""));
    struct foreign_object *qos = object_open(arena, &site->qos, name, row->place, error);
    for (size_t i = 0; qos && i < row->n_attributes; i++)
        if (!attribute_set(arena, qos, *row->attributes[i], false, error))
            return false;
    return qos;
}

bool slurm_read_qos(struct slurm_files *site, const char *path, GError **error)
{
    struct table_reading table = {"Name", "sacctmgr -P show qos", take_qos, site};
    return slurm_read_table(site->cli, path, table, error);
}
