/* A job's reason comes from its verdict. For `waka why` the pass is run again, and at the job's
 * turn each node is tested, in the order of enum obstacle, to count what is in the way on it. */
#include "sched/pass/explain.h"

#include <inttypes.h>

#include "proto/job_id.h"
#include "sched/model/job.h"
#include "sched/pass/class_lists.h"
#include "sched/pass/effort.h"
#include "sched/pass/eligibility.h"
#include "sched/pass/explain_account.h"
#include "sched/pass/readiness.h"
#include "sched/place/earliest_start.h"
#include "sched/place/split_room.h"
#include "sched/policy/host_limits.h"
#include "sched/policy/limit_text.h"
#include "sched/text/dates.h"

/* Verdicts */

static char *kept(struct arena *arena, char *text)
{
    return arena_keep(arena, text, g_free);
}

/* Whether the job asks for more of a licence than outside use leaves, but no more than there is. */
static bool is_kept_by_outside_use(const struct sched_job *job)
{
    for_each_part (part, &job->shape->tokens) {
        int32_t spare = part->host->capacity[KIND_TOKENS] - part->amount[KIND_TOKENS];
        if (spare >= 0 && part->host->used_outside > spare)
            return true;
    }
    return false;
}

/* Of a job that waits for room: names each licence of its own that outside use makes short. */
static void add_outside_use(Waka__Waiting *waiting, const struct sched_job *job,
                            struct arena *arena)
{
    for_each_part (part, &job->shape->tokens) {
        const struct sched_node *pool = part->host;
        if (pool->used_outside &&
            (pool->reserved_parts ||
             pool->free[KIND_TOKENS] - pool->used_outside < part->amount[KIND_TOKENS]))
            waiting->text =
                arena_printf(arena, "%s; %s has %d of %d in use outside the cluster", waiting->text,
                             pool->name, pool->used_outside, pool->capacity[KIND_TOKENS]);
    }
}

static bool lacks_licences(const struct sched_job *job)
{
    for_each_part (part, &job->shape->tokens)
        if (part->host->free[KIND_TOKENS] - part->host->used_outside < part->amount[KIND_TOKENS])
            return true;
    return false;
}

static char *impossibility_text(const struct sched_job *job, struct arena *arena)
{
    if (job->shape->lacking)
        return arena_printf(arena, "it asks for %s", job->shape->lacking);
    if (is_kept_by_outside_use(job))
        return "waits for licences";
    if (*job->demand.spec->reservation)
        return arena_printf(arena, "it will never fit inside reservation %s as that stands",
                            job->demand.spec->reservation);
    return "what is in service and open to it could never run it";
}

/* A job that leaves the booked hosts just as the booking begins, or NULL. */
static const struct sched_job *predecessor_of(const struct resource_map *map,
                                              const struct allocation *booking)
{
    for_each_part (part, &booking->placement) {
        for_each_allocation_on (on_node, part->host) {
            const struct allocation *allocation = on_node->allocation;
            if (allocation->kind != ALLOCATION_CANCELLED && allocation->job != booking->job &&
                allocation_end_s(map, allocation) == booking->span.start_s)
                return allocation->job;
        }
    }
    return NULL;
}

static char *booked_text(const struct resource_map *map, const struct allocation *booking,
                         struct arena *arena)
{
    const struct sched_job *predecessor = predecessor_of(map, booking);
    return arena_printf(arena, "waits for resources, with a priority reservation%s%s",
                        predecessor ? " that follows job " : "",
                        predecessor ? job_label(predecessor->id).text : "");
}

