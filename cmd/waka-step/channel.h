/* The stream between a step's process and the one above or below it in the tree.
 *
 * Between hosts it passes through a daemon on each, and must outlast a restart of either. So it is
 * resumable, and the upper end dials again when it is cut. Holding acknowledgements back is also
 * how a slow reader of output makes the tasks wait. */
#pragma once

#include "cmd/waka-step/turn.h"
#include "proto/net/resumable.h"

enum channel_peer {
    PEER_CLIENT,
    PEER_ABOVE,
    PEER_BELOW,
};

enum channel_state {
    CHANNEL_CUT,
    CHANNEL_REACHING, /* Its own agent has been asked for a stream. */
    CHANNEL_OPENING,  /* The node has been sent the launch, or asked to resume. */
    CHANNEL_OPEN,
    CHANNEL_LOST,
};

struct channel {
    enum channel_peer peer;
    void (*heard)(struct channel *channel, struct packet_view packet);
    void (*lost)(struct channel *channel, const char *reason);
    /* Only of PEER_BELOW. */
    const Waka__StepSetup *setup;
    Waka__StepLaunch launch;

    bool is_final; /* Once it is cut, it is lost. */

    /* Private. */
    enum channel_state state;
    struct buffered_socket socket;
    struct resumable resumable;
    bool has_opened;
    unsigned failures;
    int64_t due_ms; /* While it is cut: when to dial, or to stop waiting. */
};

/* One of these follows the setting of the public fields. `socket` may hold input. */
void channel_dial(struct channel *channel);
void channel_accept(struct channel *channel, struct buffered_socket socket);

/* After dialling: waits until the launch is on its way, but no longer than till that time. */
void channel_await_agent(struct channel *channel, int64_t until_ms);

/* Goes on over a new stream from above. */
void channel_resume(struct channel *channel, int stream_fd, uint64_t peers_received_bytes);

void channel_put(struct channel *channel, enum packet_kind kind, const void *data, size_t size);
void channel_put_step(struct channel *channel, const Waka__StepMessage *message);

/* As far as that needs no waiting. Each turn does it too. */
void channel_flush(struct channel *channel);

/* If not, output should wait. Nothing else need. */
bool channel_has_room(const struct channel *channel);

static inline bool channel_is_open(const struct channel *channel)
{
    return channel->state == CHANNEL_OPEN;
}

static inline bool channel_is_lost(const struct channel *channel)
{
    return channel->state == CHANNEL_LOST;
}

/* For each turn, after all has been put. Without `wants_more`, the peer soon has no room. */
void channel_prepare(struct channel *channel, struct turn *turn, bool wants_more);
