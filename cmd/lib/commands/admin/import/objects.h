/* Another scheduler's settings as they were read: objects, such as nodes and queues, with
 * attributes that remember their lines. Everything is in the command's arena. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct foreign_attribute {
    const char *name; /* It is compared in any letter case. */
    const char *value;
    const char *place; /* FILE:LINE. */
    bool is_taken;     /* It has been carried over, or reported. */
};

struct foreign_object {
    const char *name;
    const char *place;
    size_t n_attributes;
    struct foreign_attribute **attributes;
};

struct foreign_objects {
    size_t n_items;
    struct foreign_object **items;
    GHashTable *of_name; /* The last of each. */
};

#define for_each_object(object, objects)                                                           \
    for (struct foreign_object **object##_at = (objects)->items, *object;                          \
         object##_at != (objects)->items + (objects)->n_items && (object = *object##_at);          \
         object##_at++)

/* The lines of a file, or of standard input for `-`, however they end. NULL ends them. */
char **import_read_lines(struct cli *cli, const char *path, GError **error);
const char *import_place(struct arena *arena, const char *path, unsigned index);

/* Whether it can stand in a configuration as one word. */
bool is_plain_name(const char *name);
bool check_plain_name(const char *name, GError **error);

/* NULL if there is none. */
struct foreign_object *object_named(const struct foreign_objects *objects, const char *name);

/* A new object, even if another has the name. */
struct foreign_object *object_add(struct arena *arena, struct foreign_objects *objects,
                                  const char *name, const char *place, GError **error);

/* The object of that name, which must be plain. It is added if need be. */
struct foreign_object *object_open(struct arena *arena, struct foreign_objects *objects,
                                   const char *name, const char *place, GError **error);

/* Replaces the attribute of that name, or `adds` to it after a comma. */
bool attribute_set(struct arena *arena, struct foreign_object *object,
                   struct foreign_attribute given, bool adds, GError **error);

/* These take any of several names with blanks between, and return NULL if none is set. */
struct foreign_attribute *attribute_of(const struct foreign_object *object, const char *names);
struct foreign_attribute *attribute_take(const struct foreign_object *object, const char *names);

/* Takes it, and gives its value or else `usual`. */
const char *attribute_text(const struct foreign_object *object, const char *names,
                           const char *usual);

bool attribute_is_true(const struct foreign_attribute *attribute);

/* The pieces of a list with commas, without blanks around them and without empty ones. */
char **import_split(struct arena *arena, const char *list);
