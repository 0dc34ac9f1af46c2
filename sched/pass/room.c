#include "sched/pass/room.h"

#define NODE_ACCESS(name) WAKA__NODE_ACCESS__NODE_ACCESS_##name

/* Windows repeat within a week, so later occurrences bring nothing new. */
enum {
    OCCURRENCES_IN_A_CYCLE = 9
};

/* What to look at a host counts as, before its reservations. */
enum {
    STEPS_PER_HOST = 8
};

/* Up to so many holdings are all looked at; and finding one costs as much as looking at so many. */
enum {
    HOLDINGS_FEW = 16,
    HOLDINGS_PER_SEARCH = 4
};

#define for_each_holding(name, host)                                                               \
    for (const struct holding *(name) = (void *)(host)->holdings->data;                            \
         (name) < (const struct holding *)(void *)(host)->holdings->data + (host)->holdings->len;  \
         (name)++)

/* Who gives way to whom */

bool goes_first_on(const struct site *site, const struct ticket *ticket, const struct ticket *other,
                   const struct host *host)
{
    if (!ticket->shape->access->owns || !host->holdings)
        return false;
    for_each_holding (holding, host)
        if (fence_is_ruled_by(site, holding->fence, ticket->shape->access) &&
            !admission_to(other->shape->access, holding->fence)->owner)
            return true;
    return false;
}

bool outranks_by_qos(const struct ticket *ticket, const struct ticket *other)
{
    return ticket->flags & FLAG_PREEMPTOR && other->priority < ticket->priority &&
           (other->flags & FLAG_PREEMPTEE ||
            (other->flags & FLAG_PREEMPT_OVER_SOFT_LIMIT && limits_over_soft(&other->claim)));
}

/* Whether the asking job has to leave room for this visit. */
static bool must_respect(const struct ask *ask, const struct visit *visit, const struct host *host)
{
    switch (visit->kind) {
    case VISIT_RUNNING:
        return true;
    case VISIT_SUSPENDED:
        return visit->ticket != ask->ticket;
    case VISIT_CANCELLED:
        return false;
    default:
        break;
    }
    if (visit->ticket == ask->ticket || ask->disregards & DISREGARD_BOOKINGS)
        return false;
    if (visit->kind == VISIT_RESUMING && outranks_by_qos(ask->ticket, visit->ticket))
        return false;
    return visit->kind == VISIT_PREEMPTING ||
           !goes_first_on(ask->site, ask->ticket, visit->ticket, host);
}

static bool is_present(const struct ask *ask, const struct visit *visit, const struct host *host,
                       int64_t at_s)
{
    return visit->span.start_s <= at_s && at_s < visit_end_s(ask->site, visit) &&
           must_respect(ask, visit, host);
}

/* What a stay takes, allowing for a preemption that is being tried out. */
static struct amount taken_by(const struct stay *stay, const struct host *host)
{
    struct amount taken = stay->part->amount;
    if (stay->visit->yields & YIELD_REST)
        taken = (struct amount){0};
    else if (stay->visit->yields & YIELD_PROCS && host->node)
        taken.of[KIND_PROCS] = 0;
    return taken;
}

/* Rules on sharing a node */

Waka__NodeAccess node_access_of(const struct site *site, const struct ticket *ticket,
                                const struct host *host)
{
    return MAX(ticket->shape->node_access, host->settings->access) ?: site->config->node_access;
}

static bool may_share(const struct ask *ask, const struct ticket *other, const struct host *host)
{
    Waka__NodeAccess stricter =
        MAX(node_access_of(ask->site, ask->ticket, host), node_access_of(ask->site, other, host));
    return stricter == NODE_ACCESS(SHARED) ||
           (stricter == NODE_ACCESS(SINGLE_USER) &&
            other->claim.standing->user == ask->ticket->claim.standing->user);
}

