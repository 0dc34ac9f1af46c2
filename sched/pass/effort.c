#include "sched/pass/effort.h"

/* A step takes a few nanoseconds. */
enum {
    ALLOWANCE_STEPS = 4000000,
    ALLOWANCE_STEPS_PER_NODE = 8000,
    CHEAP_TRY_STEPS = 1000,
};

int64_t effort_allowance(const struct resource_map *site)
{
    return ALLOWANCE_STEPS + (int64_t)ALLOWANCE_STEPS_PER_NODE * site->node_count;
}

int64_t effort_left(const struct pass *pass, const struct sched_job *sched_job, enum effort effort)
{
    const int64_t *spent =
        g_hash_table_lookup(pass->spent_by_user, sched_job->claim.standing->user);
    return effort_allowance(pass->site) - (spent ? spent[effort] : 0);
}

void effort_charge(struct pass *pass, const struct sched_job *sched_job, enum effort effort,
                   int64_t steps)
{
    if (steps <= 0)
        return;
    const char *user = sched_job->claim.standing->user;
    int64_t *spent = g_hash_table_lookup(pass->spent_by_user, user);
    if (!spent) {
        spent = g_new0(int64_t, EFFORTS);
        g_hash_table_insert(pass->spent_by_user, (char *)user, spent);
    }
    spent[effort] += steps;
}

/* While any allowance is left a try goes to its end, so no job is too costly ever to start. */
bool try_to_start(struct pass *pass, struct sched_job *sched_job, const struct nodeset *among)
{
    struct resource_map *site = pass->site;
    int64_t cheap_until = site->steps + CHEAP_TRY_STEPS;
    if (effort_left(pass, sched_job, EFFORT_START) <= 0)
        site->steps_max = cheap_until;
    struct fit_query query = ask_from(site, sched_job, pass->now_s);
    bool placed = place(&query, among, pass->parts);
    if (!placed) {
        sched_job->verdict.gave_up |= site_is_out_of_steps(site);
        effort_charge(pass, sched_job, EFFORT_START, site->steps - cheap_until);
    }
    site->steps_max = STEPS_UNLIMITED;
    return placed;
}

/* The search raises the site's limit by what it must touch. That is free only if it finds a start,
 * because the depth bounds the number of bookings but nothing bounds the number of failures. */
int64_t search_future(struct pass *pass, struct sched_job *sched_job, const struct nodeset *among)
{
    struct resource_map *site = pass->site;
    int64_t left = effort_left(pass, sched_job, EFFORT_SEARCH);
    sched_job->verdict.gave_up |= left <= 0;
    if (sched_job->verdict.gave_up)
        return NEVER_S;
    int64_t began = site->steps;
    site->steps_max = began + left;
    int64_t start_s = place_earliest(site, sched_job, among, pass->parts);
    int64_t free = start_s < NEVER_S ? site->steps_max - (began + left) : 0;
    sched_job->verdict.gave_up = start_s >= NEVER_S && site_is_out_of_steps(site);
    effort_charge(pass, sched_job, EFFORT_SEARCH, site->steps - began - free);
    site->steps_max = STEPS_UNLIMITED;
    return start_s;
}
