/* message_copy(): a walk that measures, then the same walk into one block. It gives what packing
 * and unpacking would, several times faster, which matters for jobs on thousands of nodes.
 *
 * message_borrow() walks the lender alongside, and points at whatever that has alike, at any depth.
 * So two jobs that differ in their number of nodes still share what one node must have. */
#include <string.h>

#include "proto/base/message_block.h"

struct copier {
    char *block; /* NULL while measuring, when nothing is written. */
    size_t used;
    bool has_bad_text;
    bool drops_unknown;
};

enum {
    /* A borrower must save at least one part in this many of what it keeps alive. */
    LENDER_PARTS = 3,
};

static void *clone_bytes(struct copier *copier, const void *source, size_t size)
{
    size_t offset = message_block_align(copier->used, size);
    copier->used = offset + size;
    return copier->block && size ? memcpy(copier->block + offset, source, size) : NULL;
}

static void *clone_string(struct copier *copier, const char *string)
{
    if (!string || !*string)
        return (void *)protobuf_c_empty_string;
    copier->has_bad_text |= !copier->block && !g_utf8_validate(string, -1, NULL);
    return clone_bytes(copier, string, strlen(string) + 1);
}

static size_t element_size(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default:
        return sizeof(uint32_t);
    }
}

static bool are_alike(ProtobufCType type, struct field_values ours, struct field_values theirs)
{
    bool alike = ours.count && ours.count == theirs.count;
    for (size_t i = 0; alike && i < ours.count; i++) {
        if (type == PROTOBUF_C_TYPE_BYTES) {
            ProtobufCBinaryData left = ours.binaries[i], right = theirs.binaries[i];
            alike = left.len && left.len == right.len && !memcmp(left.data, right.data, left.len);
        } else {
            const void *left = ours.pointers[i], *right = theirs.pointers[i];
            alike = left && right &&
                    (type == PROTOBUF_C_TYPE_STRING ? g_str_equal(left, right)
                                                    : message_equal(left, right));
        }
    }
    return alike;
}

static void *clone_message(struct copier *copier, const ProtobufCMessage *message,
                           const ProtobufCMessage *lender);

/* Gives `copies`, which are bitwise copies of `values`, their own copies of what they point to. */
static void deepen(struct copier *copier, ProtobufCType type, struct field_values values,
                   struct field_values lent, void *copies)
{
    for (size_t i = 0; i < values.count; i++) {
        void *copy;
        if (type == PROTOBUF_C_TYPE_BYTES)
            copy = clone_bytes(copier, values.binaries[i].data, values.binaries[i].len);
        else if (type == PROTOBUF_C_TYPE_STRING)
            copy = clone_string(copier, values.pointers[i]);
        else
            copy =
                clone_message(copier, values.pointers[i], i < lent.count ? lent.pointers[i] : NULL);
        if (copies && type == PROTOBUF_C_TYPE_BYTES)
            ((ProtobufCBinaryData *)copies)[i].data = copy;
        else if (copies)
            ((void **)copies)[i] = copy;
    }
}

/* `member` is the field in the copy, or NULL while measuring. */
static void clone_field(struct copier *copier, const ProtobufCFieldDescriptor *field,
                        const ProtobufCMessage *message, const ProtobufCMessage *lender,
                        void *member)
{
    bool is_list = field->label == PROTOBUF_C_LABEL_REPEATED;
    bool is_number = field->type < PROTOBUF_C_TYPE_STRING;
    if (is_number && !is_list)
        return;
    struct field_values values = message_field_values(message, field);
    struct field_values lent = message_field_values(lender, field);
    size_t size = element_size(field->type);
    if (!is_number && are_alike(field->type, values, lent)) {
        if (member)
            memcpy(member, G_STRUCT_MEMBER_P(lender, field->offset),
                   is_list ? sizeof(void *) : size);
        return;
    }
    void *copies = is_list ? clone_bytes(copier, values.pointers, values.count * size) : member;
    if (is_list && member)
        *(void **)member = copies;
    if (!is_number)
        deepen(copier, field->type, values, lent, copies);
}

/* Fields of a newer version are kept, so that a record passes unharmed through an older one. */
static void clone_unknown_fields(struct copier *copier, const ProtobufCMessage *message,
                                 ProtobufCMessage *copy)
{
    if (copier->drops_unknown) {
        if (copy)
            *copy = (ProtobufCMessage){.descriptor = message->descriptor};
        return;
    }
    ProtobufCMessageUnknownField *fields =
        clone_bytes(copier, message->unknown_fields, message->n_unknown_fields * sizeof *fields);
    for (unsigned i = 0; i < message->n_unknown_fields; i++) {
        void *data =
            clone_bytes(copier, message->unknown_fields[i].data, message->unknown_fields[i].len);
        if (fields)
            fields[i].data = data;
    }
    if (copy)
        copy->unknown_fields = fields;
}

static void *clone_message(struct copier *copier, const ProtobufCMessage *message,
                           const ProtobufCMessage *lender)
{
    if (!message)
        return NULL;
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    ProtobufCMessage *copy = clone_bytes(copier, message, descriptor->sizeof_message);
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        clone_field(copier, field, message, lender,
                    copy ? G_STRUCT_MEMBER_P(copy, field->offset) : NULL);
    }
    clone_unknown_fields(copier, message, copy);
    return copy;
}

static const void *copy_whole(const void *message, bool drops_unknown)
{
    struct copier copier = {.drops_unknown = drops_unknown};
    clone_message(&copier, message, NULL);
    if (copier.has_bad_text)
        return NULL;
    copier =
        (struct copier){message_block_new(copier.used, NULL, 0), .drops_unknown = drops_unknown};
    return clone_message(&copier, message, NULL);
}

const void *message_copy(const void *message)
{
    return copy_whole(message, false);
}

const void *message_copy_known(const void *message)
{
    return copy_whole(message, true);
}

const void *message_borrow(const void *message, const void *lender)
{
    struct copier copier = {0};
    clone_message(&copier, message, lender);
    size_t whole_bytes = message_memory_bytes(message);
    if (copier.used + message_memory_bytes(lender) / LENDER_PARTS > whole_bytes)
        return NULL;
    copier =
        (struct copier){.block = message_block_new(copier.used, lender, whole_bytes - copier.used)};
    return clone_message(&copier, message, lender);
}
