/* Sets of numbers, kept as ranges. NULL is the empty set. Results are in the arena. */
#pragma once

#include <stdbool.h>

#include "job.pb-c.h"
#include "proto/arena.h"

Waka__Ranges *ranges_of(struct arena *arena, uint32_t first, uint32_t last);
Waka__Ranges *ranges_union(struct arena *arena, const Waka__Ranges *left,
                           const Waka__Ranges *right);
Waka__Ranges *ranges_common(struct arena *arena, const Waka__Ranges *left,
                            const Waka__Ranges *right);
Waka__Ranges *ranges_without(struct arena *arena, const Waka__Ranges *left,
                             const Waka__Ranges *right);

/* To a set that this alone has filled, and in which no range begins after `first`. */
void ranges_append(struct arena *arena, Waka__Ranges *ranges, uint32_t first, uint32_t last);

bool ranges_have(const Waka__Ranges *ranges, uint32_t number);
uint32_t ranges_count(const Waka__Ranges *ranges);

static inline size_t ranges_pieces(const Waka__Ranges *ranges)
{
    return ranges ? ranges->n_bounds / 2 : 0;
}

/* Whether the bounds come in pairs and rise, and no number is above `max`. */
bool ranges_are_valid(const Waka__Ranges *ranges, uint32_t max);

/* In rising order. `break` leaves only the present range. */
#define for_each_in_ranges(number, ranges)                                                         \
    for (size_t number##_piece = 0; number##_piece < ranges_pieces(ranges); number##_piece++)      \
        for (uint32_t number = (ranges)->bounds[2 * number##_piece];                               \
             (number) < (ranges)->bounds[2 * number##_piece + 1]; (number)++)
