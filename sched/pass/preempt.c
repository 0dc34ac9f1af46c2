/* Choosing victims. Those already on their way out cost nothing and are counted first, so a pass
 * that comes in the middle of a preemption, on any leader, orders nothing twice. */
#include "proto/base/compare.h"
#include "sched/pass/effort.h"

/* To assess a running job, and sort it among the others. */
enum {
    STEPS_PER_CANDIDATE = 32
};

struct victim {
    struct sched_job *sched_job;
    unsigned yields;
    bool leaving;
    int64_t work_lost;
};

static bool suspends(const struct pass *pass)
{
    return pass->config->preempt_policy == PREEMPT_SUSPEND;
}

struct span preemptor_span(const struct pass *pass, const struct sched_job *sched_job)
{
    struct span span = ask_from(pass->site, sched_job, pass->now_s).span;
    span.end_s += suspends(pass) ? 0 : pass->config->preempt_grace_s;
    return span;
}

static bool goes_first(const struct pass *pass, const struct sched_job *sched_job,
                       const struct sched_job *other, const struct allocation *where)
{
    for (unsigned i = 0; sched_job->shape->access->owns && i < where->part_count; i++)
        if (goes_first_on(pass->site, sched_job, other, where->parts[i].host))
            return true;
    return false;
}

static bool assess(const struct pass *pass, const struct sched_job *preemptor,
                   struct victim *victim)
{
    struct sched_job *sched_job = victim->sched_job;
    const struct allocation *run = sched_job->run;
    victim->yields = suspends(pass) ? YIELD_PROCS : YIELD_PROCS | YIELD_REST;
    victim->leaving =
        sched_job->status->stop || sched_job->preempted_in_pass == pass->job_table->pass_count;
    victim->work_lost =
        (pass->now_s - run->span.start_s - sched_job->status->suspended_s) * sched_job->claim.procs;
    if (victim->leaving)
        return !suspends(pass) || !sched_job->status->stop;
    if ((pass->config->preempt_policy == PREEMPT_REQUEUE &&
         sched_job->claim.spec->not_rerunnable) ||
        goes_first(pass, sched_job, preemptor, run))
        return false;
    rank_sched_job(pass, sched_job);
    if (outranks_by_qos(preemptor, sched_job))
        return true;
    victim->yields |= YIELD_TO_OWNER;
    return goes_first(pass, preemptor, sched_job, run);
}

static int compare_victims(const void *left_victim, const void *right_victim)
{
    const struct victim *left = left_victim;
    const struct victim *right = right_victim;
    return COMPARE(right->leaving, left->leaving)
               ?: COMPARE(left->sched_job->claim.standing->qos_priority, right->sched_job->claim.standing->qos_priority)
                      ?: COMPARE(left->work_lost, right->work_lost)
                             ?: COMPARE(right->sched_job->id, left->sched_job->id);
}

static void consider(const struct pass *pass, const struct sched_job *preemptor,
                     const struct allocation *allocation, GArray *victims)
{
    struct victim victim = {allocation->sched_job};
    pass->site->steps += STEPS_PER_CANDIDATE;
    if (allocation == allocation->sched_job->run && assess(pass, preemptor, &victim))
        g_array_append_val(victims, victim);
}

/* A job elsewhere can free nothing on the nodes `among`, but it can free tokens. */
static GArray *list_victims(const struct pass *pass, const struct sched_job *preemptor,
                            const struct nodeset *among)
{
    GArray *victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
    if (among && !preemptor->shape->token_count) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        for_each_member (index, among)
            for_each_allocation_on (on_node, &pass->site->hosts[index])
                if (g_hash_table_add(seen, (void *)on_node->allocation))
                    consider(pass, preemptor, on_node->allocation, victims);
    } else {
        for (GTreeNode *place = g_tree_node_first(pass->site->by_end_time); place;
             place = g_tree_node_next(place))
            consider(pass, preemptor, g_tree_node_value(place), victims);
    }
    g_array_sort(victims, compare_victims);
    return victims;
}

static void let_yield(struct resource_map *site, const struct victim *victim, bool yields)
{
    struct allocation *run = victim->sched_job->run;
    site->yielding += yields - (run->yields != 0);
    run->yields = yields ? victim->yields : 0;
}

static void let_first_yield(struct resource_map *site, const GArray *victims, unsigned count)
{
    for (unsigned i = 0; i < victims->len; i++)
        let_yield(site, &g_array_index(victims, struct victim, i), i < count);
}

/* Whether the placement, given by host, still has its room where `run` is. */
static bool fits_beside(const struct fit_query *query, GHashTable *placement,
                        const struct allocation *run)
{
    for (unsigned i = 0; i < run->part_count; i++) {
        const struct allocation_part *part = g_hash_table_lookup(placement, run->parts[i].host);
        if (!part)
            continue;
        struct amount room;
        room_on(query, part->host, &room);
        if (!amount_units(&room, &part->amount, 1, query->site->kinds))
            return false;
    }
    return true;
}

