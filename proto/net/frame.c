#include "proto/net/frame.h"

#include <string.h>

#include "proto/base/idioms.h"

void frame_append(GByteArray *bytes, const Waka__Frame *frame)
{
    size_t size = waka__frame__get_packed_size(frame);
    uint32_t header = GUINT32_TO_BE(size);
    g_byte_array_append(bytes, (const uint8_t *)&header, sizeof header);
    g_byte_array_set_size(bytes, bytes->len + size);
    waka__frame__pack(frame, bytes->data + bytes->len - size);
}

const Waka__Frame *frame_parse(const uint8_t *data, size_t size, size_t bytes_max, size_t *used,
                               GError **error)
{
    if (size < FRAME_HEADER_BYTES)
        return NULL;
    uint32_t header;
    memcpy(&header, data, sizeof header);
    size_t length = GUINT32_FROM_BE(header);
    if (length > bytes_max)
        return fail_null(error, INVALID, "a frame of %zu bytes is over the limit of %zu", length,
                         bytes_max);
    if (size - FRAME_HEADER_BYTES < length)
        return NULL;

    size_t memory_max = MIN(bytes_max * FRAME_GROWTH_MAX, MESSAGE_MEMORY_MAX);
    const Waka__Frame *frame = message_unpack_within(&waka__frame__descriptor,
                                                     data + FRAME_HEADER_BYTES, length, memory_max);
    if (!frame)
        (void)fail(error, INVALID,
                   "a frame is malformed, holds a string that is not UTF-8, nests over %d deep, or "
                   "unpacks to over %zu KiB",
                   MESSAGE_DEPTH_MAX, memory_max >> 10);
    *used = FRAME_HEADER_BYTES + length;
    return frame;
}
