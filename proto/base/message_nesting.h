/* A look at packed bytes before protobuf-c has them, for the files behind proto/message.h. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* False if the bytes are malformed, nest over MESSAGE_DEPTH_MAX deep, or give one nested message in
 * more parts than any encoder would. Allocates nothing, and takes time in proportion to `size`. */
bool message_nesting_is_sound(const ProtobufCMessageDescriptor *descriptor, const void *data,
                              size_t size);
