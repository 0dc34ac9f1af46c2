/* message_copy(): a walk that measures, then the same walk into one block. It gives what packing
 * and unpacking would, several times faster, which matters for jobs on thousands of nodes. */
#include <string.h>

#include "proto/base/message_block.h"
#include "proto/message.h"

struct copier {
    char *block; /* NULL while measuring, when nothing is written. */
    size_t used;
    bool has_bad_text;
    bool drops_unknown;
};

enum {
    /* A borrower must save at least one part in this many of what it keeps alive. */
    LENDER_PARTS = 3,
    LENT_FIELDS_MAX = 64,
};

static void *clone_bytes(struct copier *copier, const void *source, size_t size)
{
    size_t offset = copier->used;
    copier->used += (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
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

static void *clone_message(struct copier *copier, const ProtobufCMessage *message);

/* Gives `copies`, which are bitwise copies of `values`, their own copies of what they point to. */
static void deepen(struct copier *copier, ProtobufCType type, const void *values, void *copies,
                   size_t count)
{
    for (size_t i = 0; type == PROTOBUF_C_TYPE_BYTES && i < count; i++) {
        const ProtobufCBinaryData *binary = (const ProtobufCBinaryData *)values + i;
        void *data = clone_bytes(copier, binary->data, binary->len);
        if (copies)
            ((ProtobufCBinaryData *)copies)[i].data = data;
    }
    bool is_string = type == PROTOBUF_C_TYPE_STRING;
    for (size_t i = 0; (is_string || type == PROTOBUF_C_TYPE_MESSAGE) && i < count; i++) {
        const void *value = ((const void *const *)values)[i];
        void *copy = is_string ? clone_string(copier, value) : clone_message(copier, value);
        if (copies)
            ((void **)copies)[i] = copy;
    }
}

static void clone_field(struct copier *copier, const ProtobufCFieldDescriptor *field,
                        const ProtobufCMessage *message, ProtobufCMessage *copy)
{
    const void *member = G_STRUCT_MEMBER_P(message, field->offset);
    void *copied_member = copy ? G_STRUCT_MEMBER_P(copy, field->offset) : NULL;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t count = G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
        const void *values = *(const void *const *)member;
        void *copies = clone_bytes(copier, values, count * element_size(field->type));
        deepen(copier, field->type, values, copies, count);
        if (copy)
            *(void **)copied_member = copies;
    } else if (!(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) ||
               G_STRUCT_MEMBER(uint32_t, message, field->quantifier_offset) == field->id) {
        deepen(copier, field->type, member, copied_member, 1);
    }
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

static void *clone_message(struct copier *copier, const ProtobufCMessage *message)
{
    if (!message)
        return NULL;
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    ProtobufCMessage *copy = clone_bytes(copier, message, descriptor->sizeof_message);
    for (unsigned i = 0; i < descriptor->n_fields; i++)
        clone_field(copier, &descriptor->fields[i], message, copy);
    clone_unknown_fields(copier, message, copy);
    return copy;
}

static const void *copy_whole(const void *message, bool drops_unknown)
{
    struct copier copier = {.drops_unknown = drops_unknown};
    clone_message(&copier, message);
    if (copier.has_bad_text)
        return NULL;
    copier =
        (struct copier){message_block_new(copier.used, NULL, 0), .drops_unknown = drops_unknown};
    return clone_message(&copier, message);
}

const void *message_copy(const void *message)
{
    return copy_whole(message, false);
}

const void *message_copy_known(const void *message)
{
    return copy_whole(message, true);
}

/* Borrowing */

static bool is_lendable(const ProtobufCFieldDescriptor *field, const ProtobufCMessage *message,
                        const ProtobufCMessage *lender)
{
    bool is_string = field->type == PROTOBUF_C_TYPE_STRING;
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF ||
        (!is_string && field->type != PROTOBUF_C_TYPE_MESSAGE))
        return false;
    const void *const *ours = G_STRUCT_MEMBER_P(message, field->offset);
    const void *const *theirs = G_STRUCT_MEMBER_P(lender, field->offset);
    size_t count = 1;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        count = G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
        if (count != G_STRUCT_MEMBER(size_t, lender, field->quantifier_offset))
            return false;
        ours = *ours;
        theirs = *theirs;
    }
    for (size_t i = 0; i < count; i++)
        if (!ours[i] || !theirs[i] ||
            !(is_string ? g_str_equal(ours[i], theirs[i]) : message_equal(ours[i], theirs[i])))
            return false;
    return true;
}

/* `lent` has a bit for each field, by its place in the descriptor. */
static void *clone_unlent(struct copier *copier, const ProtobufCMessage *message,
                          const ProtobufCMessage *lender, uint64_t lent)
{
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    ProtobufCMessage *copy = clone_bytes(copier, message, descriptor->sizeof_message);
    for (unsigned i = 0; i < descriptor->n_fields; i++, lent >>= 1) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[i];
        if (!(lent & 1))
            clone_field(copier, field, message, copy);
        else if (copy)
            G_STRUCT_MEMBER(void *, copy, field->offset) =
                G_STRUCT_MEMBER(void *, lender, field->offset);
    }
    clone_unknown_fields(copier, message, copy);
    return copy;
}

const void *message_borrow(const void *message, const void *lender)
{
    const ProtobufCMessageDescriptor *descriptor = ((const ProtobufCMessage *)message)->descriptor;
    uint64_t lent = 0;
    for (unsigned i = 0; i < MIN(descriptor->n_fields, LENT_FIELDS_MAX); i++)
        lent |= (uint64_t)is_lendable(&descriptor->fields[i], message, lender) << i;

    struct copier copier = {0};
    clone_unlent(&copier, message, lender, lent);
    size_t whole_bytes = message_memory_bytes(message);
    if (copier.used + message_memory_bytes(lender) / LENDER_PARTS > whole_bytes)
        return NULL;
    copier =
        (struct copier){.block = message_block_new(copier.used, lender, whole_bytes - copier.used)};
    return clone_unlent(&copier, message, lender, lent);
}
