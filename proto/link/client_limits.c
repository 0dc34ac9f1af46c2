#include "proto/link/client_limits.h"

#include <sys/resource.h>

#include "proto/base/idioms.h"

enum {
    CONNECTIONS_MAX = 8192,
    /* A stream to a node takes six descriptors, and some must be left for everybody else. */
    DESCRIPTORS_PER_CONNECTION = 8,

    UNANSWERED_WEIGHT_MAX = 8192,
    UNANSWERED_BYTES_MAX = 32 << 20,
    /* A host passes on its users' requests, and one of them must not use up its share. */
    USERS_PER_HOST = 4,

    BUFFERED_BYTES_MAX = 64 << 20,
    SMALL_BUFFERS_BYTES = 8 << 10,

    /* Of one turn of the loop, which Raft's heartbeats and other users are waiting for. */
    SLICE_US = 10000,
};

enum request_weight {
    WEIGHT_SMALL = 1,
    WEIGHT_FOLLOWING = 32,   /* It may rightly wait for long. */
    WEIGHT_LARGE = 256,      /* Its reply may be megabytes. */
    WEIGHT_PEER_POLL = 1024, /* It costs a TLS handshake with every replica. */
};

struct client_limits {
    char *name;
    unsigned scale;
    unsigned connections;
    size_t buffered_bytes;
    unsigned unanswered_weight;
    size_t unanswered_bytes;
    uint64_t turn_ms;
    int64_t spent_us; /* In that turn. */
    GQueue waiting;
    bool logged;
};

struct request_charge {
    struct client_limits *client;
    enum request_weight weight;
    size_t size_bytes;
};

/* By name. Like the descriptors and memory that they share out, they belong to the process. */
static GHashTable *clients;

static void free_if_unused(struct client_limits *client)
{
    if (client->connections || client->unanswered_weight)
        return;
    g_hash_table_remove(clients, client->name);
    g_free(client->name);
    g_free(client);
}

unsigned descriptors_max(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_cur, INT_MAX);
}

static struct client_limits *client_named(const char *user_or_host, bool is_host)
{
    g_autofree char *name = g_strconcat(is_host ? "host " : "user ", user_or_host, NULL);
    if (!clients)
        clients = g_hash_table_new(g_str_hash, g_str_equal);
    struct client_limits *client = g_hash_table_lookup(clients, name);
    if (!client) {
        client =
            new_struct(struct client_limits, g_steal_pointer(&name), is_host ? USERS_PER_HOST : 1);
        g_hash_table_insert(clients, client->name, client);
    }
    return client;
}

/* Once, or the flood would reach the log. */
static bool log_refusal(struct client_limits *client, GError **error)
{
    if (!client->logged)
        g_message("%s", (*error)->message);
    client->logged = true;
    return false;
}

bool client_limits_join(struct client_limits_share *share, const char *name, bool is_host,
                        GError **error)
{
    struct client_limits *client = client_named(name, is_host);
    unsigned most = CLAMP(descriptors_max() / DESCRIPTORS_PER_CONNECTION, 1, CONNECTIONS_MAX);
    if (client->connections >= most) {
        (void)fail(error, UNAVAILABLE, "%s is at the limit of %u connections", client->name, most);
        return log_refusal(client, error);
    }
    client->connections++;
    share->client = client;
    return true;
}

void client_limits_leave(struct client_limits_share *share)
{
    struct client_limits *client = g_steal_pointer(&share->client);
    if (!client)
        return;
    queue_place_leave(&share->waiting);
    client->buffered_bytes -= share->buffered_bytes;
    client->connections--;
    free_if_unused(client);
}

static bool is_saturated(const struct client_limits *client)
{
    return client->unanswered_weight >= UNANSWERED_WEIGHT_MAX * client->scale ||
           client->unanswered_bytes >= (size_t)UNANSWERED_BYTES_MAX * client->scale;
}

enum client_turn client_limits_ask(struct client_limits_share *share, uint64_t turn_ms)
{
    struct client_limits *client = share->client;
    if (!client)
        return CLIENT_GO;
    if (is_saturated(client)) {
        if (!share->waiting.queue)
            queue_place_append(&share->waiting, &client->waiting, share);
        return CLIENT_WAIT;
    }
    if (client->turn_ms != turn_ms) {
        client->turn_ms = turn_ms;
        client->spent_us = 0;
    }
    return client->spent_us < SLICE_US ? CLIENT_GO : CLIENT_NEXT_TURN;
}

void client_limits_spend(struct client_limits_share *share, int64_t began_us)
{
    if (share->client)
        share->client->spent_us += g_get_monotonic_time() - began_us;
}

/* A connection is judged by what the others hold, so that a lone one can carry the largest frame.
 */
bool client_limits_tally(struct client_limits_share *share, size_t buffered_bytes, GError **error)
{
    struct client_limits *client = share->client;
    if (!client)
        return true;
    size_t others_bytes = client->buffered_bytes - share->buffered_bytes;
    share->buffered_bytes = buffered_bytes;
    client->buffered_bytes = others_bytes + share->buffered_bytes;
    if (others_bytes <= BUFFERED_BYTES_MAX || share->buffered_bytes <= SMALL_BUFFERS_BYTES)
        return true;
    (void)fail(error, UNAVAILABLE,
               "%s is over the limit of %d MiB of half-sent requests and unread replies",
               client->name, BUFFERED_BYTES_MAX >> 20);
    return log_refusal(client, error);
}

static enum request_weight weight_of(const Waka__Request *request)
{
    switch (request->noun_case) {
    case NOUN(JOB):
        return request->job->verb_case == VERB_CASE(JOB, LIST) ||
                       request->job->verb_case == VERB_CASE(JOB, SCRIPT)
                   ? WEIGHT_LARGE
                   : WEIGHT_SMALL;
    case NOUN(NODE):
        return request->node->verb_case == VERB_CASE(NODE, LIST) ? WEIGHT_LARGE : WEIGHT_SMALL;
    case NOUN(HISTORY):
        return WEIGHT_FOLLOWING;
    case NOUN(CLUSTER):
        return WEIGHT_PEER_POLL;
    default:
        return WEIGHT_LARGE;
    }
}

struct request_charge *client_limits_charge(struct client_limits_share *share,
                                            const Waka__Frame *frame)
{
    struct client_limits *client = share->client;
    if (!client)
        return NULL;
    struct request_charge *charge = new_struct(
        struct request_charge, client, weight_of(frame->request), message_memory_bytes(frame));
    client->unanswered_weight += charge->weight;
    client->unanswered_bytes += charge->size_bytes;
    share->unanswered++;
    return charge;
}

void client_limits_settle(struct request_charge *charge, struct client_limits_share *share)
{
    if (!charge)
        return;
    struct client_limits *client = charge->client;
    client->unanswered_weight -= charge->weight;
    client->unanswered_bytes -= charge->size_bytes;
    g_free(charge);
    if (share)
        share->unanswered--;
    while (client->waiting.length && !is_saturated(client)) {
        struct client_limits_share *next = g_queue_peek_head(&client->waiting);
        queue_place_leave(&next->waiting);
        next->resume(next->data);
    }
    free_if_unused(client);
}
