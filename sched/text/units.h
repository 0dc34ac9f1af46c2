/* Durations and sizes, as Maui and Torque write them.
 *
 * A parser that fails leaves its result alone and says what form it wanted. Text that is printed is
 * the caller's to free. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The longest duration, about 136 years. INFINITY reads as this, so sums cannot overflow. */
#define DURATION_INFINITE_S ((int64_t)UINT32_MAX)

/* `[[[DD:]HH:]MM:]SS`, in which a field may overflow (`144:00:00`), or `INFINITY`. */
bool duration_parse(const char *text, int64_t *duration_s, GError **error);

/* Maui's `[-][D:]HH:MM:SS`, or `INFINITY`. */
char *duration_format(int64_t duration_s);
/* Torque's `HH:MM:SS`, with as many hours as it takes. */
char *duration_format_hours(int64_t duration_s);

/* What a number with no unit means. */
enum bare_size {
    BARE_BYTES,    /* In a job's request. */
    BARE_MEGABYTES /* In the configuration. */
};

/* A number and perhaps `b`, `kb`, `mb`, `gb`, `tb` (or `k`, `kw`, ...), rounded up. */
bool size_parse(const char *text, enum bare_size bare, uint64_t *size_mb, GError **error);

/* In the largest unit that is exact: `1536mb`, `16gb`. */
char *size_format(uint64_t size_mb);
