/* The room on a host at one instant is its capacity, less what the allocations there take, less
 * what is unused of the reservations that do not admit the job. Then the rules on sharing a node
 * may lower the processors. The room for a span is the least at any instant in it; room falls only
 * when something begins, so only those instants are looked at.
 *
 * Example: a node has 8 processors. Job 1 has 2 of them until 3:00, and job 2 is booked on 3 from
 * 2:00. A reservation holds 4 from 1:00 on, and admits job 1 but neither job 2 nor the job that
 * asks.
 *
 *     instant    allocations    unused of the reservation    room
 *     0:00       2              -                            6
 *     1:00       2              4 - 2                        4
 *     2:00       2 + 3          4 - 2                        1
 *
 * So from 0:00 the job may have 6 processors for an hour, 4 for two hours, and 1 for longer. */
#include "sched/place/availability.h"

#include "sched/model/node_state.h"

#define NODE_ACCESS(name) WAKA__NODE_ACCESS__NODE_ACCESS_##name

/* Windows repeat within a week, so later occurrences bring nothing new. */
enum {
    OCCURRENCES_IN_A_CYCLE = 9
};

/* What to look at a host counts as, before its reservations. */
enum {
    STEPS_PER_HOST = 8
};

/* Up to so many reserved parts are all looked at; and finding one costs as much as looking at so
 * many. */
enum {
    RESERVED_PARTS_FEW = 16,
    PARTS_PER_LOOKUP = 4
};

/* The map's scratch amounts, by their use. */
enum scratch_use {
    SCRATCH_ANSWER,
    SCRATCH_INSTANT,
    SCRATCH_TAKEN,
    SCRATCH_UNUSED,
    SCRATCH_INSIDE,
    SCRATCH_DUE,
    SCRATCH_EXCESS,
};
G_STATIC_ASSERT(SCRATCH_EXCESS + 1 == SCRATCH_AMOUNTS);

/* A copy of `amount`, which lasts until the next for the same use. */
static inline int32_t *scratch(const struct resource_map *map, enum scratch_use use,
                               const int32_t *amount)
{
    unsigned kinds = map->kinds.count;
    int32_t *copy = map->scratch + (size_t)use * kinds;
    amount_copy(copy, amount, kinds);
    return copy;
}

/* Who gives way to whom */

/* Whether the asking job has to leave room for this allocation. */
static bool must_respect(const struct fit_query *query, const struct allocation *allocation,
                         const struct sched_node *host)
{
    switch (allocation->kind) {
    case ALLOCATION_RUNNING:
        return true;
    case ALLOCATION_SUSPENDED:
        return allocation->job != query->job;
    case ALLOCATION_CANCELLED:
        return false;
    default:
        break;
    }
    if (allocation->job == query->job || query->ignored & IGNORE_BOOKINGS)
        return false;
    if (allocation->kind == ALLOCATION_RESUMING && sched_job_outranks(query->job, allocation->job))
        return false;
    return allocation->kind == ALLOCATION_PREEMPTING ||
           !sched_job_goes_first_on(query->map, query->job, allocation->job, host);
}

static bool is_present(const struct fit_query *query, const struct allocation *allocation,
                       const struct sched_node *host, int64_t at_s)
{
    return allocation->span.start_s <= at_s && at_s < allocation_end_s(query->map, allocation) &&
           must_respect(query, allocation, host);
}

/* What an allocation takes, allowing for a preemption that is being tried out. */
static const int32_t *taken_by(const struct resource_map *map,
                               const struct allocation_on_node *on_node)
{
    unsigned yields = on_node->allocation->yields;
    if (yields & YIELD_REST)
        return map->nothing;
    if (!(yields & YIELD_PROCS) || !on_node->part->host->node)
        return on_node->part->amount;
    int32_t *taken = scratch(map, SCRATCH_TAKEN, on_node->part->amount);
    taken[KIND_PROCS] = 0;
    return taken;
}

/* Rules on sharing a node */

static bool may_share(const struct fit_query *query, const struct sched_job *other,
                      const struct sched_node *host)
{
    Waka__NodeAccess stricter = MAX(sched_job_node_access(query->map, query->job, host),
                                    sched_job_node_access(query->map, other, host));
    return stricter == NODE_ACCESS(SHARED) ||
           (stricter == NODE_ACCESS(SINGLE_USER) &&
            other->demand.policy->user == query->job->demand.policy->user);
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
        if (!may_share(query, allocation->job, host))
            return 0;
        jobs++;
        if (allocation->job->demand.policy->user == query->job->demand.policy->user) {
            own_jobs++;
            own_procs += on_node->part->amount[KIND_PROCS];
        }
    }
    const struct node_settings *settings = host->settings;
    if ((settings->max_jobs && jobs >= settings->max_jobs) ||
        (settings->max_jobs_per_user && own_jobs >= settings->max_jobs_per_user))
        return 0;
    int64_t allowed = query->job->shape->procs_per_node_max;
    if (settings->max_procs_per_user)
        allowed = CLAMP(settings->max_procs_per_user - own_procs, 0, allowed);
    return allowed;
}

