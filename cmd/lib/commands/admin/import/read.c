/* Reading `server_priv/nodes` and what `qmgr -c 'print server'` prints. */
#include <string.h>

#include "cmd/lib/commands/admin/import/torque.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"
#include "sched/text/hostlist.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    OBJECTS_MAX = 100000,
    ATTRIBUTES_MAX = 1000, /* Of one object. */
    COUNT_MAX = 1000000,
    VALUE_BYTES_MAX = 64 << 10,
};

bool is_plain_name(const char *name)
{
    return *name && !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-")];
}

struct torque_attribute *attribute_of(const struct torque_object *object, const char *name)
{
    for (size_t i = 0; i < object->n_attributes; i++)
        if (g_str_equal(object->attributes[i]->name, name))
            return object->attributes[i];
    return NULL;
}

static struct torque_object *open_object(struct torque *torque, struct torque_objects *objects,
                                         const char *name, const char *place, GError **error)
{
    if (!objects->of_name)
        objects->of_name = arena_table(torque->arena, g_str_hash, g_str_equal);
    struct torque_object *object = g_hash_table_lookup(objects->of_name, name);
    if (object)
        return object;
    if (!is_plain_name(name))
        return fail_null(error, INVALID, "'%s' is not a name of letters, digits, dots and dashes",
                         name);
    if (objects->n_items == OBJECTS_MAX)
        return fail_null(error, INVALID, "there are more than %d nodes or queues", OBJECTS_MAX);
    object = arena_struct(torque->arena, struct torque_object,
                          arena_printf(torque->arena, "%s", name), place);
    arena_append(torque->arena, objects, items, object);
    g_hash_table_insert(objects->of_name, (char *)object->name, object);
    return object;
}

static bool set_attribute(struct torque *torque, struct torque_object *object,
                          struct torque_attribute given, bool adds, GError **error)
{
    given.name = arena_keep(torque->arena, g_ascii_strdown(given.name, -1), g_free);
    struct torque_attribute *attribute = attribute_of(object, given.name);
    if (!attribute) {
        attribute = arena_array(torque->arena, struct torque_attribute, 1);
        arena_append(torque->arena, object, attributes, attribute);
    }
    if (adds && attribute->value)
        attribute->value = arena_printf(torque->arena, "%s,%s", attribute->value, given.value);
    else
        *attribute = given;
    return (object->n_attributes <= ATTRIBUTES_MAX &&
            strlen(attribute->value ?: "") <= VALUE_BYTES_MAX) ||
           fail(error, INVALID, "%s is over the limit of %d attributes, of %d bytes each",
                object->name, ATTRIBUTES_MAX, VALUE_BYTES_MAX);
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
static bool read_assignment(struct torque *torque, struct torque_object *object, char *text,
                            const char *place, GError **error)
{
    char *value = text;
    char *name = strsep(&value, "=");
    if (!value || g_str_has_suffix(name, "-"))
        return fail(error, INVALID, "a setting is like `NAME = VALUE` or `NAME += VALUE`");
    bool adds = g_str_has_suffix(name, "+");
    name[strlen(name) - adds] = '\0';
    struct torque_attribute given = {g_strstrip(name), g_strstrip(g_strdelimit(value, "\"", ' ')),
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
    struct torque_objects *objects =
        names_include("queue", kind) ? &torque->queues : &torque->nodes;
    struct torque_object *object = open_object(torque, objects, next_word(&line), place, error);
    return object && ((!sets && !*line) || read_assignment(torque, object, line, place, error));
}

static bool describe_node(struct torque *torque, const char *name, char *words, const char *place,
                          GError **error)
{
    size_t known = torque->nodes.n_items;
    struct torque_object *node = open_object(torque, &torque->nodes, name, place, error);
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
        struct torque_attribute given = {value ? word : "properties", value ?: word, place};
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

/* Without its comment, and with one kind of blank. */
static char *tidy(char *line)
{
    g_strstrip(g_strdelimit(line, "\t", ' '));
    char *comment = *line == '#' ? line : strstr(line, " #");
    if (comment)
        *comment = '\0';
    return g_strchomp(line);
}

bool torque_read(struct torque *torque, const char *label, GBytes *text, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(text, &size);
    if (size && memchr(data, '\0', size))
        return fail(error, INVALID, "%s is not plain text; save it as UTF-8", label);
    g_autoptr(GString) whole = g_string_new_len(data, (gssize)size);
    g_string_replace(whole, BYTE_ORDER_MARK, "", 1);
    char **lines = g_strsplit_set(whole->str, strchr(whole->str, '\n') ? "\n" : "\r", -1);
    arena_keep(torque->arena, lines, (GDestroyNotify)g_strfreev);
    bool is_dump =
        g_regex_match_simple("(^|[\\r\\n])[ \\t]*(create|set)[ \\t]+(queue|server|node)\\b",
                             whole->str, G_REGEX_RAW | G_REGEX_CASELESS, 0);
    for (unsigned i = 0; lines[i]; i++) {
        char *line = tidy(lines[i]);
        const char *place = arena_printf(torque->arena, "%s:%u", label, i + 1);
        if (!*line || g_str_has_prefix(line, "Max open servers"))
            continue;
        if (!(is_dump ? read_command : read_node)(torque, line, place, error))
            return fail_within(error, "%s: ", place);
    }
    return true;
}
