#include "cmd/waka-agent/users.h"

#include "proto/gateway.h"

/* Users share the connection that carries the node's heartbeats, so each gets only so much of it.
 * Past this many unanswered requests, a client is not read from. */
enum {
    UNANSWERED_MAX = 256
};

struct users {
    const struct credentials *credentials;
    const struct identity *host;
    struct agent *agent;
    void (*told)(void *data);
    void *data;
    struct listener *listener;
    GHashTable *clients;
};

struct client {
    struct users *users;
    struct link *link;
    bool admitted;
    unsigned unanswered;
};

void users_answer(void *data, const Waka__Reply *reply)
{
    struct client *client = data;
    gateway_reply(client->link, reply, client->users->credentials);
    if (client->unanswered-- == UNANSWERED_MAX)
        link_resume(client->link);
}

static bool take_frame(struct client *client, const Waka__Frame *frame, GError **error)
{
    const struct users *users = client->users;
    if (!client->admitted)
        return client->admitted = link_admit(client->link, frame, error);
    if (frame->body_case != WAKA__FRAME__BODY_REQUEST)
        return fail(error, INVALID, "only requests may follow the Hello");
    if (!users->host->vouches)
        return fail(error, DENIED, "the certificate of %s does not let it vouch for users",
                    users->host->name);

    if (++client->unanswered == UNANSWERED_MAX)
        link_pause(client->link);
    agent_forward(users->agent, client, link_user(client->link), frame->request);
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
    struct client *client = data;
    if (client->unanswered)
        agent_client_gone(client->users->agent, client);
    g_hash_table_remove(client->users->clients, client);
}

static void on_opened(struct link *link, void *data)
{
    static const struct link_handler handler = {.frame = on_frame, .closed = on_closed};
    struct users *users = data;
    struct client *client = g_new(struct client, 1);
    *client = (struct client){.users = users, .link = link};
    g_hash_table_add(users->clients, client);
    link_set_handler(link, &handler, client);
}

struct users *users_listen(uv_loop_t *loop, const char *path, const struct credentials *credentials,
                           struct agent *agent, void (*told)(void *data), void *data,
                           GError **error)
{
    static const struct link_handler handler = {.opened = on_opened};
    const struct identity *host = credentials_identity(credentials);
    struct users *users = g_new(struct users, 1);
    *users = (struct users){.credentials = credentials,
                            .host = host,
                            .agent = agent,
                            .told = told,
                            .data = data,
                            .clients = g_hash_table_new_full(NULL, NULL, g_free, NULL)};
    users->listener = link_listen_unix(loop, path, WAKA__CALLER__ORIGIN__ORIGIN_AGENT_HOST,
                                       host->name, &handler, users, error);
    if (!users->listener)
        g_clear_pointer(&users, users_free);
    return users;
}

static void close_client(void *client, void *unused_value, void *unused_data)
{
    link_close(((struct client *)client)->link);
}

void users_close(struct users *users)
{
    if (!users)
        return;
    g_clear_pointer(&users->listener, listener_close);
    g_hash_table_foreach(users->clients, close_client, NULL);
}

void users_free(struct users *users)
{
    if (!users)
        return;
    g_hash_table_unref(users->clients);
    g_free(users);
}
