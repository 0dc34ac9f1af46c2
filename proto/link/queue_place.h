/* A place in a queue, kept inside what is queued, which can then leave without knowing the queue.
 */
#pragma once

#include <glib.h>

struct queue_place {
    GList node;
    GQueue *queue; /* NULL while it is in none. */
};

static inline void queue_place_append(struct queue_place *place, GQueue *queue, void *item)
{
    g_assert(!place->queue);
    *place = (struct queue_place){{.data = item}, queue};
    g_queue_push_tail_link(queue, &place->node);
}

/* May be repeated. */
static inline void queue_place_leave(struct queue_place *place)
{
    if (place->queue)
        g_queue_unlink(g_steal_pointer(&place->queue), &place->node);
}
