/* A Torque server's settings, on their way to becoming configuration. Private to this folder.
 * Everything is in the command's arena. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct torque_attribute {
    const char *name;  /* In lower case. */
    const char *value; /* What `+=` added follows a comma. */
    const char *place; /* FILE:LINE. */
    bool is_taken;     /* It has been carried over, or reported. */
};

/* The server, a queue or a node. */
struct torque_object {
    const char *name;
    const char *place;
    size_t n_attributes;
    struct torque_attribute **attributes;
};

struct torque_objects {
    size_t n_items;
    struct torque_object **items;
    GHashTable *of_name;
};

/* What could not be carried over. */
struct unsupported_setting {
    const char *place, *setting, *why;
};

struct torque {
    struct arena *arena;
    struct torque_object server;
    struct torque_objects queues, nodes;
    size_t n_losses;
    struct unsupported_setting *losses;
};

/* Takes a nodes file or a qmgr dump, whichever `text` is. An error names its line. */
bool torque_read(struct torque *torque, const char *label, GBytes *text, GError **error);

/* NULL if it was not set. */
struct torque_attribute *attribute_of(const struct torque_object *object, const char *name);

/* Whether it can stand in a configuration as one word. */
bool is_plain_name(const char *name);

/* Returns the configuration, and fills in the losses. */
const char *torque_write(struct torque *torque);
