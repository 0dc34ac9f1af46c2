#include "sched/place/availability.h"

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

#define for_each_reserved_part(name, host)                                                         \
    for (const struct reserved_part *(name) = (void *)(host)->holdings->data;                      \
         (name) <                                                                                  \
         (const struct reserved_part *)(void *)(host)->holdings->data + (host)->holdings->len;     \
         (name)++)

/* Who gives way to whom */

bool goes_first_on(const struct resource_map *site, const struct sched_job *sched_job,
                   const struct sched_job *other, const struct sched_node *host)
{
    if (!sched_job->shape->access->owns || !host->holdings)
        return false;
    for_each_reserved_part (holding, host)
        if (reservation_is_ruled_by(site, holding->reservation, sched_job->shape->access) &&
            !admission_to(other->shape->access, holding->reservation)->owner)
            return true;
    return false;
}

bool outranks_by_qos(const struct sched_job *sched_job, const struct sched_job *other)
{
    return sched_job->flags & FLAG_PREEMPTOR && other->priority < sched_job->priority &&
           (other->flags & FLAG_PREEMPTEE ||
            (other->flags & FLAG_PREEMPT_OVER_SOFT_LIMIT && limits_over_soft(&other->claim)));
}

/* Whether the asking job has to leave room for this allocation. */
static bool must_respect(const struct fit_query *query, const struct allocation *allocation,
                         const struct sched_node *host)
{
    switch (allocation->kind) {
    case ALLOCATION_RUNNING:
        return true;
    case ALLOCATION_SUSPENDED:
        return allocation->sched_job != query->sched_job;
    case ALLOCATION_CANCELLED:
        return false;
    default:
        break;
    }
    if (allocation->sched_job == query->sched_job || query->ignored_sets & IGNORE_BOOKINGS)
        return false;
    if (allocation->kind == ALLOCATION_RESUMING &&
        outranks_by_qos(query->sched_job, allocation->sched_job))
        return false;
    return allocation->kind == ALLOCATION_PREEMPTING ||
           !goes_first_on(query->site, query->sched_job, allocation->sched_job, host);
}

static bool is_present(const struct fit_query *query, const struct allocation *allocation,
                       const struct sched_node *host, int64_t at_s)
{
    return allocation->span.start_s <= at_s && at_s < allocation_end_s(query->site, allocation) &&
           must_respect(query, allocation, host);
}

/* What a stay takes, allowing for a preemption that is being tried out. */
static struct amount taken_by(const struct allocation_on_node *on_node,
                              const struct sched_node *host)
{
    struct amount taken = on_node->part->amount;
    if (on_node->allocation->yields & YIELD_REST)
        taken = (struct amount){0};
    else if (on_node->allocation->yields & YIELD_PROCS && host->node)
        taken.of[KIND_PROCS] = 0;
    return taken;
}

/* Rules on sharing a node */

Waka__NodeAccess node_access_of(const struct resource_map *site, const struct sched_job *sched_job,
                                const struct sched_node *host)
{
    return MAX(sched_job->shape->node_access, host->settings->access) ?: site->config->node_access;
}

static bool may_share(const struct fit_query *query, const struct sched_job *other,
                      const struct sched_node *host)
{
    Waka__NodeAccess stricter = MAX(node_access_of(query->site, query->sched_job, host),
                                    node_access_of(query->site, other, host));
    return stricter == NODE_ACCESS(SHARED) ||
           (stricter == NODE_ACCESS(SINGLE_USER) &&
            other->claim.standing->user == query->sched_job->claim.standing->user);
}

