/* Calendar months, in a time zone. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "sched/text/moment.h"

struct month {
    int64_t start_s, end_s;
    char name[16]; /* 2027-03 */
};

/* The month that `time_s` lies in, or the one `offset` months after that. */
struct month month_at(int64_t time_s, int offset, GTimeZone *zone);

/* `2027-03`, `this` or `last`. */
bool month_parse(const char *text, struct moment moment, struct month *month, GError **error);