static GHashTable *parts_by_host(GArray *parts)
{
    GHashTable *table = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < parts->len; i++)
        g_hash_table_insert(table, g_array_index(parts, struct allocation_part, i).host,
                            &g_array_index(parts, struct allocation_part, i));
    return table;
}

/* From the dearest down, takes back each victim that the job can be placed without. That costs a
 * placement for each, so past `steps_max` the placement stays as it is, and only the victims that
 * are not in its way are taken back. */
static void spare(const struct fit_query *query, const struct nodeset *among, GArray *victims,
                  int64_t steps_max, GArray *parts)
{
    g_autoptr(GHashTable) fixed = NULL;
    for (unsigned i = victims->len; i-- > 0;) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);
        if (!fixed && query->site->steps > steps_max)
            fixed = parts_by_host(parts);
        let_yield(query->site, victim, false);
        if (!(fixed ? fits_beside(query, fixed, victim->sched_job->run)
                    : place(query, among, parts)))
            let_yield(query->site, victim, true);
    }
    unsigned kept = 0;
    for (unsigned i = 0; i < victims->len; i++)
        if (g_array_index(victims, struct victim, i).sched_job->run->yields)
            g_array_index(victims, struct victim, kept++) =
                g_array_index(victims, struct victim, i);
    g_array_set_size(victims, kept);
}

/* Cuts `victims` to the fewest from its start that make room, and lets those yield. False, and
 * none, if all are too few. */
static bool keep_enough(const struct fit_query *query, const struct nodeset *among, GArray *victims,
                        GArray *parts)
{
    let_first_yield(query->site, victims, victims->len);
    unsigned needed = victims->len && place(query, among, parts) ? victims->len : 0;
    for (unsigned too_few = 0; too_few + 1 < needed;) {
        unsigned middle = (too_few + needed) / 2;
        let_first_yield(query->site, victims, middle);
        *(place(query, among, parts) ? &needed : &too_few) = middle;
    }
    let_first_yield(query->site, victims, needed);
    g_array_set_size(victims, needed);
    return needed > 0;
}

/* Just those that are needed, with the placement in pass->parts; or NULL. A preemption that is
 * under way goes on whatever its owner has spent. */
static GArray *choose_victims(struct pass *pass, struct sched_job *sched_job,
                              const struct nodeset *among)
{
    struct resource_map *site = pass->site;
    int64_t began = site->steps;
    int64_t left = effort_left(pass, sched_job, EFFORT_SEARCH);
    const Waka__Booking *booking = sched_job->status->booking;
    sched_job->verdict.gave_up |= left <= 0;
    if (sched_job->verdict.gave_up && !(among && booking && booking->preempting))
        return NULL;

    struct fit_query query = ask_from(site, sched_job, pass->now_s);
    query.span = preemptor_span(pass, sched_job);
    g_autoptr(GArray) victims = list_victims(pass, sched_job, among);
    bool enough = keep_enough(&query, among, victims, pass->parts);
    spare(&query, among, victims, began + left, pass->parts);
    let_first_yield(site, victims, 0);
    effort_charge(pass, sched_job, EFFORT_SEARCH, site->steps - began);
    return enough ? g_steal_pointer(&victims) : NULL;
}

bool could_preempt(struct pass *pass, struct sched_job *sched_job, const struct nodeset *among)
{
    g_autoptr(GArray) victims = choose_victims(pass, sched_job, among);
    return victims != NULL;
}

bool preempt(struct pass *pass, struct sched_job *sched_job, const struct nodeset *among)
{
    struct failure_cache *failures = &sched_job->shape->family->no_preemption;
    if (failures_cover(failures, pass->site->epoch, sched_job_demand(sched_job)))
        return false;
    g_autoptr(GArray) victims = choose_victims(pass, sched_job, among);
    if (!victims) {
        if (!among && !sched_job->verdict.gave_up)
            failures_add(failures, pass->site->epoch, sched_job_demand(sched_job));
        return false;
    }
    for (unsigned i = 0; i < victims->len; i++) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);
        struct preemption preemption = {sched_job, victim->sched_job};
        victim->sched_job->preempted_in_pass = pass->job_table->pass_count;
        if (!victim->leaving)
            g_array_append_val(pass->preemptions, preemption);
    }
    /* A victim may give up more than is taken. */
    pass->site->epoch++;
    if (suspends(pass) || victims->len == 0) {
        start_job(pass, sched_job);
    } else {
        hold_place(pass, sched_job, ALLOCATION_PREEMPTING, preemptor_span(pass, sched_job));
        sched_job->verdict.reason = REASON(PREEMPTING);
    }
    return true;
}
