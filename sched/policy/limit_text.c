#include "sched/policy/limit_text.h"

#include <inttypes.h>

#include "sched/policy/account_limits.h"
#include "sched/text/charges.h"
#include "sched/text/units.h"

char *limit_text_amount(const struct applied_limit *applied, int64_t amount)
{
    switch (applied->measure) {
    case MEASURE_PE:
        return g_strdup_printf("%.10g", (double)amount / PE_SCALE);
    case MEASURE_WALLTIME_S:
        return amount >= DURATION_INFINITE_S ? g_strdup("unlimited time")
                                             : duration_format_hours(amount);
    case MEASURE_MEMORY_MB:
        return size_format(amount);
    default:
        return g_strdup_printf("%" PRId64, amount);
    }
}

static void append_amount(GString *text, const struct applied_limit *applied, const char *before,
                          int64_t amount, const char *after)
{
    g_autofree char *number = limit_text_amount(applied, amount);
    g_string_append_printf(text, "%s%s%s", before, number, after);
}

static void append_load(GString *text, const struct limit_obstacle *why)
{
    static const char *const words[] = {[CHARGE_RUN] = " running,",
                                        [CHARGE_BOOKING] = " reserved,",
                                        [CHARGE_TURN] = " kept for jobs ahead of it,"};
    const struct applied_limit *applied = why->applied;
    bool any = false;
    for (enum charge_kind kind = 0; kind < G_N_ELEMENTS(words); kind++) {
        int64_t load = profile_load_of(&applied->usage->profile, kind, why->at_s);
        if (load)
            append_amount(text, applied, " ", load, words[kind]);
        any |= load > 0;
    }
    append_amount(text, applied, any ? " and this job needs " : " this job needs ", why->wanted,
                  "");
}

static char *describe_cap(const struct applied_limit *applied)
{
    const struct credential *credential = applied->owner;
    const struct fairshare_target *target = &credential->settings->fairshare;
    return g_strdup_printf("%s is over its fairshare cap, FSTARGET=%.10g%s", applied->subject,
                           target->value, target->kind == TARGET_CAP_RELATIVE ? "%" : "^");
}

static void append_charge(GString *text, const char *before, int64_t charge_ms, const char *after)
{
    g_autofree char *hours = charge_format(charge_ms);
    g_string_append_printf(text, "%s%s%s", before, hours, after);
}

static char *describe_funds(const struct limit_obstacle *why)
{
    const struct funds *funds = why->applied->owner;
    GString *text = g_string_new("the allocation of account ");
    g_string_append(text, funds->account);
    append_charge(text, " has ", why->ceiling, " charge-hours left");
    int64_t set_aside_ms = funds->held_ms + funds->balance_ms - why->ceiling;
    if (set_aside_ms)
        append_charge(text, ", besides ", set_aside_ms, " set aside for other jobs");
    append_charge(text, ", and this job would cost ", why->wanted, "");
    g_autofree char *walltime = duration_format(account_limits_payable_s(why));
    if (account_limits_payable_s(why))
        g_string_append_printf(text, "; with walltime %s or less it could be paid for", walltime);
    return g_string_free(text, false);
}

char *limit_text_of_obstacle(const struct limit_obstacle *why)
{
    const struct applied_limit *applied = why->applied;
    if (applied->kind == LIMIT_FAIRSHARE)
        return describe_cap(applied);
    if (applied->kind == LIMIT_FUNDS)
        return describe_funds(why);
    if (applied->kind == LIMIT_CLOSURE)
        return g_strdup(applied->subject);

    GString *text = g_string_new(why->soft ? "soft " : "");
    if (applied->rule)
        g_string_append_printf(text, "quota %s on ", applied->rule);
    g_string_append_printf(text, "%s of %s", applied->name, applied->subject);
    append_amount(text, applied, " is ", why->ceiling, ":");
    if (applied->kind == LIMIT_RUNNING)
        append_load(text, why);
    else if (applied->kind == LIMIT_IDLE)
        append_amount(text, applied, " idle jobs ahead of it leave less than the ", why->wanted,
                      " that this job needs");
    else
        g_string_append(text, " no more of its jobs may have a priority reservation");
    return g_string_free(text, false);
}
