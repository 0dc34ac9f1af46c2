/* The steps of a pass, in order:
 *
 *  1. Sort the queue by tier and priority (order.c).
 *  2. Keep the places of suspended jobs (resume.c).
 *  3. Decide the jobs that go before their turn: preemptors whose victims are leaving, owners
 *     inside an OWNERPREEMPT reservation, and jobs that keep a booking (RESERVATIONPOLICY HIGHEST).
 *  4. Give every other job its turn, under soft limits (schedule_job.c).
 *  5. Backfill by a policy other than first fit, and then up to the hard limits (backfill.c).
 *  6. Resume the suspended jobs whose processors are still free.
 *
 * Each decision is a tentative allocation on the map, which the later ones must fit beside.
 * plan.c turns them into actions, and pass_free() takes them all back. */
#include "sched/pass/pass.h"

#include "proto/base/idioms.h"
#include "sched/pass/backfill.h"
#include "sched/pass/class_lists.h"
#include "sched/pass/decision.h"
#include "sched/pass/effort.h"
#include "sched/pass/eligibility.h"
#include "sched/pass/order.h"
#include "sched/pass/own_nodes.h"
#include "sched/pass/preempt.h"
#include "sched/pass/resume.h"
#include "sched/pass/schedule_job.h"

static void begin_turn(struct pass *pass, struct sched_job *job)
{
    if (job->demand.policy->has_own_nodes)
        own_nodes_choose(pass, job);
    if (job->id != pass->observer.job || (job->is_spare && pass->observer.has_looked))
        return;
    pass->observer.has_looked = true;
    pass->observer.look(pass->observer.data, pass->job_table, job);
}

/* For a job that is dealt with before its turn. If it may not run, that is final. */
static bool may_go_early(struct pass *pass, struct sched_job *job)
{
    if (job->verdict.settled)
        return false;
    begin_turn(pass, job);
    job->verdict.settled = true;
    return eligibility_check(pass, job) && eligibility_within_limits(pass, job, LIMIT_SOFT);
}

static struct nodeset *nodes_of(const struct pass *pass, const struct placement *placement)
{
    struct nodeset *nodes = nodeset_new(pass->map->node_count);
    for_each_part (part, placement)
        if (part->host->node)
            nodeset_put(nodes, part->host->index, true);
    return nodes;
}

/* While it is on, no job has more of a booked host, or other types there, than this job's booking.
 * Placed otherwise on the same nodes, a job that goes early could take what another booking has. So
 * that is tried only if its own no longer holds it. */
static void keep_to_booking(const struct placement *booked, bool on)
{
    for_each_part (part, booked)
        part->host->ceiling = on ? part->amount : NULL;
}

static struct placement booked_placement(const struct pass *pass, const struct sched_job *job)
{
    return placement_of_shares(pass->map, job->status->booking->shares,
                               job->status->booking->n_shares);
}

static bool start_or_preempt(struct pass *pass, struct sched_job *job, const struct nodeset *nodes)
{
    if (!effort_fits_now(pass, job, nodes))
        return preempt_for(pass, job, nodes);
    decision_start(pass, job);
    return true;
}

/* What its victims free is kept for a preemptor, whoever is ahead of it in the queue. */
static void continue_preemption(struct pass *pass, struct sched_job *job)
{
    if (!may_go_early(pass, job))
        return;
    g_auto(Placement) booked = booked_placement(pass, job);
    g_autofree struct nodeset *nodes = nodes_of(pass, &booked);
    keep_to_booking(&booked, true);
    bool as_booked = start_or_preempt(pass, job, nodes);
    keep_to_booking(&booked, false);
    job->verdict.settled = as_booked || start_or_preempt(pass, job, nodes);
}

/* An owner starts inside its reservation at once if it can. Otherwise a place there is kept until
 * its turn, when idle nodes elsewhere may spare the guests. */
static void let_owner_go_first(struct pass *pass, struct sched_job *job, GHashTable *waiting)
{
    g_autofree struct nodeset *nodes = preempt_owned_nodes(pass, job);
    if (!nodes || !may_go_early(pass, job))
        return;
    if (effort_fits_now(pass, job, nodes)) {
        decision_start(pass, job);
        return;
    }
    job->verdict.settled = false;
    if (g_hash_table_contains(waiting, job->shape->access))
        return;
    if (preempt_is_possible(pass, job, nodes)) {
        decision_hold_place(pass, job, ALLOCATION_KEPT, preempt_span(pass, job));
        return;
    }
    int64_t start_s = effort_search_future(pass, job, nodes);
    if (start_s < NEVER_S) {
        decision_hold_place(pass, job, ALLOCATION_KEPT, fit_query_at(pass->map, job, start_s).span);
        g_hash_table_add(waiting, job->shape->access);
    }
}

static int compare_booked_starts(const void *left_slot, const void *right_slot)
{
    int64_t left = (*(struct sched_job *const *)left_slot)->status->booking->start_s;
    int64_t right = (*(struct sched_job *const *)right_slot)->status->booking->start_s;
    return (left > right) - (left < right);
}

static void restore_booking(struct pass *pass, struct sched_job *job)
{
    g_auto(Placement) booked = booked_placement(pass, job);
    g_autofree struct nodeset *nodes = nodes_of(pass, &booked);
    keep_to_booking(&booked, true);
    int64_t start_s = effort_search_future(pass, job, nodes);
    keep_to_booking(&booked, false);
    if (start_s >= NEVER_S)
        start_s = effort_search_future(pass, job, nodes);
    if (start_s < NEVER_S)
        decision_hold_place(pass, job, ALLOCATION_KEPT, fit_query_at(pass->map, job, start_s).span);
}

