#include "cmd/lib/state/fair_queue.h"

struct user_queue {
    char *user;
    GQueue requests; /* Never empty. */
};

struct fair_queue {
    GHashTable *user_queue_of_user;
    GQueue user_queues; /* The next to be served is first. */
};

struct fair_queue *fair_queue_new(void)
{
    struct fair_queue *fair_queue = g_new0(struct fair_queue, 1);
    fair_queue->user_queue_of_user = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return fair_queue;
}

void fair_queue_free(struct fair_queue *fair_queue)
{
    g_hash_table_unref(fair_queue->user_queue_of_user);
    g_free(fair_queue);
}

void fair_queue_add(struct fair_queue *fair_queue, struct pending_request *pending)
{
    struct user_queue *user_queue =
        g_hash_table_lookup(fair_queue->user_queue_of_user, pending->caller->user);
    if (!user_queue) {
        user_queue = g_new(struct user_queue, 1);
        *user_queue = (struct user_queue){.user = g_strdup(pending->caller->user)};
        g_hash_table_insert(fair_queue->user_queue_of_user, user_queue->user, user_queue);
        g_queue_push_tail(&fair_queue->user_queues, user_queue);
    }
    g_queue_push_tail(&user_queue->requests, pending);
}

bool fair_queue_has_requests(const struct fair_queue *fair_queue)
{
    return fair_queue->user_queues.length > 0;
}

struct pending_request *fair_queue_next(struct fair_queue *fair_queue)
{
    GList *first = g_queue_pop_head_link(&fair_queue->user_queues);
    if (!first)
        return NULL;
    struct user_queue *user_queue = first->data;
    struct pending_request *pending = g_queue_pop_head(&user_queue->requests);
    if (user_queue->requests.length) {
        g_queue_push_tail_link(&fair_queue->user_queues, first);
    } else {
        g_list_free_1(first);
        g_hash_table_remove(fair_queue->user_queue_of_user, user_queue->user);
    }
    return pending;
}
