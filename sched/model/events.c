#include "sched/model/events.h"

#include <glib.h>

const char *event_name(enum event_kind kind)
{
#define KIND(symbol, name) name,
    static const char *const names[] = {EVENT_KINDS(KIND)};
#undef KIND
    return names[kind];
}

bool event_is(const Waka__Event *event, enum event_kind kind)
{
    return g_str_equal(event->kind, event_name(kind));
}

bool event_is_about_job(const Waka__Event *event)
{
    return g_str_has_prefix(event->kind, "job.");
}
