/* A link's life, from the handshake to its end:
 *
 *     OPENING -> HANDSHAKING (TLS only) -> OPEN -> FLUSHING -> LINGERING -> CLOSED
 *                                            `---> RELAYING (raft_tunnel.c)
 *
 * Any state may go straight to CLOSED. All work happens in step(), which only the loop calls; the
 * public functions change a field and wake it, so no callback runs inside a caller's own call. */
#include "proto/link/internal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include "proto/base/idioms.h"

enum {
    FINISH_MS = 3000,
    /* A peer that stops reading may have asked for much already, on behalf of many users. */
    UNSENT_BYTES_MAX = 2 * FRAME_REPLY_BYTES_MAX,
};

/* Of struct link: the open ones of this process that use TLS. */
static GQueue open_tls_links;

static void step(struct link *link, int events);

struct link *link_new(uv_loop_t *loop, char *name)
{
    struct link *link = new_struct(struct link, .name = name, .buffered = BUFFERED_SOCKET_INIT,
                                   .local = BUFFERED_SOCKET_INIT);
    uv_timer_init(loop, &link->deadline);
    uv_idle_init(loop, &link->turn);
    link->deadline.data = link->turn.data = link;
    return link;
}

uv_loop_t *link_loop(const struct link *link)
{
    return link->turn.loop;
}

static void on_last_handle_closed(uv_handle_t *handle)
{
    struct link *link = handle->data;
    if (link->handler)
        link->handler->closed(link, link->reason, link->data);
    g_clear_pointer(&link->addresses, freeaddrinfo);
    g_clear_error(&link->input_end);
    g_clear_error(&link->reason);
    message_unref(link->user);
    message_unref(link->token);
    g_free(link->name);
    g_free(link);
}

static void on_first_handle_closed(uv_handle_t *handle)
{
    struct link *link = handle->data;
    uv_close((uv_handle_t *)&link->turn, on_last_handle_closed);
}

static void leave_listener(struct link *link)
{
    link->listener = NULL;
    queue_place_leave(&link->among_unopened);
    queue_place_leave(&link->in_handshake_queue);
}

void link_close(struct link *link)
{
    if (link->state == LINK_CLOSED)
        return;
    link->state = LINK_CLOSED;
    leave_listener(link);
    queue_place_leave(&link->among_unauthenticated);
    queue_place_leave(&link->among_tls_links);
    client_limits_leave(&link->share);
    g_clear_pointer(&link->blocking_call, blocking_call_cancel);
    g_clear_pointer(&link->fd_poll, fd_poll_free);
    g_clear_pointer(&link->local_fd_poll, fd_poll_free);
    buffered_socket_clear(&link->buffered);
    buffered_socket_clear(&link->local);
    uv_idle_stop(&link->turn);
    uv_close((uv_handle_t *)&link->deadline, on_first_handle_closed);
}

static bool is_ending(const struct link *link)
{
    return link->state >= LINK_FLUSHING;
}

static void keep_reason(struct link *link, const GError *reason)
{
    if (is_ending(link) || link->reason)
        return;
    link->reason = g_error_copy(reason);
    /* A peer that merely left, as a port scanner or an impatient client does, is not news. */
    if (!link->handler && error_status(reason) != WAKA__STATUS__STATUS_UNAVAILABLE)
        g_message("refused %s: %s", link->name, reason->message);
}

void link_fail(struct link *link, const GError *reason)
{
    keep_reason(link, reason);
    link_close(link);
}

static void on_deadline(uv_timer_t *timer)
{
    g_autoptr(GError) error = NULL;
    (void)fail(&error, FAILED, "the other side did not introduce itself in time");
    link_fail(timer->data, error);
}

void link_set_deadline(struct link *link, uint64_t ms)
{
    uv_timer_start(&link->deadline, on_deadline, ms, 0);
}

static void on_turn(uv_idle_t *idle)
{
    uv_idle_stop(idle);
    step(idle->data, 0);
}

