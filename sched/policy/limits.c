#include "sched/policy/limits.h"

#include <string.h>

#include "sched/policy/internal.h"

/* A turn is dear to work out, and matters only if a later job would fit without it. So the first
 * few under a limit are worked out at once, for their jobs to be told, and the rest wait in line
 * until then. */
#define TURNS_AT_ONCE 4
#define TURNS_MAX 256

struct waiter {
    struct job_demand claim;
    enum limit_level limit_level;
};

int64_t gres_count(Waka__Gres *const *gres, size_t count, const char *name)
{
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(gres[i]->name, name) == 0)
            total += gres[i]->count;
    return total;
}

int64_t bound_rate(const struct applied_limit *bound, const struct job_demand *claim)
{
    if (!bound->gres)
        return claim->names_reservation && reserved_usage_covers(bound, claim)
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

static int64_t ceiling_of(const struct applied_limit *bound, enum limit_level limit_level)
{
    return limit_level == LIMIT_SOFT ? bound->soft : bound->hard;
}

/* Always false. */
static bool obstruct(struct limit_obstacle *why, const struct applied_limit *bound,
                     enum limit_level limit_level, int64_t wanted, int64_t at_s)
{
    int64_t ceiling = ceiling_of(bound, limit_level);
    if (why)
        *why = (struct limit_obstacle){bound, ceiling, wanted, at_s, ceiling < bound->hard};
    return false;
}

bool limits_count_idle(const struct job_demand *claim, struct limit_obstacle *why)
{
    const struct terms *terms = terms_of(claim);
    for_each_bound (bound, terms->bounds[BOUND_IDLE]) {
        int64_t wanted = claim_amount(claim, bound->measure);
        if (bound->limit_usage->count + wanted > bound->hard)
            return obstruct(why, bound, LIMIT_HARD, wanted, terms->policy->now_s);
    }
    for_each_bound (bound, terms->bounds[BOUND_IDLE]) {
        bound->limit_usage->count += claim_amount(claim, bound->measure);
        if (bound->limit_usage->count > bound->soft)
            g_hash_table_insert(terms->policy->beyond_soft_idle, (void *)claim->spec, bound);
    }
    return true;
}

/* Whether the job is clear of what no known instant will lift. */
static bool is_unblocked(const struct job_demand *claim, enum limit_level limit_level,
                         struct limit_obstacle *why)
{
    const struct terms *terms = terms_of(claim);
    struct policy *policy = terms->policy;
    for_each_bound (bound, terms->bounds[BOUND_FAIRSHARE])
        if (fairshare_is_over_cap(policy, bound->owner))
            return obstruct(why, bound, LIMIT_HARD, 0, policy->now_s);

    if (limit_level == LIMIT_HARD || !policy->has_soft_limits)
        return true;
    const struct applied_limit *idle = g_hash_table_lookup(policy->beyond_soft_idle, claim->spec);
    return !idle || obstruct(why, idle, LIMIT_SOFT, claim_amount(claim, idle->measure), 0);
}

static struct charge charge_of(const struct applied_limit *bound, const struct job_demand *claim,
                               enum charge_kind kind, int64_t start_s)
{
    return (struct charge){start_s, start_s + claim->walltime_s, bound_rate(bound, claim), kind,
                           claim->spec};
}

/* The first limit that the job does not fit under, with the turns worked out so far, or NULL. */
static const struct applied_limit *first_in_the_way(const struct job_demand *claim, int64_t start_s,
                                                    enum limit_level limit_level,
                                                    struct limit_obstacle *why)
{
    for_each_bound (bound, terms_of(claim)->bounds[BOUND_RUNNING]) {
        struct usage_profile *profile = &bound->limit_usage->profile;
        struct charge charge = charge_of(bound, claim, CHARGE_RUN, start_s);
        int64_t clash_s;
        if (!profile_fits(profile, &charge, ceiling_of(bound, limit_level), &clash_s)) {
            obstruct(why, bound, limit_level, profile_weigh(profile, &charge, clash_s), clash_s);
            return bound;
        }
    }
    return NULL;
}

/* Moves the start on until every limit agrees, and marks those that moved it. */
static int64_t search(const struct job_demand *claim, int64_t start_s, enum limit_level limit_level)
{
    GArray *bounds = terms_of(claim)->bounds[BOUND_RUNNING];
    for_each_bound (bound, bounds)
        bound->in_the_way = false;

    for (int64_t tried_s = -1; tried_s != start_s;) {
        tried_s = start_s;
        for_each_bound (bound, bounds) {
            struct charge charge = charge_of(bound, claim, CHARGE_RUN, start_s);
            start_s = profile_earliest(&bound->limit_usage->profile, charge,
                                       ceiling_of(bound, limit_level));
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

static int64_t take_turn(const struct job_demand *claim, enum limit_level limit_level)
{
    const struct terms *terms = terms_of(claim);
    struct policy *policy = terms->policy;
    int64_t turn_s = search(claim, policy->now_s, limit_level);
    if (turn_s == NEVER_S)
        return NEVER_S;

    for_each_bound (bound, terms->bounds[BOUND_RUNNING]) {
        struct usage_profile *profile = &bound->limit_usage->profile;
        if (owner_is_in_the_way(terms->bounds[BOUND_RUNNING], bound->owner))
            profile_add(profile, charge_of(bound, claim, CHARGE_TURN, turn_s));
        if (bound->in_the_way && profile->declines)
            policy->next_relief_s = MIN(policy->next_relief_s, turn_s);
    }
    return turn_s;
}

/* Works out one more turn under the job's limits. False if none was waiting. */
static bool serve_line(const struct job_demand *claim)
{
    for_each_bound (bound, terms_of(claim)->bounds[BOUND_RUNNING]) {
        struct limit_usage *limit_usage = bound->limit_usage;
        if (limit_usage->line && limit_usage->served < limit_usage->line->len) {
            const struct waiter *next =
                &g_array_index(limit_usage->line, struct waiter, limit_usage->served++);
            take_turn(&next->claim, next->limit_level);
            return true;
        }
    }
    return false;
}

bool limits_allow(const struct job_demand *claim, int64_t start_s, enum limit_level limit_level,
                  struct limit_obstacle *why)
{
    do {
        if (first_in_the_way(claim, start_s, limit_level, why))
            return false;
    } while (serve_line(claim));
    return is_unblocked(claim, limit_level, why);
}

bool limits_ever_allow(const struct job_demand *claim, struct limit_obstacle *why)
{
    const struct terms *terms = terms_of(claim);
    int64_t now_s = terms->policy->now_s;
    for_each_bound (bound, terms->bounds[BOUND_RUNNING]) {
        struct charge charge = charge_of(bound, claim, CHARGE_RUN, now_s);
        int64_t wanted = profile_weigh(&bound->limit_usage->profile, &charge, now_s);
        if (wanted > bound->hard)
            return obstruct(why, bound, LIMIT_HARD, wanted, now_s);
    }
    for_each_bound (bound, terms->bounds[BOUND_IDLE])
        if (claim_amount(claim, bound->measure) > bound->hard)
            return obstruct(why, bound, LIMIT_HARD, claim_amount(claim, bound->measure), now_s);
    return true;
}

int64_t limits_earliest(const struct job_demand *claim, int64_t from_s,
                        enum limit_level limit_level)
{
    if (from_s >= NEVER_S || !is_unblocked(claim, limit_level, NULL))
        return NEVER_S;
    while (serve_line(claim))
        continue;
    return search(claim, from_s, limit_level);
}

int64_t limits_hold_turn(const struct job_demand *claim, enum limit_level limit_level)
{
    if (!is_unblocked(claim, limit_level, NULL))
        return NEVER_S;
    const struct applied_limit *bound =
        first_in_the_way(claim, terms_of(claim)->policy->now_s, limit_level, NULL);
    if (!bound || bound->limit_usage->profile.turn_count < TURNS_AT_ONCE)
        return take_turn(claim, limit_level);

    struct limit_usage *limit_usage = bound->limit_usage;
    struct waiter waiter = {*claim, limit_level};
    if (!limit_usage->line)
        limit_usage->line = g_array_new(false, false, sizeof waiter);
    if (limit_usage->line->len < TURNS_MAX - TURNS_AT_ONCE)
        g_array_append_val(limit_usage->line, waiter);
    return 0;
}

void limit_usage_clear_line(struct limit_usage *limit_usage)
{
    g_clear_pointer(&limit_usage->line, g_array_unref);
    limit_usage->served = 0;
}

static void drop_turns(void *key, void *value, void *data)
{
    struct limit_usage *limit_usage = value;
    profile_remove_turns(&limit_usage->profile);
    limit_usage_clear_line(limit_usage);
}

void limits_drop_turns(struct policy *policy)
{
    g_hash_table_foreach(policy->limit_usages, drop_turns, NULL);
}

bool limits_have_soft(const struct policy *policy)
{
    return policy->has_soft_limits;
}

bool limits_may_book(const struct job_demand *claim, struct limit_obstacle *why)
{
    for_each_bound (bound, terms_of(claim)->bounds[BOUND_BOOKINGS])
        if (bound->limit_usage->count >= bound->soft)
            return obstruct(why, bound, LIMIT_SOFT, 1, 0);
    return true;
}

static void charge_everywhere(const struct job_demand *claim, struct charge charge,
                              Waka__Share *const *shares, size_t share_count)
{
    for_each_bound (bound, terms_of(claim)->bounds[BOUND_RUNNING]) {
        charge.amount = bound_rate(bound, claim);
        profile_add(&bound->limit_usage->profile, charge);
    }
    if (claim->standing->bound_to_hosts)
        placement_charge(claim, charge, shares, share_count);
}

void limits_charge(const struct job_demand *claim, enum charge_kind kind, int64_t start_s,
                   Waka__Share *const *shares, size_t share_count)
{
    const struct terms *terms = terms_of(claim);
    struct charge charge = {start_s, start_s + claim->walltime_s, 0, kind, claim->spec};
    charge_everywhere(claim, charge, shares, share_count);

    for_each_bound (bound, terms->bounds[BOUND_BOOKINGS])
        bound->limit_usage->count += kind == CHARGE_BOOKING;
    for_each_bound (bound, terms->bounds[BOUND_IDLE])
        if (kind == CHARGE_RUN)
            bound->limit_usage->count =
                MAX(0, bound->limit_usage->count - claim_amount(claim, bound->measure));
}

/* A job past its walltime is taken to end in the next second, and a suspended one to resume now. */
void limits_charge_active(const struct job_demand *claim, const Waka__JobStatus *status)
{
    int64_t now_s = terms_of(claim)->policy->now_s;
    int64_t end_s = status->started_s + claim->walltime_s + status->suspended_s;
    if (status->state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED)
        end_s += now_s - status->suspended_since_s;
    struct charge charge = {now_s, MAX(end_s, now_s + 1), 0, CHARGE_RUN, claim->spec};
    charge_everywhere(claim, charge, status->shares, status->n_shares);
}

void limits_refund(const struct job_demand *claim)
{
    const struct terms *terms = terms_of(claim);
    for_each_bound (bound, terms->bounds[BOUND_RUNNING])
        profile_remove_payer(&bound->limit_usage->profile, claim->spec);
    for_each_bound (bound, terms->bounds[BOUND_BOOKINGS])
        bound->limit_usage->count = MAX(0, bound->limit_usage->count - 1);
    placement_refund(claim);
}

bool limits_over_soft(const struct job_demand *claim)
{
    const struct terms *terms = terms_of(claim);
    for_each_bound (bound, terms->bounds[BOUND_RUNNING])
        if (bound->soft < bound->hard &&
            profile_running_through(&bound->limit_usage->profile, claim->spec,
                                    terms->policy->now_s) > bound->soft)
            return true;
    return false;
}

bool limits_would_pass_soft(const struct job_demand *claim)
{
    const struct terms *terms = terms_of(claim);
    for_each_bound (bound, terms->bounds[BOUND_RUNNING])
        if (bound->soft < bound->hard &&
            profile_load(&bound->limit_usage->profile, terms->policy->now_s) +
                    claim_amount(claim, bound->measure) >
                bound->soft)
            return true;
    return false;
}
