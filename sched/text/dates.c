#include "sched/text/dates.h"

#include "proto/error.h"
#include "sched/text/units.h"

/* The end of the year 9998: GLib's calendar stops a year later. */
#define CALENDAR_END_S INT64_C(253370764800)

enum date_part {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    PARTS
};

static const char *const part_names[PARTS] = {"year", "month", "day", "hour", "minute", "second"};

static GDateTime *local_time(int64_t time_s, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time_s);
    return g_date_time_to_timezone(utc, zone);
}

/* Fills in the parts that `pattern` names, the others being those of today's midnight. Returns the
 * first part that the text gave, or PARTS if it does not match. */
static enum date_part read_parts(const char *pattern, const char *text, struct moment moment,
                                 int parts[PARTS])
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return PARTS;
    g_autoptr(GDateTime) now = local_time(moment.now_s, moment.zone);
    g_date_time_get_ymd(now, &parts[YEAR], &parts[MONTH], &parts[DAY]);
    parts[HOUR] = parts[MINUTE] = parts[SECOND] = 0;
    enum date_part first = PARTS;
    for (enum date_part part = YEAR; part < PARTS; part++) {
        g_autofree char *digits = g_match_info_fetch_named(match, part_names[part]);
        if (digits && *digits) {
            parts[part] = (int)g_ascii_strtoll(digits, NULL, 10);
            first = MIN(first, part);
        }
    }
    if (parts[YEAR] < 100)
        parts[YEAR] += parts[YEAR] < 69 ? 2000 : 1900;
    return first;
}

static GDateTime *time_of_parts(const int parts[PARTS], GTimeZone *zone)
{
    return g_date_time_new(zone, parts[YEAR], parts[MONTH], parts[DAY], parts[HOUR], parts[MINUTE],
                           parts[SECOND]);
}

static bool parse_calendar(const char *text, struct moment moment, int64_t *time_s)
{
    static const char maui[] =
        "^(?<hour>\\d\\d?)(:(?<minute>\\d\\d?)(:(?<second>\\d\\d?))?)?"
        "(_(?<month>\\d\\d?)(/(?<day>\\d\\d?)(/(?<year>(\\d\\d){1,2}))?)?)?$";
    static const char iso[] = "^(?<year>\\d{4})-(?<month>\\d\\d)-(?<day>\\d\\d)"
                              "([T ](?<hour>\\d\\d):(?<minute>\\d\\d)(:(?<second>\\d\\d))?)?$";
    int parts[PARTS];
    if (read_parts(maui, text, moment, parts) == PARTS &&
        read_parts(iso, text, moment, parts) == PARTS)
        return false;
    bool ends_day = parts[HOUR] == 24 && parts[MINUTE] == 0 && parts[SECOND] == 0;
    if (ends_day)
        parts[HOUR] = 0;
    g_autoptr(GDateTime) time = time_of_parts(parts, moment.zone);
    g_autoptr(GDateTime) meant = time ? g_date_time_add_days(time, ends_day) : NULL;
    if (meant)
        *time_s = g_date_time_to_unix(meant);
    return meant != NULL;
}

bool date_parse(const char *text, struct moment moment, int64_t *time_s, GError **error)
{
    int64_t offset_s = 0;
    if (*text == '+' && !duration_parse(text + 1, &offset_s, error))
        return false;
    if (*text == '+' || !g_ascii_strcasecmp(text, "NOW")) {
        *time_s = moment.now_s + offset_s;
        return true;
    }
    /* A short number is an hour, or a mistake such as 1730; none is a time in 1970. */
    if (g_ascii_string_to_signed(text, 10, 100000000, CALENDAR_END_S, time_s, NULL) ||
        parse_calendar(text, moment, time_s))
        return true;
    return fail(error, INVALID,
                "'%s' is not a time: write HH:MM[:SS][_MO/DD[/YY]], YYYY-MM-DDTHH:MM, "
                "+[[[DD:]HH:]MM:]SS or now",
                text);
}

bool date_parse_torque(const char *text, struct moment moment, int64_t *time_s, GError **error)
{
    static const char torque[] = "^(((?<year>(\\d\\d){1,2})?(?<month>\\d\\d))?(?<day>\\d\\d))?"
                                 "(?<hour>\\d\\d)(?<minute>\\d\\d)(\\.(?<second>\\d\\d))?$";
    int parts[PARTS];
    enum date_part first = read_parts(torque, text, moment, parts);
    g_autoptr(GDateTime) time = first == PARTS ? NULL : time_of_parts(parts, moment.zone);
    if (!time)
        return fail(error, INVALID, "'%s' is not a time: write [[[[CC]YY]MM]DD]hhmm[.SS]", text);
    bool is_past = g_date_time_to_unix(time) < moment.now_s;
    /* The same time on the next day, month or year: whichever is the least that was left out. */
    g_autoptr(GDateTime) meant =
        is_past ? g_date_time_add_full(time, first == MONTH, first == DAY, first == HOUR, 0, 0, 0)
                : g_date_time_ref(time);
    *time_s = g_date_time_to_unix(meant);
    return true;
}

/* Tools parse these dates, so the names of days and months must not follow the locale. */
static char *format_classic(int64_t time_s, GTimeZone *zone, const char *rest_format)
{
    static const char days[][4] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    if (time_s < 0 || time_s > CALENDAR_END_S)
        return g_strdup("-");
    g_autoptr(GDateTime) time = local_time(time_s, zone);
    g_autofree char *rest = g_date_time_format(time, rest_format);
    return g_strdup_printf("%s %s %2d %s", days[g_date_time_get_day_of_week(time) - 1],
                           months[g_date_time_get_month(time) - 1],
                           g_date_time_get_day_of_month(time), rest);
}

char *date_format(int64_t time_s, GTimeZone *zone)
{
    return format_classic(time_s, zone, "%T");
}

char *date_format_torque(int64_t time_s, GTimeZone *zone)
{
    return format_classic(time_s, zone, "%T %Y");
}

char *date_format_iso(int64_t time_s, GTimeZone *zone)
{
    if (time_s < 0 || time_s > CALENDAR_END_S)
        return g_strdup("-");
    g_autoptr(GDateTime) time = local_time(time_s, zone);
    return g_date_time_format(time, "%FT%T");
}
