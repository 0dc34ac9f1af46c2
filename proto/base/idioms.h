/* Steps that many files take, and for which C and GLib have no single call. */
#pragma once

#include <stdarg.h>

#include "proto/arena.h"
#include "proto/error.h"

/* fail(), for a function that returns a pointer. */
#define fail_null(...) ((void)fail(__VA_ARGS__), NULL)

/* A struct to g_free(), with these initialisers: `new_struct(struct span, .start_s = now_s)`. */
#define new_struct(type, ...) ((type *)g_memdup2(&(type){__VA_ARGS__}, sizeof(type)))

/* Formats the calling function's variable arguments. The caller frees the text. */
#define format_varargs(format)                                                                     \
    ({                                                                                             \
        va_list varargs;                                                                           \
        va_start(varargs, format);                                                                 \
        char *formatted = g_strdup_vprintf(format, varargs);                                       \
        va_end(varargs);                                                                           \
        formatted;                                                                                 \
    })

/* Containers that `arena` frees. They do not own what they hold. */
#define arena_list(arena)                                                                          \
    ((GPtrArray *)arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref))
#define arena_table(arena, hash, equal)                                                            \
    ((GHashTable *)arena_keep(arena, g_hash_table_new(hash, equal),                                \
                              (GDestroyNotify)g_hash_table_unref))
