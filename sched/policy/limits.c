#include "sched/policy/limits.h"

#include <string.h>

#include "sched/policy/terms.h"

/* A turn is dear to work out, and matters only if a later job would fit without it. So the first
 * few under a limit are worked out at once, for their jobs to be told, and the rest wait in line
 * until then. */
#define TURNS_AT_ONCE 4
#define TURNS_MAX 256

struct waiter {
    struct claim claim;
    enum hardness hardness;
};

int64_t gres_count(Waka__Gres *const *gres, size_t count, const char *name)
{
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(gres[i]->name, name) == 0)
            total += gres[i]->count;
    return total;
}

int64_t bound_rate(const struct bound *bound, const struct claim *claim)
{
    if (!bound->gres)
        return claim->names_reservation && prepaid_covers(bound, claim)
                   ? 0
                   : claim_rate(claim, bound->measure);

    const Waka__JobSpec *spec = claim->spec;
    int64_t total = gres_count(spec->tokens, spec->n_tokens, bound->gres);
    for (size_t i = 0; i < spec->n_chunks; i++) {
        const Waka__Resources *unit = spec->chunks[i]->unit;
        total += spec->chunks[i]->count * gres_count(unit->gres, unit->n_gres, bound->gres);
    }
    return total;
}

static int64_t ceiling_of(const struct bound *bound, enum hardness hardness)
{
    return hardness == LIMIT_SOFT ? bound->soft : bound->hard;
}

/* Always false. */
static bool obstruct(struct limit_obstacle *why, const struct bound *bound, enum hardness hardness,
                     int64_t wanted, int64_t at_s)
{
    int64_t ceiling = ceiling_of(bound, hardness);
    if (why)
        *why = (struct limit_obstacle){bound, ceiling, wanted, at_s, ceiling < bound->hard};
    return false;
}

bool limits_count_idle(const struct claim *claim, struct limit_obstacle *why)
{
    const struct terms *terms = terms_of(claim);
    for_each_bound (bound, terms->bounds[BOUND_IDLE]) {
        int64_t wanted = claim_amount(claim, bound->measure);
        if (bound->gauge->count + wanted > bound->hard)
            return obstruct(why, bound, LIMIT_HARD, wanted, terms->policy->now_s);
    }
    for_each_bound (bound, terms->bounds[BOUND_IDLE]) {
        bound->gauge->count += claim_amount(claim, bound->measure);
        if (bound->gauge->count > bound->soft)
            g_hash_table_insert(terms->policy->beyond_soft_idle, (void *)claim->spec, bound);
    }
    return true;
}

/* Whether the job is clear of what no known instant will lift. */
static bool is_unblocked(const struct claim *claim, enum hardness hardness,
                         struct limit_obstacle *why)
{
    const struct terms *terms = terms_of(claim);
    struct policy *policy = terms->policy;
    for_each_bound (bound, terms->bounds[BOUND_FAIRSHARE])
        if (fairshare_is_over_cap(policy, bound->owner))
            return obstruct(why, bound, LIMIT_HARD, 0, policy->now_s);

    if (hardness == LIMIT_HARD || !policy->has_soft_limits)
        return true;
    const struct bound *idle = g_hash_table_lookup(policy->beyond_soft_idle, claim->spec);
    return !idle || obstruct(why, idle, LIMIT_SOFT, claim_amount(claim, idle->measure), 0);
}

static struct charge charge_of(const struct bound *bound, const struct claim *claim,
                               enum charge_kind kind, int64_t start_s)
{
    return (struct charge){start_s, start_s + claim->walltime_s, bound_rate(bound, claim), kind,
                           claim->spec};
}

/* The first limit that the job does not fit under, with the turns worked out so far, or NULL. */
static const struct bound *first_in_the_way(const struct claim *claim, int64_t start_s,
                                            enum hardness hardness, struct limit_obstacle *why)
{
    for_each_bound (bound, terms_of(claim)->bounds[BOUND_RUNNING]) {
        struct meter *meter = &bound->gauge->meter;
        struct charge charge = charge_of(bound, claim, CHARGE_RUN, start_s);
        int64_t clash_s;
        if (!meter_fits(meter, &charge, ceiling_of(bound, hardness), &clash_s)) {
            obstruct(why, bound, hardness, meter_weigh(meter, &charge, clash_s), clash_s);
            return bound;
        }
    }
    return NULL;
}

