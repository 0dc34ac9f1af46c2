#include "sched/policy/usage_profile.h"

#include "proto/base/compare.h"
#include "proto/base/loops.h"
#include "sched/text/moment.h"

/* From `at_s` until the next step, the load at an instant t is level - slope * t. */
struct load_step {
    int64_t at_s; /* First, for sorting. */
    int64_t level;
    int64_t slope;
};

static struct load_step *steps_of(const struct usage_profile *profile)
{
    return (struct load_step *)profile->steps->data;
}

static int64_t load_in(const struct load_step *step, int64_t at_s)
{
    return step->level - step->slope * at_s;
}

/* What a charge adds to each step that it covers. */
static struct load_step rise_of(const struct usage_profile *profile, const struct charge *charge)
{
    if (profile->declines)
        return (struct load_step){charge->start_s, charge->amount * charge->end_s, charge->amount};
    return (struct load_step){charge->start_s, charge->amount, 0};
}

/* Turns sorted differences into running totals, one for each instant. */
static void accumulate_steps(struct usage_profile *profile)
{
    struct load_step *steps = steps_of(profile);
    unsigned last = 0;
    for (unsigned i = 1; i < profile->steps->len; i++) {
        struct load_step total = {steps[i].at_s, steps[last].level + steps[i].level,
                                  steps[last].slope + steps[i].slope};
        last += total.at_s != steps[last].at_s;
        steps[last] = total;
    }
    g_array_set_size(profile->steps, last + 1);
}

static void make_steps(struct usage_profile *profile)
{
    unsigned count = profile->charges ? profile->charges->len : 0;
    if (!profile->steps)
        profile->steps = g_array_new(false, false, sizeof(struct load_step));
    g_array_set_size(profile->steps, 1 + 2 * count);

    struct load_step *step = steps_of(profile);
    *step++ = (struct load_step){INT64_MIN, 0, 0};
    for (unsigned i = 0; i < count; i++) {
        const struct charge *charge = &g_array_index(profile->charges, struct charge, i);
        struct load_step rise = rise_of(profile, charge);
        *step++ = rise;
        *step++ = (struct load_step){charge->end_s, -rise.level, -rise.slope};
    }
    g_array_sort(profile->steps, compare_int64);
    accumulate_steps(profile);
    profile->has_steps = true;
}