/* The most processors that the rules on sharing leave the job. */
static int64_t procs_allowed(const struct fit_query *query, const struct sched_node *host,
                             int64_t at_s)
{
    int64_t jobs = 0;
    int64_t own_jobs = 0;
    int64_t own_procs = 0;
    for_each_allocation_on (on_node, host) {
        const struct allocation *allocation = on_node->allocation;
        if (allocation->yields || allocation->kind == ALLOCATION_SUSPENDED ||
            !is_present(query, allocation, host, at_s))
            continue;
        if (!may_share(query, allocation->sched_job, host))
            return 0;
        jobs++;
        if (allocation->sched_job->claim.standing->user == query->sched_job->claim.standing->user) {
            own_jobs++;
            own_procs += on_node->part->amount.of[KIND_PROCS];
        }
    }
    const struct node_settings *settings = host->settings;
    if ((settings->max_jobs && jobs >= settings->max_jobs) ||
        (settings->max_jobs_per_user && own_jobs >= settings->max_jobs_per_user))
        return 0;
    int64_t allowed = query->sched_job->shape->procs_per_node_max;
    if (settings->max_procs_per_user)
        allowed = CLAMP(settings->max_procs_per_user - own_procs, 0, allowed);
    return allowed;
}

/* Reservations */

/* What is left of some holdings once the jobs that they admit have been charged to them. No job is
 * charged twice: `uncharged` has what is left of each of the host's stays. */
static struct amount unused_part(const struct fit_query *query, const struct sched_node *host,
                                 const struct reserved_part *holding, struct span occurrence,
                                 struct amount *uncharged)
{
    unsigned kinds = query->site->kinds;
    struct amount unused = holding->amount;
    for_each_allocation_on (on_node, host) {
        const struct reservation_access *access = on_node->allocation->sched_job->shape->access;
        struct amount *left = uncharged++;
        /* A job that avoids the reservation is inside only as far as it does not fit outside, and
         * then there is nothing outside for anybody else either. */
        if (admission_to(access, holding->reservation)->affinity == AFFINITY(NEGATIVE) ||
            !indexed_reservation_admits(holding->reservation, access, occurrence,
                                        on_node->allocation->span))
            continue;
        struct amount inside = *left;
        amount_lower(&inside, &unused, kinds);
        amount_take(&unused, &inside, kinds);
        amount_take(left, &inside, kinds);
    }
    return unused;
}

static unsigned confined_kinds_on(const struct reservation_access *access,
                                  const struct sched_node *host)
{
    if (host->node)
        return access->confined_kinds;
    for_each_reserved_part (holding, host)
        if (admission_to(access, holding->reservation)->bound)
            return 1 << KIND_PROCS;
    return 0;
}

static void confine(struct amount *room, const struct amount *inside, unsigned confined_kinds)
{
    for (unsigned kind = 0; confined_kinds >> kind; kind++)
        if (confined_kinds >> kind & 1)
            room->of[kind] = MIN(room->of[kind], inside->of[kind]);
}

static struct amount *list_takings(const struct fit_query *query, const struct sched_node *host,
                                   int64_t at_s)
{
    struct amount *takings = g_new0(struct amount, host->allocations->len + 1);
    struct amount *next = takings;
    for_each_allocation_on (on_node, host)
        *next++ = is_present(query, on_node->allocation, host, at_s) ? taken_by(on_node, host)
                                                                     : (struct amount){0};
    return takings;
}

/* What the holdings of one host come to at one instant. */
struct reckoning {
    int64_t at_s;
    struct amount *room;
    struct amount inside; /* Of those that bind the job. */
    struct amount *uncharged;
};

static void apply_holding(const struct fit_query *query, const struct sched_node *host,
                          const struct reserved_part *holding, struct reckoning *sum)
{
    const struct reservation_access *access = query->sched_job->shape->access;
    struct span occurrence = reservation_occurrence(query->site, holding->reservation, sum->at_s);
    bool admitted =
        indexed_reservation_admits(holding->reservation, access, occurrence, query->span);
    query->site->steps += 2;
    if (occurrence.start_s > sum->at_s ||
        (admitted && !admission_to(access, holding->reservation)->bound))
        return;
    query->site->steps += STEPS_PER_HOST + 4 * (int64_t)host->allocations->len;
    sum->uncharged = sum->uncharged ?: list_takings(query, host, sum->at_s);
    struct amount unused = unused_part(query, host, holding, occurrence, sum->uncharged);
    if (admitted)
        amount_add(&sum->inside, &unused, 1, query->site->kinds);
    else
        amount_take(sum->room, &unused, query->site->kinds);
}

