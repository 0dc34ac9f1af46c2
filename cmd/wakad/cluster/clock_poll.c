#include "cmd/wakad/cluster/clock_poll.h"

#include <stdlib.h>

#include "cmd/lib/history/series.h"
#include "cmd/wakad/cluster/peer_client.h"
#include "cmd/wakad/replica.h"
#include "proto/base/envelope.h"
#include "proto/base/idioms.h"

enum {
    INTERVAL_US = 500000,
    /* An answer may be wrong by half of the time that it took. */
    ROUND_TRIP_US_MAX = 2 * G_USEC_PER_SEC,
    /* An answer counts for this long, and a connection that brings none is made anew. */
    TIMEOUT_US = 4 * G_USEC_PER_SEC,
};

/* Counted: by the poll, and by its peer client. Its times are by the steady clock. */
struct peer {
    uint64_t id;
    struct peer_client *peer_client;
    bool is_asked;
    int64_t asked_us;
    int64_t heard_us; /* 0 if never. */
    bool abstains;    /* Its version does not tell the time. */
    struct clock_opinion opinion;
};

struct clock_poll {
    struct replica *replica;
    GPtrArray *peers;
    bool has_warned;
};

/* Asking */

static void on_reply(void *origin, const Waka__Reply *reply)
{
    struct peer *peer = origin;
    int64_t now_us = g_get_monotonic_time(), midway_us = (peer->asked_us + now_us) / 2;
    bool tells = reply->noun_case == WAKA__REPLY__NOUN_CLUSTER &&
                 reply->cluster->verb_case == WAKA__CLUSTER_REPLY__VERB_CLOCK;
    peer->is_asked = false;
    if (now_us - peer->asked_us > ROUND_TRIP_US_MAX ||
        (!tells && reply->status != WAKA__STATUS__STATUS_UNSUPPORTED))
        return;
    peer->heard_us = now_us;
    peer->abstains = !tells;
    if (tells) {
        const Waka__Clock *told = reply->cluster->clock;
        peer->opinion.wall_us = told->wall_us - midway_us;
        peer->opinion.confirmed_us = told->confirmed_us ? told->confirmed_us - midway_us : 0;
    }
}

static void on_peer_client_ended(void *data, struct peer_client *peer_client, GQueue *unsent)
{
    ((struct peer *)data)->peer_client = NULL;
    pending_refuse_all(unsent, WAKA__STATUS__STATUS_UNAVAILABLE, "");
    g_rc_box_release(data);
}

static void ask(const struct replica *replica, struct peer *peer, const char *address)
{
    declare_request(request, cluster, clock, NOTHING);

    if (!peer->peer_client)
        peer->peer_client = peer_client_open(replica->loop, replica->credentials, peer->id, address,
                                             on_peer_client_ended, g_rc_box_acquire(peer));
    peer->is_asked = true;
    peer->asked_us = g_get_monotonic_time();
    peer_client_send(peer->peer_client, pending_of_request(&request, NULL, on_reply, peer));
}

/* A replica cannot lead until it knows the time, so until then it asks at every tick. */
static void keep_asking(const struct replica *replica, struct peer *peer, const char *address)
{
    int64_t waited_us = g_get_monotonic_time() - peer->asked_us;
    if (peer->is_asked && waited_us > TIMEOUT_US)
        peer_client_close(peer->peer_client);
    else if (!peer->is_asked && (waited_us >= INTERVAL_US || replica->clock.trust == CLOCK_UNKNOWN))
        ask(replica, peer, address);
}

void clock_poll_answer(struct replica *replica, struct pending_request *pending)
{
    Waka__Clock clock = WAKA__CLOCK__INIT;
    clock.wall_us = g_get_real_time();
    if (replica->clock.trust == CLOCK_CONFIRMED)
        clock.confirmed_us = cluster_clock_now_us(&replica->clock);
    declare_reply(reply, cluster, clock, &clock);
    pending_answer(pending, &reply);
}

/* The peers */

static void drop_peer(void *data)
{
    struct peer *peer = data;
    if (peer->peer_client)
        peer_client_close(peer->peer_client);
    g_rc_box_release(peer);
}

static struct peer *find_peer(const struct clock_poll *poll, uint64_t id)
{
    for_each_pointer (struct peer, peer, poll->peers)
        if (peer->id == id)
            return peer;
    return NULL;
}

static struct peer *add_peer(struct clock_poll *poll, uint64_t id)
{
    struct peer *peer = g_rc_box_dup(sizeof *peer, &(struct peer){id});
    g_ptr_array_add(poll->peers, peer);
    return peer;
}

static bool was_heard_lately(const struct peer *peer)
{
    return peer->heard_us && g_get_monotonic_time() - peer->heard_us <= TIMEOUT_US;
}

/* Half the usual tolerance, or two replicas at its edge could pass the lead back and forth. */
bool clock_poll_vouches_for(const struct clock_poll *poll, uint64_t id)
{
    const struct peer *peer = find_peer(poll, id);
    int64_t origin_us = cluster_clock_time_at_us(&poll->replica->clock, 0);
    return peer && was_heard_lately(peer) && !peer->abstains &&
           llabs(peer->opinion.wall_us - origin_us) <= CLOCK_SKEW_US_MAX / 2;
}

/* Setting the clock */

static void count_votes(struct clock_poll *poll)
{
    struct replica *replica = poll->replica;
    g_autoptr(GArray) members = replication_members(replica->replication);
    g_autofree struct clock_opinion *heard = g_new(struct clock_opinion, members->len + 1);
    unsigned voters = 0, count = 0;
    for_each_item (const struct replication_member, member, members) {
        if (member->role != REPLICATION_VOTER)
            continue;
        voters++;
        if (member->id == replica->id) {
            heard[count++] = (struct clock_opinion){host_origin_us()};
            continue;
        }
        struct peer *peer = find_peer(poll, member->id) ?: add_peer(poll, member->id);
        keep_asking(replica, peer, member->address);
        if (was_heard_lately(peer) && peer->abstains)
            voters--;
        else if (was_heard_lately(peer))
            heard[count++] = peer->opinion;
    }
    cluster_clock_update(&replica->clock, heard, count, voters);
}

void clock_poll_tick(struct clock_poll *poll)
{
    struct replica *replica = poll->replica;
    if (replica->clock.trust == CLOCK_UNKNOWN)
        replica->clock.last_record_s = series_latest_s(replica->state->store);
    for (unsigned i = poll->peers->len; i-- > 0;) {
        const struct peer *peer = poll->peers->pdata[i];
        if (replica_member(poll->replica, peer->id).role != REPLICATION_VOTER)
            g_ptr_array_remove_index(poll->peers, i);
    }
    count_votes(poll);
    g_autofree char *warning = cluster_clock_warning(&poll->replica->clock, poll->replica->id);
    if (warning && !poll->has_warned)
        g_warning("%s", warning);
    else if (!warning && poll->has_warned)
        g_message("this host's clock agrees with the cluster's time again");
    poll->has_warned = warning;
}

struct clock_poll *clock_poll_new(struct replica *replica)
{
    return new_struct(struct clock_poll, replica, g_ptr_array_new_with_free_func(drop_peer));
}

void clock_poll_close(struct clock_poll *poll)
{
    g_ptr_array_unref(poll->peers);
    g_free(poll);
}
