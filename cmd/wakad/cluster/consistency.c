#include "cmd/wakad/cluster/consistency.h"

#include <inttypes.h>

#include "cmd/wakad/cluster/peer_client.h"
#include "cmd/wakad/term.h"
#include "proto/base/envelope.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "store/marker_files.h"
#include "store/store.h"

enum {
    /* The hashing shares libuv's threads with the Raft log, so it takes them in short turns. */
    SLICE_BYTES = 1 << 20,
    /* A replica that replays many checks leaves some out. */
    ROUNDS_BUSY_MAX = 3,
    ROUNDS_KEPT = 16,
    TIMEOUT_MS = 2000,
    HASH_BYTES = 65,
};

/* What is known of one replica at one check. */
struct vote {
    struct round *round;
    uint64_t replica_id;
    char hash[HASH_BYTES];           /* Empty until it is known. */
    struct peer_client *peer_client; /* While it is being told this replica's hash. */
    bool unreachable;
};

/* One check. A faster replica's vote may come before this one has applied it. */
struct round {
    struct consistency *consistency;
    uint64_t index;
    uint64_t number; /* Of the Check; 0 until it is applied here. */
    GPtrArray *votes;
    bool judged;

    uv_work_t work;
    struct store_snapshot *snapshot; /* While it is being hashed. */
    GChecksum *checksum;
    bool has_more;
    unsigned exchanges; /* Those that have not ended. */
    uint64_t exchanges_end_ms;
};

struct consistency {
    struct replica *replica;
    GPtrArray *rounds; /* The oldest first. */
    bool check_is_new;
    int64_t last_asked_s;
    bool closed;
};

static Waka__StateHash hash_message(const struct round *round, uint64_t id, const char *hash)
{
    Waka__StateHash message = WAKA__STATE_HASH__INIT;
    message.replica = id;
    message.incarnation = round->consistency->replica->state->model->cluster->incarnation;
    message.index = round->index;
    message.hash = (char *)hash;
    return message;
}

/* Rounds and votes */

static struct vote *vote_of(struct round *round, uint64_t replica_id)
{
    for_each_pointer (struct vote, each, round->votes)
        if (each->replica_id == replica_id)
            return each;
    struct vote *vote = new_struct(struct vote, .round = round, .replica_id = replica_id);
    g_ptr_array_add(round->votes, vote);
    return vote;
}

static const char *own_hash(struct round *round)
{
    return vote_of(round, round->consistency->replica->id)->hash;
}

static void free_round(void *round)
{
    g_ptr_array_unref(((struct round *)round)->votes);
    g_free(round);
}

static bool is_busy(const struct round *round)
{
    return round->snapshot || round->exchanges;
}

static struct round *round_at(struct consistency *consistency, uint64_t index)
{
    GPtrArray *rounds = consistency->rounds;
    for (unsigned i = 0; i < rounds->len; i++)
        if (((struct round *)rounds->pdata[i])->index == index)
            return rounds->pdata[i];

