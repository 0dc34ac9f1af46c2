#include "cmd/wakad/cluster/raft_dial.h"

#include "proto/base/idioms.h"

struct raft_dial {
    uv_loop_t *loop;
    const struct credentials *credentials;
    GHashTable *dial_of_link; /* NULL once the dial has been answered. */
};

struct raft_dial *raft_dial_new(uv_loop_t *loop, const struct credentials *credentials)
{
    return new_struct(struct raft_dial, loop, credentials, g_hash_table_new(NULL, NULL));
}

static void on_opened(struct link *link, void *data)
{
    struct raft_dial *raft_dial = data;
    int descriptor = link_relay(link, NULL);
    if (descriptor < 0) {
        link_close(link);
        return;
    }
    replication_connected(g_hash_table_lookup(raft_dial->dial_of_link, link), descriptor);
    g_hash_table_insert(raft_dial->dial_of_link, link, NULL);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct raft_dial *raft_dial = data;
    struct replication_dial *dial = g_hash_table_lookup(raft_dial->dial_of_link, link);
    g_hash_table_remove(raft_dial->dial_of_link, link);
    if (dial)
        replication_connected(dial, -1);
}

void raft_dial_connect(struct raft_dial *raft_dial, struct replication_dial *dial,
                       uint64_t replica_id, const char *address, const char *own_address)
{
    static const struct link_handler handler = {.opened = on_opened, .closed = on_closed};
    struct link *link = link_connect(raft_dial->loop, address, raft_dial->credentials, replica_id,
                                     &handler, raft_dial);
    Waka__Hello hello = WAKA__HELLO__INIT;
    hello.purpose = HELLO(RAFT);
    hello.address = (char *)own_address;
    link_send_body(link, hello, &hello);
    g_hash_table_insert(raft_dial->dial_of_link, link, dial);
}

static void close_link(void *link, void *dial, void *unused)
{
    link_close(link);
}

void raft_dial_close(struct raft_dial *raft_dial)
{
    g_hash_table_foreach(raft_dial->dial_of_link, close_link, NULL);
}

void raft_dial_free(struct raft_dial *raft_dial)
{
    g_hash_table_unref(raft_dial->dial_of_link);
    g_free(raft_dial);
}
