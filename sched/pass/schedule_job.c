/* One job's turn: it starts, preempts, is booked, or waits. */
#include "sched/pass/effort.h"
#include "sched/policy/priority.h"

void note_deadline(struct pass *pass, int64_t at_s)
{
    if (at_s > pass->now_s)
        pass->deadline_s = MIN(pass->deadline_s, at_s);
}

static bool refuse(struct sched_job *sched_job, Waka__Reason reason)
{
    sched_job->verdict.reason = reason;
    return false;
}

static void note_windows(struct pass *pass, struct reservation_access *access)
{
    if (access->seen_in_pass == pass->job_table->pass_count)
        return;
    access->seen_in_pass = pass->job_table->pass_count;
    for (unsigned i = 0; i < access->changing->len; i++)
        note_deadline(pass, reservation_next_opening_s(pass->site, access->changing->pdata[i],
                                                       access, pass->now_s));
}

bool is_eligible(struct pass *pass, struct sched_job *sched_job)
{
    if (sched_job->status->holds)
        return refuse(sched_job, REASON(HOLD));
    if (sched_job->status->deferred_until_s > pass->now_s) {
        note_deadline(pass, sched_job->status->deferred_until_s);
        return refuse(sched_job, REASON(DEFERRED));
    }
    if (sched_job->priority < 0 && priority_blocks(pass->job_table->policy, sched_job->priority))
        return refuse(sched_job, REASON(NEGATIVE_PRIORITY));
    if (sched_job->claim.standing->limited && !sched_job->verdict.counted &&
        !limits_count_idle(&sched_job->claim, &sched_job->verdict.limit))
        return refuse(sched_job, REASON(LIMIT));
    sched_job->verdict.counted = true;
    note_windows(pass, sched_job->shape->access);
    return true;
}

/* How many of a chunk's units the nodes in service would hold if they were empty. */
static int64_t units_in_service(const struct resource_map *site, struct chunk *chunk)
{
    if (chunk->up_version == site->up_version)
        return chunk->up_units;
    chunk->up_version = site->up_version;
    chunk->up_units = 0;
    for (unsigned i = 0; i < site->builds->len; i++) {
        const struct node_group *build = &g_array_index(site->builds, struct node_group, i);
        int64_t units = amount_units(&build->capacity, &chunk->unit, chunk->spread ? 1 : AMOUNT_MAX,
                                     site->kinds);
        if (units)
            chunk->up_units += units * nodesets_count(chunk->pool->nodes, build->nodes, site->up);
    }
    return chunk->up_units;
}

/* All of a pool of tokens but what is reserved for others for ever. */
static int64_t tokens_within_reach(const struct sched_node *pool,
                                   const struct reservation_access *access)
{
    int64_t count = pool->capacity.of[KIND_PROCS];
    for (unsigned i = 0; pool->holdings && i < pool->holdings->len; i++) {
        const struct reserved_part *holding =
            &g_array_index(pool->holdings, struct reserved_part, i);
        if (holding->reservation->permanent &&
            !admission_to(access, holding->reservation)->overlap_max_s)
            count -= holding->amount.of[KIND_PROCS];
    }
    return count;
}

bool could_ever_run(const struct resource_map *site, const struct sched_job *sched_job)
{
    struct shape *shape = sched_job->shape;
    for (unsigned i = 0; i < shape->token_count; i++)
        if (shape->tokens[i].amount.of[KIND_PROCS] >
            tokens_within_reach(shape->tokens[i].host, shape->access))
            return false;
    for (unsigned i = 0; i < shape->chunk_count; i++)
        if (chunk_count(&shape->chunks[i], sched_job) > units_in_service(site, &shape->chunks[i]))
            return false;
    return !shape->lacking;
}

