/* The packed form of resources: an array with one quantity for each kind in a registry (kinds.h).
 * `kinds` is the length of every array in a call, and is at least 2. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Every registry begins with these. */
enum {
    KIND_PROCS,
    KIND_MEMORY_MB,
    KIND_FIRST_GRES,
};

/* Far above any node, and low enough that two may be added. */
#define AMOUNT_MAX (INT32_MAX / 2)

static inline int32_t amount_quantity(uint64_t count)
{
    return (int32_t)MIN(count, AMOUNT_MAX);
}

/* Most sites have two or three kinds, for which a call of memcpy() costs more than the copy. */
static inline void amount_copy(int32_t *to, const int32_t *from, unsigned kinds)
{
    memcpy(to, from, KIND_FIRST_GRES * sizeof *to);
    if (kinds > KIND_FIRST_GRES)
        to[KIND_FIRST_GRES] = from[KIND_FIRST_GRES];
    if (kinds > KIND_FIRST_GRES + 1)
        memcpy(to, from, kinds * sizeof *to);
}

static inline void amount_clear(int32_t *amount, unsigned kinds)
{
    memset(amount, 0, kinds * sizeof *amount);
}

static inline bool amount_equal(const int32_t *left, const int32_t *right, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++)
        if (left[kind] != right[kind])
            return false;
    return true;
}

static inline bool amount_is_zero(const int32_t *amount, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++)
        if (amount[kind])
            return false;
    return true;
}

/* `times` may be negative. */
static inline void amount_add(int32_t *sum, const int32_t *term, int32_t times, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++) {
        int64_t value = sum[kind] + (int64_t)term[kind] * times;
        sum[kind] = (int32_t)CLAMP(value, -AMOUNT_MAX, AMOUNT_MAX);
    }
}

/* Subtracts, but not below zero. */
static inline void amount_take(int32_t *from, const int32_t *part, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++)
        from[kind] = MAX(from[kind] - part[kind], 0);
}

/* Subtracts from each of the two what they have in common. */
static inline void amount_cancel(int32_t *left, int32_t *right, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++) {
        int32_t common = MIN(left[kind], right[kind]);
        left[kind] -= common;
        right[kind] -= common;
    }
}

static inline void amount_lower(int32_t *amount, const int32_t *ceiling, unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++)
        amount[kind] = MIN(amount[kind], ceiling[kind]);
}

/* How many times `unit` fits in `room`, up to `most`. */
static inline int32_t amount_units(const int32_t *room, const int32_t *unit, int32_t most,
                                   unsigned kinds)
{
    for (unsigned kind = 0; kind < kinds; kind++) {
        if (unit[kind] == 0)
            continue;
        if (room[kind] < unit[kind])
            return 0;
        if (most > 1)
            most = MIN(most, room[kind] / unit[kind]);
    }
    return most;
}