/* Reservations */

/* What is left of a reserved part once the jobs that it admits have been charged to it. No job is
 * charged twice: `uncharged` has what is left of each of the host's allocations. */
static const int32_t *unused_part(const struct resource_map *map, const struct sched_node *host,
                                  const struct reserved_part *reserved, struct span occurrence,
                                  int32_t *uncharged)
{
    int32_t *unused = scratch(map, SCRATCH_UNUSED, reserved->amount);
    for_each_allocation_on (on_node, host) {
        const struct reservation_access *access = on_node->allocation->job->shape->access;
        /* A job that avoids the reservation is inside only as far as it does not fit outside, and
         * then there is nothing outside for anybody else either. */
        if (access_admission(access, reserved->reservation)->affinity != AFFINITY(NEGATIVE) &&
            indexed_admits(reserved->reservation, access, occurrence, on_node->allocation->span))
            amount_cancel(unused, uncharged, map->kinds.count);
        uncharged += map->kinds.count;
    }
    /* A job with another type of GPU uses up none of the reserved ones. */
    if (map->kinds.has_types)
        kinds_raise_bases(&map->kinds, unused);
    return unused;
}

static bool is_bound_on(const struct reservation_access *access, const struct sched_node *host)
{
    for_each_reserved_part (reserved, host)
        if (access_admission(access, reserved->reservation)->bound)
            return true;
    return false;
}

/* A job that is bound to reservations has no more than is `inside` them, of what they hold. */
static void confine(const struct fit_query *query, const struct sched_node *host,
                    const int32_t *inside, int32_t *room)
{
    const struct reservation_access *access = query->job->shape->access;
    if (!host->node && is_bound_on(access, host))
        room[KIND_TOKENS] = MIN(room[KIND_TOKENS], inside[KIND_TOKENS]);
    if (!host->node || !access->confined_kinds)
        return;
    for (unsigned kind = 0; kind < query->map->kinds.count; kind++)
        if (access->confined_kinds[kind])
            room[kind] = MIN(room[kind], inside[kind]);
}

/* An amount for each of the host's allocations. */
static int32_t *list_taken(const struct fit_query *query, const struct sched_node *host,
                           int64_t at_s)
{
    unsigned kinds = query->map->kinds.count;
    int32_t *list = g_new0(int32_t, (size_t)kinds * host->allocations->len + 1);
    int32_t *next = list;
    for_each_allocation_on (on_node, host) {
        if (is_present(query, on_node->allocation, host, at_s))
            amount_copy(next, taken_by(query->map, on_node), kinds);
        next += kinds;
    }
    return list;
}

/* What the reserved parts of one host come to at one instant. */
struct reserved_sum {
    int64_t at_s;
    int32_t *room;
    int32_t *inside; /* Of those that bind the job. */
    int32_t *uncharged;
};

static void apply_reserved_part(const struct fit_query *query, const struct sched_node *host,
                                const struct reserved_part *reserved, struct reserved_sum *sum)
{
    const struct reservation_access *access = query->job->shape->access;
    struct span occurrence = indexed_occurrence(query->map, reserved->reservation, sum->at_s);
    bool admitted = indexed_admits(reserved->reservation, access, occurrence, query->span);
    query->map->steps += 2;
    if (occurrence.start_s > sum->at_s ||
        (admitted && !access_admission(access, reserved->reservation)->bound))
        return;
    query->map->steps += STEPS_PER_HOST + 4 * (int64_t)host->allocations->len;
    sum->uncharged = sum->uncharged ?: list_taken(query, host, sum->at_s);
    const int32_t *unused = unused_part(query->map, host, reserved, occurrence, sum->uncharged);
    if (admitted)
        amount_add(sum->inside, unused, 1, query->map->kinds.count);
    else
        amount_take(sum->room, unused, query->map->kinds.count);
}

static int compare_to_part(const void *reservation, const void *reserved)
{
    return (int)((const struct indexed_reservation *)reservation)->index -
           (int)((const struct reserved_part *)reserved)->reservation->index;
}

