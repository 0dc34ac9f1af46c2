#include "proto/net/resumable.h"

#include <inttypes.h>
#include <string.h>

enum {
    WINDOW_BYTES = 256 << 10,
    ACKNOWLEDGE_BYTES = WINDOW_BYTES / 4,
};

void resumable_put(struct resumable *end, struct buffer *output, enum packet_kind kind,
                   const void *data, size_t size)
{
    packet_put(&end->unacknowledged, kind, data, size);
    if (output)
        packet_put(output, kind, data, size);
}

bool resumable_has_room(const struct resumable *end)
{
    return buffer_size(&end->unacknowledged) < WINDOW_BYTES;
}

void resumable_count(struct resumable *end, struct packet_view received)
{
    end->received_bytes += sizeof(struct packet_header) + received.size;
}

static void tell_received(struct resumable *end, struct buffer *output, enum packet_kind kind)
{
    g_autofree char *count = g_strdup_printf("%" PRIu64, end->received_bytes);
    packet_put(output, kind, count, strlen(count));
    end->told_bytes = end->received_bytes;
}

void resumable_greet(struct resumable *end, struct buffer *output)
{
    tell_received(end, output, PACKET_READY);
}

void resumable_acknowledge(struct resumable *end, struct buffer *output)
{
    if (end->received_bytes - end->told_bytes >= ACKNOWLEDGE_BYTES)
        tell_received(end, output, PACKET_RECEIVED);
}

void resumable_forget(struct resumable *end, uint64_t peers_received_bytes)
{
    uint64_t more =
        MIN(peers_received_bytes - end->acknowledged_bytes, buffer_size(&end->unacknowledged));
    buffer_consume(&end->unacknowledged, more);
    end->acknowledged_bytes += more;
}

void resumable_resend(struct resumable *end, struct buffer *output, uint64_t peers_received_bytes)
{
    resumable_forget(end, peers_received_bytes);
    buffer_append(output, buffer_data(&end->unacknowledged), buffer_size(&end->unacknowledged));
}
