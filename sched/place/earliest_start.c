/* The search of the future for a job's earliest start.
 *
 * It sweeps the instants at which something is given back, and keeps for each node the number of
 * processors that the job could use there. Only the nodes concerned are counted again, so a count
 * may be too high but is never too low. Placement is tried only when the sum is enough.
 *
 * Example: a job wants 2 nodes with 4 processors each, so the sum must reach 8. n1 is free now: the
 * sum is 4. At 1:00 a job leaves n2: 8, and placement is tried. It fails, because n1 is booked from
 * 1:30. Both are counted again: 4. At 2:00 a job leaves n3: 8, and the job fits on n2 and n3. */
#include "sched/place/earliest_start.h"

#include "sched/place/chunk_search.h"
#include "sched/place/split_room.h"

enum {
    /* If repeating windows leave no gap for this long after any other change, they never will. */
    WINDOW_CYCLE_S = 8 * 24 * 3600,
    /* A request of several chunks can pass the count and fail placement again and again. After this
     * many failures it is tried only at every second instant, then every fourth, and so on. */
    FAILURES_BEFORE_STRIDING = 64,
    /* What any search must do: count and choose among its nodes, and count again as jobs leave. */
    STEPS_PER_NODE = 64,
    STEPS_PER_DEPARTURE = 16,
};

struct sweep {
    struct fit_query query;
    struct nodeset *nodes; /* That the job could use. */
    struct nodeset *roomy; /* Those whose count is not zero. */
    int32_t *counts;       /* Meaningful for the roomy ones. */
    int64_t sum, needed;
    int32_t *returned_procs; /* On each node, by the running jobs that have left. */

    GTreeNode *departure; /* The next. */
    int64_t *openings_s;  /* The next of each of access->changing. */
    int64_t allowed_s;    /* The limits forbid a start before this. */
    bool heeds_limits;
    int64_t changed_s;                     /* The last instant that was not a repeating window's. */
    const struct sched_node *short_tokens; /* Of tokens, if that is what the job waits for. */
    unsigned failures, skipped;
    int64_t search_steps_left; /* For chunk_search.h. */
};

/* Of a job with a split, the sweep counts its GPUs if it has a total of them, and else its units.
 */
static int64_t count_needed(const struct sched_job *job)
{
    const struct shape *shape = job->shape;
    if (shape->split)
        return shape->split->asked->gpus ?: (int64_t)job->size;
    int64_t procs = 0;
    for (unsigned i = 0; i < shape->chunk_count; i++)
        procs += (int64_t)shape->chunks[i].unit[KIND_PROCS] * chunk_count(&shape->chunks[i], job);
    return procs;
}

static int32_t count_usable(const struct fit_query *query, const struct sched_node *host)
{
    const struct shape *shape = query->job->shape;
    if (shape->split) {
        struct split_room held = split_room_on(query, host);
        return held.gpus ?: held.units;
    }
    const int32_t *room = availability_on(query, host);
    int64_t procs = 0;
    query->map->steps += shape->chunk_count;
    for (const struct chunk *chunk = shape->chunks;
         chunk < shape->chunks + shape->chunk_count && procs < room[KIND_PROCS]; chunk++)
        if (nodeset_has(chunk->candidates->nodes, host->index))
            procs += (int64_t)chunk->unit[KIND_PROCS] *
                     availability_units(query, chunk, host, room, chunk_count(chunk, query->job));
    return (int32_t)MIN(procs, room[KIND_PROCS]);
}

static void recount(struct sweep *sweep, const struct sched_node *host)
{
    if (!host->node && host == sweep->short_tokens)
        sweep->short_tokens = NULL;
    if (!host->node || !nodeset_has(sweep->nodes, host->index) ||
        host->free[KIND_PROCS] + sweep->returned_procs[host->index] < sweep->query.useful_procs)
        return;
    if (nodeset_has(sweep->roomy, host->index))
        sweep->sum -= sweep->counts[host->index];
    int32_t count = count_usable(&sweep->query, host);
    sweep->counts[host->index] = count;
    sweep->sum += count;
    nodeset_put(sweep->roomy, host->index, count > 0);
}