/* Of a host with many windows, few are open at once. Then it is quicker to go through those. */
static void apply_reservations(const struct fit_query *query, const struct sched_node *host,
                               int64_t at_s, int32_t *room)
{
    struct reserved_sum sum = {at_s, room,
                               scratch(query->map, SCRATCH_INSIDE, query->map->nothing)};
    const struct reserved_part *all = (const void *)host->reserved_parts->data;
    unsigned count = host->reserved_parts->len;
    const GPtrArray *open = count > RESERVED_PARTS_FEW
                                ? reservation_index_in_force(all->reservation->among, at_s)
                                : NULL;
    if (open && open->len < count / PARTS_PER_LOOKUP) {
        query->map->steps += 2 * (int64_t)PARTS_PER_LOOKUP * (open->len + 1);
        for (unsigned i = 0; i < open->len; i++) {
            const struct reserved_part *reserved =
                bsearch(open->pdata[i], all, count, sizeof *all, compare_to_part);
            if (reserved)
                apply_reserved_part(query, host, reserved, &sum);
        }
    } else {
        for_each_reserved_part (reserved, host)
            apply_reserved_part(query, host, reserved, &sum);
    }
    g_free(sum.uncharged);
    confine(query, host, sum.inside, room);
}

/* An owner takes back no more of a host than its reservations there hold and it is not using. */
static void limit_recovery(const struct fit_query *query, const struct sched_node *host,
                           int64_t at_s, int32_t *room)
{
    const struct resource_map *map = query->map;
    int32_t *held = scratch(map, SCRATCH_INSIDE, map->nothing);
    for_each_reserved_part (reserved, host)
        if (indexed_is_owned_by(map, reserved->reservation, query->job->shape->access))
            amount_add(held, reserved->amount, 1, map->kinds.count);

    int32_t *due = scratch(map, SCRATCH_DUE, held);
    int32_t *excess = scratch(map, SCRATCH_EXCESS, map->nothing);
    for_each_allocation_on (on_node, host) {
        const struct allocation *allocation = on_node->allocation;
        if (!is_present(query, allocation, host, at_s))
            continue;
        const int32_t *taken = taken_by(map, on_node);
        if (allocation->yields & YIELD_TO_OWNER) {
            amount_add(excess, on_node->part->amount, 1, map->kinds.count);
            amount_take(excess, taken, map->kinds.count);
        } else if (!sched_job_goes_first_on(map, query->job, allocation->job, host)) {
            amount_take(due, taken, map->kinds.count);
        }
    }
    amount_take(excess, due, map->kinds.count);
    for (unsigned kind = 0; kind < map->kinds.count; kind++)
        if (held[kind])
            room[kind] = MAX(room[kind] - excess[kind], 0);
}

/* Instants */

static bool is_of_use(const struct fit_query *query, const struct sched_node *host,
                      const int32_t *room)
{
    return room[KIND_PROCS] >= MAX(host->node ? query->useful_procs : 1, 1);
}

static void lower_to_instant(const struct fit_query *query, const struct sched_node *host,
                             int64_t at_s, int32_t *least)
{
    unsigned kinds = query->map->kinds.count;
    if (at_s >= query->span.end_s || !is_of_use(query, host, least))
        return;
    int32_t *room = scratch(query->map, SCRATCH_INSTANT, host->capacity);
    if (!host->node)
        room[KIND_TOKENS] = MAX(room[KIND_TOKENS] - host->used_outside, 0);
    for_each_allocation_on (on_node, host)
        if (is_present(query, on_node->allocation, host, at_s))
            amount_take(room, taken_by(query->map, on_node), kinds);
    if (room[KIND_PROCS] > 0 && !(query->ignored & IGNORE_RESERVATIONS)) {
        if (host->reserved_parts)
            apply_reservations(query, host, at_s, room);
        else
            confine(query, host, query->map->nothing, room);
    }
    if (host->reserved_parts && query->map->yielding)
        limit_recovery(query, host, at_s, room);
    if (room[KIND_PROCS] > 0 && host->node && !(query->ignored & IGNORE_SHARING_RULES)) {
        int64_t allowed = procs_allowed(query, host, at_s);
        room[KIND_PROCS] = (int32_t)MIN(room[KIND_PROCS], allowed);
    }
    amount_lower(least, room, kinds);
}

/* The instant itself, and those in the cycle after it at which a repeating window opens, or one
 * that binds the job closes. */
