/* Accepting connections, and keeping each until it is known who is at the other end. */
#include "proto/link/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "proto/auth/users.h"
#include "proto/base/idioms.h"
#include "proto/net/socket.h"

enum {
    GREETING_MS = 20000,
    ACCEPTS_PER_TURN = 64,
    HANDSHAKE_STEPS_PER_TURN = 4,
    REST_MS = 250,
    /* Every agent of a large cluster may come at once. */
    UNAUTHENTICATED_MAX = 16384,
    /* One part in this many of the descriptors is for the daemon's own files and connections. */
    RESERVE_DIVISOR = 8,
};

struct listener {
    int fd;
    struct fd_poll *fd_poll;
    uv_timer_t rest; /* After running out of descriptors. */
    GQueue unopened;
    GQueue handshakes; /* The links that wait for their next step of one, the newest last. */
    uv_idle_t *handshake_turn;
    const struct link_handler *handler;
    void *data;

    const struct credentials *credentials; /* Or, for a Unix socket: */
    char *path;
    Waka__Caller__Origin origin;
    char *host;
};

/* Accepted links whose peers have not been recognised, or have been turned away. Nobody can be held
 * to account for them, so when there are too many, the oldest makes room. */
static GQueue unauthenticated;

/* Takes a connection that has just been accepted, and returns the descriptor that it is to have.
 * If no room can be made for it, closes it and returns -1 with errno set.
 *
 * The kernel gives out the lowest free descriptor, so its number tells how many are in use. */
static int unauthenticated_admit(int fd)
{
    unsigned most = descriptors_max();
    if ((unsigned)fd < most - most / RESERVE_DIVISOR &&
        unauthenticated.length < UNAUTHENTICATED_MAX)
        return fd;
    int lower_fd = -1;
    if (unauthenticated.length) {
        link_close(g_queue_peek_head(&unauthenticated));
        lower_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    close(fd);
    errno = EMFILE;
    return lower_fd;
}

static bool has_given_up(const struct link *link)
{
    return !link->buffered.tls && link_peer_has_left(link);
}

/* A step of a TLS handshake takes about a millisecond, and a dead replica's thousands of agents
 * arrive together. So a turn of the loop takes only a few steps, and Raft's heartbeats get through.
 * The newest goes first: that finishes handshakes before it begins more, and lets in a peer or a
 * user who comes after the crowd. */
static void take_handshake_steps(uv_idle_t *turn)
{
    struct listener *listener = turn->data;
    for (int i = 0; i < HANDSHAKE_STEPS_PER_TURN && listener->handshakes.head; i++) {
        struct link *link = listener->handshakes.tail->data;
        queue_place_leave(&link->in_handshake_queue);
        if (has_given_up(link))
            link_close(link);
        else
            link_shake_hands(link);
    }
    if (!listener->handshakes.head)
        uv_idle_stop(turn);
}

static void await_turn(struct link *link)
{
    if (link->in_handshake_queue.queue)
        return;
    fd_poll_for(link->fd_poll, 0);
    queue_place_append(&link->in_handshake_queue, &link->listener->handshakes, link);
    uv_idle_start(link->listener->handshake_turn, take_handshake_steps);
}

static void *look_up_user(const void *question, GError **error)
{
    const struct ucred *peer = question;
    return (void *)user_by_id(peer->uid, peer->gid, error);
}

static void on_user_found(void *answer, const GError *error, void *data)
{
    struct link *link = data;
    scoped_message const Waka__Caller *user = answer;
    link->blocking_call = NULL;
    if (!user) {
        link_turn_away(link, error);
        return;
    }
    Waka__Caller caller = *user;
    caller.origin = link->listener->origin;
    caller.host = link->listener->host;
    link->user = message_copy(&caller);
    g_free(link->name);
    link->name = g_strdup_printf("user %s", user->user);
    g_autoptr(GError) excess = NULL;
    if (link_join_limits(link, &excess))
        link_open(link);
    else
        link_turn_away(link, excess);
}

static const struct blocking_call_kind finding_user = {look_up_user, on_user_found,
                                                       (GDestroyNotify)message_unref};

static void identify_user(struct link *link)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(link->buffered.fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
        link_close(link);
        return;
    }
    link->blocking_call =
        blocking_call_start(link_loop(link), &finding_user, g_memdup2(&peer, size), link);
}

