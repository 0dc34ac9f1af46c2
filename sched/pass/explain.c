#include "sched/pass/explain.h"

#include <inttypes.h>

#include "proto/job_id.h"
#include "sched/model/job.h"
#include "sched/pass/effort.h"
#include "sched/text/dates.h"

/* Verdicts */

static char *kept(struct arena *arena, char *text)
{
    return arena_keep(arena, text, g_free);
}

static char *impossibility_text(const struct sched_job *sched_job, struct arena *arena)
{
    if (sched_job->shape->lacking)
        return arena_printf(arena, "it asks for %s", sched_job->shape->lacking);
    if (*sched_job->claim.spec->reservation)
        return arena_printf(arena, "it will never fit inside reservation %s as that stands",
                            sched_job->claim.spec->reservation);
    return "what is in service and open to it could never run it";
}

/* A job that leaves the booked hosts just as the booking begins, or NULL. */
static const struct sched_job *predecessor_of(const struct resource_map *site,
                                              const struct allocation *booking)
{
    for (unsigned i = 0; i < booking->part_count; i++) {
        const GArray *allocations = booking->parts[i].host->allocations;
        for (unsigned j = 0; j < allocations->len; j++) {
            const struct allocation *allocation =
                g_array_index(allocations, struct allocation_on_node, j).allocation;
            if (allocation->kind != ALLOCATION_CANCELLED &&
                allocation->sched_job != booking->sched_job &&
                allocation_end_s(site, allocation) == booking->span.start_s)
                return allocation->sched_job;
        }
    }
    return NULL;
}

static char *booked_text(const struct resource_map *site, const struct allocation *booking,
                         struct arena *arena)
{
    const struct sched_job *predecessor = predecessor_of(site, booking);
    return arena_printf(arena, "waits for resources, with a priority reservation%s%s",
                        predecessor ? " that follows job " : "",
                        predecessor ? job_label(predecessor->id).text : "");
}

