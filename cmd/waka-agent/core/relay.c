#include "cmd/waka-agent/core/relay.h"

#include "proto/message.h"

struct passage {
    uint64_t tag;
    void *client;
    uint64_t client_tag;
};

struct relay {
    const struct agent_io *io;
    GHashTable *passages; /* By tag. */
    uint64_t next_tag;
};

struct relay *relay_new(const struct agent_io *io)
{
    struct relay *relay = g_new(struct relay, 1);
    *relay = (struct relay){
        .io = io,
        .passages = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .next_tag = RELAY_FIRST_TAG,
    };
    return relay;
}

void relay_free(struct relay *relay)
{
    g_hash_table_unref(relay->passages);
    g_free(relay);
}

void relay_forward(struct relay *relay, void *client, const Waka__Caller *caller,
                   const Waka__Request *request)
{
    g_assert(caller); /* Without one, the request would be the node's own. */
    struct passage *passage = g_new(struct passage, 1);
    *passage = (struct passage){relay->next_tag++, client, request->tag};
    g_hash_table_insert(relay->passages, &passage->tag, passage);

    Waka__Request vouched = *request;
    vouched.tag = passage->tag;
    vouched.caller = (Waka__Caller *)caller;
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, request, &vouched);
    relay->io->send(relay->io->data, &frame);
}

void relay_refuse(const struct relay *relay, void *client, uint64_t tag, Waka__Status status,
                  const char *message)
{
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.tag = tag;
    reply.status = status;
    reply.message = (char *)message;
    relay->io->answer(relay->io->data, client, &reply);
}

void relay_answer(struct relay *relay, const Waka__Reply *reply)
{
    const struct passage *passage = g_hash_table_lookup(relay->passages, &reply->tag);
    if (!passage)
        return;
    Waka__Reply answer = *reply;
    answer.tag = passage->client_tag;
    relay->io->answer(relay->io->data, passage->client, &answer);
    g_hash_table_remove(relay->passages, &reply->tag);
}

static gboolean interrupt_passage(void *tag, void *value, void *relay)
{
    const struct passage *passage = value;
    relay_refuse(relay, passage->client, passage->client_tag, WAKA__STATUS__STATUS_INTERRUPTED,
                 "this host's agent lost its replica with the request under way");
    return TRUE;
}

void relay_interrupt(struct relay *relay)
{
    g_hash_table_foreach_remove(relay->passages, interrupt_passage, relay);
}

static gboolean is_of_client(void *tag, void *passage, void *client)
{
    return ((const struct passage *)passage)->client == client;
}

void relay_drop_client(struct relay *relay, const void *client)
{
    g_hash_table_foreach_remove(relay->passages, is_of_client, (void *)client);
}

bool relay_is_waiting(const struct relay *relay)
{
    return g_hash_table_size(relay->passages) > 0;
}
