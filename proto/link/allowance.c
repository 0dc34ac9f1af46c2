#include "proto/link/internal.h"

#include "proto/link/strangers.h"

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
    WEIGHT_FOLLOWING = 32, /* It may rightly wait for long. */
    WEIGHT_LARGE = 256,    /* Its reply may be megabytes. */
    WEIGHT_CENSUS = 1024,  /* It costs a TLS handshake with every replica. */
};

struct allowance {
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

struct debt {
    struct allowance *allowance;
    enum weight weight;
    size_t size_bytes;
};

/* By name. Like the descriptors and memory that they share out, they belong to the process. */
static GHashTable *allowances;

static void free_if_unused(struct allowance *allowance)
{
    if (allowance->connections || allowance->unanswered_weight)
        return;
    g_hash_table_remove(allowances, allowance->name);
    g_free(allowance->name);
    g_free(allowance);
}

static struct allowance *allowance_of(const struct link *link)
{
    bool is_host = link->peer.role != ROLE_NONE;
    g_autofree char *name = is_host      ? g_strconcat("host ", link->peer.name, NULL)
                            : link->user ? g_strconcat("user ", link->user->user, NULL)
                                         : g_strconcat("user ", link->token->user, NULL);
    if (!allowances)
        allowances = g_hash_table_new(g_str_hash, g_str_equal);
    struct allowance *allowance = g_hash_table_lookup(allowances, name);
    if (!allowance) {
        allowance = g_new(struct allowance, 1);
        *allowance = (struct allowance){g_steal_pointer(&name), is_host ? USERS_PER_HOST : 1};
        g_hash_table_insert(allowances, allowance->name, allowance);
    }
    return allowance;
}

/* Once, or the flood would reach the log. */
static bool log_refusal(struct allowance *allowance, GError **error)
{
    if (!allowance->logged)
        g_message("%s", (*error)->message);
    allowance->logged = true;
    return false;
}

bool allowance_join(struct link *link, GError **error)
{
    if (link->peer.role != ROLE_REPLICA) {
        struct allowance *allowance = allowance_of(link);
        unsigned most = CLAMP(descriptors_max() / DESCRIPTORS_PER_CONNECTION, 1, CONNECTIONS_MAX);
        if (allowance->connections >= most) {
            (void)fail(error, UNAVAILABLE, "%s is at the limit of %u connections", allowance->name,
                       most);
            return log_refusal(allowance, error);
        }
        allowance->connections++;
        link->share.allowance = allowance;
    }
    strangers_remove(link);
    return true;
}

void allowance_leave(struct link *link)
{
    struct allowance *allowance = g_steal_pointer(&link->share.allowance);
    if (!allowance)
        return;
    if (link->share.waiting.data)
        g_queue_unlink(&allowance->waiting, &link->share.waiting);
    allowance->buffered_bytes -= link->share.buffered_bytes;
    allowance->connections--;
    free_if_unused(allowance);
}

static bool is_saturated(const struct allowance *allowance)
{
    return allowance->unanswered_weight >= UNANSWERED_WEIGHT_MAX * allowance->scale ||
           allowance->unanswered_bytes >= (size_t)UNANSWERED_BYTES_MAX * allowance->scale;
}

bool allowance_permits(struct link *link)
{
    struct allowance *allowance = link->share.allowance;
    if (!allowance)
        return true;
    if (is_saturated(allowance)) {
        link_pause(link);
        link->share.waiting.data = link;
        g_queue_push_tail_link(&allowance->waiting, &link->share.waiting);
        return false;
    }
    if (allowance->turn_ms != uv_now(link_loop(link))) {
        allowance->turn_ms = uv_now(link_loop(link));
        allowance->spent_us = 0;
    }
    if (allowance->spent_us >= SLICE_US)
        link_wake(link);
    return allowance->spent_us < SLICE_US;
}

void allowance_spend(struct link *link, int64_t began_us)
{
    if (link->share.allowance)
        link->share.allowance->spent_us += g_get_monotonic_time() - began_us;
}

/* A link is judged by what the others hold, so that a lone one can carry the largest frame. */
bool allowance_tally(struct link *link, GError **error)
{
    struct allowance *allowance = link->share.allowance;
    if (!allowance)
        return true;
    size_t others_bytes = allowance->buffered_bytes - link->share.buffered_bytes;
    link->share.buffered_bytes = buffer_size(&link->wire.input) + buffer_size(&link->wire.output);
    allowance->buffered_bytes = others_bytes + link->share.buffered_bytes;
    if (others_bytes <= BUFFERED_BYTES_MAX || link->share.buffered_bytes <= SMALL_BUFFERS_BYTES)
        return true;
    (void)fail(error, UNAVAILABLE,
               "%s is over the limit of %d MiB of half-sent requests and unread replies",
               allowance->name, BUFFERED_BYTES_MAX >> 20);
    return log_refusal(allowance, error);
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
        return WEIGHT_CENSUS;
    default:
        return WEIGHT_LARGE;
    }
}

struct debt *link_incur(struct link *link, const Waka__Frame *frame)
{
    struct allowance *allowance = link->share.allowance;
    if (!allowance)
        return NULL;
    struct debt *debt = g_new(struct debt, 1);
    *debt = (struct debt){allowance, weight_of(frame->request), message_memory_bytes(frame)};
    allowance->unanswered_weight += debt->weight;
    allowance->unanswered_bytes += debt->size_bytes;
    link->share.unanswered++;
    return debt;
}

void debt_settle(struct debt *debt, struct link *link)
{
    if (!debt)
        return;
    struct allowance *allowance = debt->allowance;
    allowance->unanswered_weight -= debt->weight;
    allowance->unanswered_bytes -= debt->size_bytes;
    g_free(debt);
    if (link)
        link->share.unanswered--;
    while (allowance->waiting.length && !is_saturated(allowance))
        link_resume(g_steal_pointer(&g_queue_pop_head_link(&allowance->waiting)->data));
    free_if_unused(allowance);
}
