#include "cmd/waka-agent/user_socket.h"

#include "cmd/lib/daemon/client_session.h"
#include "proto/base/idioms.h"

struct user_socket {
    const struct credentials *credentials;
    struct agent *agent;
    const struct step_passages *passages;
    void (*told)(void *data);
    void *data;
    struct listener *listener;
    GHashTable *links;
    GHashTable *reply_routes;
};

void user_socket_answer(struct user_socket *users, void *route, const Waka__Reply *reply)
{
    g_hash_table_steal(users->reply_routes, route);
    reply_route_send(route, reply);
}

static bool take_frame(struct client_session *client, const Waka__Frame *frame, GError **error)
{
    const struct user_socket *users = client->owner;
    if (!client->admitted)
        return client->admitted = link_admit(client->link, frame, error);
    if (frame->body_case != BODY(REQUEST))
        return fail(error, INVALID, "only requests may follow the Hello");

    if (users->passages && step_passages_grant(users->passages, client->link, frame->request))
        return true;
    struct reply_route *route = reply_route_new(client, frame);
    g_hash_table_add(users->reply_routes, route);
    agent_forward(users->agent, route, link_user(client->link), frame->request);
    users->told(users->data);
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
    struct user_socket *users = data;
    g_hash_table_add(users->links, link);
    link_set_handler(link, &handler, client_session_new(link, users->credentials, users));
}

struct user_socket *user_socket_listen(uv_loop_t *loop, const char *path,
                                       const struct credentials *credentials, struct agent *agent,
                                       const struct step_passages *passages,
                                       void (*told)(void *data), void *data, GError **error)
{
    static const struct link_handler handler = {.opened = on_opened};
    const struct identity *host = credentials_identity(credentials);
    struct user_socket *users = new_struct(
        struct user_socket, .credentials = credentials, .agent = agent, .passages = passages,
        .told = told, .data = data, .links = g_hash_table_new(NULL, NULL),
        .reply_routes = g_hash_table_new_full(NULL, NULL, reply_route_free, NULL));
    users->listener =
        link_listen_unix(loop, path, ORIGIN(AGENT_HOST), host->name, &handler, users, error);
    if (!users->listener)
        g_clear_pointer(&users, user_socket_free);
    return users;
}

static void close_client(void *link, void *unused_value, void *unused_data)
{
    link_close(link);
}

void user_socket_close(struct user_socket *users)
{
    if (!users)
        return;
    g_clear_pointer(&users->listener, listener_close);
    g_hash_table_foreach(users->links, close_client, NULL);
}

void user_socket_free(struct user_socket *users)
{
    if (!users)
        return;
    g_hash_table_unref(users->reply_routes);
    g_hash_table_unref(users->links);
    g_free(users);
}