static int compare_to_holding(const void *reservation, const void *holding)
{
    return (int)((const struct indexed_reservation *)reservation)->index -
           (int)((const struct reserved_part *)holding)->reservation->index;
}

/* Of a host with many windows, few are open at once. Then it is quicker to go through those. */
static void apply_reservations(const struct fit_query *query, const struct sched_node *host,
                               int64_t at_s, struct amount *room)
{
    struct reckoning sum = {at_s, room};
    const struct reserved_part *all = (const void *)host->holdings->data;
    unsigned count = host->holdings->len;
    const GPtrArray *open =
        count > HOLDINGS_FEW ? reservations_in_force(all->reservation->among, at_s) : NULL;
    if (open && open->len < count / HOLDINGS_PER_SEARCH) {
        query->site->steps += 2 * (int64_t)HOLDINGS_PER_SEARCH * (open->len + 1);
        for (unsigned i = 0; i < open->len; i++) {
            const struct reserved_part *holding =
                bsearch(open->pdata[i], all, count, sizeof *all, compare_to_holding);
            if (holding)
                apply_holding(query, host, holding, &sum);
        }
    } else {
        for_each_reserved_part (holding, host)
            apply_holding(query, host, holding, &sum);
    }
    g_free(sum.uncharged);
    confine(room, &sum.inside, confined_kinds_on(query->sched_job->shape->access, host));
}

/* An owner takes back no more of a host than its reservations there hold and it is not using. */
static void limit_recovery(const struct fit_query *query, const struct sched_node *host,
                           int64_t at_s, struct amount *room)
{
    const struct resource_map *site = query->site;
    struct amount held = {0};
    for_each_reserved_part (holding, host)
        if (reservation_is_ruled_by(site, holding->reservation, query->sched_job->shape->access))
            amount_add(&held, &holding->amount, 1, site->kinds);

    struct amount due = held;
    struct amount excess = {0};
    for_each_allocation_on (on_node, host) {
        const struct allocation *allocation = on_node->allocation;
        if (!is_present(query, allocation, host, at_s))
            continue;
        struct amount taken = taken_by(on_node, host);
        if (allocation->yields & YIELD_TO_OWNER) {
            amount_add(&excess, &on_node->part->amount, 1, site->kinds);
            amount_take(&excess, &taken, site->kinds);
        } else if (!goes_first_on(site, query->sched_job, allocation->sched_job, host)) {
            amount_take(&due, &taken, site->kinds);
        }
    }
    amount_take(&excess, &due, site->kinds);
    for (unsigned kind = 0; kind < site->kinds; kind++)
        if (held.of[kind])
            room->of[kind] = MAX(room->of[kind] - excess.of[kind], 0);
}

/* Instants */

static bool is_of_use(const struct fit_query *query, const struct sched_node *host,
                      const struct amount *room)
{
    return room->of[KIND_PROCS] >= MAX(host->node ? query->useful_procs : 1, 1);
}

static void lower_to_instant(const struct fit_query *query, const struct sched_node *host,
                             int64_t at_s, struct amount *least)
{
    unsigned kinds = query->site->kinds;
    if (at_s >= query->span.end_s || !is_of_use(query, host, least))
        return;
    struct amount room = host->capacity;
    for_each_allocation_on (on_node, host) {
        if (!is_present(query, on_node->allocation, host, at_s))
            continue;
        if (on_node->allocation->yields) {
            struct amount taken = taken_by(on_node, host);
            amount_take(&room, &taken, kinds);
        } else {
            amount_take(&room, &on_node->part->amount, kinds);
        }
    }
    if (room.of[KIND_PROCS] > 0 && !(query->ignored_sets & IGNORE_RESERVATIONS)) {
        if (host->holdings)
            apply_reservations(query, host, at_s, &room);
        else if (host->node)
            confine(&room, &(struct amount){0}, query->sched_job->shape->access->confined_kinds);
    }
    if (host->holdings && query->site->yielding)
        limit_recovery(query, host, at_s, &room);
    if (room.of[KIND_PROCS] > 0 && host->node && !(query->ignored_sets & IGNORE_SHARING_RULES)) {
        int64_t allowed = procs_allowed(query, host, at_s);
        room.of[KIND_PROCS] = (int32_t)MIN(room.of[KIND_PROCS], allowed);
    }
    amount_lower(least, &room, kinds);
}

