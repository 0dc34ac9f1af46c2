/* Choosing victims. Those already on their way out cost nothing and are counted first, so a pass
 * that comes in the middle of a preemption, on any leader, orders nothing twice. */
#include "sched/pass/pass.h"

struct victim {
    struct ticket *ticket;
    unsigned yields;
    bool leaving;
    int64_t work_lost;
};

static bool suspends(const struct pass *pass)
{
    return pass->config->preempt_policy == PREEMPT_SUSPEND;
}

struct span preemptor_span(const struct pass *pass, const struct ticket *ticket)
{
    struct span span = ask_from(pass->site, ticket, pass->now_s).span;
    span.end_s += suspends(pass) ? 0 : pass->config->preempt_grace_s;
    return span;
}

static bool goes_first(const struct pass *pass, const struct ticket *ticket,
                       const struct ticket *other, const struct visit *where)
{
    for (unsigned i = 0; ticket->shape->access->owns && i < where->part_count; i++)
        if (goes_first_on(pass->site, ticket, other, where->parts[i].host))
            return true;
    return false;
}

static bool assess(const struct pass *pass, const struct ticket *preemptor, struct victim *victim)
{
    struct ticket *ticket = victim->ticket;
    const struct visit *run = ticket->run;
    victim->yields = suspends(pass) ? YIELD_PROCS : YIELD_PROCS | YIELD_REST;
    victim->leaving = ticket->status->stop || ticket->preempted_in_pass == pass->roster->pass_count;
    victim->work_lost =
        (pass->now_s - run->span.start_s - ticket->status->suspended_s) * ticket->claim.procs;
    if (victim->leaving)
        return !suspends(pass) || !ticket->status->stop;
    if ((pass->config->preempt_policy == PREEMPT_REQUEUE && ticket->claim.spec->not_rerunnable) ||
        goes_first(pass, ticket, preemptor, run))
        return false;
    rank_ticket(pass, ticket);
    if (outranks_by_qos(preemptor, ticket))
        return true;
    victim->yields |= YIELD_TO_OWNER;
    return goes_first(pass, preemptor, ticket, run);
}

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_victims(const void *left_victim, const void *right_victim)
{
    const struct victim *left = left_victim;
    const struct victim *right = right_victim;
    return COMPARE(right->leaving, left->leaving)
               ?: COMPARE(left->ticket->claim.standing->qos_priority, right->ticket->claim.standing->qos_priority)
                      ?: COMPARE(left->work_lost, right->work_lost)
                             ?: COMPARE(right->ticket->id, left->ticket->id);
}

static GArray *list_victims(const struct pass *pass, const struct ticket *preemptor)
{
    GArray *victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
    for (GTreeNode *place = g_tree_node_first(pass->site->departures); place;
         place = g_tree_node_next(place)) {
        const struct visit *visit = g_tree_node_value(place);
        struct victim victim = {visit->ticket};
        if (visit == visit->ticket->run && assess(pass, preemptor, &victim))
            g_array_append_val(victims, victim);
    }
    g_array_sort(victims, compare_victims);
    return victims;
}

static void let_yield(struct site *site, const struct victim *victim, bool yields)
{
    struct visit *run = victim->ticket->run;
    site->yielding += yields - (run->yields != 0);
    run->yields = yields ? victim->yields : 0;
}

static void let_first_yield(struct site *site, const GArray *victims, unsigned count)
{
    for (unsigned i = 0; i < victims->len; i++)
        let_yield(site, &g_array_index(victims, struct victim, i), i < count);
}

/* Leaves in `victims` just those that are needed, and the placement in pass->parts. */
static bool choose_victims(struct pass *pass, const struct ticket *ticket,
                           const struct nodeset *among, GArray *victims)
{
    struct site *site = pass->site;
    struct ask ask = {site, ticket, preemptor_span(pass, ticket)};
    let_first_yield(site, victims, victims->len);
    bool enough = victims->len && place(&ask, among, pass->parts);
    unsigned needed = enough ? victims->len : 0;
    for (unsigned too_few = 0; too_few + 1 < needed;) {
        unsigned middle = (too_few + needed) / 2;
        let_first_yield(site, victims, middle);
        *(place(&ask, among, pass->parts) ? &needed : &too_few) = middle;
    }
    let_first_yield(site, victims, needed);
    g_array_set_size(victims, needed);
    for (unsigned i = needed; i-- > 0;) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);
        let_yield(site, victim, false);
        if (place(&ask, among, pass->parts))
            g_array_remove_index(victims, i);
        else
            let_yield(site, victim, true);
    }
    let_first_yield(site, victims, 0);
    return enough;
}

bool could_preempt(struct pass *pass, struct ticket *ticket, const struct nodeset *among)
{
    g_autoptr(GArray) victims = list_victims(pass, ticket);
    return choose_victims(pass, ticket, among, victims);
}

bool preempt(struct pass *pass, struct ticket *ticket, const struct nodeset *among)
{
    struct failures *failures = &ticket->shape->family->no_preemption;
    if (failures_cover(failures, pass->site->epoch, ticket_demand(ticket)))
        return false;
    g_autoptr(GArray) victims = list_victims(pass, ticket);
    if (!choose_victims(pass, ticket, among, victims)) {
        if (!among)
            failures_add(failures, pass->site->epoch, ticket_demand(ticket));
        return false;
    }
    for (unsigned i = 0; i < victims->len; i++) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);
        struct preemption preemption = {ticket, victim->ticket};
        victim->ticket->preempted_in_pass = pass->roster->pass_count;
        if (!victim->leaving)
            g_array_append_val(pass->preemptions, preemption);
    }
    /* A victim may give up more than is taken. */
    pass->site->epoch++;
    if (suspends(pass) || victims->len == 0) {
        start_job(pass, ticket);
    } else {
        hold_place(pass, ticket, VISIT_PREEMPTING, preemptor_span(pass, ticket));
        ticket->verdict.reason = REASON(PREEMPTING);
    }
    return true;
}
