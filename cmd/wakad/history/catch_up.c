#include "cmd/wakad/history/catch_up.h"

#include <inttypes.h>

#include "cmd/lib/history/series.h"
#include "cmd/wakad/cluster/peer_client.h"
#include "cmd/wakad/replica.h"
#include "proto/base/envelope.h"
#include "proto/base/idioms.h"

enum {
    BATCH_BYTES = 1 << 20,
    TIMEOUT_MS = 5000,
};

struct catch_up {
    struct replica *replica;
    struct store *store;

    struct series_gap gap;
    GHashTable *lacking;    /* The ids of peers that lack its first entry. */
    uint64_t lacking_index; /* How far they all lack. */

    unsigned turn;
    uint64_t peer_id;
    struct peer_client *peer_client;
    uint64_t asked_ms;
};

static const char *const series_names[] = {"accounting records", "runs", "audit records", "events"};

/* Moves on to the first gap that is left, if there is one. */
static bool find_gap(struct catch_up *catch_up)
{
    struct series_gap gap;
    for (unsigned series = 0; series < SERIES_COUNT; series++) {
        if (!series_next_gap(catch_up->store, series, 0, &gap))
            continue;
        if (gap.series != catch_up->gap.series || gap.after_index != catch_up->gap.after_index ||
            gap.through_index != catch_up->gap.through_index) {
            catch_up->gap = gap;
            catch_up->lacking_index = gap.through_index;
            g_hash_table_remove_all(catch_up->lacking);
        }
        return true;
    }
    return false;
}

/* Returns whether the gap has shrunk. */
static bool take_rows(struct catch_up *catch_up, const Waka__Leaves *fetched)
{
    struct series_gap gap = catch_up->gap;
    if (fetched->lacking_index > gap.after_index) {
        g_hash_table_add(catch_up->lacking, GSIZE_TO_POINTER(catch_up->peer_id));
        catch_up->lacking_index = MIN(catch_up->lacking_index, fetched->lacking_index);
    }
    if (fetched->through_index <= gap.after_index)
        return false;
    for (size_t i = 0; i < fetched->n_leaves; i++) {
        const Waka__Leaf *row = fetched->leaves[i];
        local_table_put(catch_up->store, gap.series,
                        (struct local_row){row->index, row->time_s, row->content});
    }
    if (fetched->dropped_index > gap.after_index)
        bookmark_raise(catch_up->store, BOOKMARK_DROPPED + gap.series,
                       MIN(fetched->dropped_index, fetched->through_index));
    series_close_gap(catch_up->store, gap, fetched->through_index);
    if (fetched->through_index >= gap.through_index)
        g_message("history: has the %s up to entry %" PRIu64 " from replica %" PRIu64,
                  series_names[gap.series], gap.through_index, catch_up->peer_id);
    return true;
}

static void ask(struct catch_up *catch_up);

static void on_reply(void *origin, const Waka__Reply *reply)
{
    struct catch_up *catch_up = origin;
    /* A peer client that is ending must not be closed again. */
    if (reply->status == WAKA__STATUS__STATUS_INTERRUPTED || !catch_up->peer_client)
        return;
    if (reply->noun_case == WAKA__REPLY__NOUN_HISTORY &&
        reply->history->verb_case == WAKA__HISTORY_REPLY__VERB_FETCH &&
        take_rows(catch_up, reply->history->fetch) && find_gap(catch_up))
        ask(catch_up);
    else
        peer_client_close(catch_up->peer_client);
}

static void ask(struct catch_up *catch_up)
{
    Waka__FetchLeaves fetch = WAKA__FETCH_LEAVES__INIT;
    fetch.shelf = catch_up->gap.series;
    fetch.after_index = catch_up->gap.after_index;
    fetch.through_index = catch_up->gap.through_index;
    declare_request(request, history, fetch, &fetch);
    catch_up->asked_ms = uv_now(catch_up->replica->loop);
    peer_client_send(catch_up->peer_client, pending_of_request(&request, NULL, on_reply, catch_up));
}