static char *reason_text(const struct pass *pass, const struct sched_job *job, struct arena *arena)
{
    const struct job_verdict *verdict = &job->verdict;
    const Waka__JobStatus *status = job->status;
    switch (verdict->reason) {
    case REASON(HOLD):
        return kept(arena, job_held_reason(status));
    case REASON(DEFERRED):
        return arena_printf(
            arena, "deferred until %s: %s",
            kept(arena, date_format(status->deferred_until_s, pass->map->moment.zone)),
            status->note);
    case REASON(CLASS_STOPPED):
        return arena_printf(arena, "class %s is stopped: it takes jobs, and starts none",
                            job->demand.spec->queue);
    case REASON(NEGATIVE_PRIORITY):
        return "its priority is negative, and REJECTNEGPRIOJOBS is set";
    case REASON(LIMIT):
        return kept(arena, limit_text_of_obstacle(&verdict->limit));
    case REASON(IMPOSSIBLE):
        return impossibility_text(job, arena);
    case REASON(BOOKED):
        return booked_text(pass->map, verdict->allocation, arena);
    case REASON(RESOURCES):
        if (verdict->gave_up)
            return arena_printf(arena,
                                "waits for resources, with no priority reservation: placing the "
                                "jobs of %s takes more work than one user may have of a pass",
                                job->demand.spec->user);
        return verdict->blocker ? arena_printf(arena, "waits for resources, behind job %s",
                                               job_label(verdict->blocker->id).text)
                                : "waits for resources";
    case REASON(NO_BACKFILL):
        return arena_printf(arena, "may not overtake job %s, because of %s",
                            job_label(verdict->blocker->id).text,
                            pass->config->backfill.policy == BACKFILL_NONE ? "BACKFILLPOLICY NONE"
                            : job->flags & FLAG_NO_BACKFILL                ? "the flag NOBF"
                                                                           : "BACKFILLDEPTH");
    case REASON(PREEMPTING):
        return "waits for the jobs that it preempts to exit";
    case REASON(NODES_STARTING):
        return readiness_text(&verdict->allocation->placement, arena);
    case REASON(PAUSED):
        return pass->map->model->cluster->recovery
                   ? "it could start, but the cluster was restored and awaits `waka recovery "
                     "release`"
                   : "it could start, but the scheduler is paused or in test mode";
    default:
        return "starting";
    }
}

/* The pass stops at a job's first obstacle, but one that will never clear matters more. A hold or a
 * deferral stays the job's state. */
static void put_first(Waka__Waiting *waiting, Waka__Reason reason, char *text, struct arena *arena)
{
    bool is_set_aside = waiting->reason == REASON(HOLD) || waiting->reason == REASON(DEFERRED);
    bool says_more = is_set_aside || waiting->reason == REASON(NEGATIVE_PRIORITY) ||
                     waiting->reason == REASON(CLASS_STOPPED) ||
                     (waiting->reason == REASON(LIMIT) && reason != REASON(LIMIT));
    waiting->text = says_more ? arena_printf(arena, "%s; besides, %s", text, waiting->text) : text;
    waiting->reason = is_set_aside ? waiting->reason : reason;
    waiting->expected_start_s = 0;
}

static void name_limit(Waka__Waiting *waiting, const struct limit_obstacle *limit,
                       struct arena *arena)
{
    const struct applied_limit *applied = limit->applied;
    const char *name = applied->kind == LIMIT_FUNDS     ? "FUNDS"
                       : applied->kind == LIMIT_CLOSURE ? "CLOSED"
                                                        : applied->name;
    waiting->limit_name = arena_printf(arena, "%s", name);
    if (applied->kind < LIMIT_SCOPES)
        waiting->limit_subject = arena_printf(arena, "%s", applied->subject);
}

static void put_limit_first(Waka__Waiting *waiting, const struct limit_obstacle *limit,
                            struct arena *arena)
{
    put_first(waiting, REASON(LIMIT), kept(arena, limit_text_of_obstacle(limit)), arena);
    name_limit(waiting, limit, arena);
}

