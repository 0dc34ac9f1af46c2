/* What one client, a user or a host, may take of a daemon over all its connections together, so
 * that its flood is its own problem. Replicas have no limits: each speaks for clients that it has
 * limited. docs/reference/limits.md states the figures. */
#pragma once

#include "proto/link/queue_place.h"
#include "proto/net/frame.h"

struct client_limits;
struct request_charge;

/* One connection's part in what its client has taken. */
struct client_limits_share {
    void (*resume)(void *data); /* Ends a CLIENT_WAIT. */
    void *data;
    struct client_limits *client; /* NULL until it joins, and for a replica. */
    size_t buffered_bytes;
    unsigned unanswered;
    struct queue_place waiting;
};

/* The process's limit on open files. */
unsigned descriptors_max(void);

/* Fails if the client has too many connections. */
bool client_limits_join(struct client_limits_share *share, const char *name, bool is_host,
                        GError **error);
void client_limits_leave(struct client_limits_share *share);

enum client_turn {
    CLIENT_GO,
    CLIENT_NEXT_TURN, /* It has had its time in this turn of the loop. */
    CLIENT_WAIT,      /* It has too many requests unanswered. */
};

/* Whether the connection may deliver a frame in the turn of the loop that began at `turn_ms`. */
enum client_turn client_limits_ask(struct client_limits_share *share, uint64_t turn_ms);

/* Charges for the loop's time since `began_us`. */
void client_limits_spend(struct client_limits_share *share, int64_t began_us);

/* Notes the size of the connection's buffers. Fails if it must give them up. */
bool client_limits_tally(struct client_limits_share *share, size_t buffered_bytes, GError **error);

/* As link_charge() and charge_settle(). */
struct request_charge *client_limits_charge(struct client_limits_share *share,
                                            const Waka__Frame *frame);
void client_limits_settle(struct request_charge *charge, struct client_limits_share *share);
