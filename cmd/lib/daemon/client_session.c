#include "cmd/lib/daemon/client_session.h"

#include "proto/base/idioms.h"
#include "proto/link/stream_proxy.h"

struct reply_route {
    struct client_session *session; /* Counted (GRcBox): by its link, and by each route. */
    struct request_charge *charge;
};

struct client_session *client_session_new(struct link *link, const struct credentials *credentials,
                                          void *owner)
{
    struct client_session session = {link, credentials, owner};
    return g_rc_box_dup(sizeof session, &session);
}

void client_session_end(struct client_session *session)
{
    session->link = NULL;
    g_rc_box_release(session);
}

struct reply_route *reply_route_new(struct client_session *session, const Waka__Frame *frame)
{
    return new_struct(struct reply_route, g_rc_box_acquire(session),
                      link_charge(session->link, frame));
}

void reply_route_free(void *data)
{
    g_autofree struct reply_route *route = data;
    charge_settle(route->charge, route->session->link);
    g_rc_box_release(route->session);
}

void reply_route_send(void *route, const Waka__Reply *reply)
{
    struct client_session session = *((struct reply_route *)route)->session;
    reply_route_free(route);
    if (session.link)
        stream_proxy_reply(session.link, reply, session.credentials);
}

bool reply_route_is_abandoned(void *route)
{
    const struct link *link = ((struct reply_route *)route)->session->link;
    return !link || link_peer_has_left(link);
}
