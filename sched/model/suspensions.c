#include "sched/model/suspensions.h"

enum {
    SEPARATE_SPANS_MAX = 32,
    DAY_S = 24 * 3600,
};

static int64_t day_of(int64_t time_s, GTimeZone *zone)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time_s);
    return (time_s + g_time_zone_get_offset(zone, interval)) / DAY_S;
}

Waka__Suspensions *suspensions_on_resuming(struct arena *arena, const Waka__JobStatus *status,
                                           struct moment moment)
{
    Waka__Suspensions *all = arena_message(arena, waka__suspensions);
    for (size_t i = 0; status->suspensions && i < status->suspensions->n_spans; i++)
        arena_append(arena, all, spans, status->suspensions->spans[i]);

    Waka__Suspensions__Span *span = arena_message(arena, waka__suspensions__span);
    span->from_s = status->suspended_since_s - status->started_s;
    span->length_s = MAX(moment.now_s - status->suspended_since_s, 0);
    span->until_s = span->from_s + span->length_s;
    if (all->n_spans >= SEPARATE_SPANS_MAX) {
        const Waka__Suspensions__Span *last = all->spans[all->n_spans - 1];
        if (day_of(status->started_s + last->from_s, moment.zone) ==
            day_of(moment.now_s, moment.zone)) {
            span->from_s = last->from_s;
            span->length_s += last->length_s;
            all->n_spans--;
        }
    }
    arena_append(arena, all, spans, span);
    return all;
}

int64_t suspensions_ran_s(const Waka__Suspensions *suspensions, int64_t offset_s)
{
    int64_t ran_s = offset_s;
    for (size_t i = 0; suspensions && i < suspensions->n_spans; i++) {
        const Waka__Suspensions__Span *span = suspensions->spans[i];
        if (offset_s >= span->until_s)
            ran_s -= span->length_s;
        else if (offset_s > span->from_s)
            ran_s -= span->length_s * (offset_s - span->from_s) / (span->until_s - span->from_s);
    }
    return MAX(ran_s, 0);
}
