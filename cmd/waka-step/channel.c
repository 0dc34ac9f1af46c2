#include "cmd/waka-step/channel.h"

#include <unistd.h>

#include "proto/base/envelope.h"
#include "proto/net/socket.h"

enum {
    DIAL_PAUSE_MS_FIRST = 2,
    DIAL_DOUBLINGS_MAX = 9,
    /* After so many, every other try asks the leader where the node is now. */
    FAILURES_BEFORE_LEADER = 8,
    /* The loss of a node ends the job, so the first matters only if its agent is down for long. */
    NODE_PATIENCE_MS = 5 * 60 * 1000,
    CLIENT_PATIENCE_MS = 60 * 1000,
};

static void lose(struct channel *channel, const char *reason)
{
    buffered_socket_clear(&channel->socket);
    buffer_clear(&channel->resumable.unacknowledged);
    channel->state = CHANNEL_LOST;
    channel->lost(channel, reason);
}

/* A write that fails is left to the next read, which first gets what the peer said last. */
void channel_flush(struct channel *channel)
{
    buffered_socket_write(&channel->socket, NULL);
}

static void cut(struct channel *channel)
{
    buffered_socket_clear(&channel->socket);
    channel->state = CHANNEL_CUT;
    channel->due_ms = turn_now_ms();
    if (channel->peer != PEER_BELOW)
        channel->due_ms += channel->peer == PEER_ABOVE ? NODE_PATIENCE_MS : CLIENT_PATIENCE_MS;
    else
        channel->due_ms += DIAL_PAUSE_MS_FIRST << MIN(channel->failures, DIAL_DOUBLINGS_MAX);
    channel->failures++;
}

static void open_from(struct channel *channel, uint64_t peers_received_bytes)
{
    resumable_resend(&channel->resumable, &channel->socket.output, peers_received_bytes);
    channel->state = CHANNEL_OPEN;
    channel->has_opened = true;
    channel->failures = 0;
}

void channel_accept(struct channel *channel, struct buffered_socket socket)
{
    channel->socket = socket;
    resumable_greet(&channel->resumable, &channel->socket.output);
    open_from(channel, 0);
}

void channel_resume(struct channel *channel, int stream_fd, uint64_t peers_received_bytes)
{
    if (channel_is_lost(channel)) {
        close(stream_fd);
        return;
    }
    buffered_socket_clear(&channel->socket);
    channel->socket.fd = stream_fd;
    resumable_greet(&channel->resumable, &channel->socket.output);
    open_from(channel, peers_received_bytes);
}

/* Dialling */

void channel_dial(struct channel *channel)
{
    const Waka__StepSetup *setup = channel->setup;
    channel->socket = BUFFERED_SOCKET_INIT;
    channel->socket.fd = socket_connect_unix(setup->agent_socket, NULL);
    if (channel->socket.fd < 0) {
        cut(channel);
        return;
    }
    Waka__Reach reach = WAKA__REACH__INIT;
    reach.job = setup->job;
    reach.node = setup->shares[channel->launch.parts[channel->launch.first]->node]->node;
    reach.purpose = REACH(STEPS);
    reach.needs_leader = channel->failures >= FAILURES_BEFORE_LEADER && channel->failures % 2;
    declare_request(request, node, reach, &reach);
    request.tag = 1;
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, hello, &(Waka__Hello)WAKA__HELLO__INIT);
    buffered_socket_put_frame(&channel->socket, &frame);
    oneof_set(&frame, request, &request);
    buffered_socket_put_frame(&channel->socket, &frame);
    channel_flush(channel);
    channel->state = CHANNEL_REACHING;
}

/* A node that has had the launch already takes a second for a request to resume. */
static void send_opening(struct channel *channel)
{
    Waka__StepResume resume = WAKA__STEP_RESUME__INIT;
    resume.number = channel->launch.number;
    resume.received_bytes = channel->resumable.received_bytes;
    packet_put_step(&channel->socket.output, channel->has_opened
                                                 ? step_message(resume, &resume)
                                                 : step_message(launch, &channel->launch));
    channel_flush(channel);
    channel->state = CHANNEL_OPENING;
}

