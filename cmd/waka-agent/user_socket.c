#include "cmd/waka-agent/user_socket.h"

#include "proto/link/stream_proxy.h"

struct user_socket {
    const struct credentials *credentials;
    const struct identity *host;
    struct agent *agent;
    void (*told)(void *data);
    void *data;
    struct listener *listener;
    GHashTable *clients;
    GHashTable *reply_routes;
};

/* It outlives its link for as long as it has requests to be answered. They go on counting against
 * their user, who could otherwise connect anew and fill the link that carries the heartbeats. */
struct client {
    struct user_socket *user_socket;
    struct link *link;
    bool admitted;
    unsigned unanswered;
};

/* What an answer needs to find its way back. */
struct reply_route {
    struct client *client;
    struct request_charge *charge;
};

static void free_if_done(struct client *client)
{
    if (!client->link && !client->unanswered)
        g_hash_table_remove(client->user_socket->clients, client);
}

static void free_reply_route(void *data)
{
    g_autofree struct reply_route *reply_route = data;
    charge_settle(reply_route->charge, reply_route->client->link);
    reply_route->client->unanswered--;
    free_if_done(reply_route->client);
}

void user_socket_answer(void *reply_route, const Waka__Reply *reply)
{
    const struct client *client = ((struct reply_route *)reply_route)->client;
    if (client->link)
        stream_proxy_reply(client->link, reply, client->user_socket->credentials);
    g_hash_table_remove(client->user_socket->reply_routes, reply_route);
}

static bool take_frame(struct client *client, const Waka__Frame *frame, GError **error)
{
    const struct user_socket *user_socket = client->user_socket;
    if (!client->admitted)
        return client->admitted = link_admit(client->link, frame, error);
    if (frame->body_case != WAKA__FRAME__BODY_REQUEST)
        return fail(error, INVALID, "only requests may follow the Hello");
    if (!user_socket->host->vouches)
        return fail(error, DENIED, "the certificate of %s does not let it vouch for users",
                    user_socket->host->name);

    struct reply_route *reply_route = g_new(struct reply_route, 1);
    *reply_route = (struct reply_route){client, link_charge(client->link, frame)};
    client->unanswered++;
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
    struct client *client = data;
    client->link = NULL;
    free_if_done(client);
}

static void on_opened(struct link *link, void *data)
{
    static const struct link_handler handler = {.frame = on_frame, .closed = on_closed};
    struct user_socket *user_socket = data;
    struct client *client = g_new(struct client, 1);
    *client = (struct client){.user_socket = user_socket, .link = link};
    g_hash_table_add(user_socket->clients, client);
    link_set_handler(link, &handler, client);
}

struct user_socket *user_socket_listen(uv_loop_t *loop, const char *path,
                                       const struct credentials *credentials, struct agent *agent,
                                       void (*told)(void *data), void *data, GError **error)
{
    static const struct link_handler handler = {.opened = on_opened};
    const struct identity *host = credentials_identity(credentials);
    struct user_socket *user_socket = g_new(struct user_socket, 1);
    *user_socket = (struct user_socket){
        .credentials = credentials,
        .host = host,
        .agent = agent,
        .told = told,
        .data = data,
        .clients = g_hash_table_new_full(NULL, NULL, g_free, NULL),
        .reply_routes = g_hash_table_new_full(NULL, NULL, free_reply_route, NULL)};
    user_socket->listener = link_listen_unix(loop, path, WAKA__CALLER__ORIGIN__ORIGIN_AGENT_HOST,
                                             host->name, &handler, user_socket, error);
    if (!user_socket->listener)
        g_clear_pointer(&user_socket, user_socket_free);
    return user_socket;
}

static void close_client(void *client, void *unused_value, void *unused_data)
{
    struct link *link = ((struct client *)client)->link;
    if (link)
        link_close(link);
}

void user_socket_close(struct user_socket *user_socket)
{
    if (!user_socket)
        return;
    g_clear_pointer(&user_socket->listener, listener_close);
    g_hash_table_foreach(user_socket->clients, close_client, NULL);
}

void user_socket_free(struct user_socket *user_socket)
{
    if (!user_socket)
        return;
    g_hash_table_unref(user_socket->reply_routes);
    g_hash_table_unref(user_socket->clients);
    g_free(user_socket);
}
