/* The connections that others make to a replica. Everybody is believed: trust is tested with real
 * sockets and certificates. */
#include "cmd/wakad/agents.h"
#include "cmd/wakad/dispatch.h"
#include "proto/message.h"
#include "tests/simulation/cluster/replicas.h"

/* Counted: by its link, and by each request that is to be answered. */
struct session {
    struct replica *replica;
    struct link *link;
};

static void deliver(void *origin, const Waka__Reply *reply)
{
    const struct session *session = origin;
    if (session->link)
        link_send_reply(session->link, reply);
    g_rc_box_release(origin);
}

static void take_request(struct session *session, const Waka__Frame *frame)
{
    const struct identity *peer = link_peer(session->link);
    Waka__Caller itself = WAKA__CALLER__INIT;
    itself.origin = WAKA__CALLER__ORIGIN__ORIGIN_NODE;
    itself.host = (char *)peer->name;
    scoped_message const Waka__Caller *caller = message_copy(frame->request->caller ?: &itself);
    struct pending_request *pending =
        pending_new(frame, caller, deliver, g_rc_box_acquire(session));
    pending->forwarder_id = peer->replica_id;
    dispatch_request(session->replica, pending);
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *data)
{
    struct session *session = data;
    if (frame->body_case == WAKA__FRAME__BODY_REQUEST)
        take_request(session, frame);
    else if (frame->body_case == WAKA__FRAME__BODY_WATCH)
        agents_add(session->replica->agents, link, frame->watch);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct session *session = data;
    struct pending_request *disconnection = agents_remove(session->replica->agents, link);
    if (disconnection)
        dispatch_request(session->replica, disconnection);
    session->link = NULL;
    g_rc_box_release(session);
}

void sessions_accept(struct host *host, struct link *link)
{
    static const struct link_handler handler = {.frame = on_frame, .closed = on_closed};
    struct session *session = g_rc_box_new(struct session);
    *session = (struct session){replica_on(host), link};
    link_set_handler(link, &handler, session);
}
