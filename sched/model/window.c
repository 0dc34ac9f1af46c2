#include "sched/model/window.h"

#include "proto/base/short_names.h"

#define DAY_S INT64_C(86400)
#define WEEK_S (7 * DAY_S)
#define EPOCH_WEEKDAY 4 /* 1 January 1970 was a Thursday. */

/* Every pattern has repeated by then, whichever week daylight saving falls in. */
#define PATTERN_S (3 * WEEK_S)

/* A wall time is what the zone's clocks show, counted like the seconds since the epoch. */
static int64_t offset_at_s(GTimeZone *zone, int64_t instant_s)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, instant_s);
    return g_time_zone_get_offset(zone, interval);
}

static int64_t instant_of_wall_s(GTimeZone *zone, int64_t wall_s)
{
    gint64 existing_s = wall_s;
    int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_DAYLIGHT, &existing_s);
    return existing_s - g_time_zone_get_offset(zone, interval);
}

static bool opens_on(const Waka__Window *window, int64_t day)
{
    int64_t weekday = ((day + EPOCH_WEEKDAY) % 7 + 7) % 7;
    if (window->period == PERIOD(WEEK))
        return weekday == 0;
    return !window->days || window->days & 1U << weekday;
}

static struct span repeat_ending_after(const Waka__Window *window, int64_t at_s, GTimeZone *zone)
{
    int64_t period_s = window->period == PERIOD(WEEK) ? WEEK_S : DAY_S;
    int64_t closes_s = window->closes_s + (window->closes_s <= window->opens_s ? period_s : 0);
    int64_t first_day = (at_s + offset_at_s(zone, at_s) - closes_s) / DAY_S - 1;
    for (int64_t day = first_day; day < first_day + PATTERN_S / DAY_S; day++) {
        if (!opens_on(window, day))
            continue;
        struct span span = {instant_of_wall_s(zone, day * DAY_S + window->opens_s),
                            instant_of_wall_s(zone, day * DAY_S + closes_s)};
        if (span.end_s > at_s && span.end_s > span.start_s)
            return span;
    }
    return (struct span){NEVER_S, NEVER_S};
}

bool window_occurrence(const Waka__Window *window, int64_t at_s, GTimeZone *zone,
                       struct span *occurrence)
{
    struct span span = window_span(window);
    if (at_s >= span.end_s)
        return false;
    if (window->period != PERIOD(ONCE)) {
        struct span repeat = repeat_ending_after(window, MAX(at_s, span.start_s), zone);
        span = (struct span){MAX(span.start_s, repeat.start_s), MIN(span.end_s, repeat.end_s)};
    }
    *occurrence = span;
    return span.start_s < span.end_s;
}

int64_t window_overlap_s(const Waka__Window *window, struct span span, GTimeZone *zone)
{
    /* A year and a pattern hold the longest occurrence there is: the one that gains an hour. */
    int64_t until_s = MIN(span.end_s, MAX(span.start_s, window->start_s) + 55 * WEEK_S);
    int64_t longest_s = 0;
    struct span next = {.end_s = span.start_s};
    while (next.end_s < until_s && window_occurrence(window, next.end_s, zone, &next))
        longest_s = MAX(longest_s, span_overlap_s(next, span));
    return longest_s;
}
