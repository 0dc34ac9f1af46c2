/* Counting under limits, over time. limits.h says how a pass uses it.
 *
 * A job that a limit holds back keeps a turn: a charge at the first instant at which all of its
 * limits would let it start. Later jobs must fit beside that charge, so small jobs cannot starve a
 * large one.
 *
 * Example, with MAXPROC=8. Job 1 has 4 processors until 2:00. Job 2 wants 8, and gets a turn from
 * 2:00. Job 3 wants 4 for one hour, which ends before the turn, so it starts. Had it asked for
 * three hours, the load at 2:00 would be 12, and it would get a turn of its own after job 2's. */
#include "sched/policy/limits.h"

#include "sched/policy/account_limits.h"
#include "sched/policy/charge_rate.h"
#include "sched/policy/fairshare.h"
#include "sched/policy/host_limits.h"
#include "sched/policy/internal.h"
#include "sched/policy/limit_rules.h"
#include "sched/policy/reserved_usage.h"
#include "sched/policy/whole_nodes.h"

/* A turn is dear to work out, and matters only if a later job would fit without it. So the first
 * few under a limit are worked out at once, for their jobs to be told, and the rest are queued
 * until then. */
#define TURNS_AT_ONCE 4
#define TURNS_MAX 256

struct queued_turn {
    struct job_demand demand;
    enum limit_level level;
};

int64_t limits_rate(const struct applied_limit *applied, const struct job_demand *demand)
{
    if (reserved_usage_covers(applied, demand))
        return 0;
    return whole_nodes_rate(applied, demand, whole_nodes_least_extra(applied, demand));
}

int64_t limits_amount(const struct applied_limit *applied, const struct job_demand *demand)
{
    int64_t rate = whole_nodes_rate(applied, demand, whole_nodes_least_extra(applied, demand));
    return !applied->gres && measure_declines(applied->measure) ? rate * demand->walltime_s : rate;
}

static int64_t ceiling_of(const struct applied_limit *applied, enum limit_level level)
{
    return level == LIMIT_SOFT ? applied->soft : applied->hard;
}

/* Always false. */
static bool obstruct(struct limit_obstacle *why, const struct applied_limit *applied,
                     enum limit_level level, int64_t wanted, int64_t at_s)
{
    int64_t ceiling = ceiling_of(applied, level);
    if (why)
        *why = (struct limit_obstacle){applied, ceiling, wanted, {at_s}, ceiling < applied->hard};
    return false;
}

bool limits_count_idle(const struct job_demand *demand, struct limit_obstacle *why)
{
    const struct job_policy *job_policy = demand->policy;
    if (job_policy->has_account_limits && !account_limits_allow(demand, why))
        return false;
    for_each_limit (applied, job_policy->limits[LIMIT_IDLE]) {
        int64_t wanted = limits_amount(applied, demand);
        if (applied->usage->count + wanted > applied->hard)
            return obstruct(why, applied, LIMIT_HARD, wanted, job_policy->site_policy->now_s);
    }
    for_each_limit (applied, job_policy->limits[LIMIT_IDLE]) {
        int64_t wanted = limits_amount(applied, demand);
        applied->usage->count += wanted;
        if (applied->usage->count > applied->soft && (wanted || !applied->gres))
            g_hash_table_insert(job_policy->site_policy->beyond_soft_idle, (void *)demand->spec,
                                applied);
    }
    return true;
}

/* Whether the job is clear of what no known instant will lift. */
static bool is_unblocked(const struct job_demand *demand, enum limit_level level,
                         struct limit_obstacle *why)
{
    const struct job_policy *job_policy = demand->policy;
    struct policy *policy = job_policy->site_policy;
    if (job_policy->has_account_limits && !account_limits_allow(demand, why))
        return false;
    for_each_limit (applied, job_policy->limits[LIMIT_FAIRSHARE])
        if (fairshare_is_over_cap(policy, applied->owner))
            return obstruct(why, applied, LIMIT_HARD, 0, policy->now_s);

