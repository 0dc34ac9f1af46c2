/* The order of business in a pass. */
#include "sched/pass/effort.h"

static void show_watcher(const struct pass *pass, const struct sched_job *sched_job)
{
    if (sched_job->id == pass->watcher.job)
        pass->watcher.look(pass->watcher.data, pass->site, sched_job);
}

/* For a job that is dealt with before its turn. If it may not run, that is final. */
static bool may_go_early(struct pass *pass, struct sched_job *sched_job)
{
    if (sched_job->verdict.settled)
        return false;
    show_watcher(pass, sched_job);
    sched_job->verdict.settled = true;
    return is_eligible(pass, sched_job) && within_limits(pass, sched_job, LIMIT_SOFT);
}

static struct nodeset *booked_nodes(const struct pass *pass, const struct sched_job *sched_job)
{
    const Waka__Booking *booking = sched_job->status->booking;
    struct nodeset *nodes = nodeset_new(pass->site->node_count);
    for (size_t i = 0; i < booking->n_shares; i++) {
        const struct sched_node *host = site_node(pass->site, booking->shares[i]->node);
        if (host)
            nodeset_put(nodes, host->index, true);
    }
    return nodes;
}

/* What its victims free is kept for a preemptor, whoever is ahead of it in the queue. */
static void continue_preemption(struct pass *pass, struct sched_job *sched_job)
{
    if (!may_go_early(pass, sched_job))
        return;
    g_autofree struct nodeset *nodes = booked_nodes(pass, sched_job);
    if (fits_now(pass, sched_job, nodes))
        start_job(pass, sched_job);
    else
        sched_job->verdict.settled = preempt(pass, sched_job, nodes);
}

/* The nodes on which the job goes first; NULL if it rules nothing now. */
static struct nodeset *owned_nodes(const struct pass *pass, const struct sched_job *sched_job)
{
    const struct reservation_access *access = sched_job->shape->access;
    struct nodeset *nodes = NULL;
    for (unsigned i = 0; i < access->admitting->len; i++) {
        struct indexed_reservation *reservation = access->admitting->pdata[i];
        if (!reservation_is_ruled_by(pass->site, reservation, access))
            continue;
        nodes = nodes ?: nodeset_new(pass->site->node_count);
        /* The owner of licences may use them on any node. */
        nodeset_join(nodes, reservation->held_kinds ? reservation->nodes : pass->site->all);
    }
    return nodes;
}

/* An owner starts inside its reservation at once if it can. Otherwise a place there is kept until
 * its turn, when idle nodes elsewhere may spare the guests. */
static void let_owner_go_first(struct pass *pass, struct sched_job *sched_job, GHashTable *waiting)
{
    g_autofree struct nodeset *nodes = owned_nodes(pass, sched_job);
    if (!nodes || !may_go_early(pass, sched_job))
        return;
    if (fits_now(pass, sched_job, nodes)) {
        start_job(pass, sched_job);
        return;
    }
    sched_job->verdict.settled = false;
    if (g_hash_table_contains(waiting, sched_job->shape->access))
        return;
    if (could_preempt(pass, sched_job, nodes)) {
        hold_place(pass, sched_job, ALLOCATION_KEPT, preemptor_span(pass, sched_job));
        return;
    }
    int64_t start_s = search_future(pass, sched_job, nodes);
    if (start_s < NEVER_S) {
        hold_place(pass, sched_job, ALLOCATION_KEPT, ask_from(pass->site, sched_job, start_s).span);
        g_hash_table_add(waiting, sched_job->shape->access);
    }
}

static int compare_booked_starts(const void *left_slot, const void *right_slot)
{
    int64_t left = (*(struct sched_job *const *)left_slot)->status->booking->start_s;
    int64_t right = (*(struct sched_job *const *)right_slot)->status->booking->start_s;
    return (left > right) - (left < right);
}

static void restore_booking(struct pass *pass, struct sched_job *sched_job)
{
    g_autofree struct nodeset *nodes = booked_nodes(pass, sched_job);
    int64_t start_s = search_future(pass, sched_job, nodes);
    if (start_s < NEVER_S)
        hold_place(pass, sched_job, ALLOCATION_KEPT, ask_from(pass->site, sched_job, start_s).span);
}

