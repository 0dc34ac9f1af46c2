#include "sched/text/charges.h"

#include <inttypes.h>
#include <string.h>

#include "proto/error.h"

enum {
    DECIMALS = 3
};

bool thousandths_parse(const char *text, int64_t most, int64_t *thousandths, GError **error)
{
    size_t whole = strspn(text, G_CSET_DIGITS);
    const char *fraction = text + whole + (text[whole] == '.');
    size_t decimals = strspn(fraction, G_CSET_DIGITS);
    if (*text == '-')
        return fail(error, INVALID, "'%s' is negative", text);
    if (fraction[decimals] || whole + decimals == 0 || decimals > DECIMALS)
        return fail(error, INVALID,
                    "'%s' is not a number such as 12000 or 0.25, with at most three decimals",
                    text);
    g_autofree char *digits = g_strdup_printf("%.*s%s%.*s", (int)whole, text, fraction,
                                              (int)(DECIMALS - decimals), "000");
    return g_ascii_string_to_signed(digits, 10, 0, most * RATE_SCALE, thousandths, NULL) ||
           fail(error, INVALID, "%s is more than %" PRId64, text, most);
}

bool charge_parse(const char *text, int64_t *charge_ms, GError **error)
{
    int64_t thousandths;
    if (!thousandths_parse(text, CHARGE_HOURS_MAX, &thousandths, error))
        return false;
    *charge_ms = thousandths * (CHARGE_HOUR_MS / RATE_SCALE);
    return true;
}

char *charge_format(int64_t charge_ms)
{
    const int64_t step_ms = CHARGE_HOUR_MS / RATE_SCALE;
    int64_t thousandths = (ABS(charge_ms) + step_ms / 2) / step_ms;
    char *text = g_strdup_printf("%s%" PRId64 ".%03d", charge_ms < 0 && thousandths ? "-" : "",
                                 thousandths / RATE_SCALE, (int)(thousandths % RATE_SCALE));
    char *end = text + strlen(text);
    while (end[-1] == '0')
        end--;
    *(end - (end[-1] == '.')) = '\0';
    return text;
}
