#include "cmd/wakad/sessions.h"

#include "cmd/lib/daemon/client_session.h"
#include "proto/base/idioms.h"
#include "proto/link/stream_tunnel.h"

/* An idle client does not notice that we are leaving, and must not hold up a restart. */
enum {
    CLOSE_MS_MAX = 100
};

/* Every agent is sent the whole list, which has a row for each node that was ever removed. */
enum {
    REVOCATIONS_PER_FLUSH_MAX = 20000
};

enum {
    WANTS_ADDRESSES = 1,
    WANTS_REVOCATIONS = 2
};

struct sessions {
    const struct credentials *credentials;
    struct listener *users;
    struct listener *network;
    GHashTable *links; /* For each, the news that it wants. */
    GHashTable *owed;  /* A set of the links that have not had the latest revocations. */
    const Waka__Addresses *addresses;
    const Waka__Revocations *revoked_replicas, *revoked_all;
    struct agents *agents;
    struct session_hooks hooks;
};

static const Waka__Caller *caller_of(const struct session_hooks *hooks, const struct link *link,
                                     const Waka__Request *request, GError **error)
{
    const struct identity *peer = link_peer(link);
    bool is_for_user = request->caller && request->caller->origin != ORIGIN(NODE);
    return is_for_user && peer->role == ROLE_NODE && !peer->vouches
               ? hooks->job_owner(hooks->data, peer->name, request->caller, error)
               : link_caller(link, request, error);
}

static void take_request(struct client_session *session, const Waka__Frame *frame)
{
    const struct session_hooks *hooks = &((struct sessions *)session->owner)->hooks;
    g_autoptr(GError) error = NULL;
    scoped_message const Waka__Caller *caller =
        caller_of(hooks, session->link, frame->request, &error);
    struct pending_request *pending =
        pending_new(frame, caller, reply_route_send, reply_route_new(session, frame));
    pending->is_abandoned = reply_route_is_abandoned;
    pending->forwarder_id = link_peer(session->link)->replica_id;
    if (caller)
        hooks->request(hooks->data, pending);
    else
        pending_refuse(pending, error_status(error), error->message);
}

static void send_addresses(void *link, void *wants, void *addresses)
{
    if (GPOINTER_TO_INT(wants) & WANTS_ADDRESSES && addresses)
        link_send_body(link, addresses, addresses);
}

void sessions_announce(struct sessions *sessions, const Waka__Addresses *addresses)
{
    if (sessions->addresses && message_equal(sessions->addresses, addresses))
        return;
    message_unref(sessions->addresses);
    sessions->addresses = message_copy(addresses);
    g_hash_table_foreach(sessions->links, send_addresses, (void *)addresses);
}

/* Returns the number of rows. */
static size_t send_revocations(const struct sessions *sessions, struct link *link)
{
    const Waka__Revocations *list =
        link_peer(link)->role == ROLE_NONE ? sessions->revoked_replicas : sessions->revoked_all;
    link_send_body(link, revocations, (Waka__Revocations *)list);
    return list->n_revocations;
}

static void owe_revocations(void *link, void *wants, void *owed)
{
    if (GPOINTER_TO_INT(wants) & WANTS_REVOCATIONS)
        g_hash_table_add(owed, link);
}

void sessions_announce_revocations(struct sessions *sessions, const Waka__Revocations *replicas,
                                   const Waka__Revocations *all)
{
    message_unref(sessions->revoked_replicas);
    message_unref(sessions->revoked_all);
    sessions->revoked_replicas = message_copy(replicas);
    sessions->revoked_all = message_copy(all);
    g_hash_table_foreach(sessions->links, owe_revocations, sessions->owed);
}

bool sessions_flush(struct sessions *sessions)
{
    GHashTableIter owed;
    g_hash_table_iter_init(&owed, sessions->owed);
    size_t rows = 0;
    for (void *link;
         rows < REVOCATIONS_PER_FLUSH_MAX && g_hash_table_iter_next(&owed, &link, NULL);) {
        rows += 1 + send_revocations(sessions, link);
        g_hash_table_iter_remove(&owed);
    }
    return g_hash_table_size(sessions->owed) == 0;
}