bool within_limits(struct pass *pass, struct sched_job *sched_job, enum limit_level limit_level)
{
    const struct job_demand *claim = &sched_job->claim;
    if (!claim->standing->limited ||
        limits_allow(claim, pass->now_s, limit_level, &sched_job->verdict.limit))
        return true;
    int64_t turn_s =
        could_ever_run(pass->site, sched_job) ? limits_hold_turn(claim, limit_level) : 0;
    sched_job->verdict.expected_s = turn_s < NEVER_S ? turn_s : 0;
    note_deadline(pass, turn_s);
    return refuse(sched_job, REASON(LIMIT));
}

/* Starting */

bool fits_now(struct pass *pass, struct sched_job *sched_job, const struct nodeset *among)
{
    struct resource_map *site = pass->site;
    struct failure_cache *failures = &sched_job->shape->family->no_start;
    if (sched_job->claim.procs > site->free_procs ||
        failures_cover(failures, site->epoch, sched_job_demand(sched_job)))
        return false;
    if (try_to_start(pass, sched_job, among))
        return true;
    if (!among && !sched_job->verdict.gave_up)
        failures_add(failures, site->epoch, sched_job_demand(sched_job));
    return false;
}

void hold_place(struct pass *pass, struct sched_job *sched_job, enum allocation_kind kind,
                struct span span)
{
    const struct allocation *allocation = sched_job->verdict.allocation =
        site_suppose(pass->site, sched_job, kind, span, pass->parts);
    sched_job->verdict.expected_s = span.start_s;
    if (!sched_job->claim.standing->limited)
        return;
    g_autoptr(Arena) arena = arena_new();
    Waka__Share **shares = NULL;
    size_t count = 0;
    if (sched_job->claim.standing->bound_to_hosts)
        count =
            shares_of_parts(pass->site, allocation->parts, allocation->part_count, arena, &shares);
    limits_charge(&sched_job->claim, kind == ALLOCATION_RUNNING ? CHARGE_RUN : CHARGE_BOOKING,
                  span.start_s, shares, count);
}

void start_job(struct pass *pass, struct sched_job *sched_job)
{
    hold_place(pass, sched_job, ALLOCATION_RUNNING,
               ask_from(pass->site, sched_job, pass->now_s).span);
    sched_job->verdict.reason = may_start_jobs(pass->site->model) ? REASON(NONE) : REASON(PAUSED);
    g_ptr_array_add(pass->started, sched_job);
}

/* Competition */

static bool is_booked(const struct sched_job *sched_job)
{
    return sched_job->verdict.reason == REASON(BOOKED);
}

/* The job's pool, with its notes on earlier blocked jobs brought up to date. */
static const struct pool *survey_pool(struct pass *pass, const struct sched_job *sched_job)
{
    struct pool *pool = sched_job->shape->pool;
    if (pool->pass != pass->job_table->pass_count) {
        pool->pass = pass->job_table->pass_count;
        pool->blocked_seen = 0;
        pool->first_blocked = NULL;
        memset(pool->bookings, 0, sizeof pool->bookings);
    }
    while (pool->blocked_seen < pass->blocked->len) {
        const struct sched_job *rival = pass->blocked->pdata[pool->blocked_seen++];
        if (!pools_meet(pool, rival->shape->pool, pass->site->up))
            continue;
        pool->first_blocked = pool->first_blocked ?: rival;
        if (is_booked(rival) && rival->claim.standing->bucket >= 0)
            pool->bookings[rival->claim.standing->bucket]++;
    }
    return pool;
}

void note_blocked(struct pass *pass, struct sched_job *sched_job)
{
    sched_job->verdict.blocker = survey_pool(pass, sched_job)->first_blocked;
    if (is_booked(sched_job) || !sched_job->verdict.blocker)
        g_ptr_array_add(pass->blocked, sched_job);
}

/* Booking */

static bool is_past_threshold(struct pass *pass, const struct sched_job *sched_job)
{
    const struct booking_settings *settings = &pass->config->booking;
    if (settings->threshold_kind == THRESHOLD_NONE)
        return true;
    if (settings->threshold_kind == THRESHOLD_BYPASS)
        return sched_job->status->bypasses >= settings->threshold;
    double needed_s = settings->threshold;
    if (settings->threshold_kind == THRESHOLD_XFACTOR)
        needed_s = (settings->threshold - 1) * (double)sched_job->claim.walltime_s;
    double left_s = needed_s - (double)priority_queue_time_s(&sched_job->claim, sched_job->status);
    if (left_s > 0)
        note_deadline(pass, pass->now_s + (int64_t)CLAMP(left_s, 1, UINT32_MAX));
    return left_s <= 0;
}

