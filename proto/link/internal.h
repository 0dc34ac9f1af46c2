/* What the files behind proto/link/link.h share. */
#pragma once

#include "proto/auth/token.h"
#include "proto/link/blocking_call.h"
#include "proto/link/client_limits.h"
#include "proto/link/fd_poll.h"
#include "proto/link/link.h"
#include "proto/net/buffered_socket.h"

enum link_state {
    LINK_OPENING, /* Looking up a host or a user, or connecting. */
    LINK_HANDSHAKING,
    LINK_OPEN,
    LINK_RELAYING,
    LINK_FLUSHING,  /* Sending what is left before it closes. */
    LINK_LINGERING, /* Closing with input unread would reset the connection, and lose the output. */
    LINK_CLOSED,
};

struct link {
    enum link_state state;
    const struct link_handler *handler; /* NULL if nobody is to hear of it. */
    void *data;
    char *name;
    const struct credentials *credentials; /* NULL on a Unix socket. */

    struct buffered_socket buffered;
    struct fd_poll *fd_poll;
    uv_timer_t deadline;
    uv_idle_t turn; /* Active while there is work that no socket will announce. */
    struct blocking_call *blocking_call;
    /* What a step does in LINK_HANDSHAKING and LINK_RELAYING. Whoever begins the state sets it. */
    void (*take_step)(struct link *link);
    bool paused;
    GError *input_end; /* Why no more will be read. What has been read is still delivered. */
    GError *reason;

    struct identity peer;
    const Waka__Caller *user;
    const Waka__Token *token;
    struct queue_place among_tls_links;

    /* Of an accepted link. */
    bool accepted;
    struct queue_place among_unauthenticated;
    struct client_limits_share share;
    bool greeted;              /* Its first frame has come. */
    bool admitted;             /* That frame was a good Hello. */
    bool revoked;              /* It is a replica's that was admitted all the same. */
    uint64_t newest_authority; /* From its Hello. */
    struct listener *listener; /* These four count until it opens. */
    const struct link_handler *handler_once_open;
    struct queue_place among_unopened;
    struct queue_place in_handshake_queue;

    /* Of a connecting link. */
    uint64_t wanted_replica_id;
    const char *wanted_node; /* In place of a replica. Borrowed until it opens. */
    struct addrinfo *addresses;
    const struct addrinfo *next_address;

    /* Of a relay: our end of the socket pair. */
    struct buffered_socket local;
    struct fd_poll *local_fd_poll;
};

/* Takes `name`. The link is LINK_OPENING, and has no socket. */
struct link *link_new(uv_loop_t *loop, char *name);
uv_loop_t *link_loop(const struct link *link);

/* These need `buffered` to have its socket. `take_step` is link_shake_hands(), or calls it later.
 */
void link_start_tls(struct link *link, void (*take_step)(struct link *link));
void link_shake_hands(struct link *link); /* One step. */
void link_open(struct link *link);
void link_turn_away(struct link *link, const GError *reason); /* Refuses it without opening. */

/* Ends the link if it has not opened, or an accepted one has not been greeted, in this time. */
void link_set_deadline(struct link *link, uint64_t ms);

/* Closes it at once. Copies `reason`, unless it is ending already. */
void link_fail(struct link *link, const GError *reason);

/* Has the link looked at before the loop next sleeps. */
void link_wake(struct link *link);

/* Call once the peer of an accepted link is known. Fails if it has too many connections. */
bool link_join_limits(struct link *link, GError **error);
