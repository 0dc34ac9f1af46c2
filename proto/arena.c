#include "proto/arena.h"

#include <string.h>

struct arena {
    GArray *kept;
};

struct kept {
    void *pointer;
    GDestroyNotify destroy;
};

struct arena *arena_new(void)
{
    struct arena *arena = g_new(struct arena, 1);
    arena->kept = g_array_new(FALSE, FALSE, sizeof(struct kept));
    return arena;
}

void arena_free(struct arena *arena)
{
    for (guint i = arena->kept->len; i-- > 0;) {
        struct kept kept = g_array_index(arena->kept, struct kept, i);
        kept.destroy(kept.pointer);
    }
    g_array_unref(arena->kept);
    g_free(arena);
}

void *arena_keep(struct arena *arena, const void *pointer, GDestroyNotify destroy)
{
    struct kept kept = {(void *)pointer, destroy};
    if (pointer)
        g_array_append_val(arena->kept, kept);
    return kept.pointer;
}

void *arena_message_of(struct arena *arena, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = arena_keep(arena, g_malloc(descriptor->sizeof_message), g_free);
    protobuf_c_message_init(descriptor, message);
    return message;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_keep(arena, text, g_free);
}

/* The room is always the next power of two, so it need not be stored. */
void *arena_grow(struct arena *arena, void *elements, size_t count, size_t element_size)
{
    if (count & (count - 1))
        return elements;
    void *grown = arena_keep(arena, g_malloc_n(MAX(count * 2, 1), element_size), g_free);
    return count ? memcpy(grown, elements, count * element_size) : grown;
}
