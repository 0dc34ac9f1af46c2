#include "cmd/wakad/server/channel.h"

struct channel {
    struct link *link;
    bool opened;
    GQueue unsent;
    GHashTable *ticket_of_tag;
    size_t last_tag;
    void (*ended)(void *data, struct channel *channel, GQueue *unsent);
    void *data;
};

void channel_send(struct channel *channel, struct ticket *ticket)
{
    if (!channel->opened) {
        g_queue_push_tail(&channel->unsent, ticket);
        return;
    }
    Waka__Request request = *ticket->request;
    request.tag = ++channel->last_tag;
    request.caller = (Waka__Caller *)ticket->caller;
    g_hash_table_insert(channel->ticket_of_tag, GSIZE_TO_POINTER(request.tag), ticket);
    link_send_request(channel->link, &request);
}

static void on_opened(struct link *link, void *data)
{
    struct channel *channel = data;
    channel->opened = true;
    for (struct ticket *ticket; (ticket = g_queue_pop_head(&channel->unsent));)
        channel_send(channel, ticket);
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *data)
{
    struct channel *channel = data;
    void *ticket;
    if (frame->body_case == WAKA__FRAME__BODY_REPLY &&
        g_hash_table_steal_extended(channel->ticket_of_tag, GSIZE_TO_POINTER(frame->reply->tag),
                                    NULL, &ticket))
        ticket_answer(ticket, frame->reply);
    else
        link_close(link);
}

static void interrupt(void *ticket)
{
    ticket_refuse(ticket, WAKA__STATUS__STATUS_INTERRUPTED,
                  "the leader was lost before it answered");
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct channel *channel = data;
    g_hash_table_unref(channel->ticket_of_tag);
    channel->ended(channel->data, channel, &channel->unsent);
    g_assert(g_queue_is_empty(&channel->unsent));
    g_free(channel);
}

struct channel *channel_open(uv_loop_t *loop, const struct credentials *credentials,
                             uint64_t replica_id, const char *address,
                             void (*ended)(void *data, struct channel *channel, GQueue *unsent),
                             void *data)
{
    static const struct link_handler handler = {on_opened, on_frame, on_closed};
    struct channel *channel = g_new0(struct channel, 1);
    channel->ticket_of_tag = g_hash_table_new_full(NULL, NULL, NULL, interrupt);
    channel->ended = ended;
    channel->data = data;
    channel->link = link_connect(loop, address, credentials, replica_id, &handler, channel);
    link_send_hello(channel->link, WAKA__HELLO__PURPOSE__PURPOSE_REQUESTS);
    return channel;
}

void channel_close(struct channel *channel)
{
    link_close(channel->link);
}
