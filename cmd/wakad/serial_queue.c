#include "cmd/wakad/serial_queue.h"

#include "proto/base/idioms.h"

/* Counted (GRcBox): by its handle, and by each request under way. */
struct serial_queue {
    uv_idle_t idle;
    GHashTable *queue_of_key;
    GQueue due; /* Of struct key_queue: those with no request under way. */
    pending_handler *start;
    void *data;
};

struct key_queue {
    struct serial_queue *owner;
    char *key;
    GQueue waiting;

    /* Where the answer to the request under way is to go. */
    void (*deliver)(void *origin, const Waka__Reply *reply);
    void *origin;
};

static void clear_queue(void *data)
{
    g_hash_table_unref(((struct serial_queue *)data)->queue_of_key);
}

static void start_due(uv_idle_t *idle);

/* The next one is started later, as an answer may come from a connection that is closing. */
static void on_answer(void *data, const Waka__Reply *reply)
{
    struct key_queue *keyed = data;
    struct serial_queue *queue = keyed->owner;
    keyed->deliver(keyed->origin, reply);
    if (!uv_is_closing((uv_handle_t *)&queue->idle)) {
        g_queue_push_tail(&queue->due, keyed);
        uv_idle_start(&queue->idle, start_due);
    }
    g_rc_box_release_full(queue, clear_queue);
}

static void start_next(struct key_queue *keyed)
{
    struct serial_queue *queue = keyed->owner;
    struct pending_request *pending;
    while ((pending = g_queue_pop_head(&keyed->waiting)) && pending->is_abandoned &&
           pending->is_abandoned(pending->origin))
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE, "the client has gone");
    if (!pending) {
        g_hash_table_remove(queue->queue_of_key, keyed->key);
        return;
    }
    keyed->deliver = pending->deliver;
    keyed->origin = pending->origin;
    pending->deliver = on_answer;
    pending->origin = keyed;
    pending->is_abandoned = NULL;
    g_rc_box_acquire(queue);
    queue->start(queue->data, pending);
}

static void start_due(uv_idle_t *idle)
{
    struct serial_queue *queue = idle->data;
    uv_idle_stop(idle);
    for (unsigned count = queue->due.length; count > 0; count--)
        start_next(g_queue_pop_head(&queue->due));
}

void serial_queue_add(struct serial_queue *queue, const char *key, struct pending_request *pending)
{
    struct key_queue *keyed = g_hash_table_lookup(queue->queue_of_key, key);
    if (keyed) {
        g_queue_push_tail(&keyed->waiting, pending);
        return;
    }
    keyed = new_struct(struct key_queue, queue, g_strdup(key));
    g_hash_table_insert(queue->queue_of_key, keyed->key, keyed);
    g_queue_push_tail(&keyed->waiting, pending);
    start_next(keyed);
}

struct serial_queue *serial_queue_new(uv_loop_t *loop, pending_handler *start, void *data)
{
    struct serial_queue *queue = g_rc_box_new0(struct serial_queue);
    queue->queue_of_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    queue->start = start;
    queue->data = data;
    uv_idle_init(loop, &queue->idle);
    queue->idle.data = queue;
    return queue;
}

static void refuse_waiting(void *key, void *keyed, void *unused)
{
    pending_refuse_all(&((struct key_queue *)keyed)->waiting, WAKA__STATUS__STATUS_UNAVAILABLE,
                       "this replica is stopping");
}

static void on_closed(uv_handle_t *idle)
{
    g_rc_box_release_full(idle->data, clear_queue);
}

void serial_queue_close(struct serial_queue *queue)
{
    uv_close((uv_handle_t *)&queue->idle, on_closed);
    g_queue_clear(&queue->due);
    g_hash_table_foreach(queue->queue_of_key, refuse_waiting, NULL);
}
