#include "cmd/wakad/cluster/peer_poll.h"

#include "cmd/wakad/cluster/peer_client.h"
#include "proto/base/envelope.h"
#include "proto/base/idioms.h"
#include "sched/model/members.h"

enum {
    TIMEOUT_MS = 1000
};

struct peer_poll {
    uv_timer_t timeout;
    peer_poll_done *done;
    void *data;
    struct arena *arena;
    Waka__ClusterStatus status;
    struct peer_query *queries;
    unsigned open_count;
};

struct peer_query {
    struct peer_poll *peer_poll;
    Waka__Replica *replica;
    struct peer_client *peer_client;
};

static void free_peer_poll(uv_handle_t *timer)
{
    arena_free(((struct peer_poll *)timer->data)->arena);
}

static void finish(struct peer_poll *peer_poll)
{
    peer_poll->done(peer_poll->data, &peer_poll->status);
    uv_close((uv_handle_t *)&peer_poll->timeout, free_peer_poll);
}

static void on_reply(void *origin, const Waka__Reply *reply)
{
    struct peer_query *peer_query = origin;
    if (reply->noun_case != WAKA__REPLY__NOUN_CLUSTER ||
        reply->cluster->verb_case != WAKA__CLUSTER_REPLY__VERB_DESCRIBE)
        return;
    /* A member's address and vote are as the asker knows them: one that lags may know neither. */
    Waka__Replica known = *peer_query->replica;
    *peer_query->replica = *(Waka__Replica *)arena_hold(peer_query->peer_poll->arena,
                                                        message_copy(reply->cluster->describe));
    peer_query->replica->address = known.address;
    if (known.id)
        peer_query->replica->votes = known.votes;
    peer_client_close(peer_query->peer_client);
}

static void on_peer_client_ended(void *data, struct peer_client *peer_client, GQueue *unsent)
{
    struct peer_query *peer_query = data;
    peer_query->peer_client = NULL;
    pending_refuse_all(unsent, WAKA__STATUS__STATUS_UNAVAILABLE, "");
    if (--peer_query->peer_poll->open_count == 0)
        finish(peer_query->peer_poll);
}

static void on_timeout(uv_timer_t *timer)
{
    struct peer_poll *peer_poll = timer->data;
    for (size_t i = 0; i < peer_poll->status.n_replicas; i++)
        if (peer_poll->queries[i].peer_client)
            peer_client_close(peer_poll->queries[i].peer_client);
}

static void send_query(struct peer_query *peer_query, const struct credentials *credentials)
{
    declare_request(request, cluster, describe, NOTHING);

    struct peer_poll *peer_poll = peer_query->peer_poll;
    const Waka__Replica *replica = peer_query->replica;
    peer_query->peer_client = peer_client_open(peer_poll->timeout.loop, credentials, replica->id,
                                               replica->address, on_peer_client_ended, peer_query);
    peer_client_send(peer_query->peer_client,
                     pending_of_request(&request, NULL, on_reply, peer_query));
    peer_poll->open_count++;
}

void peer_poll_take(uv_loop_t *loop, const struct credentials *credentials,
                    const Waka__ClusterStatus *known, peer_poll_done *done, void *data)
{
    struct arena *arena = arena_new();
    struct peer_poll *peer_poll =
        arena_struct(arena, struct peer_poll, .done = done, .data = data, .arena = arena);
    peer_poll->status = *(Waka__ClusterStatus *)arena_hold(peer_poll->arena, message_copy(known));
    peer_poll->queries = arena_array(peer_poll->arena, struct peer_query, known->n_replicas);
    uv_timer_init(loop, &peer_poll->timeout);
    peer_poll->timeout.data = peer_poll;
    uv_timer_start(&peer_poll->timeout, on_timeout, TIMEOUT_MS, 0);

    for (size_t i = 0; i < known->n_replicas; i++) {
        peer_poll->queries[i] = (struct peer_query){peer_poll, peer_poll->status.replicas[i]};
        if (!replica_is_up(known->replicas[i]))
            send_query(&peer_poll->queries[i], credentials);
    }
    if (peer_poll->open_count == 0)
        finish(peer_poll);
}
