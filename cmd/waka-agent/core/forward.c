#include "cmd/waka-agent/core/forward.h"

#include "proto/base/idioms.h"

struct forwarded {
    uint64_t tag;
    void *client;
    uint64_t client_tag;
};

struct forward {
    const struct agent_io *io;
    GHashTable *passages; /* By tag. */
    uint64_t next_tag;
};

struct forward *forward_new(const struct agent_io *io)
{
    return new_struct(struct forward, .io = io,
                      .passages = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
                      .next_tag = FORWARD_FIRST_TAG);
}

void forward_free(struct forward *forward)
{
    g_hash_table_unref(forward->passages);
    g_free(forward);
}

void forward_forward(struct forward *forward, void *client, const Waka__Caller *caller,
                     const Waka__Request *request)
{
    g_assert(caller); /* Without one, the request would be the node's own. */
    struct forwarded *forwarded =
        new_struct(struct forwarded, forward->next_tag++, client, request->tag);
    g_hash_table_insert(forward->passages, &forwarded->tag, forwarded);

    Waka__Request vouched = *request;
    vouched.tag = forwarded->tag;
    vouched.caller = (Waka__Caller *)caller;
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, request, &vouched);
    forward->io->send(forward->io->data, &frame);
}

void forward_refuse(const struct forward *forward, void *client, uint64_t tag, Waka__Status status,
                    const char *message)
{
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.tag = tag;
    reply.status = status;
    reply.message = (char *)message;
    forward->io->answer(forward->io->data, client, &reply);
}

void forward_answer(struct forward *forward, const Waka__Reply *reply)
{
    const struct forwarded *forwarded = g_hash_table_lookup(forward->passages, &reply->tag);
    if (!forwarded)
        return;
    Waka__Reply answer = *reply;
    answer.tag = forwarded->client_tag;
    forward->io->answer(forward->io->data, forwarded->client, &answer);
    g_hash_table_remove(forward->passages, &reply->tag);
}

static gboolean interrupt_forwarded(void *tag, void *value, void *forward)
{
    const struct forwarded *forwarded = value;
    forward_refuse(forward, forwarded->client, forwarded->client_tag,
                   WAKA__STATUS__STATUS_INTERRUPTED,
                   "this host's agent lost its replica with the request under way");
    return TRUE;
}

void forward_interrupt(struct forward *forward)
{
    g_hash_table_foreach_remove(forward->passages, interrupt_forwarded, forward);
}

static gboolean is_of_client(void *tag, void *forwarded, void *client)
{
    return ((const struct forwarded *)forwarded)->client == client;
}

void forward_drop_client(struct forward *forward, const void *client)
{
    g_hash_table_foreach_remove(forward->passages, is_of_client, (void *)client);
}

bool forward_is_waiting(const struct forward *forward)
{
    return g_hash_table_size(forward->passages) > 0;
}
