/* protobuf-c recurses once for each level of nesting, without a limit, so a few kilobytes can
 * overflow the stack. And where a field that holds one message comes twice, it merges the two by
 * copying both, so the memory that it takes grows with the square of the size. */
#include "proto/base/message_block.h"

enum {
    MERGES_MAX = 16
};

struct bytes {
    const uint8_t *next;
    size_t left;
};

static bool take_varint(struct bytes *bytes, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && bytes->left; shift += 7) {
        uint8_t byte = *bytes->next++;
        bytes->left--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return true;
    }
    return false;
}

/* Steps over a field's value. `content` is set to its bytes, except for a varint. */
static bool take_value(struct bytes *bytes, ProtobufCWireType type, struct bytes *content)
{
    uint64_t size = type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4;
    if (type == PROTOBUF_C_WIRE_TYPE_VARINT)
        return take_varint(bytes, &size);
    if (type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED && !take_varint(bytes, &size))
        return false;
    if (size > bytes->left)
        return false;
    *content = (struct bytes){bytes->next, size};
    *bytes = (struct bytes){bytes->next + size, bytes->left - size};
    return true;
}

static bool check_fields(const ProtobufCMessageDescriptor *descriptor, struct bytes bytes,
                         unsigned depth, unsigned *merges)
{
    uint64_t seen = 0; /* A bit for each of the descriptor's fields. */
    g_assert(descriptor->n_fields <= 64);
    while (bytes.left) {
        uint64_t key;
        struct bytes content = {0};
        if (!take_varint(&bytes, &key) || !take_value(&bytes, key & 7, &content))
            return false;
        if ((key & 7) != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            continue;
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(descriptor, (unsigned)(key >> 3));
        if (!field || field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        uint64_t bit = UINT64_C(1) << (field - descriptor->fields);
        *merges += field->label != PROTOBUF_C_LABEL_REPEATED && seen & bit;
        seen |= bit;
        if (*merges > MERGES_MAX || depth == MESSAGE_DEPTH_MAX ||
            !check_fields(field->descriptor, content, depth + 1, merges))
            return false;
    }
    return true;
}

bool message_nesting_is_sound(const ProtobufCMessageDescriptor *descriptor, const void *data,
                              size_t size)
{
    unsigned merges = 0;
    return check_fields(descriptor, (struct bytes){data, size}, 1, &merges);
}
