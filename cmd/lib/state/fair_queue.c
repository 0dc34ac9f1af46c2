#include "cmd/lib/state/fair_queue.h"

#include "proto/base/idioms.h"

struct user_queue {
    char *user;
    GQueue items; /* Never empty. */
};

struct fair_queue {
    GHashTable *of_user;
    GQueue turns; /* The next to be served is first. */
};

struct fair_queue *fair_queue_new(struct arena *arena)
{
    return arena_struct(arena, struct fair_queue,
                        arena_table_full(arena, g_str_hash, g_str_equal, g_free, g_free));
}

void fair_queue_add(struct fair_queue *queue, const char *user, void *item)
{
    struct user_queue *own = g_hash_table_lookup(queue->of_user, user);
    if (!own) {
        own = new_struct(struct user_queue, g_strdup(user));
        g_hash_table_insert(queue->of_user, own->user, own);
        g_queue_push_tail(&queue->turns, own);
    }
    g_queue_push_tail(&own->items, item);
}

unsigned fair_queue_count(const struct fair_queue *queue, const char *user)
{
    if (!user)
        return queue->turns.length;
    const struct user_queue *own = g_hash_table_lookup(queue->of_user, user);
    return own ? own->items.length : 0;
}

void *fair_queue_next(struct fair_queue *queue)
{
    struct user_queue *first = g_queue_pop_head(&queue->turns);
    if (!first)
        return NULL;
    void *item = g_queue_pop_head(&first->items);
    if (first->items.length)
        g_queue_push_tail(&queue->turns, first);
    else
        g_hash_table_remove(queue->of_user, first->user);
    return item;
}
