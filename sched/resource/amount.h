/* A quantity of each kind of resource. `kinds` says how many kinds the site has. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    KIND_PROCS, /* On a pool of tokens, the tokens. */
    KIND_MEMORY_MB,
    KIND_FIRST_GRES,
    KINDS_MAX = 16
};

/* Far above any node, and low enough that two may be added. */
#define AMOUNT_MAX (INT32_MAX / 2)

struct amount {
    int32_t of[KINDS_MAX];
};

static inline void amount_add(struct amount *sum, const struct amount *term, int32_t times,
                              unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++) {
        int64_t value = sum->of[kind] + (int64_t)term->of[kind] * times;
        sum->of[kind] = (int32_t)CLAMP(value, -AMOUNT_MAX, AMOUNT_MAX);
    }
}

/* Subtracts, but not below zero. */
static inline void amount_take(struct amount *from, const struct amount *part, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++)
        from->of[kind] = MAX(from->of[kind] - part->of[kind], 0);
}

static inline void amount_lower(struct amount *amount, const struct amount *ceiling, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++)
        amount->of[kind] = MIN(amount->of[kind], ceiling->of[kind]);
}

/* How many times `unit` fits in `room`, up to `most`. */
static inline int32_t amount_units(const struct amount *room, const struct amount *unit,
                                   int32_t most, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++) {
        if (unit->of[kind] == 0)
            continue;
        if (room->of[kind] < unit->of[kind])
            return 0;
        if (most > 1)
            most = MIN(most, room->of[kind] / unit->of[kind]);
    }
    return most;
}

/* Quantities are graded for the indexes: exactly up to 16, then four grades to each doubling. */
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