/* The instant itself, and those in the cycle after it at which a repeating window opens, or one
 * that binds the job closes. */
static void lower_from(const struct fit_query *query, const struct sched_node *host, int64_t from_s,
                       struct amount *least)
{
    lower_to_instant(query, host, from_s, least);
    if (!host->holdings)
        return;
    for_each_reserved_part (holding, host) {
        if (!is_of_use(query, host, least))
            return;
        const struct admission *admission =
            admission_to(query->sched_job->shape->access, holding->reservation);
        if (!admission->bound &&
            (!holding->reservation->repeats || admission->overlap_max_s >= NEVER_S))
            continue;
        int64_t at_s = from_s;
        for (int i = 0; i < OCCURRENCES_IN_A_CYCLE && at_s < query->span.end_s &&
                        is_of_use(query, host, least);
             i++) {
            struct span occurrence =
                reservation_occurrence(query->site, holding->reservation, at_s);
            if (occurrence.start_s > from_s)
                lower_to_instant(query, host, occurrence.start_s, least);
            if (admission->bound)
                lower_to_instant(query, host, occurrence.end_s, least);
            at_s = occurrence.end_s;
        }
    }
}

/* Whether nothing but running jobs bears on the answer, as on most nodes most of the time. */
static bool is_plain(const struct fit_query *query, const struct sched_node *host)
{
    const struct node_settings *settings = host->settings;
    return host->node && !query->ignored_sets && !host->awaited && !host->holdings &&
           !query->site->yielding && !query->sched_job->shape->access->confined_kinds &&
           !settings->access && !query->site->has_unshared_jobs &&
           query->site->config->node_access == NODE_ACCESS(SHARED) &&
           !(settings->max_jobs | settings->max_jobs_per_user | settings->max_procs_per_user);
}

static void plain_room_on(const struct fit_query *query, const struct sched_node *host,
                          struct amount *room)
{
    if (query->span.start_s <= query->site->moment.now_s) {
        for (unsigned kind = 0; kind < query->site->kinds; kind++)
            room->of[kind] = MAX(host->free.of[kind], 0);
    } else {
        for_each_allocation_on (on_node, host)
            if (query->span.start_s < allocation_end_s(query->site, on_node->allocation))
                amount_take(room, &on_node->part->amount, query->site->kinds);
    }
    room->of[KIND_PROCS] = MIN(room->of[KIND_PROCS], query->sched_job->shape->procs_per_node_max);
}

/* Room falls only when something begins, so those are the only instants to look at. */
void room_on(const struct fit_query *query, const struct sched_node *host, struct amount *room)
{
    struct span span = query->span;
    if (site_is_out_of_steps(query->site)) {
        *room = (struct amount){0};
        return;
    }
    query->site->steps += STEPS_PER_HOST;
    *room = host->capacity;
    if (is_plain(query, host)) {
        plain_room_on(query, host, room);
        return;
    }
    lower_from(query, host, span.start_s, room);
    if (host->awaited) {
        for_each_allocation_on (on_node, host) {
            int64_t start_s = on_node->allocation->span.start_s;
            if (span.start_s < start_s && start_s < span.end_s && is_of_use(query, host, room))
                lower_from(query, host, start_s, room);
        }
    }
    if (host->holdings) {
        for_each_reserved_part (holding, host) {
            if (holding->reservation
                    ->repeats) /* The cycle after each other instant has covered it. */
                continue;
            int64_t start_s =
                reservation_occurrence(query->site, holding->reservation, span.start_s).start_s;
            if (span.start_s < start_s && start_s < span.end_s && is_of_use(query, host, room))
                lower_from(query, host, start_s, room);
        }
    }
}
