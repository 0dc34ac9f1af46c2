/* The order of business in a pass. */
#include "sched/pass/effort.h"

static void show_watcher(const struct pass *pass, const struct ticket *ticket)
{
    if (ticket->id == pass->watcher.job)
        pass->watcher.look(pass->watcher.data, pass->site, ticket);
}

/* For a job that is dealt with before its turn. If it may not run, that is final. */
static bool may_go_early(struct pass *pass, struct ticket *ticket)
{
    if (ticket->verdict.settled)
        return false;
    show_watcher(pass, ticket);
    ticket->verdict.settled = true;
    return is_eligible(pass, ticket) && within_limits(pass, ticket, LIMIT_SOFT);
}

static struct nodeset *booked_nodes(const struct pass *pass, const struct ticket *ticket)
{
    const Waka__Booking *booking = ticket->status->booking;
    struct nodeset *nodes = nodeset_new(pass->site->node_count);
    for (size_t i = 0; i < booking->n_shares; i++) {
        const struct host *host = site_node(pass->site, booking->shares[i]->node);
        if (host)
            nodeset_put(nodes, host->index, true);
    }
    return nodes;
}

/* What its victims free is kept for a preemptor, whoever is ahead of it in the queue. */
static void continue_preemption(struct pass *pass, struct ticket *ticket)
{
    if (!may_go_early(pass, ticket))
        return;
    g_autofree struct nodeset *nodes = booked_nodes(pass, ticket);
    if (fits_now(pass, ticket, nodes))
        start_job(pass, ticket);
    else
        ticket->verdict.settled = preempt(pass, ticket, nodes);
}

/* The nodes on which the job goes first; NULL if it rules nothing now. */
static struct nodeset *owned_nodes(const struct pass *pass, const struct ticket *ticket)
{
    const struct access *access = ticket->shape->access;
    struct nodeset *nodes = NULL;
    for (unsigned i = 0; i < access->admitting->len; i++) {
        struct fence *fence = access->admitting->pdata[i];
        if (!fence_is_ruled_by(pass->site, fence, access))
            continue;
        nodes = nodes ?: nodeset_new(pass->site->node_count);
        /* The owner of licences may use them on any node. */
        nodeset_join(nodes, fence->held_kinds ? fence->nodes : pass->site->all);
    }
    return nodes;
}

/* An owner starts inside its reservation at once if it can. Otherwise a place there is kept until
 * its turn, when idle nodes elsewhere may spare the guests. */
static void let_owner_go_first(struct pass *pass, struct ticket *ticket, GHashTable *waiting)
{
    g_autofree struct nodeset *nodes = owned_nodes(pass, ticket);
    if (!nodes || !may_go_early(pass, ticket))
        return;
    if (fits_now(pass, ticket, nodes)) {
        start_job(pass, ticket);
        return;
    }
    ticket->verdict.settled = false;
    if (g_hash_table_contains(waiting, ticket->shape->access))
        return;
    if (could_preempt(pass, ticket, nodes)) {
        hold_place(pass, ticket, VISIT_KEPT, preemptor_span(pass, ticket));
        return;
    }
    int64_t start_s = search_future(pass, ticket, nodes);
    if (start_s < NEVER_S) {
        hold_place(pass, ticket, VISIT_KEPT, ask_from(pass->site, ticket, start_s).span);
        g_hash_table_add(waiting, ticket->shape->access);
    }
}

static int compare_booked_starts(const void *left_slot, const void *right_slot)
{
    int64_t left = (*(struct ticket *const *)left_slot)->status->booking->start_s;
    int64_t right = (*(struct ticket *const *)right_slot)->status->booking->start_s;
    return (left > right) - (left < right);
}

static void restore_booking(struct pass *pass, struct ticket *ticket)
{
    g_autofree struct nodeset *nodes = booked_nodes(pass, ticket);
    int64_t start_s = search_future(pass, ticket, nodes);
    if (start_s < NEVER_S)
        hold_place(pass, ticket, VISIT_KEPT, ask_from(pass->site, ticket, start_s).span);
}

/* It moves only to start sooner, or two bookings could change places for ever. */
static void improve_booking(struct pass *pass, struct ticket *ticket)
{
    struct visit *kept = g_steal_pointer(&ticket->verdict.visit);
    if (kept)
        site_cancel(pass->site, kept);
    if (kept && ticket->claim.standing->limited)
        limits_refund(&ticket->claim);
    if (fits_now(pass, ticket, NULL)) {
        start_job(pass, ticket);
        return;
    }
    if (ticket->flags & FLAG_PREEMPTOR && preempt(pass, ticket, NULL))
        return;
    if (!kept) {
        book(pass, ticket);
        return;
    }
    int64_t start_s = search_future(pass, ticket, NULL);
    if (start_s < kept->span.start_s) {
        book_at(pass, ticket, start_s);
        return;
    }
    g_array_set_size(pass->parts, 0);
    g_array_append_vals(pass->parts, kept->parts, kept->part_count);
    if (kept->span.start_s == pass->now_s)
        start_job(pass, ticket);
    else
        book_at(pass, ticket, kept->span.start_s);
}

