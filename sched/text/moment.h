/* The present time and the cluster's time zone. Nothing in sched/ reads a clock: it is given one
 * of these. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct moment {
    int64_t now_s;
    GTimeZone *zone;
};

/* Later than any instant, with room left to add a duration. */
#define NEVER_S (INT64_MAX / 4)
