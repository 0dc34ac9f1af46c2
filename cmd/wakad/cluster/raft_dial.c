#include "cmd/wakad/cluster/raft_dial.h"

#include "cmd/wakad/replica.h"
#include "proto/base/idioms.h"

static void on_opened(struct link *link, void *data)
{
    struct replica *replica = data;
    int descriptor = link_relay(link, NULL);
    if (descriptor < 0) {
        link_close(link);
        return;
    }
    replication_connected(g_hash_table_lookup(replica->raft_dials, link), descriptor);
    g_hash_table_insert(replica->raft_dials, link, NULL);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct replica *replica = data;
    struct replication_dial *dial = g_hash_table_lookup(replica->raft_dials, link);
    g_hash_table_remove(replica->raft_dials, link);
    if (dial)
        replication_connected(dial, -1);
}

void raft_dial_connect(struct replica *replica, struct replication_dial *dial, uint64_t replica_id,
                       const char *address)
{
    static const struct link_handler handler = {.opened = on_opened, .closed = on_closed};
    struct link *link =
        link_connect(replica->loop, address, replica->credentials, replica_id, &handler, replica);
    Waka__Hello hello = WAKA__HELLO__INIT;
    hello.purpose = HELLO(RAFT);
    hello.address = (char *)(replica_member(replica, replica->id).address ?: "");
    link_send_body(link, hello, &hello);
    g_hash_table_insert(replica->raft_dials, link, dial);
}

static void close_link(void *link, void *dial, void *unused)
{
    link_close(link);
}

void raft_dial_close(struct replica *replica)
{
    g_hash_table_foreach(replica->raft_dials, close_link, NULL);
}