/* Moves the start on until every limit agrees, and marks those that moved it. */
static int64_t search(const struct claim *claim, int64_t start_s, enum hardness hardness)
{
    GArray *bounds = terms_of(claim)->bounds[BOUND_RUNNING];
    for_each_bound (bound, bounds)
        bound->in_the_way = false;

    for (int64_t tried_s = -1; tried_s != start_s;) {
        tried_s = start_s;
        for_each_bound (bound, bounds) {
            struct charge charge = charge_of(bound, claim, CHARGE_RUN, start_s);
            start_s = meter_earliest(&bound->gauge->meter, charge, ceiling_of(bound, hardness));
            if (start_s == NEVER_S)
                return NEVER_S;
            bound->in_the_way |= start_s != charge.start_s;
        }
    }
    return start_s;
}

static bool owner_is_in_the_way(GArray *bounds, const void *owner)
{
    for_each_bound (bound, bounds)
        if (bound->in_the_way && bound->owner == owner)
            return true;
    return false;
}

static int64_t take_turn(const struct claim *claim, enum hardness hardness)
{
    const struct terms *terms = terms_of(claim);
    struct policy *policy = terms->policy;
    int64_t turn_s = search(claim, policy->now_s, hardness);
    if (turn_s == NEVER_S)
        return NEVER_S;

    for_each_bound (bound, terms->bounds[BOUND_RUNNING]) {
        struct meter *meter = &bound->gauge->meter;
        if (owner_is_in_the_way(terms->bounds[BOUND_RUNNING], bound->owner))
            meter_add(meter, charge_of(bound, claim, CHARGE_TURN, turn_s));
        if (bound->in_the_way && meter->declines)
            policy->next_relief_s = MIN(policy->next_relief_s, turn_s);
    }
    return turn_s;
}

/* Works out one more turn under the job's limits. False if none was waiting. */
static bool serve_line(const struct claim *claim)
{
    for_each_bound (bound, terms_of(claim)->bounds[BOUND_RUNNING]) {
        struct gauge *gauge = bound->gauge;
        if (gauge->line && gauge->served < gauge->line->len) {
            const struct waiter *next = &g_array_index(gauge->line, struct waiter, gauge->served++);
            take_turn(&next->claim, next->hardness);
            return true;
        }
    }
    return false;
}

bool limits_allow(const struct claim *claim, int64_t start_s, enum hardness hardness,
                  struct limit_obstacle *why)
{
    do {
        if (first_in_the_way(claim, start_s, hardness, why))
            return false;
    } while (serve_line(claim));
    return is_unblocked(claim, hardness, why);
}

bool limits_ever_allow(const struct claim *claim, struct limit_obstacle *why)
{
    const struct terms *terms = terms_of(claim);
    int64_t now_s = terms->policy->now_s;
    for_each_bound (bound, terms->bounds[BOUND_RUNNING]) {
        struct charge charge = charge_of(bound, claim, CHARGE_RUN, now_s);
        int64_t wanted = meter_weigh(&bound->gauge->meter, &charge, now_s);
        if (wanted > bound->hard)
            return obstruct(why, bound, LIMIT_HARD, wanted, now_s);
    }
    for_each_bound (bound, terms->bounds[BOUND_IDLE])
        if (claim_amount(claim, bound->measure) > bound->hard)
            return obstruct(why, bound, LIMIT_HARD, claim_amount(claim, bound->measure), now_s);
    return true;
}

int64_t limits_earliest(const struct claim *claim, int64_t from_s, enum hardness hardness)
{
    if (from_s >= NEVER_S || !is_unblocked(claim, hardness, NULL))
        return NEVER_S;
    while (serve_line(claim))
        continue;
    return search(claim, from_s, hardness);
}