static void lower_from(const struct fit_query *query, const struct sched_node *host, int64_t from_s,
                       int32_t *least)
{
    lower_to_instant(query, host, from_s, least);
    for_each_reserved_part (reserved, host) {
        if (!is_of_use(query, host, least))
            return;
        const struct acl_admission *admission =
            access_admission(query->job->shape->access, reserved->reservation);
        if (!admission->bound &&
            (!reserved->reservation->repeats || admission->overlap_max_s >= NEVER_S))
            continue;
        int64_t at_s = from_s;
        for (int i = 0; i < OCCURRENCES_IN_A_CYCLE && at_s < query->span.end_s &&
                        is_of_use(query, host, least);
             i++) {
            struct span occurrence = indexed_occurrence(query->map, reserved->reservation, at_s);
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
    return host->node && !query->ignored && !host->planned && !host->reserved_parts &&
           !query->map->yielding && !query->job->shape->access->confined_kinds &&
           !settings->access && !query->map->has_unshared_jobs &&
           query->map->config->node_access == NODE_ACCESS(SHARED) &&
           !(settings->max_jobs | settings->max_jobs_per_user | settings->max_procs_per_user);
}

static void lower_plainly(const struct fit_query *query, const struct sched_node *host,
                          int32_t *room)
{
    if (query->span.start_s <= query->map->moment.now_s) {
        for (unsigned kind = 0; kind < query->map->kinds.count; kind++)
            room[kind] = MAX(host->free[kind], 0);
    } else {
        for_each_allocation_on (on_node, host)
            if (query->span.start_s < allocation_end_s(query->map, on_node->allocation))
                amount_take(room, on_node->part->amount, query->map->kinds.count);
    }
    room[KIND_PROCS] = MIN(room[KIND_PROCS], query->job->shape->procs_per_node_max);
}

static void lower_throughout(const struct fit_query *query, const struct sched_node *host,
                             int32_t *room)
{
    struct span span = query->span;
    lower_from(query, host, span.start_s, room);
    if (host->planned) {
        for_each_allocation_on (on_node, host) {
            int64_t start_s = on_node->allocation->span.start_s;
            if (span.start_s < start_s && start_s < span.end_s && is_of_use(query, host, room))
                lower_from(query, host, start_s, room);
        }
    }
    for_each_reserved_part (reserved, host) {
        /* The cycle after each other instant has covered one that repeats. */
        if (reserved->reservation->repeats)
            continue;
        int64_t start_s =
            indexed_occurrence(query->map, reserved->reservation, span.start_s).start_s;
        if (span.start_s < start_s && start_s < span.end_s && is_of_use(query, host, room))
            lower_from(query, host, start_s, room);
    }
}

/* As node_busy_until_s(), but without the victims that would leave the node. */
static int64_t drained_at_s(const struct sched_node *host)
{
    int64_t drained_s = 0;
    for_each_allocation_on (on_node, host)
        if (on_node->allocation == on_node->allocation->job->run &&
            !(on_node->allocation->yields & YIELD_REST))
            drained_s = MAX(drained_s, on_node->allocation->span.end_s);
    for (unsigned i = 0; i < host->node->tenants->len; i++) {
        const struct job *job = g_array_index(host->node->tenants, struct node_job, i).job;
        if (job->status->state == STATE(SUSPENDED))
            drained_s = MAX(drained_s, node_job_end_s(job));
    }
    return drained_s;
}

/* The reboot waits for a suspended job in any case. */
bool availability_delays_reboot(const struct fit_query *query, const struct sched_node *host)
{
    if (query->job->status && query->job->status->state == STATE(SUSPENDED))
        return false;
    int64_t drained_s = drained_at_s(host);
    return drained_s && query->span.end_s > drained_s &&
           query->span.start_s < MAX(drained_s, query->map->moment.now_s + 1);
}

const int32_t *availability_on(const struct fit_query *query, const struct sched_node *host)
{
    struct resource_map *map = query->map;
    if (map_is_out_of_steps(map))
        return map->nothing;
    map->steps += STEPS_PER_HOST;
    if (host->is_draining && availability_delays_reboot(query, host))
        return map->nothing;
    int32_t *room = scratch(map, SCRATCH_ANSWER, host->capacity);
    if (is_plain(query, host))
        lower_plainly(query, host, room);
    else
        lower_throughout(query, host, room);
    if (host->ceiling)
        amount_lower(room, host->ceiling, map->kinds.count);
    if (map->kinds.has_types)
        kinds_lower_bases(&map->kinds, host->capacity, room);
    return room;
}

const struct allocation_part *availability_missing_tokens(const struct fit_query *query)
{
    for_each_part (part, &query->job->shape->tokens)
        if (availability_on(query, part->host)[KIND_TOKENS] < part->amount[KIND_TOKENS])
            return part;
    return NULL;
}

struct nodeset *availability_candidates(const struct fit_query *query, const struct chunk *chunk,
                                        const struct nodeset *within)
{
    struct resource_map *map = query->map;
    const struct sched_job *job = query->job;
    struct nodeset *nodes = nodeset_copy(chunk->candidates->nodes);
    nodeset_keep(nodes, within);
    nodeset_keep(nodes, map->up);
    if (query->span.start_s > map->moment.now_s || query->ignored)
        return nodes;

    int64_t duration_s = query->span.end_s - query->span.start_s;
    if (!map->yielding)
        allocations_keep_free(map, nodes, chunk->unit, map->kinds.count);
    if (!map->yielding && !job->shape->access->owns)
        allocations_drop_booked(map, nodes, duration_s);
    access_drop_closed(map, job->shape->access, nodes, duration_s);
    return nodes;
}
