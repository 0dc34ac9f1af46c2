/* Reading `server_priv/nodes` and what `qmgr -c 'print server'` prints. */
#include <string.h>

#include "cmd/lib/commands/admin/import/torque/torque.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"
#include "sched/text/hostlist.h"

enum {
    COUNT_MAX = 1000000
};

static bool set_attribute(struct torque *torque, struct foreign_object *object,
                          struct foreign_attribute given, bool adds, GError **error)
{
    given.name = arena_keep(torque->arena, g_ascii_strdown(given.name, -1), g_free);
    return check_plain_name(given.name, error) &&
           attribute_set(torque->arena, object, given, adds, error);
}

static char *next_word(char **text)
{
    char *word = *text + strspn(*text, " ");
    *text = word + strcspn(word, " ");
    if (**text)
        *(*text)++ = '\0';
    return word;
}

/* `NAME = VALUE` or `NAME += VALUE`. */
static bool read_assignment(struct torque *torque, struct foreign_object *object, char *text,
                            const char *place, GError **error)
{
    char *value = text;
    char *name = strsep(&value, "=");
    if (!value || g_str_has_suffix(name, "-"))
        return fail(error, INVALID, "a setting is like `NAME = VALUE` or `NAME += VALUE`");
    bool adds = g_str_has_suffix(name, "+");
    name[strlen(name) - adds] = '\0';
    struct foreign_attribute given = {g_strstrip(name), g_strstrip(g_strdelimit(value, "\"", ' ')),
                                      place};
    return set_attribute(torque, object, given, adds, error);
}

static bool read_command(struct torque *torque, char *line, const char *place, GError **error)
{
    const char *verb = next_word(&line), *kind = next_word(&line);
    bool sets = names_include("set", verb);
    if (sets && names_include("server", kind))
        return read_assignment(torque, &torque->server, line, place, error);
    if ((!sets && !names_include("create", verb)) || !names_include("queue node", kind))
        return fail(error, INVALID, "this is not a line of qmgr's, such as `set queue NAME ...`");
    struct foreign_objects *objects =
        names_include("queue", kind) ? &torque->queues : &torque->nodes;
    struct foreign_object *object =
        object_open(torque->arena, objects, next_word(&line), place, error);
    return object && ((!sets && !*line) || read_assignment(torque, object, line, place, error));
}

static bool describe_node(struct torque *torque, const char *name, char *words, const char *place,
                          GError **error)
{
    size_t known = torque->nodes.n_items;
    struct foreign_object *node = object_open(torque->arena, &torque->nodes, name, place, error);
    if (node && torque->nodes.n_items == known)
        return fail(error, INVALID, "%s is also at %s", name, node->place);
    for (char *word; node && *(word = next_word(&words));) {
        char *value = word;
        strsep(&value, "=");
        if (!is_plain_name(word) || (value && !*value))
            return fail(error, INVALID,
                        "'%s' does not fit the form NAME [np=N] [gpus=N] [PROPERTY...]",
                        *word ? word : "=");
        if (value && names_include("np gpus", word) &&
            !g_ascii_string_to_unsigned(value, 10, names_include("np", word), COUNT_MAX, NULL,
                                        NULL))
            return fail(error, INVALID, "%s must be a number up to %d, not '%s'", word, COUNT_MAX,
                        value);
        struct foreign_attribute given = {value ? word : "properties", value ?: word, place};
        if (!set_attribute(torque, node, given, !value, error))
            return false;
    }
    return node;
}

static bool read_node(struct torque *torque, char *line, const char *place, GError **error)
{
    char *pattern = next_word(&line);
    if (g_str_has_suffix(pattern, ":ts"))
        pattern[strlen(pattern) - 3] = '\0';
    g_auto(GStrv) names = strchr(pattern, '[') ? hostlist_expand(pattern, error)
                                               : g_strdupv((char *[]){pattern, NULL});
    for (char **name = names; name && *name; name++)
        if (!describe_node(torque, *name, arena_printf(torque->arena, "%s", line), place, error))
            return false;
    return names;
}

static char *without_comment(char *line)
{
    char *comment = *line == '#' ? line : strstr(line, " #");
    if (comment)
        *comment = '\0';
    return g_strchomp(line);
}

static bool is_from_qmgr(char **lines)
{
    g_autofree char *text = g_strjoinv("\n", lines);
    return g_regex_match_simple("^(create|set) +(queue|server|node)\\b", text,
                                G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0);
}

bool torque_read(struct torque *torque, struct cli *cli, const char *path, GError **error)
{
    char **lines = import_read_lines(cli, path, error);
    bool is_dump = lines && is_from_qmgr(lines);
    for (unsigned i = 0; lines && lines[i]; i++) {
        char *line = without_comment(lines[i]);
        if (!*line || g_str_has_prefix(line, "Max open servers"))
            continue;
        const char *place = import_place(torque->arena, path, i);
        if (!(is_dump ? read_command : read_node)(torque, line, place, error))
            return fail_within(error, "%s: ", place);
    }
    return lines;
}
