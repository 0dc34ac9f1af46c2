#include "cmd/wakad/server/census.h"

#include "cmd/wakad/server/channel.h"
#include "proto/arena.h"
#include "sched/cluster/members.h"

enum {
    PATIENCE_MS = 1000
};

struct census {
    uv_timer_t patience;
    census_done *done;
    void *data;
    struct arena *arena;
    Waka__ClusterStatus status;
    struct inquiry *inquiries;
    unsigned open_count;
};

struct inquiry {
    struct census *census;
    Waka__Replica *replica;
    struct channel *channel;
};

static void free_census(uv_handle_t *timer)
{
    struct census *census = timer->data;
    arena_free(census->arena);
    g_free(census);
}

static void finish(struct census *census)
{
    census->done(census->data, &census->status);
    uv_close((uv_handle_t *)&census->patience, free_census);
}

/* A member's address and vote are as the asker knows them: one that lags may not know either. */
static void fill_in(struct inquiry *inquiry, const Waka__Replica *described)
{
    Waka__Replica known = *inquiry->replica;
    *inquiry->replica = *(Waka__Replica *)arena_keep(
        inquiry->census->arena, message_copy(described), (GDestroyNotify)message_unref);
    inquiry->replica->address = known.address;
    if (known.id)
        inquiry->replica->votes = known.votes;
}

static void on_reply(void *origin, const Waka__Reply *reply)
{
    struct inquiry *inquiry = origin;
    if (reply->noun_case != WAKA__REPLY__NOUN_CLUSTER ||
        reply->cluster->verb_case != WAKA__CLUSTER_REPLY__VERB_DESCRIBE)
        return;
    fill_in(inquiry, reply->cluster->describe);
    channel_close(inquiry->channel);
}

static void on_channel_ended(void *data, struct channel *channel, GQueue *unsent)
{
    struct inquiry *inquiry = data;
    inquiry->channel = NULL;
    tickets_refuse(unsent, WAKA__STATUS__STATUS_UNAVAILABLE, "");
    if (--inquiry->census->open_count == 0)
        finish(inquiry->census);
}

static void on_patience_ended(uv_timer_t *timer)
{
    struct census *census = timer->data;
    for (size_t i = 0; i < census->status.n_replicas; i++)
        if (census->inquiries[i].channel)
            channel_close(census->inquiries[i].channel);
}

static void inquire(struct inquiry *inquiry, const struct credentials *credentials)
{
    Waka__Nothing nothing = WAKA__NOTHING__INIT;
    Waka__ClusterRequest cluster = WAKA__CLUSTER_REQUEST__INIT;
    Waka__Request request = WAKA__REQUEST__INIT;
    oneof_set(&cluster, describe, &nothing);
    oneof_set(&request, cluster, &cluster);

    struct census *census = inquiry->census;
    const Waka__Replica *replica = inquiry->replica;
    inquiry->channel = channel_open(census->patience.loop, credentials, replica->id,
                                    replica->address, on_channel_ended, inquiry);
    channel_send(inquiry->channel, ticket_of_request(&request, NULL, on_reply, inquiry));
    census->open_count++;
}

void census_take(uv_loop_t *loop, const struct credentials *credentials,
                 const Waka__ClusterStatus *known, census_done *done, void *data)
{
    struct census *census = g_new0(struct census, 1);
    census->done = done;
    census->data = data;
    census->arena = arena_new();
    census->status = *(Waka__ClusterStatus *)arena_keep(census->arena, message_copy(known),
                                                        (GDestroyNotify)message_unref);
    census->inquiries = arena_array(census->arena, struct inquiry, known->n_replicas);
    uv_timer_init(loop, &census->patience);
    census->patience.data = census;
    uv_timer_start(&census->patience, on_patience_ended, PATIENCE_MS, 0);

    for (size_t i = 0; i < known->n_replicas; i++) {
        census->inquiries[i] = (struct inquiry){census, census->status.replicas[i]};
        if (!replica_is_up(known->replicas[i]))
            inquire(&census->inquiries[i], credentials);
    }
    if (census->open_count == 0)
        finish(census);
}
