/* Memory for building a message out of many small parts, all freed together. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

typedef struct arena Arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Has the arena call `destroy` on `pointer` when it is freed. Returns `pointer`. */
void *arena_keep(struct arena *arena, const void *pointer, GDestroyNotify destroy);

/* `count` zeroed elements. */
#define arena_array(arena, type, count) ((type *)arena_array_of(arena, count, sizeof(type)))
void *arena_array_of(struct arena *arena, size_t count, size_t element_size);

/* An initialised message: `arena_message(arena, waka__job)`. */
#define arena_message(arena, name) arena_message_of(arena, &name##__descriptor)
void *arena_message_of(struct arena *arena, const ProtobufCMessageDescriptor *descriptor);

char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The first `length` bytes of `text`, which has at least that many. */
char *arena_substring(struct arena *arena, const char *text, size_t length);

/* Adds `value` to the repeated `field` of a message, which must have been filled by this alone. */
#define arena_append(arena, message, field, value)                                                 \
    do {                                                                                           \
        __typeof__(*(message)->field) appended = (value);                                          \
        (message)->field =                                                                         \
            arena_grow(arena, (message)->field, (message)->n_##field, sizeof appended);            \
        (message)->field[(message)->n_##field++] = appended;                                       \
    } while (0)
void *arena_grow(struct arena *arena, void *elements, size_t count, size_t element_size);

/* Likewise adds an initialised message, and returns it: `arena_add(arena, page, jobs)`. */
#define arena_add(arena, message, field)                                                           \
    ((__typeof__(*(message)->field))arena_add_to(arena, &(message)->base, #field))
void *arena_add_to(struct arena *arena, ProtobufCMessage *message, const char *field_name);
