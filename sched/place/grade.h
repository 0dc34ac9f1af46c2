/* Quantities and durations are rounded down to grades, so that a set of nodes can be kept for each:
 * exactly up to 16, then four grades to each doubling (16, 20, 24, 28, 32, 40...). */
#pragma once

#include "sched/resource/nodeset.h"

enum {
    GRADES = 132
};

static inline unsigned grade_of(int64_t quantity)
{
    if (quantity < 16)
        return (unsigned)MAX(quantity, 0);
    unsigned power = 63 - __builtin_clzll(quantity);
    return MIN(16 + 4 * (power - 4) + (unsigned)(quantity >> (power - 2) & 3), GRADES - 1U);
}

/* The least quantity of a grade. */
static inline int64_t grade_floor(unsigned grade)
{
    return grade < 16 ? grade : (int64_t)(4 + grade % 4) << (grade / 4 - 2);
}

/* The set of one grade, worked out when it is first needed and again when `version` is outdated. */
struct graded_set {
    struct nodeset *nodes;
    uint64_t version;
};
