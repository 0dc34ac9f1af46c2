#include "cmd/lib/commands/slurm/text/times.h"

#include <inttypes.h>
#include <string.h>

#include "sched/text/units.h"

enum {
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
};

/* The end of the year 9998: GLib's calendar stops a year later. */
#define CALENDAR_END_S INT64_C(253370764800)

/* Durations */

const char *slurm_duration(struct arena *arena, int64_t duration_s)
{
    duration_s = MAX(duration_s, 0);
    int hours = (int)(duration_s % DAY_S / HOUR_S), minutes = (int)(duration_s % HOUR_S / MINUTE_S),
        seconds = (int)(duration_s % MINUTE_S);
    if (duration_s < DAY_S)
        return arena_printf(arena, "%02d:%02d:%02d", hours, minutes, seconds);
    return arena_printf(arena, "%" PRId64 "-%02d:%02d:%02d", duration_s / DAY_S, hours, minutes,
                        seconds);
}

const char *slurm_duration_short(struct arena *arena, int64_t duration_s)
{
    if (duration_s <= 0)
        return "0:00";
    const char *text =
        slurm_duration(arena, duration_s) + (duration_s < HOUR_S ? strlen("00:") : 0);
    return text + (*text == '0');
}

const char *slurm_cpu_time(struct arena *arena, uint64_t cpu_ms)
{
    int64_t cpu_s = (int64_t)(cpu_ms / 1000);
    const char *text = slurm_duration(arena, cpu_s);
    if (!cpu_ms || cpu_s >= HOUR_S)
        return text;
    return arena_printf(arena, "%s.%03d", text + strlen("00:"), (int)(cpu_ms % 1000));
}

bool slurm_is_unlimited(int64_t walltime_s)
{
    return walltime_s <= 0 || walltime_s >= DURATION_INFINITE_S;
}

/* Adds up the numbers between colons. `units_s` has a unit for each that there may be, then 0. */
static bool add_fields(const char *text, const int *units_s, int64_t *sum_s)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", -1);
    for (char **field = fields; *field; field++, units_s++) {
        guint64 number;
        if (!*units_s || !g_ascii_string_to_unsigned(*field, 10, 0, UINT32_MAX, &number, NULL))
            return false;
        *sum_s += (int64_t)number * *units_s;
    }
    return *fields;
}

bool slurm_duration_parse(const char *text, int64_t *duration_s, GError **error)
{
    static const int days[] = {DAY_S, 0}, from_hours[] = {HOUR_S, MINUTE_S, 1, 0};
    if (g_str_equal(text, "-1") || g_ascii_strcasecmp(text, "UNLIMITED") == 0 ||
        g_ascii_strcasecmp(text, "INFINITE") == 0) {
        *duration_s = DURATION_INFINITE_S;
        return true;
    }
    g_autofree char *first = g_strdup(text);
    char *after_days = first;
    strsep(&after_days, "-");
    bool has_hours = strchr(text, ':') != strrchr(text, ':');
    int64_t sum_s = 0;
    if (after_days ? !add_fields(first, days, &sum_s) || !add_fields(after_days, from_hours, &sum_s)
                   : !add_fields(first, from_hours + !has_hours, &sum_s))
        return fail_usage(error,
                          "'%s' is not a length of time: write MINUTES, MINUTES:SECONDS, "
                          "HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]]",
                          text);
    *duration_s = MIN(sum_s, DURATION_INFINITE_S);
    return true;
}

/* Writing dates */

static GDateTime *local_time(int64_t time_s, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time_s);
    return g_date_time_to_timezone(utc, zone);
}

struct slurm_calendar slurm_calendar(const struct cli *cli)
{
    const char *pattern = cli_getenv(cli, "SLURM_TIME_FORMAT");
    bool is_own = pattern && (strchr(pattern, '%') || g_str_equal(pattern, "relative"));
    return (struct slurm_calendar){cli->moment, is_own ? pattern : NULL};
}

/* The nearer the day, the less is said of it. */
static const char *relative_pattern(GDateTime *time, struct moment moment)
{
    g_autoptr(GDateTime) now = local_time(moment.now_s, moment.zone);
    int days = g_date_time_get_day_of_year(time) - g_date_time_get_day_of_year(now);
    if (g_date_time_get_year(time) != g_date_time_get_year(now))
        return "%-d %b %Y";
    if (days < -1 || days > 6)
        return "%-d %b %H:%M";
    return days == -1 ? "Ystday %H:%M" : days == 0 ? "%T" : days == 1 ? "Tomorr %H:%M" : "%a %H:%M";
}