static bool take_hello(struct client_session *session, const Waka__Frame *frame, GError **error)
{
    struct sessions *sessions = session->owner;
    const struct session_hooks *hooks = &sessions->hooks;
    if (!link_admit(session->link, frame, error) ||
        !hooks->trusts(hooks->data, session->link, error))
        return false;
    session->admitted = true;
    void *wants = GINT_TO_POINTER((frame->hello->wants_addresses ? WANTS_ADDRESSES : 0) |
                                  (frame->hello->wants_revocations ? WANTS_REVOCATIONS : 0));
    g_hash_table_insert(sessions->links, session->link, wants);
    send_addresses(session->link, wants, (void *)sessions->addresses);
    if (frame->hello->wants_revocations)
        send_revocations(sessions, session->link);
    if (frame->hello->purpose != HELLO(RAFT))
        return true;

    int descriptor = link_relay(session->link, error);
    if (descriptor < 0)
        return false;
    hooks->raft_stream(hooks->data, link_peer(session->link)->replica_id, frame->hello->address,
                       descriptor);
    return true;
}

static bool take_frame(struct client_session *session, const Waka__Frame *frame, GError **error)
{
    if (!session->admitted)
        return take_hello(session, frame, error);
    if (!link_check_frame(session->link, frame, error))
        return false;
    if (frame->body_case == BODY(REQUEST)) {
        take_request(session, frame);
        return true;
    }
    if (frame->body_case != BODY(WATCH))
        return fail(error, INVALID, "after the Hello, a frame must hold a request");
    if (link_peer(session->link)->role != ROLE_NODE)
        return fail(error, DENIED, "only a node's agent may watch for orders");
    agents_add(((struct sessions *)session->owner)->agents, session->link, frame->watch);
    return true;
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *session)
{
    g_autoptr(GError) error = NULL;
    if (!take_frame(session, frame, &error))
        link_refuse(link, error);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct client_session *session = data;
    struct sessions *sessions = session->owner;
    struct pending_request *disconnection = agents_remove(sessions->agents, link);
    if (disconnection)
        sessions->hooks.request(sessions->hooks.data, disconnection);
    g_hash_table_remove(sessions->links, link);
    g_hash_table_remove(sessions->owed, link);
    client_session_end(session);
}

static void on_accepted(struct link *link, void *data)
{
    static const struct link_handler handler = {.frame = on_frame, .closed = on_closed};
    struct sessions *sessions = data;
    g_hash_table_insert(sessions->links, link, NULL);
    link_set_handler(link, &handler, client_session_new(link, sessions->credentials, sessions));
}

struct sessions *sessions_listen(uv_loop_t *loop, const struct replica_settings *settings,
                                 const struct credentials *credentials, struct agents *agents,
                                 struct session_hooks hooks, GError **error)
{
    static const struct link_handler handler = {.opened = on_accepted};
    struct sessions *sessions = new_struct(
        struct sessions, .credentials = credentials, .links = g_hash_table_new(NULL, NULL),
        .owed = g_hash_table_new(NULL, NULL), .agents = agents, .hooks = hooks);
    sessions->network =
        link_listen_tls(loop, settings->listen, credentials, &handler, sessions, error);
    if (sessions->network)
        sessions->users =
            link_listen_unix(loop, settings->socket, ORIGIN(REPLICA_HOST),
                             credentials_identity(credentials)->name, &handler, sessions, error);
    if (sessions->users)
        return sessions;
    sessions_close(sessions);
    sessions_free(sessions);
    return NULL;
}

/* Not link_refuse(), which would tell the client that its requests in flight had no effect. It
 * learns the reason when it connects again. */
static void review(void *link, void *value, void *data)
{
    const struct session_hooks *hooks = data;
    g_autoptr(GError) error = NULL;
    if (hooks->trusts(hooks->data, link, &error))
        return;
    g_message("closed the connection from %s: %s", link_name(link), error->message);
    link_close(link);
}

void sessions_review(struct sessions *sessions)
{
    g_hash_table_foreach(sessions->links, review, &sessions->hooks);
}

GList *sessions_links(const struct sessions *sessions)
{
    return g_hash_table_get_keys(sessions->links);
}

static void finish(void *link, void *value, void *unused)
{
    link_finish_within(link, CLOSE_MS_MAX);
}

void sessions_close(struct sessions *sessions)
{
    agents_dismiss_all(sessions->agents);
    g_clear_pointer(&sessions->users, listener_close);
    g_clear_pointer(&sessions->network, listener_close);
    g_hash_table_foreach(sessions->links, finish, NULL);
    stream_tunnels_close();
}

void sessions_free(struct sessions *sessions)
{
    g_hash_table_unref(sessions->links);
    g_hash_table_unref(sessions->owed);
    message_unref(sessions->revoked_replicas);
    message_unref(sessions->revoked_all);
    message_unref(sessions->addresses);
    g_free(sessions);
}