static void recount_all(struct sweep *sweep, const struct nodeset *nodes)
{
    struct resource_map *map = sweep->query.map;
    map->steps += (int64_t)nodes->word_count;
    for (int i = nodeset_next(nodes, 0); i >= 0 && !map_is_out_of_steps(map);
         i = nodeset_next(nodes, i + 1)) {
        map->steps++;
        recount(sweep, &map->hosts[i]);
    }
}

/* In a long plan nearly every node that is given back is booked again too soon to be of use. */
static void count_departure(struct sweep *sweep, const struct allocation *allocation)
{
    struct resource_map *map = sweep->query.map;
    int64_t until_s = sweep->query.job->shape->access->owns ? 0 : sweep->query.span.end_s;
    for_each_part (part, &allocation->placement) {
        map->steps += 2;
        if (part->host->node && nodeset_has(sweep->nodes, part->host->index) &&
            !map_is_out_of_steps(map))
            map->steps_max += STEPS_PER_DEPARTURE;
        if (allocation->kind == ALLOCATION_RUNNING)
            sweep->returned_procs[part->host->index] += part->amount[KIND_PROCS];
        if (part->refilled_s >= until_s || nodeset_has(sweep->roomy, part->host->index))
            recount(sweep, part->host);
    }
}

static int64_t next_instant_s(struct sweep *sweep)
{
    const GPtrArray *reservations = sweep->query.job->shape->access->changing;
    int64_t next_s = NEVER_S;
    if (sweep->departure)
        next_s = allocation_end_s(sweep->query.map, g_tree_node_value(sweep->departure));
    if (sweep->allowed_s > sweep->query.span.start_s)
        next_s = MIN(next_s, sweep->allowed_s);

    int64_t repeating_s = NEVER_S;
    for (unsigned i = 0; i < reservations->len; i++) {
        const struct indexed_reservation *reservation = g_ptr_array_index(reservations, i);
        if (reservation->repeats)
            repeating_s = MIN(repeating_s, sweep->openings_s[i]);
        else
            next_s = MIN(next_s, sweep->openings_s[i]);
    }
    if (repeating_s < next_s && repeating_s <= sweep->changed_s + WINDOW_CYCLE_S)
        return repeating_s;
    sweep->changed_s = next_s;
    return next_s;
}

static void advance(struct sweep *sweep, int64_t at_s)
{
    struct resource_map *map = sweep->query.map;
    const struct reservation_access *access = sweep->query.job->shape->access;
    sweep->query.span = fit_query_at(map, sweep->query.job, at_s).span;
    map->steps += access->changing->len;
    bool had_departures = sweep->departure;
    for (; sweep->departure; sweep->departure = g_tree_node_next(sweep->departure)) {
        const struct allocation *allocation = g_tree_node_value(sweep->departure);
        if (allocation_end_s(map, allocation) > at_s)
            break;
        count_departure(sweep, allocation);
    }
    /* The empty cluster decides whether the job ever starts, so it gets a whole search. */
    if (had_departures && !sweep->departure)
        sweep->search_steps_left = chunk_search_steps_max(map);
    for (unsigned i = 0; i < access->changing->len; i++) {
        struct indexed_reservation *reservation = g_ptr_array_index(access->changing, i);
        if (sweep->openings_s[i] > at_s)
            continue;
        sweep->openings_s[i] = indexed_next_opening_s(map, reservation, access, at_s);
        sweep->short_tokens = NULL;
        recount_all(sweep, reservation->nodes);
    }
}

static bool limits_agree(struct sweep *sweep)
{
    const struct job_demand *demand = &sweep->query.job->demand;
    int64_t at_s = sweep->query.span.start_s;
    if (sweep->heeds_limits && sweep->allowed_s <= at_s)
        sweep->allowed_s = limits_earliest(demand, at_s, LIMIT_SOFT);
    return sweep->allowed_s <= at_s;
}