    while (rounds->len >= ROUNDS_KEPT && !is_busy(rounds->pdata[0]))
        g_ptr_array_remove_index(rounds, 0);
    struct round *round = new_struct(struct round, .consistency = consistency, .index = index,
                                     .votes = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(rounds, round);
    return round;
}

/* The verdict */

static struct vote *member_vote(struct round *round, const GArray *members, unsigned place)
{
    return vote_of(round, g_array_index(members, struct replication_member, place).id);
}

static const char *majority_hash(struct round *round, const GArray *members)
{
    for (unsigned i = 0; i < members->len; i++) {
        const char *hash = member_vote(round, members, i)->hash;
        unsigned count = 0;
        for (unsigned j = 0; *hash && j < members->len; j++)
            count += g_strcmp0(hash, member_vote(round, members, j)->hash) == 0;
        if (count > members->len / 2)
            return hash;
    }
    return NULL;
}

static void quarantine(struct round *round, const char *majority)
{
    g_autofree char *reason = g_strdup_printf(
        "at index %" PRIu64 " its state had the hash %.16s, and the majority's had %.16s",
        round->index, own_hash(round), majority);
    g_warning("this replica has diverged, and stops serving: %s", reason);
    g_autoptr(GError) error = NULL;
    if (!marker_write(round->consistency->replica->settings->data, MARKER_DIVERGED, reason, &error))
        replica_die(error);
    round->judged = true;
    raise(SIGINT); /* Unlike SIGTERM, it waits for no hand-over. */
}

/* Waits until the others have been told, so that they can say why this replica has gone. */
static void judge(struct round *round)
{
    struct consistency *consistency = round->consistency;
    if (consistency->closed || round->judged || !*own_hash(round) || round->exchanges)
        return;
    g_autoptr(GArray) members = replication_members(consistency->replica->replication);
    const char *majority = majority_hash(round, members);
    if (majority && !g_str_equal(majority, own_hash(round)))
        quarantine(round, majority);
}

static void warn_if_different(const struct vote *vote)
{
    const char *own = own_hash(vote->round);
    if (*own && *vote->hash && !g_str_equal(own, vote->hash))
        g_warning("the state of replica %" PRIu64 " differs from this one's at index %" PRIu64,
                  vote->replica_id, vote->round->index);
}

static void count_vote(struct vote *vote, const char *hash)
{
    vote->unreachable = false;
    if (*vote->hash || !*hash)
        return;
    g_strlcpy(vote->hash, hash, HASH_BYTES);
    warn_if_different(vote);
    judge(vote->round);
}

/* Exchanging hashes. Of any two replicas, the later to finish learns the other's in the reply. */

static void on_exchanged(void *origin, const Waka__Reply *reply)
{
    struct vote *vote = origin;
    if (reply->noun_case == WAKA__REPLY__NOUN_INTEGRITY &&
        reply->integrity->verb_case == WAKA__INTEGRITY_REPLY__VERB_EXCHANGE)
        count_vote(vote, reply->integrity->exchange->hash);
    else
        vote->unreachable = !*vote->hash;
    peer_client_close(vote->peer_client);
}

static void on_peer_client_ended(void *data, struct peer_client *peer_client, GQueue *unsent)
{
    struct vote *vote = data;
    pending_refuse_all(unsent, WAKA__STATUS__STATUS_UNAVAILABLE, "");
    vote->peer_client = NULL;
    vote->round->exchanges--;
    judge(vote->round);
}

static struct pending_request *own_pending(const char *user, Waka__Request *request,
                                           void (*deliver)(void *, const Waka__Reply *),
                                           void *origin)
{
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = ORIGIN(REPLICA_HOST);
    caller.user = (char *)user;
    scoped_message const Waka__Caller *shared_caller = message_copy(&caller);
    return pending_of_request(request, shared_caller, deliver, origin);
}

static void exchange(struct vote *vote, const char *address)
{
    struct round *round = vote->round;
    const struct replica *replica = round->consistency->replica;
    Waka__StateHash own = hash_message(round, replica->id, own_hash(round));
    declare_request(request, integrity, exchange, &own);
    vote->peer_client = peer_client_open(replica->loop, replica->credentials, vote->replica_id,
                                         address, on_peer_client_ended, vote);
    peer_client_send(vote->peer_client, own_pending("", &request, on_exchanged, vote));
    round->exchanges++;
}

static void announce(struct round *round, const char *hash)
{
    const struct replica *replica = round->consistency->replica;
    g_strlcpy(vote_of(round, replica->id)->hash, hash, HASH_BYTES);
    round->exchanges_end_ms = uv_now(replica->loop) + TIMEOUT_MS;
    g_autoptr(GArray) members = replication_members(replica->replication);
    for (unsigned i = 0; i < members->len; i++) {
        struct vote *vote = member_vote(round, members, i);
        warn_if_different(vote);
        if (vote->replica_id != replica->id)
            exchange(vote, g_array_index(members, struct replication_member, i).address);
    }
}

static void end_exchanges(const struct consistency *consistency, uint64_t now_ms)
{
    for (unsigned each = 0; each < consistency->rounds->len; each++) {
        const struct round *round = consistency->rounds->pdata[each];
        for (unsigned i = 0; now_ms >= round->exchanges_end_ms && i < round->votes->len; i++) {
            const struct vote *vote = round->votes->pdata[i];
            if (vote->peer_client)
                peer_client_close(vote->peer_client);
        }
    }
}

/* Hashing */

static void hash_slice(uv_work_t *work)
{
    struct round *round = work->data;
    g_autoptr(GBytes) slice = store_snapshot_read(round->snapshot, SLICE_BYTES, &round->has_more);
    g_checksum_update(round->checksum, g_bytes_get_data(slice, NULL),
                      (gssize)g_bytes_get_size(slice));
}

static void on_slice_hashed(uv_work_t *work, int status)
{
    struct round *round = work->data;
    if (round->has_more && !round->consistency->closed) {
        uv_queue_work(work->loop, work, hash_slice, on_slice_hashed);
        return;
    }
    g_clear_pointer(&round->snapshot, store_snapshot_free);
    if (!round->consistency->closed)
        announce(round, g_checksum_get_string(round->checksum));
    g_clear_pointer(&round->checksum, g_checksum_free);
}

void consistency_observe(struct consistency *consistency, struct key key)
{
    consistency->check_is_new |= key.table == TABLE(CHECK);
}

static unsigned count_hashing(const struct consistency *consistency)
{
    unsigned count = 0;
    for (unsigned each = 0; each < consistency->rounds->len; each++)
        count += ((struct round *)consistency->rounds->pdata[each])->snapshot != NULL;
    return count;
}

void consistency_applied(struct consistency *consistency)
{
    bool is_due = consistency->check_is_new && !consistency->closed;
    consistency->check_is_new = false;
    if (!is_due || count_hashing(consistency) >= ROUNDS_BUSY_MAX)
        return;
    const struct replica_state *state = consistency->replica->state;
    struct round *round = round_at(consistency, store_position(state->store).applied_index);
    round->number = ((const Waka__Check *)model_record(state->model, KEY(CHECK, 0, "")))->number;
    g_autoptr(GError) error = NULL;
    if (!(round->snapshot = store_snapshot_begin(state->store, &error)))
        replica_die(error);
    round->checksum = g_checksum_new(G_CHECKSUM_SHA256);
    round->work.data = round;
    uv_queue_work(consistency->replica->loop, &round->work, hash_slice, on_slice_hashed);
}

/* Checks in the background */

static void ask_for_check(struct consistency *consistency, int64_t now_s)
{
    declare_request(request, integrity, check, NOTHING);
    Waka__RequestId id = WAKA__REQUEST_ID__INIT;
    request.id = &id;
    id.client = "periodic check";
    id.created_s = consistency->last_asked_s = now_s;
    term_evaluate(consistency->replica, own_pending("root", &request, NULL, NULL));
}

void consistency_tick(struct consistency *consistency)
{
    const struct replica *replica = consistency->replica;
    end_exchanges(consistency, uv_now(replica->loop));
    const struct model *model = replica->state->model;
    const Waka__Check *last = model_record(model, KEY(CHECK, 0, ""));
    int64_t now_s = cluster_clock_now_s(&replica->clock);
    int64_t since_s = last ? last->time_s : consistency->last_asked_s;
    if (replica->leader && model->config->state_check_s && now_s != consistency->last_asked_s &&
        ABS(now_s - since_s) >= model->config->state_check_s && !count_hashing(consistency))
        ask_for_check(consistency, now_s);
}

/* Requests */

void consistency_answer_exchange(struct replica *replica, struct pending_request *pending)
{
    const Waka__StateHash *theirs = pending->request->integrity->exchange;
    if (!pending->forwarder_id || *pending->caller->user ||
        pending->caller->origin != ORIGIN(REPLICA_HOST) ||
        theirs->incarnation != replica->state->model->cluster->incarnation) {
        pending_refuse(pending, WAKA__STATUS__STATUS_DENIED,
                       "only a member may give a state's hash");
        return;
    }
    struct round *round = round_at(replica->consistency, theirs->index);
    count_vote(vote_of(round, theirs->replica), theirs->hash);
    Waka__StateHash own = hash_message(round, replica->id, own_hash(round));
    declare_reply(reply, integrity, exchange, &own);
    pending_answer(pending, &reply);
}

/* Checks that share an entry share a round, which has the last one's number. */
static struct round *first_round_from(const struct consistency *consistency, uint64_t number)
{
    struct round *first = NULL;
    for (unsigned each = 0; each < consistency->rounds->len; each++) {
        struct round *round = consistency->rounds->pdata[each];
        if (round->number >= MAX(number, 1) && (!first || round->number < first->number))
            first = round;
    }
    return first;
}

static void describe_round(struct round *round, struct arena *arena, Waka__Comparison *comparison)
{
    g_autoptr(GArray) members = replication_members(round->consistency->replica->replication);
    comparison->index = round->index;
    comparison->majority = (char *)(majority_hash(round, members) ?: "");
    for (unsigned i = 0; i < members->len; i++) {
        const struct vote *vote = member_vote(round, members, i);
        Waka__StateHash *shown = arena_add(arena, comparison, replicas);
        *shown = hash_message(round, vote->replica_id, vote->hash);
        shown->unreachable = vote->unreachable;
    }
}

void consistency_answer_compare(struct replica *replica, struct pending_request *pending)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Comparison comparison = WAKA__COMPARISON__INIT;
    struct round *round =
        first_round_from(replica->consistency, pending->request->integrity->compare->number);
    if (round)
        describe_round(round, arena, &comparison);
    declare_reply(reply, integrity, compare, &comparison);
    pending_answer(pending, &reply);
}

struct consistency *consistency_new(struct replica *replica)
{
    GPtrArray *rounds = arena_list(replica->arena);
    g_ptr_array_set_free_func(rounds, free_round);
    return arena_struct(replica->arena, struct consistency, replica, rounds,
                        .last_asked_s = cluster_clock_now_s(&replica->clock));
}

void consistency_close(struct consistency *consistency)
{
    consistency->closed = true;
    end_exchanges(consistency, UINT64_MAX);
}
