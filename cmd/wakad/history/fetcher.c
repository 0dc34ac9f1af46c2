#include "cmd/wakad/history/fetcher.h"

#include <inttypes.h>

#include "cmd/wakad/history/annals.h"
#include "cmd/wakad/server/channel.h"
#include "cmd/wakad/server/replica.h"

enum {
    BATCH_BYTES = 1 << 20,
    PATIENCE_MS = 5000,
};

struct fetcher {
    struct replica *replica;
    struct store *store;

    struct gap gap;
    GHashTable *lacking;    /* The ids of peers that lack its first entry. */
    uint64_t lacking_index; /* How far they all lack. */

    unsigned turn;
    uint64_t peer_id;
    struct channel *channel;
    uint64_t asked_ms;
};

static const char *const series_names[] = {"accounting records", "runs", "audit records", "events"};

/* Moves on to the first gap that is left, if there is one. */
static bool find_gap(struct fetcher *fetcher)
{
    struct gap gap;
    for (unsigned series = 0; series < SERIES_COUNT; series++) {
        if (!annals_next_gap(fetcher->store, series, 0, &gap))
            continue;
        if (gap.series != fetcher->gap.series || gap.after_index != fetcher->gap.after_index ||
            gap.through_index != fetcher->gap.through_index) {
            fetcher->gap = gap;
            fetcher->lacking_index = gap.through_index;
            g_hash_table_remove_all(fetcher->lacking);
        }
        return true;
    }
    return false;
}

/* Returns whether the gap has shrunk. */
static bool take_leaves(struct fetcher *fetcher, const Waka__Leaves *leaves)
{
    struct gap gap = fetcher->gap;
    if (leaves->lacking_index > gap.after_index) {
        g_hash_table_add(fetcher->lacking, GSIZE_TO_POINTER(fetcher->peer_id));
        fetcher->lacking_index = MIN(fetcher->lacking_index, leaves->lacking_index);
    }
    if (leaves->through_index <= gap.after_index)
        return false;
    for (size_t i = 0; i < leaves->n_leaves; i++) {
        const Waka__Leaf *leaf = leaves->leaves[i];
        shelf_put(fetcher->store, gap.series,
                  (struct leaf){leaf->index, leaf->time_s, leaf->content});
    }
    if (leaves->dropped_index > gap.after_index)
        bookmark_raise(fetcher->store, BOOKMARK_DROPPED + gap.series,
                       MIN(leaves->dropped_index, leaves->through_index));
    annals_close_gap(fetcher->store, gap, leaves->through_index);
    if (leaves->through_index >= gap.through_index)
        g_message("history: has the %s up to entry %" PRIu64 " from replica %" PRIu64,
                  series_names[gap.series], gap.through_index, fetcher->peer_id);
    return true;
}

static void ask(struct fetcher *fetcher);

static void on_reply(void *origin, const Waka__Reply *reply)
{
    struct fetcher *fetcher = origin;
    /* A channel that is ending must not be closed again. */
    if (reply->status == WAKA__STATUS__STATUS_INTERRUPTED || !fetcher->channel)
        return;
    if (reply->noun_case == WAKA__REPLY__NOUN_HISTORY &&
        reply->history->verb_case == WAKA__HISTORY_REPLY__VERB_FETCH &&
        take_leaves(fetcher, reply->history->fetch) && find_gap(fetcher))
        ask(fetcher);
    else
        channel_close(fetcher->channel);
}

static void ask(struct fetcher *fetcher)
{
    Waka__FetchLeaves fetch = WAKA__FETCH_LEAVES__INIT;
    fetch.shelf = fetcher->gap.series;
    fetch.after_index = fetcher->gap.after_index;
    fetch.through_index = fetcher->gap.through_index;
    Waka__HistoryRequest history = WAKA__HISTORY_REQUEST__INIT;
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&history, fetch, &fetch);
    oneof_set(&request, history, &history);
    fetcher->asked_ms = uv_now(fetcher->replica->loop);
    channel_send(fetcher->channel, ticket_of_request(&request, NULL, on_reply, fetcher));
}

