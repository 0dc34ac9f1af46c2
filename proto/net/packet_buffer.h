/* The packets of a stream (stream_packet.h), in the buffers of a non-blocking socket. */
#pragma once

#include "proto/net/buffered_socket.h"
#include "proto/net/stream_packet.h"
#include "step.pb-c.h"

#define STEP_BODY(name) WAKA__STEP_MESSAGE__BODY_##name

/* Its data lie in the buffer, and are not followed by a NUL. */
struct packet_view {
    enum packet_kind kind;
    const char *data;
    size_t size;
};

void packet_put(struct buffer *buffer, enum packet_kind kind, const void *data, size_t size);
void packet_put_step(struct buffer *buffer, const Waka__StepMessage *message);

/* A pointer to the StepMessage with that body, which lasts until the end of the block. */
#define step_message(body, value)                                                                  \
    step_message_marked(                                                                           \
        &(Waka__StepMessage){PROTOBUF_C_MESSAGE_INIT(&waka__step_message__descriptor),             \
                             .body = (value)},                                                     \
        #body)
const Waka__StepMessage *step_message_marked(Waka__StepMessage *message, const char *body);

/* False without an error if the first packet is not whole yet. */
bool packet_peek(const struct buffer *buffer, struct packet_view *packet, GError **error);
void packet_consume(struct buffer *buffer, struct packet_view packet);

/* A message to unref; NULL unless it is a well-formed PACKET_STEP. */
const Waka__StepMessage *packet_step(struct packet_view packet);

/* To be freed. It is valid UTF-8. */
char *packet_text(struct packet_view packet);