void link_wake(struct link *link)
{
    if (link->state != LINK_CLOSED)
        uv_idle_start(&link->turn, on_turn);
}

static void on_ready(int events, void *link)
{
    step(link, events);
}

static void start_watching(struct link *link)
{
    if (!link->fd_poll)
        link->fd_poll = fd_poll_new(link_loop(link), link->buffered.fd, on_ready, link);
    link_wake(link);
}

void link_start_tls(struct link *link, void (*take_step)(struct link *link))
{
    link->take_step = take_step;
    link->state = LINK_HANDSHAKING;
    start_watching(link);
}

void link_open(struct link *link)
{
    link->state = LINK_OPEN;
    start_watching(link);
    if (link->credentials)
        queue_place_append(&link->among_tls_links, &open_tls_links, link);
    leave_listener(link);
    if (link->accepted)
        link->handler = link->handler_once_open;
    else
        uv_timer_stop(&link->deadline);
    if (link->handler->opened)
        link->handler->opened(link, link->data);
}

static bool is_wanted_peer(const struct link *link, GError **error)
{
    if (link->accepted)
        return true;
    /* A replica asks for no particular one only to find out who waits to be added. */
    bool is_newcomer = !link->wanted_replica_id && !link->wanted_node &&
                       credentials_identity(link->credentials)->role == ROLE_REPLICA;
    if ((!is_newcomer && !credentials_check_peer(link->credentials, &link->peer, error)) ||
        !credentials_check_expiry(link->credentials, &link->peer, error))
        return false;
    return !link->wanted_replica_id || link->peer.replica_id == link->wanted_replica_id ||
           fail(error, DENIED, "it is replica %" PRIu64 ", not replica %" PRIu64,
                link->peer.replica_id, link->wanted_replica_id);
}

void link_shake_hands(struct link *link)
{
    if (!link->buffered.tls)
        buffered_socket_start_tls(&link->buffered, credentials_tls(link->credentials),
                                  link->accepted ? TLS_ACCEPT : TLS_CONNECT);
    g_autoptr(GError) error = NULL;
    enum handshake progress = buffered_socket_handshake(&link->buffered, &link->peer, &error);
    if (progress == HANDSHAKE_WANTS_READ || progress == HANDSHAKE_WANTS_WRITE)
        fd_poll_for(link->fd_poll, progress == HANDSHAKE_WANTS_READ ? UV_READABLE : UV_WRITABLE);
    else if (progress == HANDSHAKE_DONE && is_wanted_peer(link, &error))
        link_open(link);
    else
        link_fail(link, error);
}

static size_t frame_bytes_max(const struct link *link)
{
    if (link->peer.role == ROLE_REPLICA)
        return FRAME_REPLY_BYTES_MAX;
    if (!link->greeted)
        return FRAME_HELLO_BYTES_MAX;
    return link->peer.role == ROLE_NONE ? FRAME_REQUEST_BYTES_MAX : FRAME_FORWARDED_BYTES_MAX;
}

/* The side that connected always reads, or each could wait for the other for ever. */
static bool is_backlogged(const struct link *link)
{
    return link->accepted && link_unsent_bytes(link) > LINK_BACKLOG_BYTES;
}

/* False once the input holds no whole frame. */
static bool deliver_frame(struct link *link)
{
    g_autoptr(GError) error = NULL;
    scoped_message const Waka__Frame *frame =
        buffered_socket_take_frame(&link->buffered, frame_bytes_max(link), &error);
    if (frame) {
        link->greeted = true;
        uv_timer_stop(&link->deadline);
        link->handler->frame(link, frame, link->data);
    } else if (error && link->accepted) {
        link_refuse(link, error);
    } else if (error || link->input_end) {
        link_fail(link, error ? error : link->input_end);
    }
    return frame != NULL;
}

bool link_peer_has_left(const struct link *link)
{
    return poll(&(struct pollfd){link->buffered.fd, POLLRDHUP}, 1, 0) > 0;
}

