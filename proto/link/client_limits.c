#include "proto/link/internal.h"

#include "proto/link/unauthenticated.h"

enum {
    CONNECTIONS_MAX = 8192,
    /* A stream to a node takes six descriptors, and some must be left for everybody else. */
    DESCRIPTORS_PER_CONNECTION = 8,

    UNANSWERED_WEIGHT_MAX = 8192,
    UNANSWERED_BYTES_MAX = 32 << 20,
    /* A host passes on its users' requests, and one of them must not use up its allowance. */
    USERS_PER_HOST = 4,

    BUFFERED_BYTES_MAX = 64 << 20,
    SMALL_BUFFERS_BYTES = 8 << 10,

    /* Of one turn of the loop, which Raft's heartbeats and other users are waiting for. */
    SLICE_US = 10000,
};

enum weight {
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
    struct client_limits *client_limits;
    enum weight weight;
    size_t size_bytes;
};

/* By name. Like the descriptors and memory that they share out, they belong to the process. */
static GHashTable *allowances;

static void free_if_unused(struct client_limits *client_limits)
{
    if (client_limits->connections || client_limits->unanswered_weight)
        return;
    g_hash_table_remove(allowances, client_limits->name);
    g_free(client_limits->name);
    g_free(client_limits);
}

static struct client_limits *client_limits_of(const struct link *link)
{
    bool is_host = link->peer.role != ROLE_NONE;
    g_autofree char *name = is_host      ? g_strconcat("host ", link->peer.name, NULL)
                            : link->user ? g_strconcat("user ", link->user->user, NULL)
                                         : g_strconcat("user ", link->token->user, NULL);
    if (!allowances)
        allowances = g_hash_table_new(g_str_hash, g_str_equal);
    struct client_limits *client_limits = g_hash_table_lookup(allowances, name);
    if (!client_limits) {
        client_limits = g_new(struct client_limits, 1);
        *client_limits =
            (struct client_limits){g_steal_pointer(&name), is_host ? USERS_PER_HOST : 1};
        g_hash_table_insert(allowances, client_limits->name, client_limits);
    }
    return client_limits;
}

/* Once, or the flood would reach the log. */
static bool log_refusal(struct client_limits *client_limits, GError **error)
{
    if (!client_limits->logged)
        g_message("%s", (*error)->message);
    client_limits->logged = true;
    return false;
}

bool client_limits_join(struct link *link, GError **error)
{
    if (link->peer.role != ROLE_REPLICA) {
        struct client_limits *client_limits = client_limits_of(link);
        unsigned most = CLAMP(descriptors_max() / DESCRIPTORS_PER_CONNECTION, 1, CONNECTIONS_MAX);
        if (client_limits->connections >= most) {
            (void)fail(error, UNAVAILABLE, "%s is at the limit of %u connections",
                       client_limits->name, most);
            return log_refusal(client_limits, error);
        }
        client_limits->connections++;
        link->share.client_limits = client_limits;
    }
    unauthenticated_remove(link);
    return true;
}

void client_limits_leave(struct link *link)
{
    struct client_limits *client_limits = g_steal_pointer(&link->share.client_limits);
    if (!client_limits)
        return;
    if (link->share.waiting.data)
        g_queue_unlink(&client_limits->waiting, &link->share.waiting);
    client_limits->buffered_bytes -= link->share.buffered_bytes;
    client_limits->connections--;
    free_if_unused(client_limits);
}

static bool is_saturated(const struct client_limits *client_limits)
{
    return client_limits->unanswered_weight >= UNANSWERED_WEIGHT_MAX * client_limits->scale ||
           client_limits->unanswered_bytes >= (size_t)UNANSWERED_BYTES_MAX * client_limits->scale;
}

bool client_limits_permits(struct link *link)
{
    struct client_limits *client_limits = link->share.client_limits;
    if (!client_limits)
        return true;
    if (is_saturated(client_limits)) {
        link_pause(link);
        link->share.waiting.data = link;
        g_queue_push_tail_link(&client_limits->waiting, &link->share.waiting);
        return false;
    }
    if (client_limits->turn_ms != uv_now(link_loop(link))) {
        client_limits->turn_ms = uv_now(link_loop(link));
        client_limits->spent_us = 0;
    }
    if (client_limits->spent_us >= SLICE_US)
        link_wake(link);
    return client_limits->spent_us < SLICE_US;
}

void client_limits_spend(struct link *link, int64_t began_us)
{
    if (link->share.client_limits)
        link->share.client_limits->spent_us += g_get_monotonic_time() - began_us;
}

/* A link is judged by what the others hold, so that a lone one can carry the largest frame. */
bool client_limits_tally(struct link *link, GError **error)
{
    struct client_limits *client_limits = link->share.client_limits;
    if (!client_limits)
        return true;
    size_t others_bytes = client_limits->buffered_bytes - link->share.buffered_bytes;
    link->share.buffered_bytes =
        buffer_size(&link->buffered.input) + buffer_size(&link->buffered.output);
    client_limits->buffered_bytes = others_bytes + link->share.buffered_bytes;
    if (others_bytes <= BUFFERED_BYTES_MAX || link->share.buffered_bytes <= SMALL_BUFFERS_BYTES)
        return true;
    (void)fail(error, UNAVAILABLE,
               "%s is over the limit of %d MiB of half-sent requests and unread replies",
               client_limits->name, BUFFERED_BYTES_MAX >> 20);
    return log_refusal(client_limits, error);
}

static enum weight weight_of(const Waka__Request *request)
{
    switch (request->noun_case) {
    case WAKA__REQUEST__NOUN_JOB:
        return request->job->verb_case == WAKA__JOB_REQUEST__VERB_LIST ||
                       request->job->verb_case == WAKA__JOB_REQUEST__VERB_SCRIPT
                   ? WEIGHT_LARGE
                   : WEIGHT_SMALL;
    case WAKA__REQUEST__NOUN_NODE:
        return request->node->verb_case == WAKA__NODE_REQUEST__VERB_LIST ? WEIGHT_LARGE
                                                                         : WEIGHT_SMALL;
    case WAKA__REQUEST__NOUN_HISTORY:
        return WEIGHT_FOLLOWING;
    case WAKA__REQUEST__NOUN_CLUSTER:
        return WEIGHT_PEER_POLL;
    default:
        return WEIGHT_LARGE;
    }
}

struct request_charge *link_charge(struct link *link, const Waka__Frame *frame)
{
    struct client_limits *client_limits = link->share.client_limits;
    if (!client_limits)
        return NULL;
    struct request_charge *charge = g_new(struct request_charge, 1);
    *charge = (struct request_charge){client_limits, weight_of(frame->request),
                                      message_memory_bytes(frame)};
    client_limits->unanswered_weight += charge->weight;
    client_limits->unanswered_bytes += charge->size_bytes;
    link->share.unanswered++;
    return charge;
}

void charge_settle(struct request_charge *charge, struct link *link)
{
    if (!charge)
        return;
    struct client_limits *client_limits = charge->client_limits;
    client_limits->unanswered_weight -= charge->weight;
    client_limits->unanswered_bytes -= charge->size_bytes;
    g_free(charge);
    if (link)
        link->share.unanswered--;
    while (client_limits->waiting.length && !is_saturated(client_limits))
        link_resume(g_steal_pointer(&g_queue_pop_head_link(&client_limits->waiting)->data));
    free_if_unused(client_limits);
}
