#include "cmd/lib/state/liveness.h"

#include <glib.h>

struct word {
    GList place;
    char *node;
    int64_t heard_ms;
};

struct liveness {
    GHashTable *word_of_node;
    GQueue by_age; /* The longest silent first. */
};

static void free_word(void *word)
{
    g_free(((struct word *)word)->node);
    g_free(word);
}

struct liveness *liveness_new(void)
{
    struct liveness *liveness = g_new0(struct liveness, 1);
    liveness->word_of_node = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_word);
    return liveness;
}

void liveness_free(struct liveness *liveness)
{
    g_hash_table_unref(liveness->word_of_node);
    g_free(liveness);
}

void liveness_hear(struct liveness *liveness, const char *node, int64_t now_ms)
{
    struct word *word = g_hash_table_lookup(liveness->word_of_node, node);
    if (word) {
        g_queue_unlink(&liveness->by_age, &word->place);
    } else {
        word = g_new0(struct word, 1);
        word->place.data = word;
        word->node = g_strdup(node);
        g_hash_table_insert(liveness->word_of_node, word->node, word);
    }
    word->heard_ms = now_ms;
    g_queue_push_tail_link(&liveness->by_age, &word->place);
}

bool liveness_knows(const struct liveness *liveness, const char *node)
{
    return g_hash_table_contains(liveness->word_of_node, node);
}

void liveness_forgive(struct liveness *liveness, int64_t now_ms)
{
    for (GList *place = liveness->by_age.head; place; place = place->next)
        ((struct word *)place->data)->heard_ms = now_ms;
}

bool liveness_has_silent(const struct liveness *liveness, int64_t since_ms)
{
    const GList *oldest = liveness->by_age.head;
    return oldest && ((const struct word *)oldest->data)->heard_ms < since_ms;
}

char *liveness_take_silent(struct liveness *liveness, int64_t since_ms)
{
    if (!liveness_has_silent(liveness, since_ms))
        return NULL;
    struct word *word = g_queue_pop_head_link(&liveness->by_age)->data;
    char *node = g_strdup(word->node);
    g_hash_table_remove(liveness->word_of_node, node);
    return node;
}
