/* Changing bytes seldom leaves a nested message whole, so this changes one field. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

/* Works in place. Returns the new size, or 0 if it changed nothing. */
size_t mutate_message(const ProtobufCMessageDescriptor *descriptor, uint8_t *data, size_t size,
                      size_t size_max, unsigned seed);

/* libFuzzer's own. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t size_max);
