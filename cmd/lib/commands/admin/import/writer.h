/* Writing a configuration from another scheduler's attributes. Each is carried over, is known to be
 * needless, or is reported as a loss. */
#pragma once

#include "cmd/lib/commands/admin/import/objects.h"

/* What could not be carried over, or only in part. */
struct import_loss {
    const char *place, *setting, *why;
};

struct import_writer {
    struct arena *arena;
    GString *text;
    const char *subject; /* Such as "queue batch". */
    size_t n_losses;
    struct import_loss *losses;
    GHashTable *reported;
};

/* `from` is the other scheduler's name. */
struct import_writer import_begin(struct arena *arena, const char *from);

/* Prints the configuration and its losses, unless it would be refused. */
bool import_print(struct cli *cli, const struct import_writer *writer, GError **error);

#define import_write(writer, ...) g_string_append_printf((writer)->text, __VA_ARGS__)

/* Takes the attribute, which may be NULL. What many objects inherit from one line is said once. */
void import_lose(struct import_writer *writer, struct foreign_attribute *attribute,
                 const char *why);

/* Each returns a value as the configuration spells it, or NULL if it cannot. */
typedef const char *import_converter(struct arena *arena, const char *value);

/* A number above 0; an absolute path. */
import_converter import_as_count, import_as_path;

/* Writes `before` and the value, if there is such an attribute. */
void import_put(struct import_writer *writer, struct foreign_attribute *attribute,
                const char *before, import_converter *convert);

/* The first row that has a verdict on an attribute counts. */
struct import_mapping {
    const char *names; /* With blanks between; `*` is any ending. */
    const char *waka;  /* What goes before the value. */
    import_converter *convert;
    const char *usual; /* Without `waka`: values that Waka has anyway, in the same form. */
    const char *why;   /* Any other value is lost; or with `waka`, what is different. */
};

void import_map(struct import_writer *writer, const struct foreign_object *object,
                const struct import_mapping *mappings);

/* The same for the last table: whatever is left is lost. */
void import_map_rest(struct import_writer *writer, const struct foreign_object *object,
                     const struct import_mapping *mappings);
