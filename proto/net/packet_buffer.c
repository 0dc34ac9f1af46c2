#include "proto/net/packet_buffer.h"

#include <string.h>

void packet_put(struct buffer *buffer, enum packet_kind kind, const void *data, size_t size)
{
    struct packet_header header = packet_header(kind, size);
    buffer_append(buffer, &header, sizeof header);
    buffer_append(buffer, data, size);
}

void packet_put_step(struct buffer *buffer, const Waka__StepMessage *message)
{
    g_autoptr(GBytes) packed = message_pack(message);
    packet_put(buffer, PACKET_STEP, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

const Waka__StepMessage *step_message_marked(Waka__StepMessage *message, const char *body)
{
    oneof_mark(&message->base, body);
    return message;
}

bool packet_peek(const struct buffer *buffer, struct packet_view *packet, GError **error)
{
    struct packet_header header;
    if (buffer_size(buffer) < sizeof header)
        return false;
    const char *at = (const char *)buffer_data(buffer);
    memcpy(&header, at, sizeof header);
    *packet = (struct packet_view){ntohl(header.kind), at + sizeof header, ntohl(header.size)};
    if (packet->size > (packet->kind == PACKET_STEP ? PACKET_STEP_BYTES_MAX : PACKET_BYTES_MAX))
        return fail(error, FAILED, "it sent a packet that is too large");
    return buffer_size(buffer) >= sizeof header + packet->size;
}

void packet_consume(struct buffer *buffer, struct packet_view packet)
{
    buffer_consume(buffer, sizeof(struct packet_header) + packet.size);
}

const Waka__StepMessage *packet_step(struct packet_view packet)
{
    return packet.kind == PACKET_STEP
               ? message_unpack(&waka__step_message__descriptor, packet.data, packet.size)
               : NULL;
}

char *packet_text(struct packet_view packet)
{
    return g_utf8_make_valid(packet.data, (gssize)packet.size);
}
