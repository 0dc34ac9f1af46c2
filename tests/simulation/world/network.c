#include "tests/simulation/world/network.h"

#include "proto/message.h"
#include "tests/simulation/world/loop.h"
#include "tests/simulation/world/tally.h"

enum {
    RESEND_MS = 250,
    DEAD_PEER_MS = 6000
};

struct packet {
    enum {
        PACKET_OPEN,
        PACKET_FRAME,
        PACKET_END
    } kind;
    const Waka__Frame *frame;
    int64_t arrives_ms;
};

struct link {
    struct host *host, *remote;
    struct link *other_end; /* NULL once that is gone. */
    struct identity peer;
    const struct link_handler *handler; /* NULL until it is accepted. */
    void *data;

    unsigned lane;
    uint64_t stream;
    GQueue arriving;
    struct event *next;
    bool ending;
};

unsigned network_breaks_one_in;

static GQueue links;
static unsigned last_lane;

bool network_is_cut(const struct host *from, const struct host *to)
{
    return in_force(from->cut_until_ms[to->number]);
}

int64_t network_delay_ms(uint64_t *stream, const struct host *from, const struct host *to)
{
    bool lags = in_force(from->lags_until_ms) || in_force(to->lags_until_ms);
    return roll(stream, 1, lags ? 700 : 4);
}

struct host *network_find(const char *address)
{
    for (unsigned i = 0; i < HOSTS; i++)
        if (g_str_equal(world.hosts[i].name, address))
            return &world.hosts[i];
    return NULL;
}

static void free_packet(void *packet)
{
    message_unref(((struct packet *)packet)->frame);
    g_free(packet);
}

static void receive(void *data);

static void await_packet(struct link *link, int64_t at_least_ms)
{
    const struct packet *packet = g_queue_peek_head(&link->arriving);
    if (packet && !link->next)
        link->next = later_in_lane(link->host, MAX(packet->arrives_ms - world.now_ms, at_least_ms),
                                   link->lane, receive, link);
}

static void transmit(struct link *link, struct packet packet)
{
    struct link *target = link->other_end;
    if (!target || target->ending)
        return;
    packet.arrives_ms = world.now_ms + network_delay_ms(&link->stream, link->host, link->remote);
    packet.frame = packet.frame ? message_copy(packet.frame) : NULL;
    g_queue_push_tail(&target->arriving, g_memdup2(&packet, sizeof packet));
    await_packet(target, 0);
}

static void end(void *data)
{
    struct link *link = data;
    transmit(link, (struct packet){PACKET_END});
    if (link->other_end)
        link->other_end->other_end = NULL;
    link->other_end = NULL;
    g_autoptr(GError) reason = NULL;
    (void)fail(&reason, UNAVAILABLE, "the connection ended");
    if (link->handler && link->handler->closed)
        link->handler->closed(link, reason, link->data);
    g_queue_remove(&links, link);
    g_queue_clear_full(&link->arriving, free_packet);
    g_free(link);
}

void link_close(struct link *link)
{
    if (link->ending)
        return;
    link->ending = true;
    event_cancel(&link->next);
    link->next = later_in_lane(link->host, 0, link->lane, end, link);
}

static void open_link(struct link *link)
{
    if (link->handler && link->handler->opened)
        link->handler->opened(link, link->data);
    if (link->handler)
        return;
    transmit(link, (struct packet){PACKET_OPEN});
    link->host->accept(link->host, link);
}

static bool breaks(struct link *link)
{
    if (!network_breaks_one_in || roll(&link->stream, 1, network_breaks_one_in) > 1)
        return false;
    tally("fault: a request, reply or order lost with its connection");
    return true;
}

static void receive(void *data)
{
    struct link *link = data;
    link->next = NULL;
    struct packet *packet = g_queue_peek_head(&link->arriving);
    if (network_is_cut(link->remote, link->host)) {
        if (world.now_ms - packet->arrives_ms > DEAD_PEER_MS)
            link_close(link);
        await_packet(link, RESEND_MS);
        return;
    }
    g_queue_pop_head(&link->arriving);
    if (packet->kind == PACKET_END || !link->host->up || (packet->frame && breaks(link)))
        link_close(link);
    else if (packet->kind == PACKET_OPEN)
        open_link(link);
    else
        link->handler->frame(link, packet->frame, link->data);
    free_packet(packet);
    await_packet(link, 0);
}

static struct link *new_end(struct host *host, struct host *remote)
{
    struct link *link = g_new(struct link, 1);
    *link = (struct link){host, remote, .lane = ++last_lane, .stream = draw(0, INT64_MAX - 1)};
    g_strlcpy(link->peer.name, remote->name, sizeof link->peer.name);
    if (remote->number >= FIRST_NODE_HOST) {
        link->peer.role = ROLE_NODE;
    } else if (remote->number != USERS_HOST) {
        link->peer.role = ROLE_REPLICA;
        link->peer.replica_id = remote->number;
    }
    g_queue_push_tail(&links, link);
    return link;
}

struct link *network_connect(struct host *from, struct host *to, const struct link_handler *handler,
                             void *data)
{
    struct link *link = new_end(from, to ?: from);
    link_set_handler(link, handler, data);
    if (!to || !from->up) {
        link_close(link);
        return link;
    }
    link->other_end = new_end(to, from);
    link->other_end->other_end = link;
    transmit(link, (struct packet){PACKET_OPEN});
    return link;
}

void network_hang_up(const struct host *host)
{
    for (GList *each = links.head; each; each = each->next)
        if (((struct link *)each->data)->host == host)
            link_close(each->data);
}

bool network_has_links(const struct host *host)
{
    for (GList *each = links.head; each; each = each->next)
        if (((struct link *)each->data)->host == host)
            return true;
    return false;
}

/* The rest of proto/link/link.h that a replica's logic uses. */

struct link *link_connect(uv_loop_t *loop, const char *address,
                          const struct credentials *credentials, uint64_t replica_id,
                          const struct link_handler *handler, void *data)
{
    return network_connect(loop_host(loop), network_find(address), handler, data);
}

void link_set_handler(struct link *link, const struct link_handler *handler, void *data)
{
    link->handler = handler;
    link->data = data;
}

const struct identity *link_peer(const struct link *link)
{
    return &link->peer;
}

size_t link_unsent_bytes(const struct link *link)
{
    return 0;
}

/* Agents get their orders in no fixed sequence, so a replica never dies between two of them. */
void link_send(struct link *link, const Waka__Frame *frame)
{
    bool is_orders = frame->body_case == WAKA__FRAME__BODY_ORDERS;
    if ((is_orders ? link->host->up : host_may(link->host, DEED_SEND)) && !link->ending)
        transmit(link, (struct packet){PACKET_FRAME, frame});
}

void link_send_hello(struct link *link, Waka__Hello__Purpose purpose)
{
}

void link_send_request(struct link *link, const Waka__Request *request)
{
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, request, (Waka__Request *)request);
    link_send(link, &frame);
}

void link_send_reply(struct link *link, const Waka__Reply *reply)
{
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, reply, (Waka__Reply *)reply);
    link_send(link, &frame);
}