static bool has_place_in_depth(const struct pass *pass, const struct sched_job *sched_job,
                               const struct pool *pool)
{
    const struct config *config = pass->config;
    if (config->booking.policy == BOOKING_NEVER || config->backfill.policy == BACKFILL_NONE ||
        sched_job->flags & FLAG_NO_RESERVATION)
        return false;
    return sched_job->flags & FLAG_RESERVE_ALWAYS ||
           (sched_job->claim.standing->bucket >= 0 &&
            pool->bookings[sched_job->claim.standing->bucket] <
                config->booking.buckets[sched_job->claim.standing->bucket].depth);
}

static bool wants_booking(struct pass *pass, const struct sched_job *sched_job)
{
    return !sched_job->claim.spec->declines_booking && is_past_threshold(pass, sched_job) &&
           (!sched_job->claim.standing->limited || limits_may_book(&sched_job->claim, NULL));
}

void book_at(struct pass *pass, struct sched_job *sched_job, int64_t start_s)
{
    hold_place(pass, sched_job, ALLOCATION_BOOKED, ask_from(pass->site, sched_job, start_s).span);
    sched_job->verdict.reason = REASON(BOOKED);
}

bool book(struct pass *pass, struct sched_job *sched_job)
{
    struct failure_cache *failures = &sched_job->shape->family->no_booking;
    unsigned epoch = pass->site->epoch;
    if (failures_cover(failures, epoch, sched_job_demand(sched_job)))
        return refuse(sched_job, REASON(IMPOSSIBLE));
    int64_t start_s = search_future(pass, sched_job, NULL);
    if (sched_job->verdict.gave_up)
        return false;
    if (start_s >= NEVER_S) {
        if (!sched_job->claim.standing->limited)
            failures_add(failures, epoch, sched_job_demand(sched_job));
        return refuse(sched_job, REASON(IMPOSSIBLE));
    }
    book_at(pass, sched_job, start_s);
    return true;
}

/* The turn */

static void take_backfill_turn(struct pass *pass, struct sched_job *sched_job)
{
    const struct backfill_settings *settings = &pass->config->backfill;
    if (settings->policy == BACKFILL_NONE || sched_job->flags & FLAG_NO_BACKFILL ||
        (settings->depth && pass->backfill_tries++ >= settings->depth))
        sched_job->verdict.reason = REASON(NO_BACKFILL);
    else if (settings->policy != BACKFILL_FIRST_FIT)
        g_ptr_array_add(pass->backfill, sched_job);
    else if (fits_now(pass, sched_job, NULL))
        start_job(pass, sched_job);
}

void take_turn(struct pass *pass, struct sched_job *sched_job)
{
    if (!is_eligible(pass, sched_job) || !within_limits(pass, sched_job, LIMIT_SOFT))
        return;
    if (!could_ever_run(pass->site, sched_job)) {
        sched_job->verdict.reason = REASON(IMPOSSIBLE);
        return;
    }
    const struct pool *pool = survey_pool(pass, sched_job);
    bool in_depth = has_place_in_depth(pass, sched_job, pool);
    bool preempts = sched_job->flags & FLAG_PREEMPTOR || sched_job->shape->access->owns;
    sched_job->verdict.blocker = pool->first_blocked;
    if (pool->first_blocked && !in_depth && !preempts) {
        take_backfill_turn(pass, sched_job);
    } else if (fits_now(pass, sched_job, NULL)) {
        start_job(pass, sched_job);
    } else if (!(preempts && preempt(pass, sched_job, NULL)) &&
               (!in_depth || !wants_booking(pass, sched_job) || book(pass, sched_job))) {
        note_blocked(pass, sched_job);
    }
}