static bool strides_over(struct sweep *sweep)
{
    unsigned doublings = MIN(sweep->failures / FAILURES_BEFORE_STRIDING, 20);
    if (sweep->departure && ++sweep->skipped < 1U << doublings)
        return true;
    sweep->skipped = 0;
    return false;
}

static bool try_instant(struct sweep *sweep, struct placement *placement)
{
    const struct shape_split *split = sweep->query.job->shape->split;
    if (sweep->sum < sweep->needed || sweep->short_tokens ||
        (split && !split_may_be_within(split, sweep->roomy)) || !limits_agree(sweep))
        return false;
    const struct allocation_part *missing = availability_missing_tokens(&sweep->query);
    sweep->short_tokens = missing ? missing->host : NULL;
    if (missing || strides_over(sweep))
        return false;
    if (select_within(&sweep->query, sweep->roomy, placement))
        return true;
    sweep->failures++;
    recount_all(sweep, sweep->roomy);
    return false;
}

/* Gives up at `before_s`. */
static int64_t sweep_partition(struct resource_map *map, const struct sched_job *job,
                               struct nodeset *nodes, bool heeds_limits, int64_t before_s,
                               struct placement *placement)
{
    const struct shape *shape = job->shape;
    int64_t at_s = map->moment.now_s;
    g_autofree struct nodeset *roomy = nodeset_new(map->node_count);
    g_autofree int32_t *counts = g_new(int32_t, map->node_count);
    g_autofree int32_t *returned_procs = g_new0(int32_t, map->host_count);
    g_autofree int64_t *openings_s = g_new0(int64_t, shape->access->changing->len + 1);
    struct sweep sweep = {
        .query = fit_query_at(map, job, at_s),
        .nodes = nodes,
        .roomy = roomy,
        .counts = counts,
        .needed = count_needed(job),
        .returned_procs = returned_procs,
        .heeds_limits = heeds_limits,
        .departure = g_tree_node_first(map->by_end_time),
        .openings_s = openings_s,
        .changed_s = at_s,
        .search_steps_left = chunk_search_steps_max(map),
    };
    sweep.query.search_steps_left = &sweep.search_steps_left;
    for (unsigned i = 0; i < shape->access->changing->len; i++)
        openings_s[i] =
            indexed_next_opening_s(map, shape->access->changing->pdata[i], shape->access, at_s);

    g_autofree struct nodeset *free_now = nodeset_copy(nodes);
    allocations_keep_free(map, free_now, &shape->least_procs, 1);
    recount_all(&sweep, free_now);
    while (!try_instant(&sweep, placement)) {
        at_s = next_instant_s(&sweep);
        if (at_s >= before_s || sweep.allowed_s >= NEVER_S || map_is_out_of_steps(map))
            return NEVER_S;
        advance(&sweep, at_s);
    }
    return at_s;
}

int64_t earliest_start(struct resource_map *map, const struct sched_job *job,
                       const struct nodeset *among, bool heeds_limits, struct placement *placement)
{
    int64_t earliest_s = NEVER_S;
    for (const struct nodeset *const *partition = job->shape->partitions; *partition; partition++) {
        g_autofree struct nodeset *nodes = nodeset_copy(job->shape->candidates->nodes);
        nodeset_keep(nodes, *partition);
        nodeset_keep(nodes, map->up);
        if (among)
            nodeset_keep(nodes, among);
        if (nodeset_next(nodes, 0) < 0 || map_is_out_of_steps(map))
            continue;
        map->steps_max += STEPS_PER_NODE * (int64_t)nodeset_count(nodes);
        int64_t start_s = sweep_partition(map, job, nodes, heeds_limits, earliest_s, placement);
        earliest_s = MIN(earliest_s, start_s);
    }
    return earliest_s;
}
