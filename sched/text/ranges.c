#include "sched/text/ranges.h"

static Waka__Ranges *ranges_new(struct arena *arena, size_t bounds_max)
{
    Waka__Ranges *ranges = arena_message(arena, waka__ranges);
    ranges->bounds = arena_array(arena, uint32_t, bounds_max + 1);
    return ranges;
}

Waka__Ranges *ranges_of(struct arena *arena, uint32_t first, uint32_t last)
{
    Waka__Ranges *ranges = ranges_new(arena, 2);
    ranges->n_bounds = 2;
    ranges->bounds[0] = first;
    ranges->bounds[1] = last + 1;
    return ranges;
}

void ranges_append(struct arena *arena, Waka__Ranges *ranges, uint32_t first, uint32_t last)
{
    uint32_t *end = ranges->n_bounds ? &ranges->bounds[ranges->n_bounds - 1] : NULL;
    if (end && first <= *end) {
        *end = MAX(*end, last + 1);
    } else {
        arena_append(arena, ranges, bounds, first);
        arena_append(arena, ranges, bounds, last + 1);
    }
}

static uint32_t bound_at(const Waka__Ranges *ranges, size_t index)
{
    return index < 2 * ranges_pieces(ranges) ? ranges->bounds[index] : UINT32_MAX;
}

/* A number is in a set if an odd count of its bounds is at or below it. `keep` is indexed by
 * whether it is in `left` and whether it is in `right`. */
static Waka__Ranges *combine(struct arena *arena, const Waka__Ranges *left,
                             const Waka__Ranges *right, const bool keep[2][2])
{
    Waka__Ranges *result = ranges_new(arena, 2 * (ranges_pieces(left) + ranges_pieces(right)));
    for (size_t i = 0, j = 0;;) {
        uint32_t bound = MIN(bound_at(left, i), bound_at(right, j));
        if (bound == UINT32_MAX)
            return result;
        i += bound_at(left, i) == bound;
        j += bound_at(right, j) == bound;
        if (keep[i % 2][j % 2] != result->n_bounds % 2)
            result->bounds[result->n_bounds++] = bound;
    }
}

Waka__Ranges *ranges_union(struct arena *arena, const Waka__Ranges *left, const Waka__Ranges *right)
{
    return combine(arena, left, right, (const bool[2][2]){{false, true}, {true, true}});
}

Waka__Ranges *ranges_common(struct arena *arena, const Waka__Ranges *left,
                            const Waka__Ranges *right)
{
    return combine(arena, left, right, (const bool[2][2]){{false, false}, {false, true}});
}

Waka__Ranges *ranges_without(struct arena *arena, const Waka__Ranges *left,
                             const Waka__Ranges *right)
{
    return combine(arena, left, right, (const bool[2][2]){{false, false}, {true, false}});
}

bool ranges_have(const Waka__Ranges *ranges, uint32_t number)
{
    size_t low = 0;
    for (size_t high = 2 * ranges_pieces(ranges); low < high;) {
        size_t middle = (low + high) / 2;
        if (ranges->bounds[middle] <= number)
            low = middle + 1;
        else
            high = middle;
    }
    return low % 2;
}

uint32_t ranges_count(const Waka__Ranges *ranges)
{
    uint32_t count = 0;
    for (size_t i = 0; i < ranges_pieces(ranges); i++)
        count += ranges->bounds[2 * i + 1] - ranges->bounds[2 * i];
    return count;
}

bool ranges_are_valid(const Waka__Ranges *ranges, uint32_t max)
{
    for (size_t i = 0; ranges && i < ranges->n_bounds; i++)
        if ((i && ranges->bounds[i] <= ranges->bounds[i - 1]) || ranges->bounds[i] > max + 1)
            return false;
    return !ranges || ranges->n_bounds % 2 == 0;
}
