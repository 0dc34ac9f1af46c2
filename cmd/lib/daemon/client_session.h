/* A connection that a daemon has accepted, and the way back to it for the answers to its requests.
 *
 * A session outlives its link for as long as it has requests to be answered. They go on counting
 * against their user's limits (proto/link/client_limits.h), or the user could connect anew and fill
 * the way to the leader. */
#pragma once

#include "proto/link/link.h"

struct client_session {
    struct link *link; /* NULL once it has closed. */
    const struct credentials *credentials;
    void *owner;
    bool admitted; /* Its Hello has been accepted. The owner sets this. */
};

struct client_session *client_session_new(struct link *link, const struct credentials *credentials,
                                          void *owner);

/* Call when its link has closed. */
void client_session_end(struct client_session *session);

/* For the request in `frame`. It must be used or freed, once. */
struct reply_route *reply_route_new(struct client_session *session, const Waka__Frame *frame);

/* Sends the reply, unless the client has gone, and frees the route. */
void reply_route_send(void *route, const Waka__Reply *reply);
void reply_route_free(void *route);

bool reply_route_is_abandoned(void *route);
