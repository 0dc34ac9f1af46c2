/* Steps that many files take, and for which C and GLib have no single call. */
#pragma once

#include <stdarg.h>

#include "proto/arena.h"
#include "proto/base/loops.h"
#include "proto/error.h"
#include "proto/message.h"

/* fail() and fail_errno(), for a function that returns a pointer. */
#define fail_errno_null(...) (set_errno_error(__VA_ARGS__), NULL)
#define fail_null(...) ((void)fail(__VA_ARGS__), NULL)

/* Puts context before the message of `error`, which is set. Always false. */
#define fail_within(error, ...) (g_prefix_error(error, __VA_ARGS__), false)

/* Moves `cause`, a variable, into `error`. Always false. */
#define fail_with(error, cause) (g_propagate_error(error, g_steal_pointer(&(cause))), false)

/* A struct to g_free(), with these initialisers: `new_struct(struct span, .start_s = now_s)`. */
#define new_struct(type, ...) ((type *)g_memdup2(&(type){__VA_ARGS__}, sizeof(type)))

static inline bool texts_have(char *const *texts, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(texts[i], text))
            return true;
    return false;
}

/* Formats the calling function's variable arguments. The caller frees the text. */
#define format_varargs(format)                                                                     \
    ({                                                                                             \
        va_list varargs;                                                                           \
        va_start(varargs, format);                                                                 \
        char *formatted = g_strdup_vprintf(format, varargs);                                       \
        va_end(varargs);                                                                           \
        formatted;                                                                                 \
    })

/* A shallow copy of a struct, and a new one with these initialisers, that `arena` frees. */
#define arena_copy(arena, item)                                                                    \
    ((__typeof__((void)0, *(item)) *)arena_keep(arena, g_memdup2(item, sizeof *(item)), g_free))
#define arena_struct(arena, type, ...) arena_copy(arena, (&(type){__VA_ARGS__}))

/* Containers that `arena` frees. They own what they hold only if they are told how to free it. */
#define arena_list(arena)                                                                          \
    ((GPtrArray *)arena_keep(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref))
#define arena_table(arena, hash, equal) arena_table_full(arena, hash, equal, NULL, NULL)
#define arena_table_full(arena, ...)                                                               \
    ((GHashTable *)arena_keep(arena, g_hash_table_new_full(__VA_ARGS__),                           \
                              (GDestroyNotify)g_hash_table_unref))
#define arena_tree(arena, compare, free_key, free_value)                                           \
    ((GTree *)arena_keep(arena, g_tree_new_full(compare, NULL, free_key, free_value),              \
                         (GDestroyNotify)g_tree_unref))
#define arena_items(arena, type)                                                                   \
    ((GArray *)arena_keep(arena, g_array_new(FALSE, FALSE, sizeof(type)),                          \
                          (GDestroyNotify)g_array_unref))

/* These hand a reference to a message, and a list of strings, to `arena`, and return them. */
#define arena_hold(arena, message) arena_keep(arena, message, (GDestroyNotify)message_unref)
#define arena_words(arena, words) ((char **)arena_keep(arena, words, (GDestroyNotify)g_strfreev))

/* binary_to_string(), into `arena`. */
#define arena_text(arena, binary) ((char *)arena_keep(arena, binary_to_string(binary), g_free))