/* `has_place` is false if nothing in service could ever run the job. */
static Waka__Waiting *describe(const struct pass *pass, const struct sched_job *job, bool has_place,
                               struct arena *arena)
{
    Waka__Waiting *waiting = arena_message(arena, waka__waiting);
    waiting->job = job->id;
    waiting->priority = job->priority;
    waiting->rank = job->verdict.rank;
    waiting->reason = job->verdict.reason;
    waiting->text = reason_text(pass, job, arena);
    if (waiting->reason == REASON(LIMIT))
        name_limit(waiting, &job->verdict.limit, arena);
    if (job->verdict.cut_short &&
        (waiting->reason == REASON(RESOURCES) || waiting->reason == REASON(BOOKED)))
        waiting->text = arena_printf(arena,
                                     "%s; the search for an arrangement of its chunks stopped at "
                                     "its limit, so one may have been missed",
                                     waiting->text);
    if (waiting->reason == REASON(RESOURCES) || waiting->reason == REASON(BOOKED) ||
        waiting->reason == REASON(IMPOSSIBLE)) {
        add_outside_use(waiting, job, arena);
        waiting->limit_name = lacks_licences(job) ? "LICENCES" : "";
    }
    waiting->expected_start_s = waiting->reason == REASON(PAUSED) ? 0 : job->verdict.expected_s;

    struct limit_obstacle limit;
    if (!job->verdict.allocation && !host_limits_ever_allow(&job->demand, &limit)) {
        put_limit_first(waiting, &limit, arena);
        return waiting;
    }
    if (job->verdict.allocation || waiting->reason == REASON(IMPOSSIBLE))
        return waiting;
    if (job->demand.policy->limited && !limits_ever_allow(&job->demand, &limit))
        put_limit_first(waiting, &limit, arena);
    if (!has_place)
        put_first(waiting, REASON(IMPOSSIBLE), impossibility_text(job, arena), arena);
    return waiting;
}

Waka__Waiting *explain_waiting(const struct pass *pass, const struct sched_job *job,
                               struct arena *arena)
{
    job = class_lists_speaker(job);
    return describe(pass, job, eligibility_could_ever_run(pass->map, job), arena);
}

/* Obstacles */

/* In the order in which a node is tested. */
enum obstacle {
    OBSTACLE_HOST = MISMATCH_HOST,
    OBSTACLE_CLASS = MISMATCH_CLASS,
    OBSTACLE_FEATURE = MISMATCH_FEATURE,
    OBSTACLE_FILTER,
    OBSTACLE_PARTITION,
    OBSTACLE_NOT_OWN,
    OBSTACLE_FAILED_START,
    OBSTACLE_SIZE,
    OBSTACLE_SERVICE,
    OBSTACLE_REBOOT,
    OBSTACLE_RESERVATION,
    OBSTACLE_BUSY,
    OBSTACLE_SHARING,
    OBSTACLE_BOOKING,
    OBSTACLE_QUOTA,
    OBSTACLE_NONE,
};

static bool has_room(struct fit_query query, unsigned ignored, const struct sched_node *host,
                     const int32_t *unit)
{
    query.ignored = ignored;
    if (query.job->shape->split && host->node)
        return split_room_on(&query, host).units;
    return amount_units(availability_on(&query, host), unit, 1, query.map->kinds.count);
}

/* Asks the pass's own question again, heeding one more kind of thing each time. */
static enum obstacle obstacle_in_time(const struct fit_query *query, const struct sched_node *host,
                                      const int32_t *unit)
{
    unsigned lenient = IGNORE_BOOKINGS | IGNORE_SHARING_RULES;
    if (!amount_units(host->capacity, unit, 1, query->map->kinds.count))
        return OBSTACLE_SIZE;
    if (!has_room(*query, lenient | IGNORE_RESERVATIONS, host, unit))
        return OBSTACLE_BUSY;
    if (!has_room(*query, lenient, host, unit))
        return OBSTACLE_RESERVATION;
    if (!has_room(*query, IGNORE_BOOKINGS, host, unit))
        return OBSTACLE_SHARING;
    return has_room(*query, 0, host, unit) ? OBSTACLE_NONE : OBSTACLE_BOOKING;
}

static bool is_in_partition(const struct shape *shape, const struct sched_node *host)
{
    for (const struct nodeset *const *partition = shape->partitions; *partition; partition++)
        if (nodeset_has(*partition, host->index))
            return true;
    return false;
}

