#include "cmd/lib/state/connections.h"

#include "proto/base/idioms.h"
#include "proto/base/short_names.h"

struct connections {
    uint64_t epoch;
    GHashTable *id_of_node;
};

struct connections *connections_new(struct arena *arena, uint64_t epoch)
{
    return arena_struct(arena, struct connections, epoch,
                        arena_table_full(arena, g_str_hash, g_str_equal, g_free, g_free));
}

static void keep(struct connections *connections, const char *node, uint64_t id)
{
    g_hash_table_insert(connections->id_of_node, g_strdup(node), g_memdup2(&id, sizeof id));
}

static void judge_disconnection(struct pending_request *pending, const uint64_t *latest)
{
    Waka__Disconnection closed = *pending->request->node->disconnection;
    closed.is_latest = latest && *latest && *latest == closed.connection;
    Waka__NodeRequest node = *pending->request->node;
    node.disconnection = &closed;
    Waka__Request request = *pending->request;
    request.node = &node;
    pending_replace_request(pending, &request);
}

void connections_follow(struct connections *connections, struct pending_request *pending)
{
    if (pending->request->noun_case != NOUN(NODE))
        return;
    const Waka__NodeRequest *request = pending->request->node;
    const char *node = pending->caller->host;
    const uint64_t *latest = g_hash_table_lookup(connections->id_of_node, node);
    if (request->verb_case == VERB_CASE(NODE, ENROL))
        keep(connections, node, request->enrol->connection);
    else if (request->verb_case == VERB_CASE(NODE, DISCONNECTION))
        judge_disconnection(pending, latest);
    else if (request->verb_case == VERB_CASE(NODE, HEARTBEAT) && !latest &&
             request->heartbeat->after && request->heartbeat->after->epoch == connections->epoch)
        keep(connections, node, request->heartbeat->connection);
}