static char *reason_text(const struct pass *pass, const struct sched_job *sched_job,
                         struct arena *arena)
{
    const struct verdict *verdict = &sched_job->verdict;
    const Waka__JobStatus *status = sched_job->status;
    switch (verdict->reason) {
    case REASON(HOLD):
        return kept(arena, job_held_reason(status));
    case REASON(DEFERRED):
        return arena_printf(
            arena, "deferred until %s: %s",
            kept(arena, date_format(status->deferred_until_s, pass->site->moment.zone)),
            status->note);
    case REASON(NEGATIVE_PRIORITY):
        return "its priority is negative, and REJECTNEGPRIOJOBS is set";
    case REASON(LIMIT):
        return kept(arena, limit_obstacle_text(&verdict->limit));
    case REASON(IMPOSSIBLE):
        return impossibility_text(sched_job, arena);
    case REASON(BOOKED):
        return booked_text(pass->site, verdict->allocation, arena);
    case REASON(RESOURCES):
        if (verdict->gave_up)
            return arena_printf(arena,
                                "waits for resources, with no priority reservation: placing the "
                                "jobs of %s takes more work than one user may have of a pass",
                                sched_job->claim.spec->user);
        return verdict->blocker ? arena_printf(arena, "waits for resources, behind job %s",
                                               job_label(verdict->blocker->id).text)
                                : "waits for resources";
    case REASON(NO_BACKFILL):
        return arena_printf(arena, "may not overtake job %s, because of %s",
                            job_label(verdict->blocker->id).text,
                            pass->config->backfill.policy == BACKFILL_NONE ? "BACKFILLPOLICY NONE"
                            : sched_job->flags & FLAG_NO_BACKFILL          ? "the flag NOBF"
                                                                           : "BACKFILLDEPTH");
    case REASON(PREEMPTING):
        return "waits for the jobs that it preempts to exit";
    case REASON(PAUSED):
        return pass->site->model->cluster->recovery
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
                     (waiting->reason == REASON(LIMIT) && reason != REASON(LIMIT));
    waiting->text = says_more ? arena_printf(arena, "%s; besides, %s", text, waiting->text) : text;
    waiting->reason = is_set_aside ? waiting->reason : reason;
    waiting->expected_start_s = 0;
}

/* `has_place` is false if nothing in service could ever run the job. */
static Waka__Waiting *describe(const struct pass *pass, const struct sched_job *sched_job,
                               bool has_place, struct arena *arena)
{
    Waka__Waiting *waiting = arena_message(arena, waka__waiting);
    waiting->job = sched_job->id;
    waiting->priority = sched_job->priority;
    waiting->rank = sched_job->verdict.rank;
    waiting->reason = sched_job->verdict.reason;
    waiting->text = reason_text(pass, sched_job, arena);
    waiting->expected_start_s =
        waiting->reason == REASON(PAUSED) ? 0 : sched_job->verdict.expected_s;

    struct limit_obstacle limit;
    if (sched_job->verdict.allocation || waiting->reason == REASON(IMPOSSIBLE))
        return waiting;
    if (sched_job->claim.standing->limited && !limits_ever_allow(&sched_job->claim, &limit))
        put_first(waiting, REASON(LIMIT), kept(arena, limit_obstacle_text(&limit)), arena);
    if (!has_place)
        put_first(waiting, REASON(IMPOSSIBLE), impossibility_text(sched_job, arena), arena);
    return waiting;
}

Waka__Waiting *describe_waiting(const struct pass *pass, const struct sched_job *sched_job,
                                struct arena *arena)
{
    return describe(pass, sched_job, could_ever_run(pass->site, sched_job), arena);
}

/* Obstacles */

/* In the order in which a node is tested. */
enum obstacle {
    OBSTACLE_HOST = MISMATCH_HOST,
    OBSTACLE_CLASS = MISMATCH_CLASS,
    OBSTACLE_FEATURE = MISMATCH_FEATURE,
    OBSTACLE_PARTITION,
    OBSTACLE_SIZE,
    OBSTACLE_SERVICE,
    OBSTACLE_RESERVATION,
    OBSTACLE_BUSY,
    OBSTACLE_SHARING,
    OBSTACLE_BOOKING,
    OBSTACLE_QUOTA,
    OBSTACLE_NONE,
};

static bool has_room(struct fit_query query, unsigned ignored_sets, const struct sched_node *host,
                     const struct amount *unit)
{
    struct amount room;
    query.ignored_sets = ignored_sets;
    room_on(&query, host, &room);
    return amount_units(&room, unit, 1, query.site->kinds);
}

/* Asks the pass's own question again, heeding one more kind of thing each time. */
static enum obstacle obstacle_in_time(const struct fit_query *query, const struct sched_node *host,
                                      const struct amount *unit)
{
    unsigned lenient = IGNORE_BOOKINGS | IGNORE_SHARING_RULES;
    if (!amount_units(&host->capacity, unit, 1, query->site->kinds))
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

static enum obstacle obstacle_to_chunk(const struct fit_query *query, const struct chunk *chunk,
                                       const struct sched_node *host)
{
    const struct job_demand *claim = &query->sched_job->claim;
    const struct shape *shape = query->sched_job->shape;
    if (!nodeset_has(chunk->pool->nodes, host->index)) {
        enum mismatch mismatch = chunk_mismatch(chunk->asked, claim->standing->class->hosts, host);
        if (mismatch)
            return (enum obstacle)mismatch;
        if (!is_in_partition(shape, host))
            return OBSTACLE_PARTITION;
        return nodeset_has(shape->access->open, host->index) ? OBSTACLE_SIZE : OBSTACLE_RESERVATION;
    }
    if (!site_is_up(query->site, host))
        return OBSTACLE_SERVICE;
    enum obstacle obstacle = obstacle_in_time(query, host, &chunk->unit);
    if (obstacle != OBSTACLE_NONE || !claim->standing->bound_to_hosts)
        return obstacle;
    limits_trial_begin(claim, query->span.start_s);
    return limits_trial_take(claim, host->node, chunk->asked->unit, 1, NULL) ? OBSTACLE_NONE
                                                                             : OBSTACLE_QUOTA;
}

static char *reservation_text(const struct fit_query *query, const struct sched_node *host)
{
    for (unsigned i = 0; host->holdings && i < host->holdings->len; i++) {
        struct indexed_reservation *reservation =
            g_array_index(host->holdings, struct reserved_part, i).reservation;
        struct span occurrence =
            reservation_occurrence(query->site, reservation, query->span.start_s);
        for (int turn = 0; turn < 2; turn++) {
            if (!indexed_reservation_admits(reservation, query->sched_job->shape->access,
                                            occurrence, query->span))
                return g_strdup_printf("kept by reservation %s", reservation->record->id);
            occurrence = reservation_occurrence(query->site, reservation, occurrence.end_s);
        }
    }
    return g_strdup("outside the reservation that the job must run in");
}

static char *booking_text(const struct fit_query *query, const struct sched_node *host)
{
    const struct allocation *first = NULL;
    for (unsigned i = 0; i < host->allocations->len; i++) {
        const struct allocation *allocation =
            g_array_index(host->allocations, struct allocation_on_node, i).allocation;
        if (allocation->kind != ALLOCATION_RUNNING && allocation->kind != ALLOCATION_CANCELLED &&
            allocation->sched_job != query->sched_job &&
            (!first || allocation->span.start_s < first->span.start_s))
            first = allocation;
    }
    return g_strdup_printf("kept for job %s",
                           first ? job_label(first->sched_job->id).text : "ahead");
}

static char *quota_text(const struct fit_query *query, const struct sched_node *host)
{
    struct limit_obstacle why = {0};
    limits_trial_begin(&query->sched_job->claim, query->span.start_s);
    const Waka__Resources *unit = query->sched_job->shape->chunks->asked->unit;
    if (limits_trial_take(&query->sched_job->claim, host->node, unit, 1, &why))
        return g_strdup("over a quota");
    return limit_obstacle_text(&why);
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
        [OBSTACLE_PARTITION] = "in a partition that it may not use",
        [OBSTACLE_SIZE] = "of the wrong size",
        [OBSTACLE_SERVICE] = "down or offline",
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

struct inquiry {
    struct arena *arena;
    Waka__Explanation *explanation;
    char *tokens_text;
    bool has_place;
};

static void count_rejection(struct inquiry *inquiry, const char *why)
{
    Waka__Explanation *explanation = inquiry->explanation;
    for (size_t i = 0; i < explanation->n_rejections; i++) {
        if (g_str_equal(explanation->rejections[i]->why, why) || i == REJECTIONS_MAX) {
            explanation->rejections[i]->nodes++;
            return;
        }
    }
    Waka__Explanation__Rejection *rejection =
        arena_message(inquiry->arena, waka__explanation__rejection);
    rejection->why = arena_printf(inquiry->arena, "%s",
                                  explanation->n_rejections < REJECTIONS_MAX ? why : "other");
    rejection->nodes = 1;
    arena_append(inquiry->arena, explanation, rejections, rejection);
}

/* Of the chunk that gets furthest. Those that could use the node are tried first. */
static enum obstacle obstacle_to_job(const struct fit_query *query, const struct sched_node *host)
{
    const struct shape *shape = query->sched_job->shape;
    bool is_usable = nodeset_has(shape->pool->nodes, host->index);
    enum obstacle furthest = OBSTACLE_HOST;
    for (unsigned i = 0, tried = 0;
         i < shape->chunk_count && tried < CHUNKS_TRIED_MAX && furthest != OBSTACLE_NONE; i++) {
        if (is_usable && !nodeset_has(shape->chunks[i].pool->nodes, host->index))
            continue;
        enum obstacle obstacle = obstacle_to_chunk(query, &shape->chunks[i], host);
        furthest = MAX(furthest, obstacle);
        tried++;
    }
    return furthest;
}

static void count_nodes(struct inquiry *inquiry, const struct fit_query *query)
{
    for (unsigned i = 0; i < query->site->node_count; i++) {
        const struct sched_node *host = &query->site->hosts[i];
        g_autofree char *why = obstacle_text(query, host, obstacle_to_job(query, host));
        count_rejection(inquiry, why);
    }
}

static char *missing_tokens_text(const struct fit_query *query, struct arena *arena)
{
    const struct allocation_part *missing = missing_tokens(query);
    if (!missing)
        return NULL;
    const struct sched_node *pool = missing->host;
    struct amount room;
    room_on(query, pool, &room);
    enum obstacle obstacle = obstacle_in_time(query, pool, &missing->amount);
    g_autofree char *why =
        obstacle == OBSTACLE_SIZE ? g_strdup("not declared") : obstacle_text(query, pool, obstacle);
    return arena_printf(arena, "it needs %d of %s and can have %d; the rest are %s",
                        missing->amount.of[KIND_PROCS], pool->name, room.of[KIND_PROCS], why);
}

static int64_t longest_start_now_s(struct fit_query query)
{
    g_autoptr(GArray) parts = parts_new();
    struct job_demand claim = query.sched_job->claim;
    int64_t fits_s = 0;
    for (int64_t too_long_s = claim.walltime_s; fits_s + 1 < too_long_s;) {
        claim.walltime_s = (fits_s + too_long_s) / 2;
        query.span.end_s = query.span.start_s + claim.walltime_s;
        bool allowed =
            !claim.standing->limited || limits_allow(&claim, query.span.start_s, LIMIT_SOFT, NULL);
        *(allowed && place(&query, NULL, parts) ? &fits_s : &too_long_s) = claim.walltime_s;
    }
    return fits_s;
}

/* A pass searches only for the jobs that it books. True also if the search gives up. */
static bool has_place_ever(struct resource_map *site, const struct sched_job *sched_job)
{
    g_autoptr(GArray) parts = parts_new();
    site->steps_max = site->steps + effort_allowance(site);
    return could_ever_run(site, sched_job) &&
           (place_earliest_unlimited(site, sched_job, parts) < NEVER_S ||
            site_is_out_of_steps(site));
}

static void watch_turn(void *data, struct resource_map *site, const struct sched_job *sched_job)
{
    struct inquiry *inquiry = data;
    struct fit_query query = ask_from(site, sched_job, site->moment.now_s);
    inquiry->explanation = arena_message(inquiry->arena, waka__explanation);
    count_nodes(inquiry, &query);
    inquiry->tokens_text = missing_tokens_text(&query, inquiry->arena);
    inquiry->has_place = has_place_ever(site, sched_job);
    site->steps_max = site->steps + effort_allowance(site);
    int64_t longest_s = longest_start_now_s(query);
    inquiry->explanation->starts_now_within_s = site_is_out_of_steps(site) ? 0 : longest_s;
    site->steps_max = STEPS_UNLIMITED;
}

Waka__Explanation *explain_job(struct planner *planner, struct moment moment, uint64_t id,
                               struct arena *arena)
{
    struct inquiry inquiry = {arena};
    const struct pass *pass =
        planner_look(planner, moment, &(struct watcher){id, watch_turn, &inquiry});
    const struct sched_job *sched_job = job_table_find(pass->job_table, id);
    Waka__Explanation *explanation = inquiry.explanation;
    Waka__Waiting *waiting = explanation->waiting =
        describe(pass, sched_job, inquiry.has_place, arena);
    explanation->never_starts = !inquiry.has_place && !sched_job->verdict.allocation;

    bool lacks_room = waiting->reason == REASON(BOOKED) || waiting->reason == REASON(RESOURCES) ||
                      waiting->reason == REASON(IMPOSSIBLE) || !inquiry.has_place;
    if (lacks_room && inquiry.tokens_text)
        waiting->text = arena_printf(arena, "%s: %s", waiting->text, inquiry.tokens_text);
    if (!lacks_room)
        explanation->n_rejections = 0;
    /* A job that fitted at its turn lost the room to the backfill policy's choice. */
    if (!(lacks_room || waiting->reason == REASON(LIMIT)) || !sched_job->verdict.counted ||
        sched_job->verdict.gave_up ||
        (explanation->starts_now_within_s + 1 == sched_job->claim.walltime_s &&
         pass->config->backfill.policy != BACKFILL_FIRST_FIT))
        explanation->starts_now_within_s = 0;
    return explanation;
}
