#include "proto/link/lobby.h"

#include <poll.h>

#include "proto/link/internal.h"

enum {
    STEPS_PER_TURN = 4
};

struct lobby {
    uv_idle_t turn;
    GQueue links; /* The newest first. */
};

struct lobby *lobby_new(uv_loop_t *loop)
{
    struct lobby *lobby = g_new0(struct lobby, 1);
    uv_idle_init(loop, &lobby->turn);
    lobby->turn.data = lobby;
    return lobby;
}

static void on_closed(uv_handle_t *turn)
{
    g_free(turn->data);
}

void lobby_free(struct lobby *lobby)
{
    uv_close((uv_handle_t *)&lobby->turn, on_closed);
}

static bool has_given_up(const struct link *link)
{
    struct pollfd hang_up = {.fd = link->wire.fd, .events = POLLRDHUP};
    return !link->wire.tls && poll(&hang_up, 1, 0) > 0;
}

static void on_turn(uv_idle_t *turn)
{
    struct lobby *lobby = turn->data;
    for (int i = 0; i < STEPS_PER_TURN && lobby->links.head; i++) {
        struct link *link = lobby->links.head->data;
        lobby_leave(lobby, link);
        if (has_given_up(link))
            link_close(link);
        else
            link_shake_hands(link);
    }
}

void lobby_enter(struct lobby *lobby, struct link *link)
{
    if (link->place_in_lobby.data)
        return;
    watch_for(link->watch, 0);
    link->place_in_lobby.data = link;
    g_queue_push_head_link(&lobby->links, &link->place_in_lobby);
    uv_idle_start(&lobby->turn, on_turn);
}

void lobby_leave(struct lobby *lobby, struct link *link)
{
    if (g_steal_pointer(&link->place_in_lobby.data))
        g_queue_unlink(&lobby->links, &link->place_in_lobby);
    if (!lobby->links.head)
        uv_idle_stop(&lobby->turn);
}
