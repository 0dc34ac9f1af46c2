/* One job's turn: it starts, preempts, is booked, or waits. */
#include "sched/pass/effort.h"
#include "sched/policy/priority.h"

void note_deadline(struct pass *pass, int64_t at_s)
{
    if (at_s > pass->now_s)
        pass->deadline_s = MIN(pass->deadline_s, at_s);
}

static bool refuse(struct ticket *ticket, Waka__Reason reason)
{
    ticket->verdict.reason = reason;
    return false;
}

static void note_windows(struct pass *pass, struct access *access)
{
    if (access->seen_in_pass == pass->roster->pass_count)
        return;
    access->seen_in_pass = pass->roster->pass_count;
    for (unsigned i = 0; i < access->changing->len; i++)
        note_deadline(pass, fence_next_opening_s(pass->site, access->changing->pdata[i], access,
                                                 pass->now_s));
}

bool is_eligible(struct pass *pass, struct ticket *ticket)
{
    if (ticket->status->holds)
        return refuse(ticket, REASON(HOLD));
    if (ticket->status->deferred_until_s > pass->now_s) {
        note_deadline(pass, ticket->status->deferred_until_s);
        return refuse(ticket, REASON(DEFERRED));
    }
    if (ticket->priority < 0 && priority_blocks(pass->roster->policy, ticket->priority))
        return refuse(ticket, REASON(NEGATIVE_PRIORITY));
    if (ticket->claim.standing->limited && !ticket->verdict.counted &&
        !limits_count_idle(&ticket->claim, &ticket->verdict.limit))
        return refuse(ticket, REASON(LIMIT));
    ticket->verdict.counted = true;
    note_windows(pass, ticket->shape->access);
    return true;
}

/* How many of a chunk's units the nodes in service would hold if they were empty. */
static int64_t units_in_service(const struct site *site, struct chunk *chunk)
{
    if (chunk->up_version == site->up_version)
        return chunk->up_units;
    chunk->up_version = site->up_version;
    chunk->up_units = 0;
    for (unsigned i = 0; i < site->builds->len; i++) {
        const struct group *build = &g_array_index(site->builds, struct group, i);
        int64_t units = amount_units(&build->capacity, &chunk->unit, chunk->spread ? 1 : AMOUNT_MAX,
                                     site->kinds);
        if (units)
            chunk->up_units += units * nodesets_count(chunk->pool->nodes, build->nodes, site->up);
    }
    return chunk->up_units;
}

/* All of a pool of tokens but what is reserved for others for ever. */
static int64_t tokens_within_reach(const struct host *pool, const struct access *access)
{
    int64_t count = pool->capacity.of[KIND_PROCS];
    for (unsigned i = 0; pool->holdings && i < pool->holdings->len; i++) {
        const struct holding *holding = &g_array_index(pool->holdings, struct holding, i);
        if (holding->fence->permanent && !admission_to(access, holding->fence)->overlap_max_s)
            count -= holding->amount.of[KIND_PROCS];
    }
    return count;
}

bool could_ever_run(const struct site *site, const struct ticket *ticket)
{
    struct shape *shape = ticket->shape;
    for (unsigned i = 0; i < shape->token_count; i++)
        if (shape->tokens[i].amount.of[KIND_PROCS] >
            tokens_within_reach(shape->tokens[i].host, shape->access))
            return false;
    for (unsigned i = 0; i < shape->chunk_count; i++)
        if (chunk_count(&shape->chunks[i], ticket) > units_in_service(site, &shape->chunks[i]))
            return false;
    return !shape->lacking;
}

bool within_limits(struct pass *pass, struct ticket *ticket, enum hardness hardness)
{
    const struct claim *claim = &ticket->claim;
    if (!claim->standing->limited ||
        limits_allow(claim, pass->now_s, hardness, &ticket->verdict.limit))
        return true;
    int64_t turn_s = could_ever_run(pass->site, ticket) ? limits_hold_turn(claim, hardness) : 0;
    ticket->verdict.expected_s = turn_s < NEVER_S ? turn_s : 0;
    note_deadline(pass, turn_s);
    return refuse(ticket, REASON(LIMIT));
}

/* Starting */

bool fits_now(struct pass *pass, struct ticket *ticket, const struct nodeset *among)
{
    struct site *site = pass->site;
    struct failures *failures = &ticket->shape->family->no_start;
    if (ticket->claim.procs > site->free_procs ||
        failures_cover(failures, site->epoch, ticket_demand(ticket)))
        return false;
    if (try_to_start(pass, ticket, among))
        return true;
    if (!among && !ticket->verdict.gave_up)
        failures_add(failures, site->epoch, ticket_demand(ticket));
    return false;
}

void hold_place(struct pass *pass, struct ticket *ticket, enum visit_kind kind, struct span span)
{
    const struct visit *visit = ticket->verdict.visit =
        site_suppose(pass->site, ticket, kind, span, pass->parts);
    ticket->verdict.expected_s = span.start_s;
    if (!ticket->claim.standing->limited)
        return;
    g_autoptr(Arena) arena = arena_new();
    Waka__Share **shares = NULL;
    size_t count = 0;
    if (ticket->claim.standing->bound_to_hosts)
        count = shares_of_parts(pass->site, visit->parts, visit->part_count, arena, &shares);
    limits_charge(&ticket->claim, kind == VISIT_RUNNING ? CHARGE_RUN : CHARGE_BOOKING, span.start_s,
                  shares, count);
}

void start_job(struct pass *pass, struct ticket *ticket)
{
    hold_place(pass, ticket, VISIT_RUNNING, ask_from(pass->site, ticket, pass->now_s).span);
    ticket->verdict.reason = may_start_jobs(pass->site->model) ? REASON(NONE) : REASON(PAUSED);
    g_ptr_array_add(pass->started, ticket);
}