static void adopt(struct listener *listener, int fd)
{
    char *name = listener->path ? g_strdup("a local user") : socket_peer_address(fd);
    struct link *link = link_new(listener->rest.loop, name);
    link->buffered.fd = fd;
    link->credentials = listener->credentials;
    link->accepted = true;
    link->listener = listener;
    link->handler_once_open = listener->handler;
    link->data = listener->data;
    queue_place_append(&link->among_unopened, &listener->unopened, link);
    queue_place_append(&link->among_unauthenticated, &unauthenticated, link);
    link_set_deadline(link, GREETING_MS);
    if (listener->path) {
        identify_user(link);
    } else {
        socket_tune_tcp(fd);
        link_start_tls(link, await_turn);
    }
}

static void on_rested(uv_timer_t *timer)
{
    struct listener *listener = timer->data;
    fd_poll_for(listener->fd_poll, UV_READABLE);
}

static void on_ready(int events, void *data)
{
    struct listener *listener = data;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd >= 0 && (fd = unauthenticated_admit(fd)) >= 0) {
            adopt(listener, fd);
        } else if (errno == EAGAIN || errno == ECONNABORTED) {
            return;
        } else {
            g_message("cannot accept a connection: %s", g_strerror(errno));
            fd_poll_for(listener->fd_poll, 0);
            uv_timer_start(&listener->rest, on_rested, REST_MS, 0);
            return;
        }
    }
}

static struct listener *listener_new(uv_loop_t *loop, int fd, const struct link_handler *handler,
                                     void *data)
{
    struct listener *listener = g_new(struct listener, 1);
    *listener = (struct listener){.fd = fd,
                                  .fd_poll = fd_poll_new(loop, fd, on_ready, listener),
                                  .handshake_turn = new_struct(uv_idle_t, .data = listener),
                                  .handler = handler,
                                  .data = data};
    uv_idle_init(loop, listener->handshake_turn);
    uv_timer_init(loop, &listener->rest);
    listener->rest.data = listener;
    fd_poll_for(listener->fd_poll, UV_READABLE);
    return listener;
}

struct listener *link_listen_unix(uv_loop_t *loop, const char *path, Waka__Caller__Origin origin,
                                  const char *host, const struct link_handler *handler, void *data,
                                  GError **error)
{
    int fd = socket_listen_unix(path, error);
    if (fd < 0)
        return NULL;
    struct listener *listener = listener_new(loop, fd, handler, data);
    listener->path = g_strdup(path);
    listener->origin = origin;
    listener->host = g_strdup(host);
    return listener;
}

struct listener *link_listen_tls(uv_loop_t *loop, const char *address,
                                 const struct credentials *credentials,
                                 const struct link_handler *handler, void *data, GError **error)
{
    int fd = socket_listen_tcp(address, error);
    if (fd < 0)
        return NULL;
    struct listener *listener = listener_new(loop, fd, handler, data);
    listener->credentials = credentials;
    return listener;
}

unsigned listener_port(const struct listener *listener)
{
    struct sockaddr_in6 address = {0}; /* Both families keep the port in the same place. */
    getsockname(listener->fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin6_port);
}

static void on_closed(uv_handle_t *handle)
{
    struct listener *listener = handle->data;
    g_free(listener->path);
    g_free(listener->host);
    g_free(listener);
}

void listener_close(struct listener *listener)
{
    if (!listener)
        return;
    while (listener->unopened.length)
        link_close(g_queue_peek_head(&listener->unopened));
    if (listener->path)
        unlink(listener->path);
    uv_close((uv_handle_t *)listener->handshake_turn, (uv_close_cb)g_free);
    fd_poll_free(listener->fd_poll);
    close(listener->fd);
    uv_close((uv_handle_t *)&listener->rest, on_closed);
}