/* It moves only to start sooner, or two bookings could change places for ever. */
static void improve_booking(struct pass *pass, struct sched_job *sched_job)
{
    struct allocation *kept = g_steal_pointer(&sched_job->verdict.allocation);
    if (kept)
        site_cancel(pass->site, kept);
    if (kept && sched_job->claim.standing->limited)
        limits_refund(&sched_job->claim);
    if (fits_now(pass, sched_job, NULL)) {
        start_job(pass, sched_job);
        return;
    }
    if (sched_job->flags & FLAG_PREEMPTOR && preempt(pass, sched_job, NULL))
        return;
    if (!kept) {
        book(pass, sched_job);
        return;
    }
    int64_t start_s = search_future(pass, sched_job, NULL);
    if (start_s < kept->span.start_s) {
        book_at(pass, sched_job, start_s);
        return;
    }
    g_array_set_size(pass->parts, 0);
    g_array_append_vals(pass->parts, kept->parts, kept->part_count);
    if (kept->span.start_s == pass->now_s)
        start_job(pass, sched_job);
    else
        book_at(pass, sched_job, kept->span.start_s);
}

/* RESERVATIONPOLICY HIGHEST: a job keeps its booking when it is overtaken. All go back on their
 * nodes before any looks for a better place, so that none can take another's. */
static void renew_bookings(struct pass *pass, GPtrArray *holders)
{
    g_ptr_array_sort(holders, compare_booked_starts);
    g_autoptr(GPtrArray) renewed = g_ptr_array_new();
    for (unsigned i = 0; i < holders->len; i++) {
        struct sched_job *sched_job = holders->pdata[i];
        if (sched_job->verdict.allocation || !may_go_early(pass, sched_job))
            continue;
        restore_booking(pass, sched_job);
        g_ptr_array_add(renewed, sched_job);
    }
    for (unsigned i = 0; i < renewed->len; i++)
        improve_booking(pass, renewed->pdata[i]);
}

static void settle_early_claims(struct pass *pass)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    for (unsigned i = 0; i < pass->order->len; i++) {
        struct sched_job *sched_job = sched_job_at(pass->order, i);
        const Waka__Booking *booking = sched_job->status->booking;
        if (booking && booking->preempting)
            continue_preemption(pass, sched_job);
        else if (booking && pass->config->booking.policy == BOOKING_HIGHEST)
            g_ptr_array_add(holders, sched_job);
        if (sched_job->shape->access->owns)
            g_ptr_array_add(owners, sched_job);
    }
    g_autoptr(GHashTable) waiting = owners->len ? g_hash_table_new(NULL, NULL) : NULL;
    for (unsigned i = 0; i < owners->len; i++)
        let_owner_go_first(pass, owners->pdata[i], waiting);
    renew_bookings(pass, holders);
}

/* An owner's place is still its own during its turn, and stays so if the turn gives it no other. */
static void take_owner_turn(struct pass *pass, struct sched_job *sched_job)
{
    struct allocation *kept = sched_job->verdict.allocation;
    if (sched_job->claim.standing->limited)
        limits_refund(&sched_job->claim);
    pass->site->epoch++;
    take_turn(pass, sched_job);
    if (sched_job->verdict.allocation != kept || sched_job->verdict.reason == REASON(LIMIT))
        site_cancel(pass->site, kept);
}

static void go_down_the_queue(struct pass *pass)
{
    for (unsigned i = 0; i < pass->order->len; i++) {
        struct sched_job *sched_job = sched_job_at(pass->order, i);
        sched_job->verdict.rank = i + 1;
        if (sched_job->verdict.settled) {
            if (sched_job->verdict.reason == REASON(BOOKED))
                note_blocked(pass, sched_job);
            continue;
        }
        show_watcher(pass, sched_job);
        if (sched_job->verdict.allocation)
            take_owner_turn(pass, sched_job);
        else
            take_turn(pass, sched_job);
    }
}

struct pass *pass_run(struct job_table *job_table, struct moment moment, struct watcher watcher)
{
    struct pass *pass = g_new(struct pass, 1);
    *pass = (struct pass){
        .job_table = job_table,
        .site = job_table->site,
        .config = job_table->site->config,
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
    job_table->pass_count++;
    job_table->site->moment = moment;
    job_table_tidy(job_table);
    if (job_table->queue->len == 0 && job_table->suspended->len == 0)
        return pass;

    int64_t steps_before = pass->site->steps;
    policy_begin(job_table->policy, moment.now_s);
    order_queue(pass);
    hold_for_suspended(pass);
    settle_early_claims(pass);
    go_down_the_queue(pass);
    backfill_chosen(pass);
    backfill_to_hard_limits(pass);
    resume_suspended(pass);
    pass->steps = pass->site->steps - steps_before;
    note_deadline(pass, policy_next_relief_s(job_table->policy));
    pass->firm_deadline_s = pass->deadline_s;
    note_deadline(pass, policy_next_drift_s(job_table->policy));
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
