/* Grid Engine's ways to write a time, a size and a date. A mistake is a usage error. */
#include "cmd/lib/commands/gridengine/dialect.h"

#include <math.h>
#include <string.h>

#include "sched/model/job.h"
#include "sched/text/dates.h"
#include "sched/text/units.h"

static bool is_infinity(const char *text)
{
    return g_ascii_strcasecmp(text, "INFINITY") == 0;
}

/* Decimal or hexadecimal. Returns what follows it, or NULL if there is no number. */
static const char *read_number(const char *text, double *number)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return g_ascii_isdigit(*text) || (*text == '.' && end != text) ? end : NULL;
}

bool gridengine_parse_time(const char *text, int64_t *duration_s, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", 4);
    bool is_valid = *fields;
    double total_s = 0;
    for (char **field = fields; is_valid && *field; field++) {
        double number = 0;
        is_valid = !**field || g_strcmp0(read_number(*field, &number), "") == 0;
        total_s = total_s * (g_strv_length(field) == 3 ? 24 : 60) + number;
    }
    if (is_infinity(text))
        total_s = DURATION_INFINITE_S;
    else if (!is_valid || total_s > DURATION_INFINITE_S)
        return fail_usage(error, "'%s' is not a time such as 5400 or 1:30:00", text);
    *duration_s = (int64_t)ceil(total_s);
    return true;
}

bool gridengine_parse_size(const char *text, uint64_t *size_mb, GError **error)
{
    static const char units[] = "kmgt";
    double bytes = 0;
    const char *unit = is_infinity(text) ? "" : read_number(text, &bytes);
    const char *place = unit && *unit ? strchr(units, g_ascii_tolower(*unit)) : NULL;
    /* Grid Engine refuses `4gb`, but that can only be Torque's way to write 4G. */
    bool is_torques = place && g_ascii_strcasecmp(unit + 1, "b") == 0;
    for (const char *power = units; place && power <= place; power++)
        bytes *= is_torques || g_ascii_isupper(*unit) ? 1024 : 1000;
    if (!unit || (*unit && !is_torques && (!place || unit[1])) ||
        bytes / (1 << 20) > JOB_MEMORY_MB_MAX)
        return fail_usage(error, "'%s' is not a size such as 500M or 1.5G", text);
    *size_mb = (uint64_t)ceil(bytes / (1 << 20));
    return true;
}

bool gridengine_parse_date(const char *text, struct moment moment, int64_t *time_s, GError **error)
{
    size_t digits = strcspn(text, ".");
    g_autofree char *today = date_format_iso(moment.now_s, moment.zone);
    g_autofree char *whole =
        g_strdup_printf("%.*s%s", digits == strlen("MMDDhhmm") ? 4 : 0, today, text);
    return (digits >= strlen("MMDDhhmm") && date_parse_torque(whole, moment, time_s, NULL)) ||
           fail_usage(error, "'%s' is not a date such as 12241800, which is [[CC]YY]MMDDhhmm[.SS]",
                      text);
}
