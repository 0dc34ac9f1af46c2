#include "cmd/lib/commands/native/history/months.h"

#include "proto/error.h"

enum {
    YEAR_MIN = 1970,
    YEAR_MAX = 9998,
};

/* `number` counts the months since the year 0. */
static int64_t start_s_of(int number, GTimeZone *zone)
{
    g_autoptr(GDateTime) start = g_date_time_new(zone, number / 12, number % 12 + 1, 1, 0, 0, 0);
    return g_date_time_to_unix(start);
}

static struct month month_numbered(int number, GTimeZone *zone)
{
    struct month month = {start_s_of(number, zone), start_s_of(number + 1, zone)};
    g_snprintf(month.name, sizeof month.name, "%04d-%02d", number / 12, number % 12 + 1);
    return month;
}

struct month month_at(int64_t time_s, int offset, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time_s);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    int number = 12 * g_date_time_get_year(local) + g_date_time_get_month(local) - 1;
    /* Where clocks go back at midnight, the first of the month begins twice. */
    if (time_s < start_s_of(number, zone))
        number--;
    else if (time_s >= start_s_of(number + 1, zone))
        number++;
    return month_numbered(number + offset, zone);
}

bool month_parse(const char *text, struct moment moment, struct month *month, GError **error)
{
    bool is_last = g_ascii_strcasecmp(text, "last") == 0;
    if (is_last || g_ascii_strcasecmp(text, "this") == 0) {
        *month = month_at(moment.now_s, is_last ? -1 : 0, moment.zone);
        return true;
    }
    g_auto(GStrv) parts = g_strsplit(text, "-", 2);
    guint64 year, number;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[0], 10, YEAR_MIN, YEAR_MAX, &year, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, 12, &number, NULL))
        return fail(error, INVALID, "'%s' is not a month such as 2027-03, this or last", text);
    *month = month_numbered((int)(12 * year + number - 1), moment.zone);
    return true;
}
