/* The limit in the way, in words. */
#include <inttypes.h>

#include "sched/policy/internal.h"
#include "sched/text/units.h"

char *bound_format_amount(const struct applied_limit *bound, int64_t amount)
{
    switch (bound->measure) {
    case MEASURE_PE:
        return g_strdup_printf("%.10g", (double)amount / PE_SCALE);
    case MEASURE_WALLTIME_S:
        return duration_format_hours(amount);
    case MEASURE_MEMORY_MB:
        return size_format(amount);
    default:
        return g_strdup_printf("%" PRId64, amount);
    }
}

static void append_amount(GString *text, const struct applied_limit *bound, const char *before,
                          int64_t amount, const char *after)
{
    g_autofree char *number = bound_format_amount(bound, amount);
    g_string_append_printf(text, "%s%s%s", before, number, after);
}

static void append_load(GString *text, const struct limit_obstacle *why)
{
    static const char *const words[] = {[CHARGE_RUN] = " running,",
                                        [CHARGE_BOOKING] = " reserved,",
                                        [CHARGE_TURN] = " kept for jobs ahead of it,"};
    const struct applied_limit *bound = why->bound;
    bool any = false;
    for (enum charge_kind kind = 0; kind < G_N_ELEMENTS(words); kind++) {
        int64_t load = profile_load_of(&bound->limit_usage->profile, kind, why->at_s);
        if (load)
            append_amount(text, bound, " ", load, words[kind]);
        any |= load > 0;
    }
    append_amount(text, bound, any ? " and this job needs " : " this job needs ", why->wanted, "");
}

static char *describe_cap(const struct applied_limit *bound)
{
    const struct credential *credential = bound->owner;
    const struct fairshare_target *target = &credential->settings->fairshare;
    return g_strdup_printf("%s is over its fairshare cap, FSTARGET=%.10g%s", bound->subject,
                           target->value, target->kind == TARGET_CAP_RELATIVE ? "%" : "^");
}

char *limit_obstacle_text(const struct limit_obstacle *why)
{
    const struct applied_limit *bound = why->bound;
    if (bound->kind == BOUND_FAIRSHARE)
        return describe_cap(bound);

    GString *text = g_string_new(why->soft ? "soft " : "");
    if (bound->rule)
        g_string_append_printf(text, "quota %s on ", bound->rule);
    g_string_append_printf(text, "%s of %s", bound->name, bound->subject);
    append_amount(text, bound, " is ", why->ceiling, ":");
    if (bound->kind == BOUND_RUNNING)
        append_load(text, why);
    else if (bound->kind == BOUND_IDLE)
        append_amount(text, bound, " idle jobs ahead of it leave less than the ", why->wanted,
                      " that this job needs");
    else
        g_string_append(text, " no more of its jobs may have a priority reservation");
    return g_string_free(text, false);
}