    if (level == LIMIT_HARD || !policy->has_soft_limits)
        return true;
    const struct applied_limit *idle = g_hash_table_lookup(policy->beyond_soft_idle, demand->spec);
    return !idle || obstruct(why, idle, LIMIT_SOFT, limits_amount(idle, demand), 0);
}

static struct charge charge_of(const struct applied_limit *applied, const struct job_demand *demand,
                               enum charge_kind kind, int64_t start_s)
{
    return (struct charge){start_s, start_s + demand->walltime_s, limits_rate(applied, demand),
                           kind, demand->spec};
}

/* The first limit that the job does not fit under, with the turns worked out so far, or NULL. */
static const struct applied_limit *first_in_the_way(const struct job_demand *demand,
                                                    int64_t start_s, enum limit_level level,
                                                    struct limit_obstacle *why)
{
    for_each_limit (applied, demand->policy->limits[LIMIT_RUNNING]) {
        struct usage_profile *profile = &applied->usage->profile;
        struct charge charge = charge_of(applied, demand, CHARGE_RUN, start_s);
        int64_t clash_s;
        if (!profile_fits(profile, &charge, ceiling_of(applied, level), &clash_s)) {
            obstruct(why, applied, level, profile_weigh(profile, &charge, clash_s), clash_s);
            return applied;
        }
    }
    return NULL;
}

/* Moves the start on until every limit agrees, and marks those that moved it. */
static int64_t search(const struct job_demand *demand, int64_t start_s, enum limit_level level)
{
    GArray *limits = demand->policy->limits[LIMIT_RUNNING];
    for_each_limit (applied, limits)
        applied->in_the_way = false;

    for (int64_t tried_s = -1; tried_s != start_s;) {
        tried_s = start_s;
        for_each_limit (applied, limits) {
            struct charge charge = charge_of(applied, demand, CHARGE_RUN, start_s);
            start_s =
                profile_earliest(&applied->usage->profile, charge, ceiling_of(applied, level));
            if (start_s == NEVER_S)
                return NEVER_S;
            g_assert(start_s >= charge.start_s);
            applied->in_the_way |= start_s != charge.start_s;
        }
    }
    return start_s;
}

static bool owner_is_in_the_way(GArray *limits, const void *owner)
{
    for_each_limit (applied, limits)
        if (applied->in_the_way && applied->owner == owner)
            return true;
    return false;
}

static int64_t take_turn(const struct job_demand *demand, enum limit_level level)
{
    const struct job_policy *job_policy = demand->policy;
    struct policy *policy = job_policy->site_policy;
    int64_t turn_s = search(demand, policy->now_s, level);
    if (turn_s == NEVER_S)
        return NEVER_S;

    for_each_limit (applied, job_policy->limits[LIMIT_RUNNING]) {
        struct usage_profile *profile = &applied->usage->profile;
        if (owner_is_in_the_way(job_policy->limits[LIMIT_RUNNING], applied->owner))
            profile_add(profile, charge_of(applied, demand, CHARGE_TURN, turn_s));
        if (applied->in_the_way && profile->declines)
            policy->next_relief_s = MIN(policy->next_relief_s, turn_s);
    }
    return turn_s;
}

/* Works out one more turn under the job's limits. False if none was waiting. */
static bool take_queued_turn(const struct job_demand *demand)
{
    for_each_limit (applied, demand->policy->limits[LIMIT_RUNNING]) {
        struct limit_usage *usage = applied->usage;
        if (usage->queued_turns && usage->turns_taken < usage->queued_turns->len) {
            const struct queued_turn *next =
                &g_array_index(usage->queued_turns, struct queued_turn, usage->turns_taken++);
            take_turn(&next->demand, next->level);
            return true;
        }
    }
    return false;
}

bool limits_allow(const struct job_demand *demand, int64_t start_s, enum limit_level level,
                  struct limit_obstacle *why)
{
    do {
        if (first_in_the_way(demand, start_s, level, why))
            return false;
    } while (take_queued_turn(demand));
    return is_unblocked(demand, level, why);
}

