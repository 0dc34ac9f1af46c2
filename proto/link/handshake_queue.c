#include "proto/link/handshake_queue.h"

#include <poll.h>

#include "proto/link/internal.h"

enum {
    STEPS_PER_TURN = 4
};

struct handshake_queue {
    uv_idle_t turn;
    GQueue links; /* The newest first. */
};

struct handshake_queue *handshake_queue_new(uv_loop_t *loop)
{
    struct handshake_queue *handshake_queue = g_new0(struct handshake_queue, 1);
    uv_idle_init(loop, &handshake_queue->turn);
    handshake_queue->turn.data = handshake_queue;
    return handshake_queue;
}

static void on_closed(uv_handle_t *turn)
{
    g_free(turn->data);
}

void handshake_queue_free(struct handshake_queue *handshake_queue)
{
    uv_close((uv_handle_t *)&handshake_queue->turn, on_closed);
}

static bool has_given_up(const struct link *link)
{
    struct pollfd hang_up = {.fd = link->buffered.fd, .events = POLLRDHUP};
    return !link->buffered.tls && poll(&hang_up, 1, 0) > 0;
}

static void on_turn(uv_idle_t *turn)
{
    struct handshake_queue *handshake_queue = turn->data;
    for (int i = 0; i < STEPS_PER_TURN && handshake_queue->links.head; i++) {
        struct link *link = handshake_queue->links.head->data;
        handshake_queue_leave(handshake_queue, link);
        if (has_given_up(link))
            link_close(link);
        else
            link_shake_hands(link);
    }
}

void handshake_queue_enter(struct handshake_queue *handshake_queue, struct link *link)
{
    if (link->place_in_handshake_queue.data)
        return;
    fd_poll_for(link->fd_poll, 0);
    link->place_in_handshake_queue.data = link;
    g_queue_push_head_link(&handshake_queue->links, &link->place_in_handshake_queue);
    uv_idle_start(&handshake_queue->turn, on_turn);
}

void handshake_queue_leave(struct handshake_queue *handshake_queue, struct link *link)
{
    if (g_steal_pointer(&link->place_in_handshake_queue.data))
        g_queue_unlink(&handshake_queue->links, &link->place_in_handshake_queue);
    if (!handshake_queue->links.head)
        uv_idle_stop(&handshake_queue->turn);
}