/* RESERVATIONPOLICY HIGHEST: a job keeps its booking when it is overtaken. All go back on their
 * nodes before any looks for a better place, so that none can take another's. */
static void renew_bookings(struct pass *pass, GPtrArray *holders)
{
    g_ptr_array_sort(holders, compare_booked_starts);
    g_autoptr(GPtrArray) renewed = g_ptr_array_new();
    for (unsigned i = 0; i < holders->len; i++) {
        struct ticket *ticket = holders->pdata[i];
        if (ticket->verdict.visit || !may_go_early(pass, ticket))
            continue;
        restore_booking(pass, ticket);
        g_ptr_array_add(renewed, ticket);
    }
    for (unsigned i = 0; i < renewed->len; i++)
        improve_booking(pass, renewed->pdata[i]);
}

static void settle_early_claims(struct pass *pass)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    for (unsigned i = 0; i < pass->order->len; i++) {
        struct ticket *ticket = ticket_at(pass->order, i);
        const Waka__Booking *booking = ticket->status->booking;
        if (booking && booking->preempting)
            continue_preemption(pass, ticket);
        else if (booking && pass->config->booking.policy == BOOKING_HIGHEST)
            g_ptr_array_add(holders, ticket);
        if (ticket->shape->access->owns)
            g_ptr_array_add(owners, ticket);
    }
    g_autoptr(GHashTable) waiting = owners->len ? g_hash_table_new(NULL, NULL) : NULL;
    for (unsigned i = 0; i < owners->len; i++)
        let_owner_go_first(pass, owners->pdata[i], waiting);
    renew_bookings(pass, holders);
}

/* An owner's place is still its own during its turn, and stays so if the turn gives it no other. */
static void take_owner_turn(struct pass *pass, struct ticket *ticket)
{
    struct visit *kept = ticket->verdict.visit;
    if (ticket->claim.standing->limited)
        limits_refund(&ticket->claim);
    pass->site->epoch++;
    take_turn(pass, ticket);
    if (ticket->verdict.visit != kept || ticket->verdict.reason == REASON(LIMIT))
        site_cancel(pass->site, kept);
}

static void go_down_the_queue(struct pass *pass)
{
    for (unsigned i = 0; i < pass->order->len; i++) {
        struct ticket *ticket = ticket_at(pass->order, i);
        ticket->verdict.rank = i + 1;
        if (ticket->verdict.settled) {
            if (ticket->verdict.reason == REASON(BOOKED))
                note_blocked(pass, ticket);
            continue;
        }
        show_watcher(pass, ticket);
        if (ticket->verdict.visit)
            take_owner_turn(pass, ticket);
        else
            take_turn(pass, ticket);
    }
}

struct pass *pass_run(struct roster *roster, struct moment moment, struct watcher watcher)
{
    struct pass *pass = g_new(struct pass, 1);
    *pass = (struct pass){
        .roster = roster,
        .site = roster->site,
        .config = roster->site->config,
        .now_s = moment.now_s,
        .deadline_s = NEVER_S,
        .firm_deadline_s = NEVER_S,
        .watcher = watcher,
        .order = g_ptr_array_new(),
        .started = g_ptr_array_new(),
        .blocked = g_ptr_array_new(),
        .backfill = g_ptr_array_new(),
        .preemptions = g_array_new(FALSE, FALSE, sizeof(struct preemption)),
        .parts = parts_new(),
        .spent_by_user = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    roster->pass_count++;
    roster->site->moment = moment;
    roster_tidy(roster);
    if (roster->queue->len == 0 && roster->suspended->len == 0)
        return pass;

    int64_t steps_before = pass->site->steps;
    policy_begin(roster->policy, moment.now_s);
    order_queue(pass);
    hold_for_suspended(pass);
    settle_early_claims(pass);
    go_down_the_queue(pass);
    backfill_chosen(pass);
    backfill_to_hard_limits(pass);
    resume_suspended(pass);
    pass->steps = pass->site->steps - steps_before;
    note_deadline(pass, policy_next_relief_s(roster->policy));
    pass->firm_deadline_s = pass->deadline_s;
    note_deadline(pass, policy_next_drift_s(roster->policy));
    return pass;
}

void pass_free(struct pass *pass)
{
    site_rewind(pass->site, 0);
    g_ptr_array_unref(pass->order);
    g_ptr_array_unref(pass->started);
    g_ptr_array_unref(pass->blocked);
    g_ptr_array_unref(pass->backfill);
    g_array_unref(pass->preemptions);
    g_array_unref(pass->parts);
    g_hash_table_unref(pass->spent_by_user);
    g_free(pass);
}
