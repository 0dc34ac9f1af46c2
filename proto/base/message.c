/* Packing, unpacking and comparing shared messages; proto/message.h describes them. */

#include <string.h>

#include "proto/base/envelope.h"
#include "proto/base/message_block.h"

Waka__Nothing message_nothing = WAKA__NOTHING__INIT;

/* protobuf-c makes an allocation for every string, array and nested message. Unpacking twice, once
 * to measure and once into a block of that size, takes half the memory and one free. */
struct unpack_block {
    char *start;
    size_t size;
    size_t used;
    bool overflowed;
};

enum {
    MEASURING_BLOCK_BYTES = 16 << 10
};

static void *block_take(void *data, size_t size)
{
    struct unpack_block *block = data;
    size_t offset = message_block_align(block->used, size);
    if (offset > block->size || size > block->size - offset) {
        block->overflowed = true;
        return NULL;
    }
    block->used = offset + size;
    return block->start + offset;
}

static void block_keep(void *data, void *pointer)
{
}

static ProtobufCMessage *unpack_into(struct unpack_block *block,
                                     const ProtobufCMessageDescriptor *descriptor, const void *data,
                                     size_t size)
{
    ProtobufCAllocator allocator = {block_take, block_keep, block};
    return protobuf_c_message_unpack(descriptor, &allocator, size, data);
}

/* 0 if the bytes cannot be unpacked. */
static size_t measure(const ProtobufCMessageDescriptor *descriptor, const void *data, size_t size,
                      size_t memory_max)
{
    uint64_t small[MEASURING_BLOCK_BYTES / sizeof(uint64_t)];
    size_t room = size < sizeof small / 8 ? sizeof small : MIN(size * 16, memory_max);
    for (;; room = MIN(room * 8, memory_max)) {
        g_autofree char *large = room > sizeof small ? g_malloc(room) : NULL;
        struct unpack_block block = {.start = large ? large : (char *)small, .size = room};
        if (unpack_into(&block, descriptor, data, size))
            return block.used;
        if (!block.overflowed || room == memory_max)
            return 0;
    }
}

/* One stored string that is not UTF-8 would make every listing unreadable in other languages. And
 * protobuf-c lets in a field numbered 0 if that is spelt at length, but not once it has packed it
 * again, so a request with one would break the link on which it is forwarded. */
static bool is_sound(const ProtobufCMessage *message)
{
    for (unsigned i = 0; i < message->n_unknown_fields; i++)
        if (message->unknown_fields[i].tag == 0)
            return false;
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        bool is_string = field->type == PROTOBUF_C_TYPE_STRING;
        if (!is_string && field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        struct field_values values = message_field_values(message, field);
        for (size_t j = 0; j < values.count; j++) {
            const void *value = values.pointers[j];
            if (value && !(is_string ? g_utf8_validate(value, -1, NULL) : is_sound(value)))
                return false;
        }
    }
    return true;
}

const void *message_unpack(const ProtobufCMessageDescriptor *descriptor, const void *data,
                           size_t size)
{
    return message_unpack_within(descriptor, data, size, MESSAGE_MEMORY_MAX);
}

const void *message_unpack_within(const ProtobufCMessageDescriptor *descriptor, const void *data,
                                  size_t size, size_t memory_max)
{
    if (!message_nesting_is_sound(descriptor, data, size))
        return NULL;
    struct unpack_block block = {.size = measure(descriptor, data, size, memory_max)};
    if (block.size == 0)
        return NULL;
    block.start = message_block_new(block.size, NULL, 0);
    const ProtobufCMessage *message = unpack_into(&block, descriptor, data, size);
    g_assert(message == (void *)block.start);
    if (!is_sound(message))
        g_clear_pointer(&message, message_unref);
    return message;
}

GBytes *message_pack(const void *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    uint8_t *data = g_malloc(size);
    protobuf_c_message_pack(message, data);
    return g_bytes_new_take(data, size);
}

bool message_equal(const void *left, const void *right)
{
    g_autoptr(GBytes) left_bytes = message_pack(left);
    g_autoptr(GBytes) right_bytes = message_pack(right);
    return g_bytes_equal(left_bytes, right_bytes);
}

ProtobufCBinaryData binary_of_string(const char *string)
{
    return (ProtobufCBinaryData){string ? strlen(string) : 0, (uint8_t *)string};
}

ProtobufCBinaryData binary_of_bytes(GBytes *bytes)
{
    return (ProtobufCBinaryData){g_bytes_get_size(bytes), (uint8_t *)g_bytes_get_data(bytes, NULL)};
}

char *binary_to_string(ProtobufCBinaryData binary)
{
    return binary.len ? g_strndup((const char *)binary.data, binary.len) : g_strdup("");
}

void oneof_mark(ProtobufCMessage *message, const char *field_name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, field_name);
    g_assert(field && field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF);
    G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) = field->id;
}
