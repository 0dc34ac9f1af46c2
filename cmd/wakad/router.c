#include "cmd/wakad/router.h"

#include "cmd/wakad/cluster/peer_client.h"

enum {
    HOLD_MS = 1000,
    RETRY_MS = 50
};

static const char no_leader[] = "there is no leader: a majority of the replicas cannot be reached";

/* Counted (GRcBox): by its timer, and by each peer client that has not ended. */
struct router {
    uv_timer_t retry;
    const struct credentials *credentials;
    bool (*lead)(void *data, struct pending_request *pending);
    void *data;

    uint64_t leader_id;
    char *leader_address;
    struct peer_client *peer_client;
    GQueue held;

    bool closing;
};

static void route(struct router *router, struct pending_request *pending);

static void retry_held(uv_timer_t *timer)
{
    struct router *router = timer->data;
    GQueue requests = router->held;
    g_queue_init(&router->held);
    for (struct pending_request *pending; (pending = g_queue_pop_head(&requests));)
        route(router, pending);
}

static void hold(struct router *router, struct pending_request *pending)
{
    if (router->closing || (int64_t)uv_now(router->retry.loop) >= pending->deadline_ms) {
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE, no_leader);
        return;
    }
    g_queue_push_tail(&router->held, pending);
    if (!uv_is_active((uv_handle_t *)&router->retry))
        uv_timer_start(&router->retry, retry_held, RETRY_MS, 0);
}

static void on_peer_client_ended(void *data, struct peer_client *peer_client, GQueue *unsent)
{
    struct router *router = data;
    if (router->peer_client == peer_client)
        router->peer_client = NULL;
    for (struct pending_request *pending; (pending = g_queue_pop_head(unsent));)
        hold(router, pending);
    g_rc_box_release(router);
}

static void forward(struct router *router, struct pending_request *pending)
{
    if (!router->peer_client)
        router->peer_client = peer_client_open(router->retry.loop, router->credentials,
                                               router->leader_id, router->leader_address,
                                               on_peer_client_ended, g_rc_box_acquire(router));
    peer_client_send(router->peer_client, pending);
}

static void route(struct router *router, struct pending_request *pending)
{
    if (router->lead(router->data, pending))
        return;
    if (!router->leader_id)
        hold(router, pending);
    else if (pending->forwarder_id)
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE, "the leader has changed");
    else
        forward(router, pending);
}

void router_take(struct router *router, struct pending_request *pending)
{
    pending->deadline_ms = (int64_t)uv_now(router->retry.loop) + HOLD_MS;
    route(router, pending);
}

void router_follow(struct router *router, uint64_t leader_id, const char *address)
{
    if (leader_id != router->leader_id) {
        g_clear_pointer(&router->peer_client, peer_client_close);
        g_free(router->leader_address);
        router->leader_address = leader_id ? g_strdup(address) : NULL;
        router->leader_id = leader_id;
    }
    retry_held(&router->retry);
}

struct router *router_new(uv_loop_t *loop, const struct credentials *credentials,
                          bool (*lead)(void *data, struct pending_request *pending), void *data)
{
    struct router *router = g_rc_box_new(struct router);
    *router = (struct router){.credentials = credentials, .lead = lead, .data = data};
    uv_timer_init(loop, &router->retry);
    router->retry.data = router;
    return router;
}

static void on_timer_closed(uv_handle_t *timer)
{
    g_rc_box_release(timer->data);
}

void router_close(struct router *router)
{
    router->closing = true;
    router_follow(router, 0, NULL);
    uv_close((uv_handle_t *)&router->retry, on_timer_closed);
}