static void on_peer_client_ended(void *data, struct peer_client *peer_client, GQueue *unsent)
{
    ((struct catch_up *)data)->peer_client = NULL;
    pending_refuse_all(unsent, WAKA__STATUS__STATUS_UNAVAILABLE, "");
}

static void give_up(struct catch_up *catch_up)
{
    struct series_gap gap = catch_up->gap;
    g_warning("history: no replica has the %s of entries %" PRIu64 " to %" PRIu64,
              series_names[gap.series], gap.after_index + 1, catch_up->lacking_index);
    bookmark_raise(catch_up->store, BOOKMARK_DROPPED + gap.series, catch_up->lacking_index);
    series_close_gap(catch_up->store, gap, catch_up->lacking_index);
}

/* The next in turn of the members that may have what is wanted. */
static const struct replication_member *next_peer(struct catch_up *catch_up, const GArray *members)
{
    for (unsigned i = 0; i < members->len; i++) {
        const struct replication_member *member =
            &g_array_index(members, struct replication_member, catch_up->turn++ % members->len);
        if (member->id != catch_up->replica->id &&
            !g_hash_table_contains(catch_up->lacking, GSIZE_TO_POINTER(member->id)))
            return member;
    }
    return NULL;
}

void catch_up_tick(struct catch_up *catch_up)
{
    const struct replica *replica = catch_up->replica;
    if (catch_up->peer_client && uv_now(replica->loop) - catch_up->asked_ms > TIMEOUT_MS)
        peer_client_close(catch_up->peer_client);
    if (catch_up->peer_client || !find_gap(catch_up))
        return;
    g_autoptr(GArray) members = replication_members(replica->replication);
    const struct replication_member *peer = next_peer(catch_up, members);
    if (peer) {
        catch_up->peer_id = peer->id;
        catch_up->peer_client = peer_client_open(replica->loop, replica->credentials, peer->id,
                                                 peer->address, on_peer_client_ended, catch_up);
        ask(catch_up);
    } else if (members->len && replication_status(replica->replication).leader_id) {
        give_up(catch_up);
    }
}

struct catch_up *catch_up_new(struct replica *replica)
{
    return arena_struct(replica->arena, struct catch_up, replica, replica->state->store,
                        .lacking = arena_table(replica->arena, NULL, NULL));
}

void catch_up_close(struct catch_up *catch_up)
{
    g_clear_pointer(&catch_up->peer_client, peer_client_close);
}

Waka__Leaves *catch_up_serve(struct store *store, const Waka__FetchLeaves *asked,
                             struct arena *arena, GError **error)
{
    if (asked->shelf >= SERIES_COUNT)
        return fail_null(error, UNSUPPORTED, "this server does not know that kind of history");
    Waka__Leaves *fetched = arena_message(arena, waka__leaves);
    struct series_gap gap;
    if (series_next_gap(store, asked->shelf, asked->after_index, &gap) &&
        gap.after_index <= asked->after_index) {
        fetched->lacking_index = gap.through_index;
        return fetched;
    }
    fetched->dropped_index = bookmark_get(store, BOOKMARK_DROPPED + asked->shelf);
    fetched->through_index =
        MIN(asked->through_index, series_whole_through(store, asked->shelf, asked->after_index));
    size_t bytes = 0;
    for (struct local_row row = {asked->after_index};
         local_table_next(store, asked->shelf, row.number, &row) &&
         row.number <= fetched->through_index;) {
        Waka__Leaf *sent = arena_add(arena, fetched, leaves);
        sent->index = row.number;
        sent->time_s = row.stamp;
        sent->content = row.content;
        if ((bytes += row.content.len) >= BATCH_BYTES)
            fetched->through_index = row.number;
    }
    return fetched;
}