/* The most processors that the rules on sharing leave the job. */
static int64_t procs_allowed(const struct ask *ask, const struct host *host, int64_t at_s)
{
    int64_t jobs = 0;
    int64_t own_jobs = 0;
    int64_t own_procs = 0;
    for_each_stay (stay, host) {
        const struct visit *visit = stay->visit;
        if (visit->yields || visit->kind == VISIT_SUSPENDED || !is_present(ask, visit, host, at_s))
            continue;
        if (!may_share(ask, visit->ticket, host))
            return 0;
        jobs++;
        if (visit->ticket->claim.standing->user == ask->ticket->claim.standing->user) {
            own_jobs++;
            own_procs += stay->part->amount.of[KIND_PROCS];
        }
    }
    const struct node_settings *settings = host->settings;
    if ((settings->max_jobs && jobs >= settings->max_jobs) ||
        (settings->max_jobs_per_user && own_jobs >= settings->max_jobs_per_user))
        return 0;
    int64_t allowed = ask->ticket->shape->procs_per_node_max;
    if (settings->max_procs_per_user)
        allowed = CLAMP(settings->max_procs_per_user - own_procs, 0, allowed);
    return allowed;
}

/* Reservations */

/* What is left of some holdings once the jobs that they admit have been charged to them. No job is
 * charged twice: `uncharged` has what is left of each of the host's stays. */
static struct amount unused_part(const struct ask *ask, const struct host *host,
                                 const struct holding *holding, struct span occurrence,
                                 struct amount *uncharged)
{
    unsigned kinds = ask->site->kinds;
    struct amount unused = holding->amount;
    for_each_stay (stay, host) {
        const struct access *access = stay->visit->ticket->shape->access;
        struct amount *left = uncharged++;
        /* A job that avoids the reservation is inside only as far as it does not fit outside, and
         * then there is nothing outside for anybody else either. */
        if (admission_to(access, holding->fence)->affinity == AFFINITY(NEGATIVE) ||
            !fence_admits(holding->fence, access, occurrence, stay->visit->span))
            continue;
        struct amount inside = *left;
        amount_lower(&inside, &unused, kinds);
        amount_take(&unused, &inside, kinds);
        amount_take(left, &inside, kinds);
    }
    return unused;
}

static unsigned confined_kinds_on(const struct access *access, const struct host *host)
{
    if (host->node)
        return access->confined_kinds;
    for_each_holding (holding, host)
        if (admission_to(access, holding->fence)->bound)
            return 1 << KIND_PROCS;
    return 0;
}

static void confine(struct amount *room, const struct amount *inside, unsigned confined_kinds)
{
    for (unsigned kind = 0; confined_kinds >> kind; kind++)
        if (confined_kinds >> kind & 1)
            room->of[kind] = MIN(room->of[kind], inside->of[kind]);
}

static struct amount *list_takings(const struct ask *ask, const struct host *host, int64_t at_s)
{
    struct amount *takings = g_new0(struct amount, host->stays->len + 1);
    struct amount *next = takings;
    for_each_stay (stay, host)
        *next++ =
            is_present(ask, stay->visit, host, at_s) ? taken_by(stay, host) : (struct amount){0};
    return takings;
}

/* What the holdings of one host come to at one instant. */
struct reckoning {
    int64_t at_s;
    struct amount *room;
    struct amount inside; /* Of those that bind the job. */
    struct amount *uncharged;
};

static void apply_holding(const struct ask *ask, const struct host *host,
                          const struct holding *holding, struct reckoning *sum)
{
    const struct access *access = ask->ticket->shape->access;
    struct span occurrence = fence_occurrence(ask->site, holding->fence, sum->at_s);
    bool admitted = fence_admits(holding->fence, access, occurrence, ask->span);
    ask->site->steps += 2;
    if (occurrence.start_s > sum->at_s ||
        (admitted && !admission_to(access, holding->fence)->bound))
        return;
    ask->site->steps += STEPS_PER_HOST + 4 * (int64_t)host->stays->len;
    sum->uncharged = sum->uncharged ?: list_takings(ask, host, sum->at_s);
    struct amount unused = unused_part(ask, host, holding, occurrence, sum->uncharged);
    if (admitted)
        amount_add(&sum->inside, &unused, 1, ask->site->kinds);
    else
        amount_take(sum->room, &unused, ask->site->kinds);
}

