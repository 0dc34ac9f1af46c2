/* Charges and their rates, as people write them. Inside they are integers, so sums never drift.
 *
 * A charge is in charge-milliseconds, and is written in charge-hours. A rate is in thousandths, so
 * a rate times a number of seconds is a charge. Text that is printed is the caller's to free. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define RATE_SCALE 1000
#define CHARGE_HOUR_MS INT64_C(3600000)

/* Of all of an account's grants together. It leaves room to add a few such amounts. */
#define CHARGE_HOURS_MAX INT64_C(100000000000)
#define CHARGE_MS_MAX (CHARGE_HOURS_MAX * CHARGE_HOUR_MS)

/* A number from 0 to `most` with up to three decimals, such as `0.25`, in thousandths. */
bool thousandths_parse(const char *text, int64_t most, int64_t *thousandths, GError **error);

/* Such a number of charge-hours. */
bool charge_parse(const char *text, int64_t *charge_ms, GError **error);

/* In charge-hours, to the nearest thousandth and without trailing zeros: `1200`, `0.25`. */
char *charge_format(int64_t charge_ms);

/* A cost that no account could pay comes out as CHARGE_MS_MAX + 1. */
static inline int64_t charge_for(int64_t rate, int64_t duration_s)
{
    int64_t charge_ms;
    bool overflows = __builtin_mul_overflow(rate, duration_s, &charge_ms);
    return overflows || charge_ms > CHARGE_MS_MAX ? CHARGE_MS_MAX + 1 : charge_ms;
}
