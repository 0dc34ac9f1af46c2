/* A table of things that have been worked out, by a key of numbers and texts:
 *
 *     memo_add_pointer(memo, class);
 *     memo_add_text(memo, feature);
 *     void **slot = memo_slot(memo);
 *     return *slot = *slot ?: work_it_out(class, feature);
 */
#pragma once

#include <stdint.h>

#include "proto/arena.h"

struct memo;

/* It lasts as long as the arena, and does not own its values. */
struct memo *memo_new(struct arena *arena);

void memo_add(struct memo *memo, uint64_t number);
void memo_add_text(struct memo *memo, const char *text);

static inline void memo_add_pointer(struct memo *memo, const void *pointer)
{
    memo_add(memo, (uintptr_t)pointer);
}

/* Ends the key. The slot holds NULL the first time, and never moves. */
void **memo_slot(struct memo *memo);

unsigned memo_count(const struct memo *memo);
