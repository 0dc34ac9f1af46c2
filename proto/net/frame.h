/* A frame on the wire: a 4-byte big-endian length, then a packed Frame. */
#pragma once

#include "proto/base/short_names.h"
#include "proto/error.h"
#include "proto/message.h"
#include "waka.pb-c.h"

enum {
    FRAME_HEADER_BYTES = 4,
    FRAME_HELLO_BYTES_MAX = 64 << 10, /* All that a stranger can make a replica hold. */
    FRAME_REQUEST_BYTES_MAX = 16 << 20,
    FRAME_FORWARDED_BYTES_MAX = 17 << 20, /* A request, with its caller added. */
    FRAME_REPLY_BYTES_MAX = 128 << 20,    /* Orders too. */
    FRAME_GROWTH_MAX = 4, /* Unpacked, a frame may take this many times its limit. */
};

void frame_append(GByteArray *bytes, const Waka__Frame *frame);

/* Reads the frame at the start of `data`, as a message to unref, and sets `used` to its length on
 * the wire. NULL without an error means that more bytes are needed. A length over `bytes_max`
 * fails as soon as the header is there. */
const Waka__Frame *frame_parse(const uint8_t *data, size_t size, size_t bytes_max, size_t *used,
                               GError **error);
