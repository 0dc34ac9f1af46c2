/* A connection that carries frames, on a libuv loop, over a Unix socket or TLS 1.3.
 *
 * Everything here belongs to the loop's thread. Callbacks come from the loop, never from inside a
 * call of this module, and may call anything in it. */
#pragma once

#include <uv.h>

#include "proto/auth/credentials.h"
#include "proto/net/frame.h"

struct request_charge;
struct link;
struct listener;

/* Not copied. `data` is what was given to listen or connect, until link_set_handler(). */
struct link_handler {
    /* The peer is known. May be NULL. An accepted link that fails before this is only logged. */
    void (*opened)(struct link *link, void *data);
    /* `frame` is a shared message, borrowed: message_ref() keeps it. */
    void (*frame)(struct link *link, const Waka__Frame *frame, void *data);
    /* Comes once, last, whoever ended the link; it is freed next. `reason` is NULL only if
     * this side closed it, finished it or closed its relay. A connecting link may never have
     * opened. */
    void (*closed)(struct link *link, const GError *reason, void *data);
};

/* Replaces a dead socket at `path`, but not a live one; makes its folder if need be. Any user may
 * connect, and becomes a caller with this `origin` and `host`. */
struct listener *link_listen_unix(uv_loop_t *loop, const char *path, Waka__Caller__Origin origin,
                                  const char *host, const struct link_handler *handler, void *data,
                                  GError **error);

/* `address` is `host:port` or `[IPv6]:port`; `*:port` is every interface. Resolving it blocks. */
struct listener *link_listen_tls(uv_loop_t *loop, const char *address,
                                 const struct credentials *credentials,
                                 const struct link_handler *handler, void *data, GError **error);

unsigned listener_port(const struct listener *listener);

/* Ends the links that have not opened yet, and leaves the others. Accepts NULL. */
void listener_close(struct listener *listener);

/* Connects to a replica of this cluster: to any if `replica_id` is 0. Every failure is told through
 * `closed`. Frames may be sent at once, and the first must be a Hello. */
struct link *link_connect(uv_loop_t *loop, const char *address,
                          const struct credentials *credentials, uint64_t replica_id,
                          const struct link_handler *handler, void *data);

/* The same, to the port of the node of that name, which is borrowed until the link opens. */
struct link *link_connect_node(uv_loop_t *loop, const char *address,
                               const struct credentials *credentials, const char *node,
                               const struct link_handler *handler, void *data);

void link_set_handler(struct link *link, const struct link_handler *handler, void *data);

/* Once opened. The role is ROLE_NONE on a Unix socket and for a peer without a certificate. */
const struct identity *link_peer(const struct link *link);

/* The user at the other end of a Unix socket, as a shared message; NULL over TLS. */
const Waka__Caller *link_user(const struct link *link);

/* What the link was admitted with, or NULL. */
const Waka__Token *link_token(const struct link *link);

/* The peer's address or user, for logs. */
const char *link_name(const struct link *link);

/* Checks the first frame of an accepted link: that it is a Hello, that only a replica asks for
 * PURPOSE_RAFT, that a peer without a certificate has a good token, that a certificate has not been
 * revoked or expired, and that the peer has not too many connections. */
bool link_admit(struct link *link, const Waka__Frame *first, GError **error);

/* Checks each later frame. A removed or revoked replica is admitted, but only to `describe`. */
bool link_check_frame(const struct link *link, const Waka__Frame *frame, GError **error);

/* The root_id() of the newest authority that an admitted host trusts; 0 if it did not say. */
uint64_t link_newest_authority(const struct link *link);

/* Ends every link of this process, relays included, whose peer fails credentials_check_peer(). */
void links_review(void);

/* Who `request`, received on an admitted link, is from: a message to unref. A replica is believed;
 * a host that vouches is believed about the user alone; a node without a caller is itself. Anybody
 * else who names a caller, and a token that has expired since, gets NULL and STATUS_DENIED. */
const Waka__Caller *link_caller(const struct link *link, const Waka__Request *request,
                                GError **error);

/* Whether the other end has closed, which a paused link has yet to report. */
bool link_peer_has_left(const struct link *link);

/* Counts the request in `frame` against the peer's limits (proto/link/client_limits.h) until it
 * is settled. While they are reached, none of the peer's links delivers a frame. `link` is NULL in
 * charge_settle() if it has closed since. */
struct request_charge *link_charge(struct link *link, const Waka__Frame *frame);
void charge_settle(struct request_charge *charge, struct link *link);

/* Packs `frame` now, and writes it with the others of this turn of the loop. Does nothing on a link
 * that is ending. */
void link_send(struct link *link, const Waka__Frame *frame);

/* Sends the frame whose `body` is `message`: `link_send_body(link, hello, &hello)`. */
#define link_send_body(link, body, message)                                                        \
    do {                                                                                           \
        Waka__Frame framed = WAKA__FRAME__INIT;                                                    \
        oneof_set(&framed, body, message);                                                         \
        link_send(link, &framed);                                                                  \
    } while (0)

void link_send_hello(struct link *link, Waka__Hello__Purpose purpose);
void link_send_request(struct link *link, const Waka__Request *request);
void link_send_reply(struct link *link, const Waka__Reply *reply);

/* What the peer has not taken yet. An accepted link stops reading by itself while this is over
 * LINK_BACKLOG_BYTES. */
size_t link_unsent_bytes(const struct link *link);
enum {
    LINK_BACKLOG_BYTES = 4 << 20
};

/* No frame is delivered between the two, not even one that has already been read. */
void link_pause(struct link *link);
void link_resume(struct link *link);

/* After any of these, only `closed` is called. All may be repeated until then. */
void link_close(struct link *link);  /* Drops what is unsent. */
void link_finish(struct link *link); /* Sends it first, for a few seconds at most. */
void link_finish_within(struct link *link, unsigned patience_ms);
void link_refuse(struct link *link, const GError *reason); /* A Reply with tag 0, then finishes. */

/* Ends a link without TLS after sending `reply`, and returns its socket, which the caller owns; -1
 * on failure. */
int link_hand_over(struct link *link, const Waka__Reply *reply);

/* Turns an opened link into a relay of plain bytes, and returns the descriptor of a socket that
 * stands for it, which the caller owns; -1 on failure. Frames already sent go first, and bytes
 * already read are kept. Closing either end ends both. `closed` still comes, and link_close()
 * still works. */
int link_relay(struct link *link, GError **error);
