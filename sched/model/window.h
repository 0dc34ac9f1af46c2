/* When a reservation is in force. Repeating windows follow the wall clock of a zone: one that opens
 * at a time which daylight saving skips opens when the clock has jumped, and a time that comes
 * twice means the first. */
#pragma once

#include <stdbool.h>

#include "reservation.pb-c.h"
#include "sched/text/moment.h"

/* Half-open. An end of NEVER_S is no end. */
struct span {
    int64_t start_s;
    int64_t end_s;
};

/* Negative or 0 if they do not overlap. */
static inline int64_t span_overlap_s(struct span left, struct span right)
{
    return MIN(left.end_s, right.end_s) - MAX(left.start_s, right.start_s);
}

/* The first occurrence that ends after `at_s`: the one in force then, or else the next. False if
 * there is none. Passing an occurrence's end gives the one after it. */
bool window_occurrence(const Waka__Window *window, int64_t at_s, GTimeZone *zone,
                       struct span *occurrence);

/* The most time that `span` spends inside any one occurrence, which is what TIMELIMIT bounds. */
int64_t window_overlap_s(const Waka__Window *window, struct span span, GTimeZone *zone);

/* From its first start to its last end. */
static inline struct span window_span(const Waka__Window *window)
{
    return (struct span){window->start_s, window->end_s ?: NEVER_S};
}
