#include "cmd/lib/state/reply_cache.h"

#include <inttypes.h>
#include <string.h>

#include "sched/rules/dispatch.h"
#include "store/store.h"

enum {
    CLIENT_BYTES_MAX = 64,
    /* More than one entry can add, so that expiry keeps up with any load. */
    EXPIRED_PER_ENTRY_MAX = 4096,
};

static bool check_id(const Waka__RequestId *id, const char *name, GError **error)
{
    if (!*id->client || strlen(id->client) > CLIENT_BYTES_MAX || id->created_s <= 0)
        return fail(error, INVALID,
                    "a write needs an id with created_s and a client of 1 to %d bytes",
                    CLIENT_BYTES_MAX);
    if (strlen(name) > STORE_NAME_MAX)
        return fail(error, INVALID, "the user's name is too long");
    return true;
}

/* Neither refusal is stored, and a leader with another clock may accept the same request. */
static bool check_age(const struct draft *draft, const Waka__RequestId *id, GError **error)
{
    int64_t now_s = draft->moment.now_s;
    if (id->created_s > now_s + REPLY_KEEP_S)
        return fail(error, OUTCOME_UNKNOWN,
                    "outcome unknown: this host's clock is over %d minutes ahead of the cluster's",
                    REPLY_KEEP_S / 60);
    if (id->created_s >= CLAMP(draft->model->cluster->replies_from_s, now_s - REPLY_KEEP_S, now_s))
        return true;
    return fail(error, OUTCOME_UNKNOWN,
                "outcome unknown: the request is over %d minutes old, or this host's clock is "
                "that far behind the cluster's",
                REPLY_KEEP_S / 60);
}

const Waka__Reply *reply_cache_refuse_unstored(const struct draft *draft, const GError *error)
{
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.status = error_status(error);
    reply.message = error->message;
    reply.now_s = draft->moment.now_s;
    return message_copy(&reply);
}

static char *row_name(const Waka__Caller *caller, const Waka__RequestId *id)
{
    return g_strdup_printf("%zu:%s:%s:%" PRIu64, strlen(caller->user), caller->user, id->client,
                           id->sequence);
}

bool reply_cache_would_evaluate(struct store *store, const Waka__Caller *caller,
                                const Waka__Request *request)
{
    if (!request->id)
        return false;
    g_autofree char *name = row_name(caller, request->id);
    ProtobufCBinaryData stored;
    return check_id(request->id, name, NULL) &&
           !store_get(store, TABLE(REPLY), request->id->created_s, name, &stored);
}

/* Refusals are stored too, or a delayed copy could succeed after its client was told no. */
const Waka__Reply *reply_cache_evaluate_once(struct draft *draft, const Waka__Caller *caller,
                                             const Waka__Request *request)
{
    static const Waka__RequestId no_id = WAKA__REQUEST_ID__INIT;
    const Waka__RequestId *id = request->id ?: &no_id;
    g_autofree char *name = row_name(caller, id);
    g_autoptr(GError) error = NULL;
    if (!check_id(id, name, &error))
        return reply_cache_refuse_unstored(draft, error);

    struct key key = KEY(REPLY, id->created_s, name);
    g_autoptr(GBytes) stored = draft_read_bytes(draft, key);
    if (stored)
        return message_unpack(&waka__reply__descriptor, g_bytes_get_data(stored, NULL),
                              g_bytes_get_size(stored));
    if (!check_age(draft, id, &error))
        return reply_cache_refuse_unstored(draft, error);

    const Waka__Reply *reply = rules_evaluate(draft, caller, request);
    stored = message_pack(reply);
    draft_put_bytes(draft, key, stored);
    return reply;
}

static void set_replies_from(struct draft *draft, int64_t from_s)
{
    Waka__Cluster cluster = *draft->model->cluster;
    cluster.replies_from_s = from_s;
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
}

void reply_cache_reopen(struct draft *draft)
{
    if (draft->model->cluster->replies_from_s > draft->moment.now_s)
        set_replies_from(draft, draft->moment.now_s);
}

struct expiry {
    struct draft *draft;
    int64_t before_s;
    unsigned count;
    int64_t newest_s;
};

static bool expire_reply(const Waka__Row *row, void *data)
{
    struct expiry *expiry = data;
    if ((int64_t)row->number >= expiry->before_s)
        return false;
    draft_delete(expiry->draft, KEY(REPLY, row->number, row->name));
    expiry->newest_s = (int64_t)row->number;
    return ++expiry->count < EXPIRED_PER_ENTRY_MAX;
}

void reply_cache_expire(struct draft *draft, struct store *store)
{
    int64_t now_s = draft->moment.now_s;
    struct expiry old = {draft, now_s - REPLY_KEEP_S};
    store_scan(store, TABLE(REPLY), 0, "", expire_reply, &old);
    if (old.count && old.newest_s >= draft->model->cluster->replies_from_s)
        set_replies_from(draft, old.newest_s + 1);

    /* Only a wrong clock can have let these in, and a retry of one is refused for its date. */
    struct expiry future = {draft, NEVER_S};
    store_scan(store, TABLE(REPLY), now_s + 3 * REPLY_KEEP_S, "", expire_reply, &future);
}