const char *slurm_date(struct arena *arena, const struct slurm_calendar *calendar, int64_t time_s,
                       const char *absent)
{
    if (time_s <= 0 || time_s > CALENDAR_END_S)
        return absent;
    g_autoptr(GDateTime) time = local_time(time_s, calendar->moment.zone);
    const char *pattern = calendar->pattern ?: "%FT%T";
    if (g_str_equal(pattern, "relative"))
        pattern = relative_pattern(time, calendar->moment);
    char *text = g_date_time_format(time, pattern) ?: g_date_time_format(time, "%FT%T");
    return arena_keep(arena, text, g_free);
}

/* Reading dates */

/* To free, or NULL. */
static GMatchInfo *match_of(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(
        pattern, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOLLAR_ENDONLY | G_REGEX_DUPNAMES, 0,
        NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_steal_pointer(&match) : NULL;
}

static bool has_part(const GMatchInfo *match, const char *name)
{
    g_autofree char *part = g_match_info_fetch_named(match, name);
    return part && *part;
}

static int number_part(const GMatchInfo *match, const char *name, int otherwise)
{
    g_autofree char *digits = g_match_info_fetch_named(match, name);
    return digits && *digits ? (int)g_ascii_strtoll(digits, NULL, 10) : otherwise;
}

static bool parse_from_now(const char *text, struct moment moment, int64_t *time_s)
{
    g_autoptr(GMatchInfo) match =
        match_of("^now( *(?<count>[+-]\\d{1,9}) *(seconds?|(?<minutes>minutes?)|(?<hours>hours?)|"
                 "(?<days>days?)|(?<weeks>weeks?))?)?$",
                 text);
    if (!match)
        return false;
    int64_t unit_s = has_part(match, "weeks")     ? 7 * DAY_S
                     : has_part(match, "days")    ? DAY_S
                     : has_part(match, "hours")   ? HOUR_S
                     : has_part(match, "minutes") ? MINUTE_S
                                                  : 1;
    *time_s = CLAMP(moment.now_s + number_part(match, "count", 0) * unit_s, 1, CALENDAR_END_S);
    return true;
}

#define DAY_PATTERN                                                                                \
    "(?<year>\\d{4})-(?<month>\\d\\d?)-(?<day>\\d\\d?)|"                                           \
    "(?<month>\\d\\d?)[/.](?<day>\\d\\d?)([/.](?<year>\\d{4}|\\d\\d))?|"                           \
    "(?<month>\\d\\d)(?<day>\\d\\d)(?<year>\\d\\d)?|(?<today>today)|(?<tomorrow>tomorrow)"
#define TIME_PATTERN                                                                               \
    "(?<hour>\\d\\d?):(?<minute>\\d\\d)(:(?<second>\\d\\d))? *((?<am>am)|(?<pm>pm))?|"             \
    "midnight|(?<elevenses>elevenses)|(?<noon>noon)|(?<fika>fika)|(?<teatime>teatime)"

static int hour_of(const GMatchInfo *match)
{
    static const struct {
        const char *name;
        int hour;
    } named[] = {{"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (has_part(match, named[i].name))
            return named[i].hour;
    int hour = number_part(match, "hour", 0);
    if (has_part(match, "pm"))
        return hour == 12 ? 12 : hour + 12;
    return has_part(match, "am") && hour == 12 ? 0 : hour;
}

static bool parse_calendar(const char *text, struct moment moment, enum slurm_tense tense,
                           int64_t *time_s)
{
    g_autoptr(GMatchInfo) match =
        match_of("^(?=.)((" DAY_PATTERN ")([T -]|$))?(" TIME_PATTERN ")?$", text);
    if (!match)
        return false;
    g_autoptr(GDateTime) now = local_time(moment.now_s, moment.zone);
    int year = number_part(match, "year", g_date_time_get_year(now));
    g_autoptr(GDateTime) time = g_date_time_new(
        moment.zone, year < 100 ? 2000 + year : year,
        number_part(match, "month", g_date_time_get_month(now)),
        number_part(match, "day", g_date_time_get_day_of_month(now)), hour_of(match),
        number_part(match, "minute", 0), number_part(match, "second", 0));
    if (!time)
        return false;
    bool is_over = tense == SLURM_NEXT && g_date_time_compare(time, now) < 0 &&
                   !has_part(match, "year") && !has_part(match, "today");
    int years = is_over && has_part(match, "day");
    int days = has_part(match, "tomorrow") || (is_over && !years);
    g_autoptr(GDateTime) meant = g_date_time_add_full(time, years, 0, days, 0, 0, 0);
    *time_s = MAX(g_date_time_to_unix(meant), 1);
    return true;
}

bool slurm_date_parse(const char *text, struct moment moment, enum slurm_tense tense,
                      int64_t *time_s, GError **error)
{
    return parse_from_now(text, moment, time_s) || parse_calendar(text, moment, tense, time_s) ||
           fail_usage(error,
                      "Invalid time specification '%s': write YYYY-MM-DD[THH:MM[:SS]], HH:MM, "
                      "tomorrow or now+1hour",
                      text);
}
