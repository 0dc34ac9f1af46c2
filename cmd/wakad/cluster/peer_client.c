#include "cmd/wakad/cluster/peer_client.h"

#include "proto/base/idioms.h"

struct peer_client {
    struct link *link;
    bool opened;
    GQueue unsent;
    GHashTable *pending_of_tag;
    size_t last_tag;
    void (*ended)(void *data, struct peer_client *client, GQueue *unsent);
    void *data;
};

void peer_client_send(struct peer_client *client, struct pending_request *pending)
{
    if (!client->opened) {
        g_queue_push_tail(&client->unsent, pending);
        return;
    }
    Waka__Request request = *pending->request;
    request.tag = ++client->last_tag;
    request.caller = (Waka__Caller *)pending->caller;
    g_hash_table_insert(client->pending_of_tag, GSIZE_TO_POINTER(request.tag), pending);
    link_send_request(client->link, &request);
}

static void on_opened(struct link *link, void *data)
{
    struct peer_client *client = data;
    client->opened = true;
    for (struct pending_request *pending; (pending = g_queue_pop_head(&client->unsent));)
        peer_client_send(client, pending);
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *data)
{
    struct peer_client *client = data;
    void *pending;
    if (frame->body_case == BODY(REPLY) &&
        g_hash_table_steal_extended(client->pending_of_tag, GSIZE_TO_POINTER(frame->reply->tag),
                                    NULL, &pending))
        pending_answer(pending, frame->reply);
    else
        link_close(link);
}

static void interrupt(void *pending)
{
    pending_refuse(pending, WAKA__STATUS__STATUS_INTERRUPTED,
                   "the leader was lost before it answered");
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct peer_client *client = data;
    g_hash_table_unref(client->pending_of_tag);
    client->ended(client->data, client, &client->unsent);
    g_assert(g_queue_is_empty(&client->unsent));
    g_free(client);
}

struct peer_client *
peer_client_open(uv_loop_t *loop, const struct credentials *credentials, uint64_t replica_id,
                 const char *address,
                 void (*ended)(void *data, struct peer_client *client, GQueue *unsent), void *data)
{
    static const struct link_handler handler = {on_opened, on_frame, on_closed};
    struct peer_client *client = new_struct(struct peer_client, .ended = ended, .data = data);
    client->pending_of_tag = g_hash_table_new_full(NULL, NULL, NULL, interrupt);
    client->link = link_connect(loop, address, credentials, replica_id, &handler, client);
    link_send_hello(client->link, HELLO(REQUESTS));
    return client;
}

void peer_client_close(struct peer_client *client)
{
    link_close(client->link);
}
