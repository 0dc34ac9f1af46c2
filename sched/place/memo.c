#include "sched/place/memo.h"

#include <string.h>

struct memo_entry {
    void *value;
    uint32_t hash, word_count;
    uint64_t words[];
};

struct memo {
    GHashTable *entries;
    struct memo_entry *draft; /* Has the key so far. */
    unsigned room_words;
};

static size_t entry_size_bytes(unsigned word_count)
{
    return sizeof(struct memo_entry) + word_count * sizeof(uint64_t);
}

static guint hash_entry(const void *entry)
{
    return ((const struct memo_entry *)entry)->hash;
}

static gboolean entries_equal(const void *left_entry, const void *right_entry)
{
    const struct memo_entry *left = left_entry;
    const struct memo_entry *right = right_entry;
    return left->word_count == right->word_count &&
           memcmp(left->words, right->words, left->word_count * sizeof(uint64_t)) == 0;
}

static void free_memo(void *data)
{
    struct memo *memo = data;
    g_hash_table_unref(memo->entries);
    g_free(memo->draft);
    g_free(memo);
}

struct memo *memo_new(struct arena *arena)
{
    struct memo *memo = g_new0(struct memo, 1);
    memo->entries = g_hash_table_new_full(hash_entry, entries_equal, g_free, NULL);
    memo->draft = g_new0(struct memo_entry, 1);
    return arena_keep(arena, memo, free_memo);
}

void memo_add(struct memo *memo, uint64_t number)
{
    if (memo->draft->word_count == memo->room_words) {
        memo->room_words = 2 * memo->room_words + 8;
        memo->draft = g_realloc(memo->draft, entry_size_bytes(memo->room_words));
    }
    memo->draft->words[memo->draft->word_count++] = number;
}

/* The last word has fewer than eight letters, so no two texts run together. */
void memo_add_text(struct memo *memo, const char *text)
{
    uint64_t word = 0;
    for (unsigned i = 0; text[i]; i++) {
        word = word << 8 | (uint8_t)text[i];
        if (i % 8 == 7) {
            memo_add(memo, word);
            word = 0;
        }
    }
    memo_add(memo, word);
}

void **memo_slot(struct memo *memo)
{
    struct memo_entry *draft = memo->draft;
    uint64_t hash = 0;
    for (unsigned i = 0; i < draft->word_count; i++)
        hash = (hash ^ hash >> 29 ^ draft->words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    draft->hash = hash >> 32;

    struct memo_entry *entry = g_hash_table_lookup(memo->entries, draft);
    if (!entry) {
        entry = g_memdup2(draft, entry_size_bytes(draft->word_count));
        g_hash_table_add(memo->entries, entry);
    }
    draft->word_count = 0;
    return &entry->value;
}

unsigned memo_count(const struct memo *memo)
{
    return g_hash_table_size(memo->entries);
}
