/* What one user, or one host, may take of a daemon over all its connections together, so that its
 * flood is its own problem. Replicas have no limits: each speaks for clients that it has limited.
 * docs/guarantees.md states the figures. */
#pragma once

#include "proto/link/link.h"

struct client_limits;

/* A link's part in an allowance. */
struct client_limits_share {
    struct client_limits *client_limits; /* NULL if it has none. */
    size_t buffered_bytes;
    unsigned unanswered;
    GList waiting; /* Its data is the link while that is paused for want of allowance. */
};

/* Call once the peer is known. Fails if it has too many connections. */
bool client_limits_join(struct link *link, GError **error);
void client_limits_leave(struct link *link);

/* Whether the link may deliver a frame now. If not, it is woken when it may. */
bool client_limits_permits(struct link *link);

/* Charges for the loop's time since `began_us`. */
void client_limits_spend(struct link *link, int64_t began_us);

/* Counts the link's buffers again. Fails if it must give them up. */
bool client_limits_tally(struct link *link, GError **error);