static void on_channel_ended(void *data, struct channel *channel, GQueue *unsent)
{
    ((struct fetcher *)data)->channel = NULL;
    tickets_refuse(unsent, WAKA__STATUS__STATUS_UNAVAILABLE, "");
}

static void give_up(struct fetcher *fetcher)
{
    struct gap gap = fetcher->gap;
    g_warning("history: no replica has the %s of entries %" PRIu64 " to %" PRIu64,
              series_names[gap.series], gap.after_index + 1, fetcher->lacking_index);
    bookmark_raise(fetcher->store, BOOKMARK_DROPPED + gap.series, fetcher->lacking_index);
    annals_close_gap(fetcher->store, gap, fetcher->lacking_index);
}

/* The next in turn of the members that may have what is wanted. */
static const struct replication_member *next_peer(struct fetcher *fetcher, const GArray *members)
{
    for (unsigned i = 0; i < members->len; i++) {
        const struct replication_member *member =
            &g_array_index(members, struct replication_member, fetcher->turn++ % members->len);
        if (member->id != fetcher->replica->id &&
            !g_hash_table_contains(fetcher->lacking, GSIZE_TO_POINTER(member->id)))
            return member;
    }
    return NULL;
}

void fetcher_tick(struct fetcher *fetcher)
{
    const struct replica *replica = fetcher->replica;
    if (fetcher->channel && uv_now(replica->loop) - fetcher->asked_ms > PATIENCE_MS)
        channel_close(fetcher->channel);
    if (fetcher->channel || !find_gap(fetcher))
        return;
    g_autoptr(GArray) members = replication_members(replica->replication);
    const struct replication_member *peer = next_peer(fetcher, members);
    if (peer) {
        fetcher->peer_id = peer->id;
        fetcher->channel = channel_open(replica->loop, replica->credentials, peer->id,
                                        peer->address, on_channel_ended, fetcher);
        ask(fetcher);
    } else if (members->len && replication_status(replica->replication).leader_id) {
        give_up(fetcher);
    }
}

struct fetcher *fetcher_new(struct replica *replica)
{
    struct fetcher *fetcher = g_new(struct fetcher, 1);
    *fetcher =
        (struct fetcher){replica, replica->ledger->store, .lacking = g_hash_table_new(NULL, NULL)};
    return fetcher;
}

void fetcher_close(struct fetcher *fetcher)
{
    g_clear_pointer(&fetcher->channel, channel_close);
}

void fetcher_free(struct fetcher *fetcher)
{
    g_hash_table_unref(fetcher->lacking);
    g_free(fetcher);
}

Waka__Leaves *fetcher_serve(struct store *store, const Waka__FetchLeaves *asked,
                            struct arena *arena, GError **error)
{
    if (asked->shelf >= SERIES_COUNT) {
        (void)fail(error, UNSUPPORTED, "this server does not know that kind of history");
        return NULL;
    }
    Waka__Leaves *leaves = arena_message(arena, waka__leaves);
    struct gap gap;
    if (annals_next_gap(store, asked->shelf, asked->after_index, &gap) &&
        gap.after_index <= asked->after_index) {
        leaves->lacking_index = gap.through_index;
        return leaves;
    }
    leaves->dropped_index = bookmark_get(store, BOOKMARK_DROPPED + asked->shelf);
    leaves->through_index =
        MIN(asked->through_index, annals_whole_through(store, asked->shelf, asked->after_index));
    size_t bytes = 0;
    for (struct leaf leaf = {asked->after_index};
         shelf_next(store, asked->shelf, leaf.number, &leaf) &&
         leaf.number <= leaves->through_index;) {
        Waka__Leaf *sent = arena_message(arena, waka__leaf);
        sent->index = leaf.number;
        sent->time_s = leaf.stamp;
        sent->content = leaf.content;
        arena_append(arena, leaves, leaves, sent);
        if ((bytes += leaf.content.len) >= BATCH_BYTES)
            leaves->through_index = leaf.number;
    }
    return leaves;
}