/* It moves only to start sooner, or two bookings could change places for ever. */
static void improve_booking(struct pass *pass, struct sched_job *job)
{
    struct allocation *kept = g_steal_pointer(&job->verdict.allocation);
    if (kept)
        allocation_cancel(pass->map, kept);
    if (kept && job->demand.policy->limited)
        limits_refund(&job->demand);
    if (effort_fits_now(pass, job, NULL)) {
        decision_start(pass, job);
        return;
    }
    if (job->flags & FLAG_PREEMPTOR && preempt_for(pass, job, NULL))
        return;
    if (!kept) {
        schedule_job_book(pass, job);
        return;
    }
    int64_t start_s = effort_search_future(pass, job, NULL);
    if (start_s < kept->span.start_s) {
        decision_book(pass, job, start_s);
        return;
    }
    pass->placement.count = 0;
    placement_add_all(&pass->placement, &kept->placement);
    if (kept->span.start_s == pass->now_s)
        decision_start(pass, job);
    else
        decision_book(pass, job, kept->span.start_s);
}

/* RESERVATIONPOLICY HIGHEST: a job keeps its booking when it is overtaken. All go back on their
 * nodes before any looks for a better place, so that none can take another's. */
static void renew_bookings(struct pass *pass, GPtrArray *holders)
{
    g_ptr_array_sort(holders, compare_booked_starts);
    g_autoptr(GPtrArray) renewed = g_ptr_array_new();
    for (unsigned i = 0; i < holders->len; i++) {
        struct sched_job *job = holders->pdata[i];
        if (job->verdict.allocation || !may_go_early(pass, job))
            continue;
        restore_booking(pass, job);
        g_ptr_array_add(renewed, job);
    }
    for (unsigned i = 0; i < renewed->len; i++)
        improve_booking(pass, renewed->pdata[i]);
}

static void decide_early_jobs(struct pass *pass)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    for (unsigned i = 0; i < pass->order->len; i++) {
        struct sched_job *job = pass_job_at(pass->order, i);
        const Waka__Booking *booking = job->status->booking;
        if (job->is_spare)
            continue;
        if (booking && booking->preempting)
            continue_preemption(pass, job);
        else if (booking && pass->config->booking.policy == BOOKING_HIGHEST)
            g_ptr_array_add(holders, job);
        if (job->shape->access->owns)
            g_ptr_array_add(owners, job);
    }
    g_autoptr(GHashTable) waiting = owners->len ? g_hash_table_new(NULL, NULL) : NULL;
    for (unsigned i = 0; i < owners->len; i++)
        let_owner_go_first(pass, owners->pdata[i], waiting);
    renew_bookings(pass, holders);
}

/* An owner's place is still its own during its turn, and stays so if the turn gives it no other. */
static void take_owner_turn(struct pass *pass, struct sched_job *job)
{
    struct allocation *kept = job->verdict.allocation;
    if (job->demand.policy->limited)
        limits_refund(&job->demand);
    pass->map->epoch++;
    schedule_job(pass, job);
    if (job->verdict.allocation != kept || job->verdict.reason == REASON(LIMIT))
        allocation_cancel(pass->map, kept);
}

static void go_down_the_queue(struct pass *pass)
{
    for (unsigned i = 0; i < pass->order->len; i++) {
        struct sched_job *job = pass_job_at(pass->order, i);
        job->verdict.rank = i + 1;
        if (job->verdict.settled) {
            if (job->verdict.reason == REASON(BOOKED))
                schedule_job_note_blocked(pass, job);
            continue;
        }
        begin_turn(pass, job);
        if (job->verdict.allocation)
            take_owner_turn(pass, job);
        else
            schedule_job(pass, job);
    }
}

struct pass *pass_run(struct job_table *table, struct moment moment, struct turn_observer observer)
{
    struct arena *arena = arena_new();
    struct pass *pass = arena_struct(
        arena, struct pass, arena, table, table->map, table->map->config, moment.now_s,
        .deadline_s = NEVER_S, .firm_deadline_s = NEVER_S, .observer = observer,
        .order = arena_list(arena), .started = arena_list(arena), .blocked = arena_list(arena),
        .backfill = arena_list(arena), .preemptions = arena_items(arena, struct preemption),
        .confined = arena_items(arena, struct confined_job), .with_class_lists = arena_list(arena),
        .placement = placement_empty(table->map),
        .spent_by_user = arena_table_full(arena, NULL, NULL, NULL, g_free));
    g_assert(table->map->tentative->len == 0 && table->map->steps_max == STEPS_UNLIMITED);
    table->pass_count++;
    table->map->moment = moment;
    job_table_tidy(table);
    if (table->queue->len == 0 && table->suspended->len == 0)
        return pass;

    int64_t steps_before = pass->map->steps;
    policy_begin(table->policy, moment.now_s);
    job_table_avoid_failed_nodes(table);
    order_queue(pass);
    class_lists_choose_leads(pass);
    resume_hold_places(pass);
    decide_early_jobs(pass);
    go_down_the_queue(pass);
    backfill_chosen(pass);
    backfill_to_hard_limits(pass);
    resume_jobs(pass);
    g_assert(pass->map->yielding == 0 && pass->map->steps_max == STEPS_UNLIMITED);
    pass->steps = pass->map->steps - steps_before;
    pass_note_deadline(pass, policy_next_relief_s(table->policy));
    pass->firm_deadline_s = pass->deadline_s;
    pass_note_deadline(pass, policy_next_drift_s(table->policy));
    return pass;
}

void pass_free(struct pass *pass)
{
    allocations_rewind(pass->map, 0);
    own_nodes_release(pass);
    placement_destroy(&pass->placement);
    arena_free(pass->arena);
}
