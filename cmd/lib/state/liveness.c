#include "cmd/lib/state/liveness.h"

#include "proto/base/idioms.h"

struct last_heard {
    GList place;
    char *node;
    int64_t heard_ms;
    int64_t quiet_from_ms, quiet_until_ms;
};

struct liveness {
    GHashTable *heard_of_node;
    GQueue by_age; /* The longest silent first. */
};

struct liveness *liveness_new(struct arena *arena)
{
    return arena_struct(arena, struct liveness,
                        arena_table_full(arena, g_str_hash, g_str_equal, g_free, g_free));
}

void liveness_hear(struct liveness *liveness, const char *node, int64_t now_ms)
{
    struct last_heard *heard = g_hash_table_lookup(liveness->heard_of_node, node);
    if (heard) {
        g_queue_unlink(&liveness->by_age, &heard->place);
    } else {
        heard = g_new0(struct last_heard, 1);
        heard->place.data = heard;
        heard->node = g_strdup(node);
        g_hash_table_insert(liveness->heard_of_node, heard->node, heard);
    }
    heard->heard_ms = now_ms;
    g_queue_push_tail_link(&liveness->by_age, &heard->place);
}

bool liveness_knows(const struct liveness *liveness, const char *node)
{
    return g_hash_table_contains(liveness->heard_of_node, node);
}

void liveness_hear_all(struct liveness *liveness, int64_t now_ms)
{
    for (GList *place = liveness->by_age.head; place; place = place->next)
        ((struct last_heard *)place->data)->heard_ms = now_ms;
}

bool liveness_has_silent(const struct liveness *liveness, int64_t since_ms)
{
    const GList *oldest = liveness->by_age.head;
    return oldest && ((const struct last_heard *)oldest->data)->heard_ms < since_ms;
}

char *liveness_take_silent(struct liveness *liveness, int64_t since_ms)
{
    if (!liveness_has_silent(liveness, since_ms))
        return NULL;
    struct last_heard *heard = g_queue_pop_head_link(&liveness->by_age)->data;
    char *node = g_strdup(heard->node);
    g_hash_table_remove(liveness->heard_of_node, node);
    return node;
}

void liveness_note_quiet(struct liveness *liveness, const char *node, int64_t from_ms,
                         int64_t until_ms)
{
    struct last_heard *known = g_hash_table_lookup(liveness->heard_of_node, node);
    if (known) {
        known->quiet_from_ms = from_ms;
        known->quiet_until_ms = until_ms;
    }
}

bool liveness_was_quiet(const struct liveness *liveness, const char *node, int64_t from_ms,
                        int64_t until_ms)
{
    const struct last_heard *known = g_hash_table_lookup(liveness->heard_of_node, node);
    return known && known->quiet_until_ms && known->quiet_from_ms <= from_ms &&
           until_ms <= known->quiet_until_ms;
}