/* What it was admitted with stands, though a limit has been lowered since. */
static bool may_grow(const struct job_demand *least, const struct job_demand *run)
{
    g_autoptr(GArray) limits = limit_rules_on_each_job(run->policy);
    for_each_limit (applied, limits)
        if (limits_amount(applied, run) > MAX(applied->hard, limits_amount(applied, least)))
            return false;
    uint64_t most_mb = run->policy->class->memory_max_mb;
    return !most_mb || run->memory_mb <= MAX(most_mb, least->memory_mb);
}

bool limits_allow_split(const struct job_demand *demand, int64_t start_s,
                        Waka__Share *const *shares, size_t share_count)
{
    struct job_demand run = demand_of_run(*demand, shares, share_count);
    bool has_grown = run.nodes > demand->nodes || run.procs > demand->procs ||
                     run.memory_mb > demand->memory_mb || run.charge_rate > demand->charge_rate;
    if (has_grown && (!may_grow(demand, &run) ||
                      (run.policy->limited && !limits_allow(&run, start_s, LIMIT_HARD, NULL))))
        return false;
    return host_limits_allow_shares(&run, start_s, shares, share_count, NULL);
}

bool limits_ever_allow(const struct job_demand *demand, struct limit_obstacle *why)
{
    const struct job_policy *job_policy = demand->policy;
    int64_t now_s = job_policy->site_policy->now_s;
    for_each_limit (applied, job_policy->limits[LIMIT_RUNNING]) {
        struct charge charge = charge_of(applied, demand, CHARGE_RUN, now_s);
        int64_t wanted = profile_weigh(&applied->usage->profile, &charge, now_s);
        if (wanted > applied->hard)
            return obstruct(why, applied, LIMIT_HARD, wanted, now_s);
    }
    for_each_limit (applied, job_policy->limits[LIMIT_IDLE])
        if (limits_amount(applied, demand) > applied->hard)
            return obstruct(why, applied, LIMIT_HARD, limits_amount(applied, demand), now_s);
    return true;
}

int64_t limits_earliest(const struct job_demand *demand, int64_t from_s, enum limit_level level)
{
    if (from_s >= NEVER_S || !is_unblocked(demand, level, NULL))
        return NEVER_S;
    while (take_queued_turn(demand))
        continue;
    return search(demand, from_s, level);
}

int64_t limits_hold_turn(const struct job_demand *demand, enum limit_level level)
{
    if (!is_unblocked(demand, level, NULL))
        return NEVER_S;
    const struct applied_limit *applied =
        first_in_the_way(demand, site_policy_of(demand)->now_s, level, NULL);
    if (!applied || applied->usage->profile.turn_count < TURNS_AT_ONCE)
        return take_turn(demand, level);

    struct limit_usage *usage = applied->usage;
    struct queued_turn queued = {*demand, level};
    if (!usage->queued_turns)
        usage->queued_turns = g_array_new(false, false, sizeof queued);
    if (usage->queued_turns->len < TURNS_MAX - TURNS_AT_ONCE)
        g_array_append_val(usage->queued_turns, queued);
    return 0;
}

static void drop_turns(void *key, void *usage, void *data)
{
    limit_usage_drop_turns(usage);
}

void limits_drop_turns(struct policy *policy)
{
    g_hash_table_foreach(policy->limit_usages, drop_turns, NULL);
}

bool limits_have_soft(const struct policy *policy)
{
    return policy->has_soft_limits;
}

bool limits_may_book(const struct job_demand *demand, struct limit_obstacle *why)
{
    for_each_limit (applied, demand->policy->limits[LIMIT_BOOKINGS])
        if (applied->usage->count >= applied->soft)
            return obstruct(why, applied, LIMIT_SOFT, 1, 0);
    return true;
}