int64_t limits_hold_turn(const struct claim *claim, enum hardness hardness)
{
    if (!is_unblocked(claim, hardness, NULL))
        return NEVER_S;
    const struct bound *bound =
        first_in_the_way(claim, terms_of(claim)->policy->now_s, hardness, NULL);
    if (!bound || bound->gauge->meter.turn_count < TURNS_AT_ONCE)
        return take_turn(claim, hardness);

    struct gauge *gauge = bound->gauge;
    struct waiter waiter = {*claim, hardness};
    if (!gauge->line)
        gauge->line = g_array_new(false, false, sizeof waiter);
    if (gauge->line->len < TURNS_MAX - TURNS_AT_ONCE)
        g_array_append_val(gauge->line, waiter);
    return 0;
}

void gauge_clear_line(struct gauge *gauge)
{
    g_clear_pointer(&gauge->line, g_array_unref);
    gauge->served = 0;
}

static void drop_turns(void *key, void *value, void *data)
{
    struct gauge *gauge = value;
    meter_remove_turns(&gauge->meter);
    gauge_clear_line(gauge);
}

void limits_drop_turns(struct policy *policy)
{
    g_hash_table_foreach(policy->gauges, drop_turns, NULL);
}

bool limits_have_soft(const struct policy *policy)
{
    return policy->has_soft_limits;
}

bool limits_may_book(const struct claim *claim, struct limit_obstacle *why)
{
    for_each_bound (bound, terms_of(claim)->bounds[BOUND_BOOKINGS])
        if (bound->gauge->count >= bound->soft)
            return obstruct(why, bound, LIMIT_SOFT, 1, 0);
    return true;
}

static void charge_everywhere(const struct claim *claim, struct charge charge,
                              Waka__Share *const *shares, size_t share_count)
{
    for_each_bound (bound, terms_of(claim)->bounds[BOUND_RUNNING]) {
        charge.amount = bound_rate(bound, claim);
        meter_add(&bound->gauge->meter, charge);
    }
    if (claim->standing->bound_to_hosts)
        placement_charge(claim, charge, shares, share_count);
}

void limits_charge(const struct claim *claim, enum charge_kind kind, int64_t start_s,
                   Waka__Share *const *shares, size_t share_count)
{
    const struct terms *terms = terms_of(claim);
    struct charge charge = {start_s, start_s + claim->walltime_s, 0, kind, claim->spec};
    charge_everywhere(claim, charge, shares, share_count);

    for_each_bound (bound, terms->bounds[BOUND_BOOKINGS])
        bound->gauge->count += kind == CHARGE_BOOKING;
    for_each_bound (bound, terms->bounds[BOUND_IDLE])
        if (kind == CHARGE_RUN)
            bound->gauge->count = MAX(0, bound->gauge->count - claim_amount(claim, bound->measure));
}

/* A job past its walltime is taken to end in the next second, and a suspended one to resume now. */
void limits_charge_active(const struct claim *claim, const Waka__JobStatus *status)
{
    int64_t now_s = terms_of(claim)->policy->now_s;
    int64_t end_s = status->started_s + claim->walltime_s + status->suspended_s;
    if (status->state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED)
        end_s += now_s - status->suspended_since_s;
    struct charge charge = {now_s, MAX(end_s, now_s + 1), 0, CHARGE_RUN, claim->spec};
    charge_everywhere(claim, charge, status->shares, status->n_shares);
}

void limits_refund(const struct claim *claim)
{
    const struct terms *terms = terms_of(claim);
    for_each_bound (bound, terms->bounds[BOUND_RUNNING])
        meter_remove_payer(&bound->gauge->meter, claim->spec);
    for_each_bound (bound, terms->bounds[BOUND_BOOKINGS])
        bound->gauge->count = MAX(0, bound->gauge->count - 1);
    placement_refund(claim);
}

bool limits_over_soft(const struct claim *claim)
{
    const struct terms *terms = terms_of(claim);
    for_each_bound (bound, terms->bounds[BOUND_RUNNING])
        if (bound->soft < bound->hard && meter_running_through(&bound->gauge->meter, claim->spec,
                                                               terms->policy->now_s) > bound->soft)
            return true;
    return false;
}

bool limits_would_pass_soft(const struct claim *claim)
{
    const struct terms *terms = terms_of(claim);
    for_each_bound (bound, terms->bounds[BOUND_RUNNING])
        if (bound->soft < bound->hard && meter_load(&bound->gauge->meter, terms->policy->now_s) +
                                                 claim_amount(claim, bound->measure) >
                                             bound->soft)
            return true;
    return false;
}