static void resume_for_limits(void *link)
{
    link_resume(link);
}

bool link_join_limits(struct link *link, GError **error)
{
    bool is_host = link->peer.role != ROLE_NONE;
    const char *name = is_host      ? link->peer.name
                       : link->user ? link->user->user
                                    : link->token->user;
    link->share = (struct client_limits_share){.resume = resume_for_limits, .data = link};
    if (link->peer.role != ROLE_REPLICA && !client_limits_join(&link->share, name, is_host, error))
        return false;
    queue_place_leave(&link->among_unauthenticated);
    return true;
}

struct request_charge *link_charge(struct link *link, const Waka__Frame *frame)
{
    return client_limits_charge(&link->share, frame);
}

void charge_settle(struct request_charge *charge, struct link *link)
{
    client_limits_settle(charge, link ? &link->share : NULL);
}

static bool is_within_limits(struct link *link)
{
    enum client_turn turn = client_limits_ask(&link->share, uv_now(link_loop(link)));
    if (turn == CLIENT_WAIT)
        link_pause(link);
    else if (turn == CLIENT_NEXT_TURN)
        link_wake(link);
    return turn == CLIENT_GO;
}

/* False if it stopped with frames perhaps left, and so should read no more. */
static bool deliver_frames(struct link *link)
{
    while (link->state == LINK_OPEN && !link->paused && !is_backlogged(link) &&
           is_within_limits(link)) {
        int64_t began_us = g_get_monotonic_time();
        bool delivered = deliver_frame(link);
        client_limits_spend(&link->share, began_us);
        if (!delivered)
            return true;
    }
    return false;
}

static void step_open(struct link *link)
{
    bool wants_input = deliver_frames(link);
    if (link->state != LINK_OPEN)
        return;

    bool was_backlogged = is_backlogged(link);
    g_autoptr(GError) error = NULL;
    if (!buffered_socket_write(&link->buffered, &error)) {
        link_fail(link, error);
        return;
    }
    if (was_backlogged && !is_backlogged(link))
        link_wake(link);
    fd_poll_for(link->fd_poll, (wants_input && !link->input_end ? UV_READABLE : 0) |
                                   (link_unsent_bytes(link) ? UV_WRITABLE : 0));
}

static void step_finishing(struct link *link)
{
    buffer_clear(&link->buffered.input);
    if (link->state == LINK_FLUSHING && !buffered_socket_write(&link->buffered, NULL)) {
        link_close(link);
        return;
    }
    if (link->state == LINK_FLUSHING && link_unsent_bytes(link) == 0) {
        shutdown(link->buffered.fd, SHUT_WR);
        link->state = LINK_LINGERING;
    }
    if (link->state == LINK_LINGERING && link->input_end)
        link_close(link);
    else
        fd_poll_for(link->fd_poll, (link->input_end ? 0 : UV_READABLE) |
                                       (link->state == LINK_FLUSHING ? UV_WRITABLE : 0));
}

static size_t buffered_bytes(const struct link *link)
{
    return buffer_size(&link->buffered.input) + buffer_size(&link->buffered.output);
}

/* A refusal would tell the peer that its requests in flight had no effect. */
static void limit_buffers(struct link *link)
{
    g_autoptr(GError) error = NULL;
    if (link_unsent_bytes(link) > UNSENT_BYTES_MAX)
        (void)fail(&error, UNAVAILABLE, "it has left over %d MiB unread", UNSENT_BYTES_MAX >> 20);
    else if (client_limits_tally(&link->share, buffered_bytes(link), &error) ||
             link->state == LINK_RELAYING)
        return;
    if (link->share.unanswered || link_unsent_bytes(link)) {
        link_fail(link, error);
    } else {
        link_refuse(link, error);
        buffer_clear(&link->buffered.input);
        client_limits_tally(&link->share, buffered_bytes(link), NULL);
    }
}