/* A job that takes any type counts under the limit on the one that it gets. */
static void charge_everywhere(const struct job_demand *demand, struct charge charge,
                              Waka__Share *const *shares, size_t share_count)
{
    for_each_limit (applied, demand->policy->limits[LIMIT_RUNNING]) {
        charge.amount = demand->has_host_limits && share_count
                            ? host_limits_rate_on(applied, demand, shares, share_count)
                            : limits_rate(applied, demand);
        profile_add(&applied->usage->profile, charge);
    }
    if (demand->has_host_limits)
        host_limits_charge(demand, charge, shares, share_count);
}

void limits_charge(const struct job_demand *demand, enum charge_kind kind, int64_t start_s,
                   Waka__Share *const *shares, size_t share_count)
{
    const struct job_policy *job_policy = demand->policy;
    g_assert(kind != CHARGE_TURN &&
             (share_count > 0 || !demand->has_host_limits || kind == CHARGE_BOOKING));
    struct charge charge = {start_s, start_s + demand->walltime_s, 0, kind, demand->spec};
    struct job_demand run = demand_of_run(*demand, shares, share_count);
    charge_everywhere(&run, charge, shares, share_count);
    /* A booking is refunded without its nodes, so it keeps only the cost of what it asks for. */
    int64_t extra_procs = kind == CHARGE_RUN && account_limits_depend_on_nodes(demand)
                              ? charge_extra_procs_on(job_policy->site_policy->model, demand->spec,
                                                      shares, share_count)
                              : 0;
    struct job_demand whole =
        account_limits_with_extra_procs(kind == CHARGE_RUN ? run : *demand, extra_procs);
    account_limits_charge(&whole);

    for_each_limit (applied, job_policy->limits[LIMIT_BOOKINGS])
        applied->usage->count += kind == CHARGE_BOOKING;
    for_each_limit (applied, job_policy->limits[LIMIT_IDLE])
        if (kind == CHARGE_RUN)
            applied->usage->count = MAX(0, applied->usage->count - limits_amount(applied, demand));
}

/* A job past its walltime is taken to end in the next second, and a suspended one to resume now. */
void limits_charge_active(const struct job_demand *demand, const Waka__JobStatus *status)
{
    int64_t now_s = site_policy_of(demand)->now_s;
    int64_t end_s = status->started_s + demand->walltime_s + status->suspended_s;
    if (status->state == STATE(SUSPENDED))
        end_s += now_s - status->suspended_since_s;
    struct charge charge = {now_s, MAX(end_s, now_s + 1), 0, CHARGE_RUN, demand->spec};
    charge_everywhere(demand, charge, status->shares, status->n_shares);
}

void limits_refund(const struct job_demand *demand)
{
    const struct job_policy *job_policy = demand->policy;
    for_each_limit (applied, job_policy->limits[LIMIT_RUNNING])
        profile_remove_payer(&applied->usage->profile, demand->spec);
    for_each_limit (applied, job_policy->limits[LIMIT_BOOKINGS])
        applied->usage->count = MAX(0, applied->usage->count - 1);
    host_limits_refund(demand);
    account_limits_refund(demand);
}

bool limits_over_soft(const struct job_demand *demand)
{
    const struct job_policy *job_policy = demand->policy;
    for_each_limit (applied, job_policy->limits[LIMIT_RUNNING])
        if (applied->soft < applied->hard &&
            profile_running_through(&applied->usage->profile, demand->spec,
                                    job_policy->site_policy->now_s) > applied->soft)
            return true;
    return false;
}

bool limits_would_pass_soft(const struct job_demand *demand)
{
    const struct job_policy *job_policy = demand->policy;
    for_each_limit (applied, job_policy->limits[LIMIT_RUNNING])
        if (applied->soft < applied->hard && (!applied->gres || limits_amount(applied, demand)) &&
            profile_load(&applied->usage->profile, job_policy->site_policy->now_s) +
                    limits_amount(applied, demand) >
                applied->soft)
            return true;
    return false;
}
