#include "proto/link/handshake_queue.h"

#include <poll.h>

#include "proto/link/internal.h"

enum {
    STEPS_PER_TURN = 4
};

struct handshake_queue {
    uv_idle_t turn; /* First, so that to free it is to free the whole. */
    GQueue links;   /* The newest last. */
};

struct handshake_queue *handshake_queue_new(uv_loop_t *loop)
{
    struct handshake_queue *queue = g_new0(struct handshake_queue, 1);
    uv_idle_init(loop, &queue->turn);
    queue->turn.data = queue;
    return queue;
}

void handshake_queue_free(struct handshake_queue *queue)
{
    uv_close((uv_handle_t *)&queue->turn, (uv_close_cb)g_free);
}

static bool has_given_up(const struct link *link)
{
    struct pollfd hang_up = {.fd = link->buffered.fd, .events = POLLRDHUP};
    return !link->buffered.tls && poll(&hang_up, 1, 0) > 0;
}

static void on_turn(uv_idle_t *turn)
{
    struct handshake_queue *queue = turn->data;
    for (int i = 0; i < STEPS_PER_TURN && queue->links.head; i++) {
        struct link *link = queue->links.tail->data;
        queue_place_leave(&link->in_handshake_queue);
        if (has_given_up(link))
            link_close(link);
        else
            link_shake_hands(link);
    }
    if (!queue->links.head)
        uv_idle_stop(turn);
}

void handshake_queue_enter(struct handshake_queue *queue, struct link *link)
{
    if (link->in_handshake_queue.queue)
        return;
    fd_poll_for(link->fd_poll, 0);
    queue_place_append(&link->in_handshake_queue, &queue->links, link);
    uv_idle_start(&queue->turn, on_turn);
}
