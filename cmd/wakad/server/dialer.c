#include "cmd/wakad/server/dialer.h"

struct dialer {
    uv_loop_t *loop;
    const struct credentials *credentials;
    GHashTable *dial_of_link; /* NULL once the dial has been answered. */
};

struct dialer *dialer_new(uv_loop_t *loop, const struct credentials *credentials)
{
    struct dialer *dialer = g_new(struct dialer, 1);
    *dialer = (struct dialer){loop, credentials, g_hash_table_new(NULL, NULL)};
    return dialer;
}

static void on_opened(struct link *link, void *data)
{
    struct dialer *dialer = data;
    int descriptor = link_relay(link, NULL);
    if (descriptor < 0) {
        link_close(link);
        return;
    }
    replication_connected(g_hash_table_lookup(dialer->dial_of_link, link), descriptor);
    g_hash_table_insert(dialer->dial_of_link, link, NULL);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct dialer *dialer = data;
    struct replication_dial *dial = g_hash_table_lookup(dialer->dial_of_link, link);
    g_hash_table_remove(dialer->dial_of_link, link);
    if (dial)
        replication_connected(dial, -1);
}

void dialer_connect(struct dialer *dialer, struct replication_dial *dial, uint64_t replica_id,
                    const char *address, const char *own_address)
{
    static const struct link_handler handler = {.opened = on_opened, .closed = on_closed};
    struct link *link =
        link_connect(dialer->loop, address, dialer->credentials, replica_id, &handler, dialer);
    Waka__Hello hello = WAKA__HELLO__INIT;
    hello.purpose = WAKA__HELLO__PURPOSE__PURPOSE_RAFT;
    hello.address = (char *)own_address;
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, hello, &hello);
    link_send(link, &frame);
    g_hash_table_insert(dialer->dial_of_link, link, dial);
}

static void close_link(void *link, void *dial, void *unused)
{
    link_close(link);
}

void dialer_close(struct dialer *dialer)
{
    g_hash_table_foreach(dialer->dial_of_link, close_link, NULL);
}

void dialer_free(struct dialer *dialer)
{
    g_hash_table_unref(dialer->dial_of_link);
    g_free(dialer);
}