static void step(struct link *link, int events)
{
    if (link->state >= LINK_OPEN && events & UV_READABLE && !link->input_end)
        buffered_socket_read(&link->buffered, &link->input_end);

    switch (link->state) {
    case LINK_HANDSHAKING:
    case LINK_RELAYING:
        link->take_step(link);
        break;
    case LINK_OPEN:
        step_open(link);
        break;
    case LINK_FLUSHING:
    case LINK_LINGERING:
        step_finishing(link);
        break;
    case LINK_OPENING:
    case LINK_CLOSED:
        break;
    }
    limit_buffers(link);
}

void link_finish_within(struct link *link, unsigned patience_ms)
{
    if (is_ending(link))
        return;
    if (link->state < LINK_OPEN) {
        link_close(link);
        return;
    }
    link->state = LINK_FLUSHING;
    g_clear_pointer(&link->local_fd_poll, fd_poll_free);
    link_set_deadline(link, patience_ms);
    link_wake(link);
}

void link_finish(struct link *link)
{
    link_finish_within(link, FINISH_MS);
}

void link_refuse(struct link *link, const GError *reason)
{
    g_autofree char *message = g_utf8_make_valid(reason->message, -1);
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.status = error_status(reason);
    reply.message = message;
    link_send_reply(link, &reply);
    keep_reason(link, reason);
    link_finish(link);
}

void link_turn_away(struct link *link, const GError *reason)
{
    link->state = LINK_OPEN;
    start_watching(link);
    link_refuse(link, reason);
}

void link_send(struct link *link, const Waka__Frame *frame)
{
    if (link->state > LINK_OPEN)
        return;
    Waka__Frame stamped = *frame;
    Waka__Hello hello;
    if (frame->body_case == BODY(HELLO) && link->credentials) {
        hello = *frame->hello;
        hello.incarnation = credentials_incarnation(link->credentials);
        hello.newest_authority = root_id(roots_newest(credentials_roots(link->credentials)));
        stamped.hello = &hello;
    }
    buffered_socket_put_frame(&link->buffered, &stamped);
    link_wake(link);
}

void link_send_hello(struct link *link, Waka__Hello__Purpose purpose)
{
    Waka__Hello hello = WAKA__HELLO__INIT;
    hello.purpose = purpose;
    link_send_body(link, hello, &hello);
}

void link_send_request(struct link *link, const Waka__Request *request)
{
    link_send_body(link, request, (Waka__Request *)request);
}

void link_send_reply(struct link *link, const Waka__Reply *reply)
{
    link_send_body(link, reply, (Waka__Reply *)reply);
}

int link_hand_over(struct link *link, const Waka__Reply *reply)
{
    link_send_reply(link, reply);
    buffered_socket_write(&link->buffered, NULL);
    int fd = link_unsent_bytes(link) ? -1 : fcntl(link->buffered.fd, F_DUPFD_CLOEXEC, 0);
    link_close(link);
    return fd;
}

size_t link_unsent_bytes(const struct link *link)
{
    return buffer_size(&link->buffered.output);
}

void link_pause(struct link *link)
{
    link->paused = true;
}

void link_resume(struct link *link)
{
    if (link->paused)
        link_wake(link);
    link->paused = false;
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

const Waka__Caller *link_user(const struct link *link)
{
    return link->user;
}

const Waka__Token *link_token(const struct link *link)
{
    return link->token;
}

const char *link_name(const struct link *link)
{
    return link->name;
}

/* Not link_refuse(), which would tell a client that its requests in flight had no effect. It learns
 * the reason when it connects again. */
void links_review(void)
{
    for (GList *each = open_tls_links.head, *next; each; each = next) {
        struct link *link = each->data;
        next = each->next;
        g_autoptr(GError) error = NULL;
        if (credentials_check_peer(link->credentials, &link->peer, &error))
            continue;
        g_message("closed the connection with %s: %s", link->name, error->message);
        link_fail(link, error);
    }
}