static enum obstacle obstacle_to_chunk(struct shapes *shapes, const struct fit_query *query,
                                       const struct chunk *chunk, const struct sched_node *host)
{
    const struct job_demand *demand = &query->job->demand;
    const struct shape *shape = query->job->shape;
    if (!nodeset_has(chunk->candidates->nodes, host->index)) {
        enum mismatch mismatch =
            candidates_mismatch(chunk->asked, demand->policy->class->hosts, host);
        if (mismatch)
            return (enum obstacle)mismatch;
        if (shapes_filter_out(shapes, chunk, host))
            return OBSTACLE_FILTER;
        if (!is_in_partition(shape, host))
            return OBSTACLE_PARTITION;
        if (shape->avoided && nodeset_has(shape->avoided, host->index))
            return demand->policy->is_on_own_nodes ? OBSTACLE_NOT_OWN : OBSTACLE_FAILED_START;
        return nodeset_has(shape->access->open, host->index) ? OBSTACLE_SIZE : OBSTACLE_RESERVATION;
    }
    if (!map_is_up(query->map, host))
        return OBSTACLE_SERVICE;
    if (host->is_draining && availability_delays_reboot(query, host))
        return OBSTACLE_REBOOT;
    enum obstacle obstacle = obstacle_in_time(query, host, chunk->unit);
    if (obstacle != OBSTACLE_NONE || !demand->has_host_limits)
        return obstacle;
    host_limits_begin(demand, query->span.start_s);
    return host_limits_take(demand, host->node, chunk->asked->unit, 1, NULL) ? OBSTACLE_NONE
                                                                             : OBSTACLE_QUOTA;
}

static char *reservation_text(const struct fit_query *query, const struct sched_node *host)
{
    for_each_reserved_part (reserved, host) {
        struct indexed_reservation *reservation = reserved->reservation;
        struct span occurrence = indexed_occurrence(query->map, reservation, query->span.start_s);
        for (int turn = 0; turn < 2; turn++) {
            if (!indexed_admits(reservation, query->job->shape->access, occurrence, query->span))
                return g_strdup_printf("kept by reservation %s", reservation->record->id);
            occurrence = indexed_occurrence(query->map, reservation, occurrence.end_s);
        }
    }
    return g_strdup("outside the reservation that the job must run in");
}

static char *booking_text(const struct fit_query *query, const struct sched_node *host)
{
    const struct allocation *first = NULL;
    for_each_allocation_on (on_node, host) {
        const struct allocation *allocation = on_node->allocation;
        if (allocation->kind != ALLOCATION_RUNNING && allocation->kind != ALLOCATION_CANCELLED &&
            allocation->job != query->job &&
            (!first || allocation->span.start_s < first->span.start_s))
            first = allocation;
    }
    return g_strdup_printf("kept for job %s", first ? job_label(first->job->id).text : "ahead");
}

static char *quota_text(const struct fit_query *query, const struct sched_node *host)
{
    struct limit_obstacle why = {0};
    host_limits_begin(&query->job->demand, query->span.start_s);
    const Waka__Resources *unit = query->job->shape->chunks->asked->unit;
    if (host_limits_take(&query->job->demand, host->node, unit, 1, &why))
        return g_strdup("over a quota");
    return limit_text_of_obstacle(&why);
}

static char *sharing_text(const struct node_settings *settings)
{
    GString *text = g_string_new("not shared under NODEACCESSPOLICY");
    if (settings->max_jobs)
        g_string_append_printf(text, ", or at its MAXJOB of %" PRId64, settings->max_jobs);
    if (settings->max_jobs_per_user)
        g_string_append_printf(text, ", or at its MAXJOBPERUSER of %" PRId64,
                               settings->max_jobs_per_user);
    if (settings->max_procs_per_user)
        g_string_append_printf(text, ", or at its MAXPROCPERUSER of %" PRId64,
                               settings->max_procs_per_user);
    return g_string_free(text, FALSE);
}

