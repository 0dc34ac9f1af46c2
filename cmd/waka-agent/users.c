#include "cmd/waka-agent/users.h"

#include "proto/gateway.h"

struct users {
    const struct credentials *credentials;
    const struct identity *host;
    struct agent *agent;
    void (*told)(void *data);
    void *data;
    struct listener *listener;
    GHashTable *clients;
    GHashTable *slips;
};

/* It outlives its link for as long as it has requests to be answered. They go on counting against
 * their user, who could otherwise connect anew and fill the link that carries the heartbeats. */
struct client {
    struct users *users;
    struct link *link;
    bool admitted;
    unsigned unanswered;
};

/* What an answer needs to find its way back. */
struct slip {
    struct client *client;
    struct debt *debt;
};

static void free_if_done(struct client *client)
{
    if (!client->link && !client->unanswered)
        g_hash_table_remove(client->users->clients, client);
}

static void free_slip(void *data)
{
    g_autofree struct slip *slip = data;
    debt_settle(slip->debt, slip->client->link);
    slip->client->unanswered--;
    free_if_done(slip->client);
}

void users_answer(void *slip, const Waka__Reply *reply)
{
    const struct client *client = ((struct slip *)slip)->client;
    if (client->link)
        gateway_reply(client->link, reply, client->users->credentials);
    g_hash_table_remove(client->users->slips, slip);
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

    struct slip *slip = g_new(struct slip, 1);
    *slip = (struct slip){client, link_incur(client->link, frame)};
    client->unanswered++;
    g_hash_table_add(users->slips, slip);
    agent_forward(users->agent, slip, link_user(client->link), frame->request);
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
    client->link = NULL;
    free_if_done(client);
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
                            .clients = g_hash_table_new_full(NULL, NULL, g_free, NULL),
                            .slips = g_hash_table_new_full(NULL, NULL, free_slip, NULL)};
    users->listener = link_listen_unix(loop, path, WAKA__CALLER__ORIGIN__ORIGIN_AGENT_HOST,
                                       host->name, &handler, users, error);
    if (!users->listener)
        g_clear_pointer(&users, users_free);
    return users;
}

static void close_client(void *client, void *unused_value, void *unused_data)
{
    struct link *link = ((struct client *)client)->link;
    if (link)
        link_close(link);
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
    g_hash_table_unref(users->slips);
    g_hash_table_unref(users->clients);
    g_free(users);
}
