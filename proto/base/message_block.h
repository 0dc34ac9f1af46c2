/* The memory of a message and a check of its packed form, for the files behind proto/message.h. */
#pragma once

#include "proto/message.h"

/* With one reference. If it borrows, it holds `lender`, and `borrowed_bytes` count as its own. */
void *message_block_new(size_t size, const void *lender, size_t borrowed_bytes);

/* Where `size` bytes go in a block that has `used` taken. A size is a multiple of its type's
 * alignment, so most strings follow each other without a gap. */
static inline size_t message_block_align(size_t used, size_t size)
{
    size_t alignment = size % 4 || !size ? 1 : size % 8 ? 4 : 8;
    return (used + alignment - 1) & ~(alignment - 1);
}

/* A field as an array, whether or not it is repeated. */
struct field_values {
    size_t count;
    union {
        const void *const *pointers; /* To strings or messages. */
        const ProtobufCBinaryData *binaries;
    };
};

/* None if `message` is NULL. */
static inline struct field_values message_field_values(const ProtobufCMessage *message,
                                                       const ProtobufCFieldDescriptor *field)
{
    if (!message)
        return (struct field_values){0};
    const void *const *member = G_STRUCT_MEMBER_P(message, field->offset);
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return (struct field_values){G_STRUCT_MEMBER(size_t, message, field->quantifier_offset),
                                     {*member}};
    bool is_present = !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) ||
                      G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) == field->id;
    return (struct field_values){is_present, {member}};
}

/* False if the bytes are malformed, nest over MESSAGE_DEPTH_MAX deep, or give one nested message in
 * more parts than any encoder would. Allocates nothing, and takes time in proportion to `size`. */
bool message_nesting_is_sound(const ProtobufCMessageDescriptor *descriptor, const void *data,
                              size_t size);
