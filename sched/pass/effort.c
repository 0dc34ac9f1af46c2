#include "sched/pass/effort.h"

#include "sched/pass/readiness.h"
#include "sched/place/earliest_start.h"

/* A step takes a few nanoseconds. */
enum {
    ALLOWANCE_STEPS = 4000000,
    ALLOWANCE_STEPS_PER_NODE = 8000,
    CHEAP_TRY_STEPS = 1000,
};

int64_t effort_allowance(const struct resource_map *map)
{
    return ALLOWANCE_STEPS + (int64_t)ALLOWANCE_STEPS_PER_NODE * map->node_count;
}

int64_t effort_left(const struct pass *pass, const struct sched_job *job, enum effort effort)
{
    const int64_t *spent = g_hash_table_lookup(pass->spent_by_user, job->demand.policy->user);
    return effort_allowance(pass->map) - (spent ? spent[effort] : 0);
}

void effort_charge(struct pass *pass, const struct sched_job *job, enum effort effort,
                   int64_t steps)
{
    if (steps <= 0)
        return;
    const char *user = job->demand.policy->user;
    int64_t *spent = g_hash_table_lookup(pass->spent_by_user, user);
    if (!spent) {
        spent = g_new0(int64_t, EFFORTS);
        g_hash_table_insert(pass->spent_by_user, (char *)user, spent);
    }
    spent[effort] += steps;
}

/* While any allowance is left a try goes to its end, so no job is too costly ever to start. */
static bool try_to_start(struct pass *pass, struct sched_job *job, const struct nodeset *among)
{
    struct resource_map *map = pass->map;
    int64_t cheap_until = map->steps + CHEAP_TRY_STEPS;
    if (effort_left(pass, job, EFFORT_START) <= 0)
        map->steps_max = cheap_until;
    struct fit_query query = fit_query_at(map, job, pass->now_s);
    bool placed = select_nodes(&query, among, &pass->placement);
    if (placed) {
        readiness_improve(pass, &query, among);
    } else {
        job->verdict.gave_up |= map_is_out_of_steps(map);
        effort_charge(pass, job, EFFORT_START, map->steps - cheap_until);
    }
    map->steps_max = STEPS_UNLIMITED;
    return placed;
}

bool effort_fits_now(struct pass *pass, struct sched_job *job, const struct nodeset *among)
{
    struct resource_map *map = pass->map;
    struct failure_cache *failures = &job->shape->family->no_start;
    if (job->demand.procs > map->free_procs)
        return false;
    if (!failure_cache_covers(failures, map->epoch, sched_job_extent(job))) {
        if (try_to_start(pass, job, among))
            return true;
        if (!among && !job->verdict.gave_up)
            failure_cache_add(map->arena, failures, map->epoch, sched_job_extent(job));
    }
    job->verdict.cut_short |= select_was_cut_short(map, job);
    return false;
}

/* The search raises the map's limit by what it must touch. That is free only if it finds a start,
 * because the depth bounds the number of bookings but nothing bounds the number of failures. */
int64_t effort_search_future(struct pass *pass, struct sched_job *job, const struct nodeset *among)
{
    struct resource_map *map = pass->map;
    int64_t left = effort_left(pass, job, EFFORT_SEARCH);
    job->verdict.gave_up |= left <= 0;
    if (job->verdict.gave_up)
        return NEVER_S;
    int64_t began = map->steps;
    map->steps_max = began + left;
    int64_t start_s =
        earliest_start(map, job, among, job->demand.policy->limited, &pass->placement);
    int64_t free = start_s < NEVER_S ? map->steps_max - (began + left) : 0;
    job->verdict.gave_up = start_s >= NEVER_S && map_is_out_of_steps(map);
    effort_charge(pass, job, EFFORT_SEARCH, map->steps - began - free);
    map->steps_max = STEPS_UNLIMITED;
    return start_s;
}
