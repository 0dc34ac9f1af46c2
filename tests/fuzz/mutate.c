#include "tests/fuzz/mutate.h"

#include <string.h>

#include "proto/arena.h"
#include "proto/message.h"

enum {
    GROWTH_BYTES_MAX = 64
};

struct mutator {
    struct arena *arena;
    GRand *random;
};

static size_t pick(struct mutator *mutator, size_t count)
{
    return g_rand_int(mutator->random) % count;
}

static size_t width_of(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return 8;
    default:
        return 4;
    }
}

/* The result is followed by a NUL. */
static ProtobufCBinaryData mutate_bytes(struct mutator *mutator, ProtobufCBinaryData old)
{
    uint8_t *data = arena_array(mutator->arena, uint8_t, old.len + GROWTH_BYTES_MAX + 1);
    if (old.len)
        memcpy(data, old.data, old.len);
    size_t size =
        pick(mutator, 8) ? LLVMFuzzerMutate(data, old.len, old.len + GROWTH_BYTES_MAX) : 0;
    data[size] = '\0';
    return (ProtobufCBinaryData){size, data};
}

static void mutate_number(struct mutator *mutator, void *value, size_t width)
{
    static const int64_t edges[] = {0,         1,         2,          3,         5,        -1,
                                    INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MAX, INT64_MIN};
    int64_t edge = edges[pick(mutator, G_N_ELEMENTS(edges))];
    if (pick(mutator, 2))
        LLVMFuzzerMutate(value, width, width);
    else if (width == sizeof edge)
        *(int64_t *)value = edge;
    else
        *(int32_t *)value = (int32_t)edge;
}

/* One of the elements, or a new one. */
static void *pick_element(struct mutator *mutator, size_t *count, char **elements, size_t width)
{
    size_t index = pick(mutator, *count + 1);
    if (index == *count) {
        char *longer = arena_array(mutator->arena, char, (index + 1) * width);
        if (index)
            memcpy(longer, *elements, index * width);
        *elements = longer;
        ++*count;
    }
    return *elements + index * width;
}

/* Mostly the member of a oneof that is set, since another starts from nothing. */
static const ProtobufCFieldDescriptor *pick_field(struct mutator *mutator,
                                                  ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    const ProtobufCFieldDescriptor *field = &type->fields[pick(mutator, type->n_fields)];
    if (!(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
        return field;
    uint32_t *chosen = G_STRUCT_MEMBER_P(message, field->quantifier_offset);
    if (*chosen && pick(mutator, 16))
        return protobuf_c_message_descriptor_get_field(type, *chosen);
    *chosen = field->id;
    memset(G_STRUCT_MEMBER_P(message, field->offset), 0, width_of(field->type));
    return field;
}

static void mutate_field(struct mutator *mutator, ProtobufCMessage *message)
{
    if (!message->descriptor->n_fields)
        return;
    const ProtobufCFieldDescriptor *field = pick_field(mutator, message);
    void *value = G_STRUCT_MEMBER_P(message, field->offset);
    bool repeats = field->label == PROTOBUF_C_LABEL_REPEATED;
    if (repeats)
        value = pick_element(mutator, G_STRUCT_MEMBER_P(message, field->quantifier_offset), value,
                             width_of(field->type));

    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        ProtobufCMessage **inner = value;
        *inner = *inner ?: arena_message_of(mutator->arena, field->descriptor);
        if (pick(mutator, 16))
            mutate_field(mutator, *inner);
        else if (!repeats)
            *inner = NULL;
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        char **string = value;
        *string = (char *)mutate_bytes(mutator, binary_of_string(*string ?: "")).data;
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        ProtobufCBinaryData *bytes = value;
        *bytes = mutate_bytes(mutator, *bytes);
    } else {
        mutate_number(mutator, value, width_of(field->type));
    }
}

size_t mutate_message(const ProtobufCMessageDescriptor *descriptor, uint8_t *data, size_t size,
                      size_t size_max, unsigned seed)
{
    /* Nobody shares this copy, so it may be changed. */
    scoped_message const void *message = message_unpack(descriptor, data, size);
    if (!message)
        return 0;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    mutate_field(&(struct mutator){arena, random}, (ProtobufCMessage *)message);
    return protobuf_c_message_get_packed_size(message) <= size_max
               ? protobuf_c_message_pack(message, data)
               : 0;
}
