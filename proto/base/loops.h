/* Loops over GLib's containers, which give each element its type:
 *
 *     for_each_pointer (const struct bar, bar, chart->bars)
 *         draw_bar(drawing, bar);
 *
 * In all three, `name` points to a `type`. An array may be NULL, and may grow in the body. */
#pragma once

#include <glib.h>

/* Of a GArray, and of a GPtrArray. */
#define for_each_item(type, name, array)                                                           \
    LOOP_BY_INDEX(type, name, array, &g_array_index(array, type, name##_at))
#define for_each_pointer(type, name, array)                                                        \
    LOOP_BY_INDEX(type, name, array, g_ptr_array_index(array, name##_at))

/* The values of a GTree, in order. The body must not change the tree. */
#define for_each_in_tree(type, name, tree)                                                         \
    for (type *name = NULL, *name##_at = (void *)g_tree_node_first(tree);                          \
         name##_at && ((name) = g_tree_node_value((void *)name##_at), true);                       \
         name##_at = (void *)g_tree_node_next((void *)name##_at))

/* The inner loop runs once, to declare `name`. A `break` leaves `name_open` set, ending both. */
#define LOOP_BY_INDEX(type, name, array, element)                                                  \
    for (unsigned name##_at = 0, name##_open = 0;                                                  \
         (array) && !name##_open && name##_at < (array)->len; name##_at++)                         \
        for (type *name = (name##_open = 1, element); name##_open; name##_open = 0)
