/* Protobuf messages as immutable, shared values.
 *
 * A message from here is one block of memory with an atomic count of references, so tables,
 * threads and replies share it without copying. To change one, copy the struct to the stack, edit
 * the copy and store that. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* NULL if the bytes are not such a message, hold a string that is not UTF-8, nest over
 * MESSAGE_DEPTH_MAX deep, or would unpack to more than MESSAGE_MEMORY_MAX. Nothing else may call
 * protobuf-c to unpack. */
const void *message_unpack(const ProtobufCMessageDescriptor *descriptor, const void *data,
                           size_t size);
#define MESSAGE_DEPTH_MAX 32
#define MESSAGE_MEMORY_MAX (256u << 20)

/* The same, with a lower limit on memory. */
const void *message_unpack_within(const ProtobufCMessageDescriptor *descriptor, const void *data,
                                  size_t size, size_t memory_max);

/* A deep copy of any message, such as one built on the stack. */
const void *message_copy(const void *message);
/* The same, without the fields of newer versions. */
const void *message_copy_known(const void *message);

/* A copy that points into `lender`, and holds it, for the strings and nested messages that both
 * have alike. NULL if those are too few to be worth keeping the lender for. Both are messages from
 * here, of one type. */
const void *message_borrow(const void *message, const void *lender);

/* Both accept NULL. Neither accepts a message nested in another. */
const void *message_ref(const void *message);
void message_unref(const void *message);
size_t message_memory_bytes(const void *message); /* With all that it points to. */

/* Declares a variable whose reference ends with its scope:
 *     scoped_message const Waka__Reply *reply = ...; */
#define scoped_message __attribute__((cleanup(message_unref_at)))
void message_unref_at(void *variable);

GBytes *message_pack(const void *message);
bool message_equal(const void *left, const void *right);

/* Views, not copies. */
ProtobufCBinaryData binary_of_string(const char *string);
ProtobufCBinaryData binary_of_bytes(GBytes *bytes);

/* A copy that ends at the first NUL, if there is one. Never NULL. */
char *binary_to_string(ProtobufCBinaryData binary);

/* Sets a member of a oneof, and the oneof's case to match. */
#define oneof_set(message, field, value)                                                           \
    ((message)->field = (value), oneof_mark(&(message)->base, #field))
void oneof_mark(ProtobufCMessage *message, const char *field_name);
