#include "cmd/waka-agent/user_socket.h"

#include "cmd/lib/daemon/client_session.h"
#include "proto/base/idioms.h"

struct user_socket {
    const struct credentials *credentials;
    const struct identity *host;
    struct agent *agent;
    void (*told)(void *data);
    void *data;
    struct listener *listener;
    GHashTable *links;
    GHashTable *reply_routes;
};

void user_socket_answer(struct user_socket *user_socket, void *reply_route,
                        const Waka__Reply *reply)
{
    g_hash_table_steal(user_socket->reply_routes, reply_route);
    reply_route_send(reply_route, reply);
}

static bool take_frame(struct client_session *client, const Waka__Frame *frame, GError **error)
{
    const struct user_socket *user_socket = client->owner;
    if (!client->admitted)
        return client->admitted = link_admit(client->link, frame, error);
    if (frame->body_case != WAKA__FRAME__BODY_REQUEST)
        return fail(error, INVALID, "only requests may follow the Hello");
    if (!user_socket->host->vouches)
        return fail(error, DENIED, "the certificate of %s does not let it vouch for users",
                    user_socket->host->name);

    struct reply_route *reply_route = reply_route_new(client, frame);
    g_hash_table_add(user_socket->reply_routes, reply_route);
    agent_forward(user_socket->agent, reply_route, link_user(client->link), frame->request);
    user_socket->told(user_socket->data);
    return true;
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *client)
{
    g_autoptr(GError) error = NULL;
    if (!take_frame(client, frame, &error))
        link_refuse(link, error);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct client_session *client = data;
    g_hash_table_remove(((struct user_socket *)client->owner)->links, link);
    client_session_end(client);
}

static void on_opened(struct link *link, void *data)
{
    static const struct link_handler handler = {.frame = on_frame, .closed = on_closed};
    struct user_socket *user_socket = data;
    g_hash_table_add(user_socket->links, link);
    link_set_handler(link, &handler,
                     client_session_new(link, user_socket->credentials, user_socket));
}

struct user_socket *user_socket_listen(uv_loop_t *loop, const char *path,
                                       const struct credentials *credentials, struct agent *agent,
                                       void (*told)(void *data), void *data, GError **error)
{
    static const struct link_handler handler = {.opened = on_opened};
    const struct identity *host = credentials_identity(credentials);
    struct user_socket *user_socket =
        new_struct(struct user_socket, .credentials = credentials, .host = host, .agent = agent,
                   .told = told, .data = data, .links = g_hash_table_new(NULL, NULL),
                   .reply_routes = g_hash_table_new_full(NULL, NULL, reply_route_free, NULL));
    user_socket->listener = link_listen_unix(loop, path, WAKA__CALLER__ORIGIN__ORIGIN_AGENT_HOST,
                                             host->name, &handler, user_socket, error);
    if (!user_socket->listener)
        g_clear_pointer(&user_socket, user_socket_free);
    return user_socket;
}

static void close_client(void *link, void *unused_value, void *unused_data)
{
    link_close(link);
}

void user_socket_close(struct user_socket *user_socket)
{
    if (!user_socket)
        return;
    g_clear_pointer(&user_socket->listener, listener_close);
    g_hash_table_foreach(user_socket->links, close_client, NULL);
}

void user_socket_free(struct user_socket *user_socket)
{
    if (!user_socket)
        return;
    g_hash_table_unref(user_socket->reply_routes);
    g_hash_table_unref(user_socket->links);
    g_free(user_socket);
}
