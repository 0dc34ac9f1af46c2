#pragma once

#include <glib.h>
#include <stdint.h>

/* The scheduler has no clock of its own: whoever calls it says when and where it is. */
struct moment {
    int64_t now_s;
    GTimeZone *zone;
};

/* Later than any instant, with room left to add a duration. */
#define NEVER_S (INT64_MAX / 4)
