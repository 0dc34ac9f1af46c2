/* A set of nodes, by their dense indices. Sets that meet in one call have the same size.
 * Free one with g_free(). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct nodeset {
    size_t word_count; /* A whole number of blocks. */
    uint64_t words[];
};

/* Sets are combined a block at a time, which a compiler turns into vector instructions. */
typedef uint64_t nodeset_block __attribute__((vector_size(32), aligned(8), may_alias));

enum {
    WORDS_PER_BLOCK = sizeof(nodeset_block) / sizeof(uint64_t)
};

#define block_at(set, word) (*(nodeset_block *)&(set)->words[word])

static inline size_t nodeset_size_bytes(const struct nodeset *set)
{
    return sizeof *set + set->word_count * sizeof(uint64_t);
}

static inline struct nodeset *nodeset_new(unsigned node_count)
{
    size_t word_count = (node_count / 64 / WORDS_PER_BLOCK + 1) * (size_t)WORDS_PER_BLOCK;
    struct nodeset *set = g_malloc0(sizeof *set + word_count * sizeof(uint64_t));
    set->word_count = word_count;
    return set;
}

static inline struct nodeset *nodeset_copy(const struct nodeset *set)
{
    return g_memdup2(set, nodeset_size_bytes(set));
}

static inline void nodeset_clear(struct nodeset *set)
{
    memset(set->words, 0, set->word_count * sizeof(uint64_t));
}

static inline bool nodeset_has(const struct nodeset *set, unsigned index)
{
    return set->words[index / 64] >> (index % 64) & 1;
}

static inline void nodeset_put(struct nodeset *set, unsigned index, bool member)
{
    uint64_t bit = UINT64_C(1) << (index % 64);
    set->words[index / 64] = member ? set->words[index / 64] | bit : set->words[index / 64] & ~bit;
}

static inline void nodeset_keep(struct nodeset *set, const struct nodeset *other)
{
    for (size_t i = 0, count = set->word_count; i < count; i += WORDS_PER_BLOCK)
        block_at(set, i) &= block_at(other, i);
}

static inline void nodeset_drop(struct nodeset *set, const struct nodeset *other)
{
    for (size_t i = 0, count = set->word_count; i < count; i += WORDS_PER_BLOCK)
        block_at(set, i) &= ~block_at(other, i);
}

static inline void nodeset_join(struct nodeset *set, const struct nodeset *other)
{
    for (size_t i = 0, count = set->word_count; i < count; i += WORDS_PER_BLOCK)
        block_at(set, i) |= block_at(other, i);
}

/* Whether some node is in all three. */
static inline bool nodesets_meet(const struct nodeset *first, const struct nodeset *second,
                                 const struct nodeset *third)
{
    for (size_t i = 0; i < first->word_count; i++)
        if (first->words[i] & second->words[i] & third->words[i])
            return true;
    return false;
}

/* How many nodes are in all three. */
static inline unsigned nodesets_count(const struct nodeset *first, const struct nodeset *second,
                                      const struct nodeset *third)
{
    unsigned count = 0;
    for (size_t i = 0; i < first->word_count; i++) {
        uint64_t word = first->words[i] & second->words[i] & third->words[i];
        if (word)
            count += __builtin_popcountll(word);
    }
    return count;
}

static inline unsigned nodeset_count(const struct nodeset *set)
{
    return nodesets_count(set, set, set);
}

/* The first member from `index` on, or -1. */
static inline int nodeset_next(const struct nodeset *set, unsigned index)
{
    uint64_t mask = ~UINT64_C(0) << (index % 64);
    for (size_t i = index / 64; i < set->word_count; i++, mask = ~UINT64_C(0))
        if (set->words[i] & mask)
            return (int)(i * 64) + __builtin_ctzll(set->words[i] & mask);
    return -1;
}

#define for_each_member(name, set)                                                                 \
    for (int name = nodeset_next(set, 0); (name) >= 0; (name) = nodeset_next(set, (name) + 1))
