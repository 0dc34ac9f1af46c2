#include "sched/text/units.h"

#include <inttypes.h>
#include <math.h>

#include "proto/error.h"

#define DIGITS "0123456789"
#define SIZE_MAX_MB (UINT64_C(1) << 40)

static bool add_fields(char **fields, int64_t *total_s)
{
    static const int64_t unit_s[] = {1, 60, 3600, 86400};
    unsigned count = g_strv_length(fields);
    if (count == 0 || count > G_N_ELEMENTS(unit_s))
        return false;
    for (unsigned i = 0; i < count; i++) {
        guint64 value;
        if (!g_ascii_string_to_unsigned(fields[i], 10, 0, UINT64_C(1) << 40, &value, NULL))
            return false;
        *total_s += (int64_t)value * unit_s[count - 1 - i];
    }
    return true;
}

bool duration_parse(const char *text, int64_t *duration_s, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", 5);
    int64_t total_s = 0;
    if (!g_ascii_strcasecmp(text, "INFINITY") || !g_ascii_strcasecmp(text, "INFINITE"))
        total_s = DURATION_INFINITE_S;
    else if (!add_fields(fields, &total_s))
        return fail(error, INVALID, "'%s' is not a duration: write [[[DD:]HH:]MM:]SS", text);
    if (total_s > DURATION_INFINITE_S)
        return fail(error, INVALID, "'%s' is longer than the limit of 136 years", text);
    *duration_s = total_s;
    return true;
}

char *duration_format(int64_t duration_s)
{
    if (duration_s >= DURATION_INFINITE_S)
        return g_strdup("INFINITY");
    const char *sign = duration_s < 0 ? "-" : "";
    int64_t days = ABS(duration_s) / 86400;
    g_autofree char *rest = duration_format_hours(ABS(duration_s) % 86400);
    return days ? g_strdup_printf("%s%" PRId64 ":%s", sign, days, rest)
                : g_strconcat(sign, rest, NULL);
}

char *duration_format_hours(int64_t duration_s)
{
    int64_t length_s = ABS(duration_s);
    return g_strdup_printf("%s%02" PRId64 ":%02d:%02d", duration_s < 0 ? "-" : "", length_s / 3600,
                           (int)(length_s / 60 % 60), (int)(length_s % 60));
}

/* 0 for what is not a unit. */
static double unit_bytes(const char *unit)
{
    static const char prefixes[] = "kmgtp";
    const char *prefix = *unit ? strchr(prefixes, g_ascii_tolower(*unit)) : NULL;
    double scale = prefix ? pow(1024, (double)(prefix - prefixes + 1)) : 1;
    const char *rest = prefix ? unit + 1 : unit;
    if (!g_ascii_strcasecmp(rest, "w"))
        return scale * 8;
    return !*rest || !g_ascii_strcasecmp(rest, "b") ? scale : 0;
}

bool size_parse(const char *text, enum bare_size bare, uint64_t *size_mb, GError **error)
{
    const char *unit = text + strspn(text, DIGITS);
    if (unit > text && *unit == '.' && g_ascii_isdigit(unit[1]))
        unit += 1 + strspn(unit + 1, DIGITS);
    double bytes = unit_bytes(!*unit && bare == BARE_MEGABYTES ? "mb" : unit);
    if (unit == text || bytes == 0)
        return fail(error, INVALID, "'%s' is not a size: write a number and kb, mb, gb or tb",
                    text);
    double megabytes = ceil(g_ascii_strtod(text, NULL) * bytes / (1 << 20));
    if (megabytes > (double)SIZE_MAX_MB)
        return fail(error, INVALID, "'%s' is larger than the limit of 1024pb", text);
    *size_mb = (uint64_t)megabytes;
    return true;
}

char *size_format(uint64_t size_mb)
{
    const char *prefix = "mgt";
    for (; prefix[1] && size_mb && size_mb % 1024 == 0; prefix++)
        size_mb /= 1024;
    return g_strdup_printf("%" PRIu64 "%cb", size_mb, *prefix);
}
