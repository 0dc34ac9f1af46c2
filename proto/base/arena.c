/* An arena is a list of blocks, with the objects that it has been given to free. */

#include <stdalign.h>
#include <string.h>

#include "proto/base/idioms.h"

/* An arena's first parts are allocated one by one, so that a small arena stays small and a
 * sanitizer sees each part's bounds. After those, small parts are cut from blocks. */
#define SINGLE_PARTS_MAX 1024
#define SMALL_PART_BYTES_MAX 1024
#define BLOCK_BYTES (64 << 10)

struct arena {
    GArray *kept;
    char *unused; /* The rest of the newest block. */
    size_t unused_bytes;
};

struct kept {
    void *pointer;
    GDestroyNotify destroy;
};

struct arena *arena_new(void)
{
    struct arena *arena = g_new0(struct arena, 1);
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

void *arena_array_of(struct arena *arena, size_t count, size_t element_size)
{
    size_t size;
    if (arena->kept->len < SINGLE_PARTS_MAX || !g_size_checked_mul(&size, count, element_size) ||
        size == 0 || size > SMALL_PART_BYTES_MAX)
        return arena_keep(arena, g_malloc0_n(count, element_size), g_free);
    size += -size % alignof(max_align_t);
    if (size > arena->unused_bytes) {
        arena->unused = arena_keep(arena, g_malloc0(BLOCK_BYTES), g_free);
        arena->unused_bytes = BLOCK_BYTES;
    }
    arena->unused += size;
    arena->unused_bytes -= size;
    return arena->unused - size;
}

void *arena_message_of(struct arena *arena, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = arena_array_of(arena, 1, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

void *arena_add_to(struct arena *arena, ProtobufCMessage *message, const char *field_name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, field_name);
    size_t *count = G_STRUCT_MEMBER_P(message, field->quantifier_offset);
    void ***items = G_STRUCT_MEMBER_P(message, field->offset);
    *items = arena_grow(arena, *items, *count, sizeof **items);
    return (*items)[(*count)++] = arena_message_of(arena, field->descriptor);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    return arena_substring(arena, text, strlen(text));
}

char *arena_substring(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_array(arena, char, length + 1), text, length);
}

/* The room is always the next power of two, so it need not be stored. */
void *arena_grow(struct arena *arena, void *elements, size_t count, size_t element_size)
{
    if (count & (count - 1))
        return elements;
    void *grown = arena_array_of(arena, MAX(count * 2, 1), element_size);
    return count ? memcpy(grown, elements, count * element_size) : grown;
}
