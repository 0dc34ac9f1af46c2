#include "cmd/wakad/server/watchers.h"

#include "sched/nodes/nodes.h"
#include "store/store.h"

struct watcher {
    struct link *link;
    uint64_t from_index;
    GHashTable *attempt_of_job; /* The runs whose details this link has carried. */
};

struct watchers {
    struct ledger *ledger;
    GHashTable *watcher_of_node;
    GHashTable *owed; /* A set of watchers. */
};

static void free_watcher(void *watcher)
{
    g_hash_table_unref(((struct watcher *)watcher)->attempt_of_job);
    g_free(watcher);
}

struct watchers *watchers_new(struct ledger *ledger)
{
    struct watchers *watchers = g_new(struct watchers, 1);
    watchers->ledger = ledger;
    watchers->watcher_of_node = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_watcher);
    watchers->owed = g_hash_table_new(NULL, NULL);
    return watchers;
}

void watchers_free(struct watchers *watchers)
{
    g_hash_table_unref(watchers->watcher_of_node);
    g_hash_table_unref(watchers->owed);
    g_free(watchers);
}

void watchers_remove(struct watchers *watchers, struct link *link)
{
    const char *node = link_peer(link)->name;
    struct watcher *watcher = g_hash_table_lookup(watchers->watcher_of_node, node);
    if (watcher && watcher->link == link) {
        g_hash_table_remove(watchers->owed, watcher);
        g_hash_table_remove(watchers->watcher_of_node, node);
    }
}

void watchers_add(struct watchers *watchers, struct link *link, uint64_t from_index)
{
    const char *node = link_peer(link)->name;
    struct watcher *watcher = g_hash_table_lookup(watchers->watcher_of_node, node);
    if (watcher && watcher->link != link)
        link_close(watcher->link);
    if (watcher)
        watchers_remove(watchers, watcher->link);

    watcher = g_new(struct watcher, 1);
    *watcher = (struct watcher){link, from_index, g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(watchers->watcher_of_node, (char *)node, watcher);
    g_hash_table_add(watchers->owed, watcher);
}

static void owe_node(struct watchers *watchers, const char *name)
{
    void *watcher = g_hash_table_lookup(watchers->watcher_of_node, name);
    if (watcher)
        g_hash_table_add(watchers->owed, watcher);
}

static void owe_for_run(struct watchers *watchers, const Waka__JobStatus *status)
{
    if (!status || !status->n_shares || status->state == WAKA__JOB_STATE__JOB_STATE_QUEUED ||
        status->state == WAKA__JOB_STATE__JOB_STATE_COMPLETED)
        return;
    owe_node(watchers, status->shares[0]->node);
    for (size_t i = 0; status->sisters && i < status->sisters->n_nodes; i++)
        owe_node(watchers, status->sisters->nodes[i]);
}

void watchers_observe(struct watchers *watchers, struct key key, const void *record)
{
    if (key.table == WAKA__TABLE__TABLE_JOB_SPEC) /* A run's walltime may have changed. */
        owe_for_run(watchers,
                    model_record(watchers->ledger->model, KEY(JOB_STATUS, key.number, "")));
    if (key.table != WAKA__TABLE__TABLE_JOB_STATUS)
        return;
    owe_for_run(watchers, model_record(watchers->ledger->model, key));
    owe_for_run(watchers, record);
}

static void owe(void *node, void *watcher, void *owed)
{
    g_hash_table_add(owed, watcher);
}

void watchers_doubt_all(struct watchers *watchers)
{
    g_hash_table_foreach(watchers->watcher_of_node, owe, watchers->owed);
}

static bool was_sent(void *watcher, uint64_t job_id, uint32_t attempt)
{
    return g_hash_table_lookup(((struct watcher *)watcher)->attempt_of_job,
                               GSIZE_TO_POINTER(job_id)) == GUINT_TO_POINTER(attempt);
}

static void remember_sent(struct watcher *watcher, const Waka__Orders *orders)
{
    GHashTable *sent = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < orders->n_runs; i++) {
        const Waka__RunOrder *run = orders->runs[i];
        if (run->spec || was_sent(watcher, run->job, run->attempt))
            g_hash_table_insert(sent, GSIZE_TO_POINTER(run->job), GUINT_TO_POINTER(run->attempt));
    }
    g_hash_table_unref(watcher->attempt_of_job);
    watcher->attempt_of_job = sent;
}

/* True once nothing more is owed. An agent that is not reading gets the latest orders when it
 * does, rather than every version in between. */
static gboolean send_orders(void *key, void *value, void *data)
{
    struct watcher *watcher = key;
    struct ledger *ledger = data;
    uint64_t index = store_position(ledger->store).applied_index;
    while (index >= watcher->from_index && link_unsent_bytes(watcher->link) < LINK_BACKLOG_BYTES) {
        g_autoptr(Arena) arena = arena_new();
        Waka__Frame frame = WAKA__FRAME__INIT;
        oneof_set(&frame, orders,
                  nodes_orders(arena, ledger->model, link_peer(watcher->link)->name, index,
                               (struct orders_source){ledger_archive(ledger), was_sent, watcher}));
        link_send(watcher->link, &frame);
        remember_sent(watcher, frame.orders);
        if (!frame.orders->partial)
            return TRUE;
    }
    return FALSE;
}

void watchers_flush(struct watchers *watchers)
{
    g_hash_table_foreach_remove(watchers->owed, send_orders, watchers->ledger);
}

static void dismiss(void *node, void *watcher, void *unused)
{
    link_close(((struct watcher *)watcher)->link);
}

void watchers_dismiss(struct watchers *watchers)
{
    g_hash_table_foreach(watchers->watcher_of_node, dismiss, NULL);
}
