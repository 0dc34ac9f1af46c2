/* What one user, or one host, may take of a daemon over all its connections together, so that its
 * flood is its own problem. Replicas have no limits: each speaks for clients that it has limited.
 * docs/guarantees.md states the figures. */
#pragma once

#include "proto/link.h"

struct allowance;

/* A link's part in an allowance. */
struct allowance_share {
    struct allowance *allowance; /* NULL if it has none. */
    size_t buffered_bytes;
    unsigned unanswered;
    GList waiting; /* Its data is the link while that is paused for want of allowance. */
};

/* Call once the peer is known. Fails if it has too many connections. */
bool allowance_join(struct link *link, GError **error);
void allowance_leave(struct link *link);

/* Whether the link may deliver a frame now. If not, it is woken when it may. */
bool allowance_permits(struct link *link);

/* Charges for the loop's time since `began_us`. */
void allowance_spend(struct link *link, int64_t began_us);

/* Counts the link's buffers again. Fails if it must give them up. */
bool allowance_tally(struct link *link, GError **error);
