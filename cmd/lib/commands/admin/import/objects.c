#include "cmd/lib/commands/admin/import/objects.h"

#include <string.h>

#include "proto/base/idioms.h"
#include "sched/config/table.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    FILE_BYTES_MAX = 256 << 20,
    OBJECTS_MAX = 200000,  /* Of one kind. */
    ATTRIBUTES_MAX = 1000, /* Of one object. */
    VALUE_BYTES_MAX = 64 << 10,
};

static const char *label_of(const char *path)
{
    return g_str_equal(path, "-") ? "standard input" : path;
}

char **import_read_lines(struct cli *cli, const char *path, GError **error)
{
    GBytes *bytes = cli_read(cli, g_str_equal(path, "-") ? NULL : path, FILE_BYTES_MAX, error);
    if (!bytes)
        return NULL;
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size && memchr(data, '\0', size))
        return fail_null(error, INVALID, "%s is not plain text; save it as UTF-8", label_of(path));
    char *text = arena_substring(cli->arena, size ? data : "", size);
    text += g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    GPtrArray *lines = arena_list(cli->arena);
    for (const char *end = strchr(text, '\n') ? "\n" : "\r"; text;)
        g_ptr_array_add(lines, g_strstrip(g_strdelimit(strsep(&text, end), "\t", ' ')));
    g_ptr_array_add(lines, NULL);
    return (char **)lines->pdata;
}

const char *import_place(struct arena *arena, const char *path, unsigned index)
{
    return arena_printf(arena, "%s:%u", label_of(path), index + 1);
}

bool is_plain_name(const char *name)
{
    return *name && !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-@")];
}

bool check_plain_name(const char *name, GError **error)
{
    return is_plain_name(name) ||
           fail(error, INVALID, "'%s' is not a name of letters, digits, dots and dashes", name);
}

struct foreign_object *object_named(const struct foreign_objects *objects, const char *name)
{
    return objects->of_name ? g_hash_table_lookup(objects->of_name, name) : NULL;
}

struct foreign_object *object_add(struct arena *arena, struct foreign_objects *objects,
                                  const char *name, const char *place, GError **error)
{
    if (objects->n_items == OBJECTS_MAX)
        return fail_null(error, INVALID, "there are more than %d like this", OBJECTS_MAX);
    if (!objects->of_name)
        objects->of_name = arena_table(arena, g_str_hash, g_str_equal);
    struct foreign_object *object =
        arena_struct(arena, struct foreign_object, arena_printf(arena, "%s", name), place);
    arena_append(arena, objects, items, object);
    g_hash_table_insert(objects->of_name, (char *)object->name, object);
    return object;
}

struct foreign_object *object_open(struct arena *arena, struct foreign_objects *objects,
                                   const char *name, const char *place, GError **error)
{
    if (!check_plain_name(name, error))
        return NULL;
    return object_named(objects, name) ?: object_add(arena, objects, name, place, error);
}

bool attribute_set(struct arena *arena, struct foreign_object *object,
                   struct foreign_attribute given, bool adds, GError **error)
{
    struct foreign_attribute *attribute = attribute_of(object, given.name);
    if (!attribute) {
        attribute = arena_array(arena, struct foreign_attribute, 1);
        arena_append(arena, object, attributes, attribute);
    }
    if (adds && attribute->value)
        attribute->value = arena_printf(arena, "%s,%s", attribute->value, given.value);
    else
        *attribute = given;
    return (object->n_attributes <= ATTRIBUTES_MAX &&
            strlen(attribute->value ?: "") <= VALUE_BYTES_MAX) ||
           fail(error, INVALID, "%s is over the limit of %d attributes, of %d bytes each",
                object->name, ATTRIBUTES_MAX, VALUE_BYTES_MAX);
}

struct foreign_attribute *attribute_of(const struct foreign_object *object, const char *names)
{
    for (size_t i = 0; i < object->n_attributes; i++)
        if (names_include(names, object->attributes[i]->name))
            return object->attributes[i];
    return NULL;
}

struct foreign_attribute *attribute_take(const struct foreign_object *object, const char *names)
{
    struct foreign_attribute *attribute = attribute_of(object, names);
    if (attribute)
        attribute->is_taken = true;
    return attribute;
}

const char *attribute_text(const struct foreign_object *object, const char *names,
                           const char *usual)
{
    const struct foreign_attribute *attribute = attribute_take(object, names);
    return attribute ? attribute->value : usual;
}

bool attribute_is_true(const struct foreign_attribute *attribute)
{
    return attribute && *attribute->value && strchr("TtYy1", *attribute->value);
}

char **import_split(struct arena *arena, const char *list)
{
    char **pieces = arena_words(arena, g_strsplit(list, ",", -1)), **end = pieces;
    for (char **piece = pieces; *piece; piece++) {
        if (*g_strstrip(*piece))
            *end++ = *piece;
        else
            g_free(*piece);
    }
    *end = NULL;
    return pieces;
}
