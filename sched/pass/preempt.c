/* Choosing victims. Those already on their way out cost nothing and are counted first, so a pass
 * that comes in the middle of a preemption, on any leader, orders nothing twice. */
#include "sched/pass/effort.h"

/* To assess a running job, and sort it among the others. */
enum {
    STEPS_PER_CANDIDATE = 32
};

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

static void consider(const struct pass *pass, const struct ticket *preemptor,
                     const struct visit *visit, GArray *victims)
{
    struct victim victim = {visit->ticket};
    pass->site->steps += STEPS_PER_CANDIDATE;
    if (visit == visit->ticket->run && assess(pass, preemptor, &victim))
        g_array_append_val(victims, victim);
}

/* A job elsewhere can free nothing on the nodes `among`, but it can free tokens. */
static GArray *list_victims(const struct pass *pass, const struct ticket *preemptor,
                            const struct nodeset *among)
{
    GArray *victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
    if (among && !preemptor->shape->token_count) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        for_each_member (index, among)
            for_each_stay (stay, &pass->site->hosts[index])
                if (g_hash_table_add(seen, (void *)stay->visit))
                    consider(pass, preemptor, stay->visit, victims);
    } else {
        for (GTreeNode *place = g_tree_node_first(pass->site->departures); place;
             place = g_tree_node_next(place))
            consider(pass, preemptor, g_tree_node_value(place), victims);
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

/* Whether the placement, given by host, still has its room where `run` is. */
static bool fits_beside(const struct ask *ask, GHashTable *placement, const struct visit *run)
{
    for (unsigned i = 0; i < run->part_count; i++) {
        const struct part *part = g_hash_table_lookup(placement, run->parts[i].host);
        if (!part)
            continue;
        struct amount room;
        room_on(ask, part->host, &room);
        if (!amount_units(&room, &part->amount, 1, ask->site->kinds))
            return false;
    }
    return true;
}

static GHashTable *parts_by_host(GArray *parts)
{
    GHashTable *table = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < parts->len; i++)
        g_hash_table_insert(table, g_array_index(parts, struct part, i).host,
                            &g_array_index(parts, struct part, i));
    return table;
}

/* From the dearest down, takes back each victim that the job can be placed without. That costs a
 * placement for each, so past `steps_max` the placement stays as it is, and only the victims that
 * are not in its way are taken back. */
static void spare(const struct ask *ask, const struct nodeset *among, GArray *victims,
                  int64_t steps_max, GArray *parts)
{
    g_autoptr(GHashTable) fixed = NULL;
    for (unsigned i = victims->len; i-- > 0;) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);
        if (!fixed && ask->site->steps > steps_max)
            fixed = parts_by_host(parts);
        let_yield(ask->site, victim, false);
        if (!(fixed ? fits_beside(ask, fixed, victim->ticket->run) : place(ask, among, parts)))
            let_yield(ask->site, victim, true);
    }
    unsigned kept = 0;
    for (unsigned i = 0; i < victims->len; i++)
        if (g_array_index(victims, struct victim, i).ticket->run->yields)
            g_array_index(victims, struct victim, kept++) =
                g_array_index(victims, struct victim, i);
    g_array_set_size(victims, kept);
}

/* Cuts `victims` to the fewest from its start that make room, and lets those yield. False, and
 * none, if all are too few. */
static bool keep_enough(const struct ask *ask, const struct nodeset *among, GArray *victims,
                        GArray *parts)
{
    let_first_yield(ask->site, victims, victims->len);
    unsigned needed = victims->len && place(ask, among, parts) ? victims->len : 0;
    for (unsigned too_few = 0; too_few + 1 < needed;) {
        unsigned middle = (too_few + needed) / 2;
        let_first_yield(ask->site, victims, middle);
        *(place(ask, among, parts) ? &needed : &too_few) = middle;
    }
    let_first_yield(ask->site, victims, needed);
    g_array_set_size(victims, needed);
    return needed > 0;
}

/* Just those that are needed, with the placement in pass->parts; or NULL. A preemption that is
 * under way goes on whatever its owner has spent. */
static GArray *choose_victims(struct pass *pass, struct ticket *ticket, const struct nodeset *among)
{
    struct site *site = pass->site;
    int64_t began = site->steps;
    int64_t left = effort_left(pass, ticket, EFFORT_SEARCH);
    const Waka__Booking *booking = ticket->status->booking;
    ticket->verdict.gave_up |= left <= 0;
    if (ticket->verdict.gave_up && !(among && booking && booking->preempting))
        return NULL;

    struct ask ask = ask_from(site, ticket, pass->now_s);
    ask.span = preemptor_span(pass, ticket);
    g_autoptr(GArray) victims = list_victims(pass, ticket, among);
    bool enough = keep_enough(&ask, among, victims, pass->parts);
    spare(&ask, among, victims, began + left, pass->parts);
    let_first_yield(site, victims, 0);
    effort_charge(pass, ticket, EFFORT_SEARCH, site->steps - began);
    return enough ? g_steal_pointer(&victims) : NULL;
}

bool could_preempt(struct pass *pass, struct ticket *ticket, const struct nodeset *among)
{
    g_autoptr(GArray) victims = choose_victims(pass, ticket, among);
    return victims != NULL;
}

bool preempt(struct pass *pass, struct ticket *ticket, const struct nodeset *among)
{
    struct failures *failures = &ticket->shape->family->no_preemption;
    if (failures_cover(failures, pass->site->epoch, ticket_demand(ticket)))
        return false;
    g_autoptr(GArray) victims = choose_victims(pass, ticket, among);
    if (!victims) {
        if (!among && !ticket->verdict.gave_up)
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