static char *obstacle_text(const struct fit_query *query, const struct sched_node *host,
                           enum obstacle obstacle)
{
    static const char *const texts[] = {
        [OBSTACLE_HOST] = "not a host that it names",
        [OBSTACLE_CLASS] = "not among the hosts of its class",
        [OBSTACLE_FEATURE] = "without a feature that it needs",
        [OBSTACLE_FILTER] = "ruled out by its list of nodes",
        [OBSTACLE_PARTITION] = "in a partition that it may not use",
        [OBSTACLE_NOT_OWN] = "not among its account's own",
        [OBSTACLE_FAILED_START] = "where it has failed to start",
        [OBSTACLE_SIZE] = "of the wrong size",
        [OBSTACLE_SERVICE] = "down or offline",
        [OBSTACLE_REBOOT] = "draining for a reboot",
        [OBSTACLE_BUSY] = "in use",
        [OBSTACLE_NONE] = "available",
    };
    if (obstacle == OBSTACLE_RESERVATION)
        return reservation_text(query, host);
    if (obstacle == OBSTACLE_SHARING)
        return sharing_text(host->settings);
    if (obstacle == OBSTACLE_BOOKING)
        return booking_text(query, host);
    return obstacle == OBSTACLE_QUOTA ? quota_text(query, host) : g_strdup(texts[obstacle]);
}

/* Watching a turn */

enum {
    REJECTIONS_MAX = 32,
    CHUNKS_TRIED_MAX = 16, /* On each node. */
};

struct explainer {
    struct arena *arena;
    Waka__Explanation *explanation;
    struct shapes *shapes;
    char *tokens_text;
    bool has_place;
};

static void count_rejection(struct explainer *explainer, const char *why)
{
    Waka__Explanation *explanation = explainer->explanation;
    for (size_t i = 0; i < explanation->n_rejections; i++) {
        if (g_str_equal(explanation->rejections[i]->why, why) || i == REJECTIONS_MAX) {
            explanation->rejections[i]->nodes++;
            return;
        }
    }
    Waka__Explanation__Rejection *rejection =
        arena_message(explainer->arena, waka__explanation__rejection);
    rejection->why = arena_printf(explainer->arena, "%s",
                                  explanation->n_rejections < REJECTIONS_MAX ? why : "other");
    rejection->nodes = 1;
    arena_append(explainer->arena, explanation, rejections, rejection);
}

/* Of the chunk that gets furthest. Those that could use the node are tried first. */
static enum obstacle obstacle_to_job(struct shapes *shapes, const struct fit_query *query,
                                     const struct sched_node *host)
{
    const struct shape *shape = query->job->shape;
    bool is_usable = nodeset_has(shape->candidates->nodes, host->index);
    enum obstacle furthest = OBSTACLE_HOST;
    for (unsigned i = 0, tried = 0;
         i < shape->chunk_count && tried < CHUNKS_TRIED_MAX && furthest != OBSTACLE_NONE; i++) {
        if (is_usable && !nodeset_has(shape->chunks[i].candidates->nodes, host->index))
            continue;
        enum obstacle obstacle = obstacle_to_chunk(shapes, query, &shape->chunks[i], host);
        furthest = MAX(furthest, obstacle);
        tried++;
    }
    return furthest;
}

static void count_nodes(struct explainer *explainer, const struct fit_query *query)
{
    for (unsigned i = 0; i < query->map->node_count; i++) {
        const struct sched_node *host = &query->map->hosts[i];
        g_autofree char *why =
            obstacle_text(query, host, obstacle_to_job(explainer->shapes, query, host));
        count_rejection(explainer, why);
    }
}

static char *missing_tokens_text(const struct fit_query *query, struct arena *arena)
{
    const struct allocation_part *missing = availability_missing_tokens(query);
    if (!missing)
        return NULL;
    const struct sched_node *tokens = missing->host;
    int32_t free = availability_on(query, tokens)[KIND_TOKENS];
    enum obstacle obstacle = obstacle_in_time(query, tokens, missing->amount);
    g_autofree char *why = obstacle == OBSTACLE_SIZE ? g_strdup("not declared")
                                                     : obstacle_text(query, tokens, obstacle);
    return arena_printf(arena, "it needs %d of %s and can have %d; the rest are %s",
                        missing->amount[KIND_TOKENS], tokens->name, free, why);
}

