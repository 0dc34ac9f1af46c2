/* Points in time, as Maui and Torque write them, in the zone that the caller gives.
 *
 * A parser that fails leaves its result alone and says what form it wanted. Text that is printed is
 * the caller's to free. */
#pragma once

#include <stdbool.h>

#include "sched/text/moment.h"

/* Maui's `HH[:MM[:SS]][_MO[/DD[/YY]]]`, whose missing parts are today's, `+DURATION` or `NOW`;
 * Moab's seconds since the epoch; or `YYYY-MM-DD[THH:MM[:SS]]`. */
bool date_parse(const char *text, struct moment moment, int64_t *time_s, GError **error);

/* Torque's `[[[[CC]YY]MM]DD]hhmm[.SS]`. With parts left out, it is the next such time. */
bool date_parse_torque(const char *text, struct moment moment, int64_t *time_s, GError **error);

/* These print a time too far off for a calendar, such as NEVER_S, as `-`. */
char *date_format(int64_t time_s, GTimeZone *zone);        /* Fri Jul  8 17:56:37 */
char *date_format_torque(int64_t time_s, GTimeZone *zone); /* Fri Jul  8 17:56:37 2005 */
char *date_format_iso(int64_t time_s, GTimeZone *zone);    /* 2005-07-08T17:56:37 */