/* Competition */

static bool is_booked(const struct ticket *ticket)
{
    return ticket->verdict.reason == REASON(BOOKED);
}

/* The job's pool, with its notes on earlier blocked jobs brought up to date. */
static const struct pool *survey_pool(struct pass *pass, const struct ticket *ticket)
{
    struct pool *pool = ticket->shape->pool;
    if (pool->pass != pass->roster->pass_count) {
        pool->pass = pass->roster->pass_count;
        pool->blocked_seen = 0;
        pool->first_blocked = NULL;
        memset(pool->bookings, 0, sizeof pool->bookings);
    }
    while (pool->blocked_seen < pass->blocked->len) {
        const struct ticket *rival = pass->blocked->pdata[pool->blocked_seen++];
        if (!pools_meet(pool, rival->shape->pool, pass->site->up))
            continue;
        pool->first_blocked = pool->first_blocked ?: rival;
        if (is_booked(rival) && rival->claim.standing->bucket >= 0)
            pool->bookings[rival->claim.standing->bucket]++;
    }
    return pool;
}

void note_blocked(struct pass *pass, struct ticket *ticket)
{
    ticket->verdict.blocker = survey_pool(pass, ticket)->first_blocked;
    if (is_booked(ticket) || !ticket->verdict.blocker)
        g_ptr_array_add(pass->blocked, ticket);
}

/* Booking */

static bool is_past_threshold(struct pass *pass, const struct ticket *ticket)
{
    const struct booking_settings *settings = &pass->config->booking;
    if (settings->threshold_kind == THRESHOLD_NONE)
        return true;
    if (settings->threshold_kind == THRESHOLD_BYPASS)
        return ticket->status->bypasses >= settings->threshold;
    double needed_s = settings->threshold;
    if (settings->threshold_kind == THRESHOLD_XFACTOR)
        needed_s = (settings->threshold - 1) * (double)ticket->claim.walltime_s;
    double left_s = needed_s - (double)priority_queue_time_s(&ticket->claim, ticket->status);
    if (left_s > 0)
        note_deadline(pass, pass->now_s + (int64_t)CLAMP(left_s, 1, UINT32_MAX));
    return left_s <= 0;
}

static bool has_place_in_depth(const struct pass *pass, const struct ticket *ticket,
                               const struct pool *pool)
{
    const struct config *config = pass->config;
    if (config->booking.policy == BOOKING_NEVER || config->backfill.policy == BACKFILL_NONE ||
        ticket->flags & FLAG_NO_RESERVATION)
        return false;
    return ticket->flags & FLAG_RESERVE_ALWAYS ||
           (ticket->claim.standing->bucket >= 0 &&
            pool->bookings[ticket->claim.standing->bucket] <
                config->booking.buckets[ticket->claim.standing->bucket].depth);
}

static bool wants_booking(struct pass *pass, const struct ticket *ticket)
{
    return !ticket->claim.spec->declines_booking && is_past_threshold(pass, ticket) &&
           (!ticket->claim.standing->limited || limits_may_book(&ticket->claim, NULL));
}

void book_at(struct pass *pass, struct ticket *ticket, int64_t start_s)
{
    hold_place(pass, ticket, VISIT_BOOKED, ask_from(pass->site, ticket, start_s).span);
    ticket->verdict.reason = REASON(BOOKED);
}

bool book(struct pass *pass, struct ticket *ticket)
{
    struct failures *failures = &ticket->shape->family->no_booking;
    unsigned epoch = pass->site->epoch;
    if (failures_cover(failures, epoch, ticket_demand(ticket)))
        return refuse(ticket, REASON(IMPOSSIBLE));
    int64_t start_s = search_future(pass, ticket, NULL);
    if (ticket->verdict.gave_up)
        return false;
    if (start_s >= NEVER_S) {
        if (!ticket->claim.standing->limited)
            failures_add(failures, epoch, ticket_demand(ticket));
        return refuse(ticket, REASON(IMPOSSIBLE));
    }
    book_at(pass, ticket, start_s);
    return true;
}

/* The turn */

static void take_backfill_turn(struct pass *pass, struct ticket *ticket)
{
    const struct backfill_settings *settings = &pass->config->backfill;
    if (settings->policy == BACKFILL_NONE || ticket->flags & FLAG_NO_BACKFILL ||
        (settings->depth && pass->backfill_tries++ >= settings->depth))
        ticket->verdict.reason = REASON(NO_BACKFILL);
    else if (settings->policy != BACKFILL_FIRST_FIT)
        g_ptr_array_add(pass->backfill, ticket);
    else if (fits_now(pass, ticket, NULL))
        start_job(pass, ticket);
}

void take_turn(struct pass *pass, struct ticket *ticket)
{
    if (!is_eligible(pass, ticket) || !within_limits(pass, ticket, LIMIT_SOFT))
        return;
    if (!could_ever_run(pass->site, ticket)) {
        ticket->verdict.reason = REASON(IMPOSSIBLE);
        return;
    }
    const struct pool *pool = survey_pool(pass, ticket);
    bool in_depth = has_place_in_depth(pass, ticket, pool);
    bool preempts = ticket->flags & FLAG_PREEMPTOR || ticket->shape->access->owns;
    ticket->verdict.blocker = pool->first_blocked;
    if (pool->first_blocked && !in_depth && !preempts) {
        take_backfill_turn(pass, ticket);
    } else if (fits_now(pass, ticket, NULL)) {
        start_job(pass, ticket);
    } else if (!(preempts && preempt(pass, ticket, NULL)) &&
               (!in_depth || !wants_booking(pass, ticket) || book(pass, ticket))) {
        note_blocked(pass, ticket);
    }
}