/* The index of the step in force at an instant. */
static unsigned step_at(struct usage_profile *profile, int64_t at_s)
{
    if (!profile->has_steps)
        make_steps(profile);

    const struct load_step *steps = steps_of(profile);
    unsigned low = 0, high = profile->steps->len;
    if (high > 2 && steps[2].at_s > at_s)
        high = 2; /* Nearly every question is about now. */
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (steps[middle].at_s <= at_s)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static unsigned split_at(struct usage_profile *profile, int64_t at_s)
{
    unsigned index = step_at(profile, at_s);
    struct load_step step = steps_of(profile)[index];
    if (step.at_s == at_s)
        return index;
    step.at_s = at_s;
    g_array_insert_val(profile->steps, index + 1, step);
    return index + 1;
}

static void raise_steps(struct usage_profile *profile, const struct charge *charge)
{
    struct load_step rise = rise_of(profile, charge);
    unsigned first = split_at(profile, charge->start_s);
    unsigned end = split_at(profile, charge->end_s);
    for (unsigned i = first; i < end; i++) {
        steps_of(profile)[i].level += rise.level;
        steps_of(profile)[i].slope += rise.slope;
    }
}

void profile_reset(struct usage_profile *profile)
{
    if (profile->charges && profile->charges->len)
        g_array_set_size(profile->charges, 0);
    profile->has_steps = false;
    profile->turn_count = 0;
    profile->sum = 0;
    profile->last_rise_s = 0;
}

void profile_destroy(struct usage_profile *profile)
{
    g_clear_pointer(&profile->charges, g_array_unref);
    g_clear_pointer(&profile->steps, g_array_unref);
}

void profile_add(struct usage_profile *profile, struct charge charge)
{
    if (charge.amount == 0)
        return;
    if (!profile->charges)
        profile->charges = g_array_new(false, false, sizeof charge);
    g_array_append_val(profile->charges, charge);
    profile->sum += profile_weigh(profile, &charge, charge.start_s);
    profile->last_rise_s = MAX(profile->last_rise_s, charge.start_s);
    profile->turn_count += charge.kind == CHARGE_TURN;
    if (profile->has_steps)
        raise_steps(profile, &charge);
}

static void remove_charge(struct usage_profile *profile, unsigned index)
{
    const struct charge *charge = &g_array_index(profile->charges, struct charge, index);
    profile->sum -= profile_weigh(profile, charge, charge->start_s);
    profile->turn_count -= charge->kind == CHARGE_TURN;
    profile->has_steps = false;
    g_array_remove_index_fast(profile->charges, index);
}

void profile_remove_payer(struct usage_profile *profile, const void *payer)
{
    for (unsigned i = profile->charges ? profile->charges->len : 0; i-- > 0;)
        if (g_array_index(profile->charges, struct charge, i).payer == payer)
            remove_charge(profile, i);
}

void profile_remove_turns(struct usage_profile *profile)
{
    for (unsigned i = profile->turn_count ? profile->charges->len : 0; i-- > 0;)
        if (g_array_index(profile->charges, struct charge, i).kind == CHARGE_TURN)
            remove_charge(profile, i);
}

int64_t profile_load(struct usage_profile *profile, int64_t at_s)
{
    unsigned index = step_at(profile, at_s);
    return load_in(&steps_of(profile)[index], at_s);
}

int64_t profile_load_of(const struct usage_profile *profile, enum charge_kind kind, int64_t at_s)
{
    int64_t load = 0;
    for_each_item (const struct charge, charge, profile->charges)
        if (charge->kind == kind && charge->start_s <= at_s && at_s < charge->end_s)
            load += profile_weigh(profile, charge, at_s);
    return load;
}

int64_t profile_running_through(const struct usage_profile *profile, const void *payer,
                                int64_t at_s)
{
    int64_t load = 0;
    for_each_item (const struct charge, charge, profile->charges) {
        load += charge->kind == CHARGE_RUN ? profile_weigh(profile, charge, at_s) : 0;
        if (charge->payer == payer)
            return load;
    }
    return 0;
}

int64_t profile_total_of(const struct usage_profile *profile, enum charge_kind kind)
{
    int64_t total = 0;
    for_each_item (const struct charge, charge, profile->charges)
        if (charge->kind == kind)
            total += profile_weigh(profile, charge, charge->start_s);
    return total;
}

/* The first instant within or just after a step at which its load is down to `room`. The last step
 * has no load, so one that is too high always has another after it. */
static int64_t relief_s(const struct load_step *step, int64_t room)
{
    if (step->slope == 0)
        return step[1].at_s;
    return MIN(step[1].at_s, (step->level - room + step->slope - 1) / step->slope);
}

static bool surely_fits(const struct usage_profile *profile, const struct charge *charge,
                        int64_t ceiling)
{
    return charge->amount == 0 ||
           profile->sum + profile_weigh(profile, charge, charge->start_s) <= ceiling;
}

/* The first step, from this one at the charge's start, in which it passes the ceiling; or NULL.
 * The load is greatest at the span's start, or where another charge begins. */
static const struct load_step *first_clash(const struct usage_profile *profile,
                                           const struct load_step *step,
                                           const struct charge *charge, int64_t ceiling)
{
    const struct load_step *end = &steps_of(profile)[profile->steps->len];
    int64_t last_s = MIN(charge->end_s - 1, profile->last_rise_s);
    do {
        int64_t at_s = MAX(step->at_s, charge->start_s);
        if (load_in(step, at_s) + profile_weigh(profile, charge, at_s) > ceiling)
            return step;
    } while (++step < end && step->at_s <= last_s);
    return NULL;
}

bool profile_fits(struct usage_profile *profile, const struct charge *charge, int64_t ceiling,
                  int64_t *clash_s)
{
    if (surely_fits(profile, charge, ceiling))
        return true;
    unsigned index = step_at(profile, charge->start_s);
    const struct load_step *clash =
        first_clash(profile, &steps_of(profile)[index], charge, ceiling);
    if (clash)
        *clash_s = MAX(clash->at_s, charge->start_s);
    return !clash;
}

int64_t profile_earliest(struct usage_profile *profile, struct charge charge, int64_t ceiling)
{
    int64_t room = ceiling - profile_weigh(profile, &charge, charge.start_s);
    if (surely_fits(profile, &charge, ceiling))
        return charge.start_s;
    if (room < 0)
        return NEVER_S;

    unsigned index = step_at(profile, charge.start_s);
    const struct load_step *step = &steps_of(profile)[index];
    while ((step = first_clash(profile, step, &charge, ceiling))) {
        int64_t delay_s = relief_s(step, room) - charge.start_s;
        charge.start_s += delay_s;
        charge.end_s += delay_s;
        step += charge.start_s == step[1].at_s;
    }
    return charge.start_s;
}

int64_t profile_peak(struct usage_profile *profile, int64_t start_s, int64_t end_s, int64_t *at_s)
{
    unsigned index = step_at(profile, start_s);
    const struct load_step *steps = steps_of(profile);
    int64_t last_s = MIN(end_s - 1, profile->last_rise_s);
    int64_t peak = load_in(&steps[index], start_s);
    *at_s = start_s;
    while (++index < profile->steps->len && steps[index].at_s <= last_s) {
        int64_t load = load_in(&steps[index], steps[index].at_s);
        if (load > peak) {
            peak = load;
            *at_s = steps[index].at_s;
        }
    }
    return peak;
}