static int compare_to_holding(const void *fence, const void *holding)
{
    return (int)((const struct fence *)fence)->index -
           (int)((const struct holding *)holding)->fence->index;
}

/* Of a host with many windows, few are open at once. Then it is quicker to go through those. */
static void apply_fences(const struct ask *ask, const struct host *host, int64_t at_s,
                         struct amount *room)
{
    struct reckoning sum = {at_s, room};
    const struct holding *all = (const void *)host->holdings->data;
    unsigned count = host->holdings->len;
    const GPtrArray *open = count > HOLDINGS_FEW ? fences_in_force(all->fence->among, at_s) : NULL;
    if (open && open->len < count / HOLDINGS_PER_SEARCH) {
        ask->site->steps += 2 * (int64_t)HOLDINGS_PER_SEARCH * (open->len + 1);
        for (unsigned i = 0; i < open->len; i++) {
            const struct holding *holding =
                bsearch(open->pdata[i], all, count, sizeof *all, compare_to_holding);
            if (holding)
                apply_holding(ask, host, holding, &sum);
        }
    } else {
        for_each_holding (holding, host)
            apply_holding(ask, host, holding, &sum);
    }
    g_free(sum.uncharged);
    confine(room, &sum.inside, confined_kinds_on(ask->ticket->shape->access, host));
}

/* An owner takes back no more of a host than its reservations there hold and it is not using. */
static void limit_recovery(const struct ask *ask, const struct host *host, int64_t at_s,
                           struct amount *room)
{
    const struct site *site = ask->site;
    struct amount held = {0};
    for_each_holding (holding, host)
        if (fence_is_ruled_by(site, holding->fence, ask->ticket->shape->access))
            amount_add(&held, &holding->amount, 1, site->kinds);

    struct amount due = held;
    struct amount excess = {0};
    for_each_stay (stay, host) {
        const struct visit *visit = stay->visit;
        if (!is_present(ask, visit, host, at_s))
            continue;
        struct amount taken = taken_by(stay, host);
        if (visit->yields & YIELD_TO_OWNER) {
            amount_add(&excess, &stay->part->amount, 1, site->kinds);
            amount_take(&excess, &taken, site->kinds);
        } else if (!goes_first_on(site, ask->ticket, visit->ticket, host)) {
            amount_take(&due, &taken, site->kinds);
        }
    }
    amount_take(&excess, &due, site->kinds);
    for (unsigned kind = 0; kind < site->kinds; kind++)
        if (held.of[kind])
            room->of[kind] = MAX(room->of[kind] - excess.of[kind], 0);
}

/* Instants */

static bool is_of_use(const struct ask *ask, const struct host *host, const struct amount *room)
{
    return room->of[KIND_PROCS] >= MAX(host->node ? ask->useful_procs : 1, 1);
}

static void lower_to_instant(const struct ask *ask, const struct host *host, int64_t at_s,
                             struct amount *least)
{
    unsigned kinds = ask->site->kinds;
    if (at_s >= ask->span.end_s || !is_of_use(ask, host, least))
        return;
    struct amount room = host->capacity;
    for_each_stay (stay, host) {
        if (!is_present(ask, stay->visit, host, at_s))
            continue;
        if (stay->visit->yields) {
            struct amount taken = taken_by(stay, host);
            amount_take(&room, &taken, kinds);
        } else {
            amount_take(&room, &stay->part->amount, kinds);
        }
    }
    if (room.of[KIND_PROCS] > 0 && !(ask->disregards & DISREGARD_FENCES)) {
        if (host->holdings)
            apply_fences(ask, host, at_s, &room);
        else if (host->node)
            confine(&room, &(struct amount){0}, ask->ticket->shape->access->confined_kinds);
    }
    if (host->holdings && ask->site->yielding)
        limit_recovery(ask, host, at_s, &room);
    if (room.of[KIND_PROCS] > 0 && host->node && !(ask->disregards & DISREGARD_SHARING_RULES)) {
        int64_t allowed = procs_allowed(ask, host, at_s);
        room.of[KIND_PROCS] = (int32_t)MIN(room.of[KIND_PROCS], allowed);
    }
    amount_lower(least, &room, kinds);
}