static void hear_agent(struct channel *channel)
{
    scoped_message const Waka__Frame *frame =
        buffered_socket_take_frame(&channel->socket, FRAME_REQUEST_BYTES_MAX, NULL);
    if (!frame || frame->body_case != BODY(REPLY))
        return;
    const Waka__Reply *reply = frame->reply;
    if (reply->status == WAKA__STATUS__STATUS_OK)
        send_opening(channel);
    else if (!reply->tag || reply->status == WAKA__STATUS__STATUS_UNAVAILABLE ||
             reply->status == WAKA__STATUS__STATUS_INTERRUPTED)
        cut(channel);
    else
        lose(channel, reply->message);
}

/* Packets */

static void hear_of_stream(struct channel *channel, struct packet_view packet)
{
    g_autofree char *text = packet_text(packet);
    packet_consume(&channel->socket.input, packet);
    if (packet.kind == PACKET_RECEIVED)
        resumable_forget(&channel->resumable, g_ascii_strtoull(text, NULL, 10));
    else if (packet.kind == PACKET_READY)
        open_from(channel, g_ascii_strtoull(text, NULL, 10));
    else if (packet.kind == PACKET_NOT_YET)
        cut(channel);
    else
        lose(channel, text);
}

static void hear_packets(struct channel *channel)
{
    g_autoptr(GError) error = NULL;
    for (struct packet_view packet; packet_peek(&channel->socket.input, &packet, &error);) {
        if (channel->state == CHANNEL_OPENING || packet.kind == PACKET_RECEIVED ||
            packet.kind == PACKET_EXIT) {
            hear_of_stream(channel, packet);
            continue;
        }
        resumable_count(&channel->resumable, packet);
        channel->heard(channel, packet);
        packet_consume(&channel->socket.input, packet);
    }
    if (error)
        lose(channel, error->message);
}

static void on_ready(void *data)
{
    struct channel *channel = data;
    if (channel->socket.fd < 0)
        return;
    bool is_open = buffered_socket_read(&channel->socket, NULL);
    if (channel->state == CHANNEL_REACHING)
        hear_agent(channel);
    else
        hear_packets(channel);
    if (!is_open && channel->socket.fd >= 0)
        cut(channel);
}

void channel_await_agent(struct channel *channel, int64_t until_ms)
{
    while (channel->state == CHANNEL_REACHING && turn_now_ms() < until_ms) {
        struct turn turn = turn_begin();
        turn_is_due(&turn, until_ms);
        turn_watch(&turn, channel->socket.fd, POLLIN, on_ready, channel);
        turn_finish(&turn, NULL);
    }
}

void channel_put(struct channel *channel, enum packet_kind kind, const void *data, size_t size)
{
    if (!channel_is_lost(channel))
        resumable_put(&channel->resumable,
                      channel_is_open(channel) ? &channel->socket.output : NULL, kind, data, size);
}

void channel_put_step(struct channel *channel, const Waka__StepMessage *message)
{
    g_autoptr(GBytes) packed = message_pack(message);
    channel_put(channel, PACKET_STEP, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

bool channel_has_room(const struct channel *channel)
{
    return resumable_has_room(&channel->resumable);
}

void channel_prepare(struct channel *channel, struct turn *turn, bool wants_more)
{
    if (channel->state == CHANNEL_CUT &&
        turn_is_due(turn, channel->is_final ? 0 : channel->due_ms)) {
        if (channel->peer == PEER_BELOW && !channel->is_final)
            channel_dial(channel);
        else
            lose(channel, "the connection was lost");
    }
    if (channel_is_open(channel) && wants_more)
        resumable_acknowledge(&channel->resumable, &channel->socket.output);
    channel_flush(channel);
    turn_watch(turn, channel->socket.fd,
               buffer_size(&channel->socket.output) ? POLLIN | POLLOUT : POLLIN, on_ready, channel);
}