static int64_t longest_start_now_s(struct fit_query query)
{
    g_auto(Placement) placement = placement_empty(query.map);
    struct job_demand demand = query.job->demand;
    int64_t fits_s = 0;
    for (int64_t too_long_s = demand.walltime_s; fits_s + 1 < too_long_s;) {
        demand.walltime_s = (fits_s + too_long_s) / 2;
        query.span.end_s = query.span.start_s + demand.walltime_s;
        bool allowed =
            !demand.policy->limited || limits_allow(&demand, query.span.start_s, LIMIT_SOFT, NULL);
        *(allowed && select_nodes(&query, NULL, &placement) ? &fits_s : &too_long_s) =
            demand.walltime_s;
    }
    return fits_s;
}

/* A pass searches only for the jobs that it books. True also if the search gives up. */
static bool has_place_ever(struct resource_map *map, const struct sched_job *job)
{
    g_auto(Placement) placement = placement_empty(map);
    map->steps_max = map->steps + effort_allowance(map);
    return eligibility_could_ever_run(map, job) &&
           (earliest_start(map, job, NULL, false, &placement) < NEVER_S ||
            map_is_out_of_steps(map) || select_was_cut_short(map, job));
}

static void observe_turn(void *data, struct job_table *table, const struct sched_job *job)
{
    struct explainer *explainer = data;
    struct resource_map *map = table->map;
    explainer->shapes = table->shapes;
    unsigned cut_short_epoch = job->shape->cut_short_epoch;
    struct fit_query query = fit_query_at(map, job, map->moment.now_s);
    explainer->explanation = arena_message(explainer->arena, waka__explanation);
    count_nodes(explainer, &query);
    explainer->tokens_text = missing_tokens_text(&query, explainer->arena);
    explainer->has_place = has_place_ever(map, job);
    map->steps_max = map->steps + effort_allowance(map);
    int64_t longest_s = longest_start_now_s(query);
    explainer->explanation->starts_now_within_s = map_is_out_of_steps(map) ? 0 : longest_s;
    map->steps_max = STEPS_UNLIMITED;
    job->shape->cut_short_epoch = cut_short_epoch;
}

Waka__Explanation *explain_job(struct planner *planner, struct moment moment, uint64_t id,
                               struct arena *arena)
{
    struct explainer explainer = {arena};
    const struct pass *pass =
        planner_look(planner, moment, &(struct turn_observer){id, observe_turn, &explainer});
    const struct sched_job *job = class_lists_speaker(job_table_find(pass->job_table, id));
    Waka__Explanation *explanation = explainer.explanation;
    Waka__Waiting *waiting = explanation->waiting = describe(pass, job, explainer.has_place, arena);
    explanation->never_starts = !explainer.has_place && !job->verdict.allocation;

    explain_account(pass, job, explanation, arena);

    bool lacks_room = waiting->reason == REASON(BOOKED) || waiting->reason == REASON(RESOURCES) ||
                      waiting->reason == REASON(IMPOSSIBLE) || !explainer.has_place;
    if (lacks_room && explainer.tokens_text)
        waiting->text = arena_printf(arena, "%s: %s", waiting->text, explainer.tokens_text);
    if (!lacks_room)
        explanation->n_rejections = 0;
    /* A job that fitted at its turn lost the room to the backfill policy's choice. */
    if (!(lacks_room || waiting->reason == REASON(LIMIT)) || !job->verdict.counted ||
        job->verdict.gave_up ||
        (explanation->starts_now_within_s + 1 == job->demand.walltime_s &&
         pass->config->backfill.policy != BACKFILL_FIRST_FIT))
        explanation->starts_now_within_s = 0;
    return explanation;
}