/* The instant itself, and those in the cycle after it at which a repeating window opens, or one
 * that binds the job closes. */
static void lower_from(const struct ask *ask, const struct host *host, int64_t from_s,
                       struct amount *least)
{
    lower_to_instant(ask, host, from_s, least);
    if (!host->holdings)
        return;
    for_each_holding (holding, host) {
        if (!is_of_use(ask, host, least))
            return;
        const struct admission *admission =
            admission_to(ask->ticket->shape->access, holding->fence);
        if (!admission->bound && (!holding->fence->repeats || admission->overlap_max_s >= NEVER_S))
            continue;
        int64_t at_s = from_s;
        for (int i = 0;
             i < OCCURRENCES_IN_A_CYCLE && at_s < ask->span.end_s && is_of_use(ask, host, least);
             i++) {
            struct span occurrence = fence_occurrence(ask->site, holding->fence, at_s);
            if (occurrence.start_s > from_s)
                lower_to_instant(ask, host, occurrence.start_s, least);
            if (admission->bound)
                lower_to_instant(ask, host, occurrence.end_s, least);
            at_s = occurrence.end_s;
        }
    }
}

/* Whether nothing but running jobs bears on the answer, as on most nodes most of the time. */
static bool is_plain(const struct ask *ask, const struct host *host)
{
    const struct node_settings *settings = host->settings;
    return host->node && !ask->disregards && !host->awaited && !host->holdings &&
           !ask->site->yielding && !ask->ticket->shape->access->confined_kinds &&
           !settings->access && !ask->site->has_unshared_jobs &&
           ask->site->config->node_access == NODE_ACCESS(SHARED) &&
           !(settings->max_jobs | settings->max_jobs_per_user | settings->max_procs_per_user);
}

static void plain_room_on(const struct ask *ask, const struct host *host, struct amount *room)
{
    if (ask->span.start_s <= ask->site->moment.now_s) {
        for (unsigned kind = 0; kind < ask->site->kinds; kind++)
            room->of[kind] = MAX(host->free.of[kind], 0);
    } else {
        for_each_stay (stay, host)
            if (ask->span.start_s < visit_end_s(ask->site, stay->visit))
                amount_take(room, &stay->part->amount, ask->site->kinds);
    }
    room->of[KIND_PROCS] = MIN(room->of[KIND_PROCS], ask->ticket->shape->procs_per_node_max);
}

/* Room falls only when something begins, so those are the only instants to look at. */
void room_on(const struct ask *ask, const struct host *host, struct amount *room)
{
    struct span span = ask->span;
    if (site_is_out_of_steps(ask->site)) {
        *room = (struct amount){0};
        return;
    }
    ask->site->steps += STEPS_PER_HOST;
    *room = host->capacity;
    if (is_plain(ask, host)) {
        plain_room_on(ask, host, room);
        return;
    }
    lower_from(ask, host, span.start_s, room);
    if (host->awaited) {
        for_each_stay (stay, host) {
            int64_t start_s = stay->visit->span.start_s;
            if (span.start_s < start_s && start_s < span.end_s && is_of_use(ask, host, room))
                lower_from(ask, host, start_s, room);
        }
    }
    if (host->holdings) {
        for_each_holding (holding, host) {
            if (holding->fence->repeats) /* The cycle after each other instant has covered it. */
                continue;
            int64_t start_s = fence_occurrence(ask->site, holding->fence, span.start_s).start_s;
            if (span.start_s < start_s && start_s < span.end_s && is_of_use(ask, host, room))
                lower_from(ask, host, start_s, room);
        }
    }
}
