/* Choosing victims.
 *
 * The running jobs that the preemptor may stop are sorted from the cheapest to the dearest. A
 * victim is tried out by marking its allocation as yielding, so that placement overlooks it. A
 * binary search finds the shortest prefix of the list that makes room. Then each victim in it, from
 * the dearest down, is spared if the job can still be placed.
 *
 * Example: a job needs the 8 processors of one node. The victims are A (4 on n1), B (4 on n2) and C
 * (4 on n2). The shortest prefix is all three; neither C nor B can be spared, but A can.
 *
 * Jobs that are already on their way out cost nothing and come first, so a pass in the middle of a
 * preemption, on any leader, orders nothing twice. */
#include "sched/pass/preempt.h"

#include "proto/base/compare.h"
#include "sched/model/slurm_ways.h"
#include "sched/pass/decision.h"
#include "sched/pass/effort.h"
#include "sched/pass/order.h"

/* To assess a running job, and sort it among the others. */
enum {
    STEPS_PER_CANDIDATE = 32
};

struct victim {
    struct sched_job *job;
    unsigned yields;
    bool leaving;
    int64_t work_lost;
};

static bool suspends(const struct pass *pass)
{
    return pass->config->preempt_policy == PREEMPT_SUSPEND;
}

struct span preempt_span(const struct pass *pass, const struct sched_job *job)
{
    struct span span = fit_query_at(pass->map, job, pass->now_s).span;
    span.end_s += suspends(pass) ? 0 : pass->config->preempt_grace_s;
    return span;
}

static bool goes_first(const struct pass *pass, const struct sched_job *job,
                       const struct sched_job *other, const struct placement *where)
{
    if (!job->shape->access->owns)
        return false;
    for_each_part (part, where)
        if (sched_job_goes_first_on(pass->map, job, other, part->host))
            return true;
    return false;
}

static bool assess(const struct pass *pass, const struct sched_job *preemptor,
                   struct victim *victim)
{
    struct sched_job *job = victim->job;
    const struct allocation *run = job->run;
    victim->yields = suspends(pass) ? YIELD_PROCS : YIELD_PROCS | YIELD_REST;
    victim->leaving = job->status->stop || job->preempted_in_pass == pass->job_table->pass_count;
    victim->work_lost =
        (pass->now_s - run->span.start_s - job->status->suspended_s) * job->demand.procs;
    if (victim->leaving)
        return !suspends(pass) || !job->status->stop;
    if ((pass->config->preempt_policy == PREEMPT_REQUEUE &&
         job_withstands_requeue(job->demand.spec)) ||
        goes_first(pass, job, preemptor, &run->placement))
        return false;
    order_give_priority(pass, job);
    if (sched_job_outranks(preemptor, job))
        return true;
    victim->yields |= YIELD_TO_OWNER;
    return goes_first(pass, preemptor, job, &run->placement);
}

static int compare_victims(const void *left_victim, const void *right_victim)
{
    const struct victim *left = left_victim;
    const struct victim *right = right_victim;
    return COMPARE(right->leaving, left->leaving)
               ?: COMPARE(left->job->demand.policy->qos_priority, right->job->demand.policy->qos_priority)
                      ?: COMPARE(left->work_lost, right->work_lost)
                             ?: COMPARE(right->job->id, left->job->id);
}

static void consider(const struct pass *pass, const struct sched_job *preemptor,
                     const struct allocation *allocation, GArray *victims)
{
    struct victim victim = {allocation->job};
    pass->map->steps += STEPS_PER_CANDIDATE;
    if (allocation == allocation->job->run && assess(pass, preemptor, &victim))
        g_array_append_val(victims, victim);
}

/* A job elsewhere can free nothing on the nodes `among`, but it can free tokens. */
static GArray *list_victims(const struct pass *pass, const struct sched_job *preemptor,
                            const struct nodeset *among)
{
    GArray *victims = g_array_new(FALSE, FALSE, sizeof(struct victim));
    if (among && !preemptor->shape->tokens.count) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        for_each_member (index, among)
            for_each_allocation_on (on_node, &pass->map->hosts[index])
                if (g_hash_table_add(seen, (void *)on_node->allocation))
                    consider(pass, preemptor, on_node->allocation, victims);
    } else {
        for (GTreeNode *place = g_tree_node_first(pass->map->by_end_time); place;
             place = g_tree_node_next(place))
            consider(pass, preemptor, g_tree_node_value(place), victims);
    }
    g_array_sort(victims, compare_victims);
    return victims;
}

static void let_yield(struct resource_map *map, const struct victim *victim, bool yields)
{
    struct allocation *run = victim->job->run;
    map->yielding += yields - (run->yields != 0);
    run->yields = yields ? victim->yields : 0;
}

static void let_first_yield(struct resource_map *map, const GArray *victims, unsigned count)
{
    for (unsigned i = 0; i < victims->len; i++)
        let_yield(map, &g_array_index(victims, struct victim, i), i < count);
}

/* Whether the placement, given by host, still has its room where `run` is. */
static bool fits_beside(const struct fit_query *query, GHashTable *placement,
                        const struct allocation *run)
{
    for_each_part (held, &run->placement) {
        const struct allocation_part *part = g_hash_table_lookup(placement, held->host);
        if (part && !amount_units(availability_on(query, part->host), part->amount, 1,
                                  query->map->kinds.count))
            return false;
    }
    return true;
}

/* From the dearest down, takes back each victim that the job can be placed without. That costs a
 * placement for each, so past `steps_max` the placement stays as it is, and only the victims that
 * are not in its way are taken back. */
static void spare(const struct fit_query *query, const struct nodeset *among, GArray *victims,
                  int64_t steps_max, struct placement *placement)
{
    g_autoptr(GHashTable) fixed = NULL;
    for (unsigned i = victims->len; i-- > 0;) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);
        if (!fixed && query->map->steps > steps_max) {
            fixed = g_hash_table_new(NULL, NULL);
            for_each_part (part, placement)
                g_hash_table_insert(fixed, part->host, part);
        }
        let_yield(query->map, victim, false);
        if (!(fixed ? fits_beside(query, fixed, victim->job->run)
                    : select_nodes(query, among, placement)))
            let_yield(query->map, victim, true);
    }
    unsigned kept = 0;
    for (unsigned i = 0; i < victims->len; i++)
        if (g_array_index(victims, struct victim, i).job->run->yields)
            g_array_index(victims, struct victim, kept++) =
                g_array_index(victims, struct victim, i);
    g_array_set_size(victims, kept);
}

/* Cuts `victims` to the fewest from its start that make room, and lets those yield. False, and
 * none, if all are too few. */
static bool keep_enough(const struct fit_query *query, const struct nodeset *among, GArray *victims,
                        struct placement *placement)
{
    let_first_yield(query->map, victims, victims->len);
    unsigned needed = victims->len && select_nodes(query, among, placement) ? victims->len : 0;
    for (unsigned too_few = 0; too_few + 1 < needed;) {
        unsigned middle = (too_few + needed) / 2;
        let_first_yield(query->map, victims, middle);
        *(select_nodes(query, among, placement) ? &needed : &too_few) = middle;
    }
    let_first_yield(query->map, victims, needed);
    g_array_set_size(victims, needed);
    return needed > 0;
}

/* Just those that are needed, with the placement in pass->placement; or NULL. A preemption that is
 * under way goes on whatever its owner has spent. */
static GArray *choose_victims(struct pass *pass, struct sched_job *job, const struct nodeset *among)
{
    struct resource_map *map = pass->map;
    int64_t began = map->steps;
    int64_t left = effort_left(pass, job, EFFORT_SEARCH);
    const Waka__Booking *booking = job->status->booking;
    job->verdict.gave_up |= left <= 0;
    if (job->verdict.gave_up && !(among && booking && booking->preempting))
        return NULL;

    struct fit_query query = fit_query_at(map, job, pass->now_s);
    query.span = preempt_span(pass, job);
    g_autoptr(GArray) victims = list_victims(pass, job, among);
    bool enough = keep_enough(&query, among, victims, &pass->placement);
    spare(&query, among, victims, began + left, &pass->placement);
    let_first_yield(map, victims, 0);
    g_assert(map->yielding == 0);
    effort_charge(pass, job, EFFORT_SEARCH, map->steps - began);
    return enough ? g_steal_pointer(&victims) : NULL;
}

struct nodeset *preempt_owned_nodes(const struct pass *pass, const struct sched_job *job)
{
    const struct reservation_access *access = job->shape->access;
    struct nodeset *nodes = NULL;
    for (unsigned i = 0; i < access->admitting->len; i++) {
        struct indexed_reservation *reservation = access->admitting->pdata[i];
        if (!indexed_is_owned_by(pass->map, reservation, access))
            continue;
        nodes = nodes ?: nodeset_new(pass->map->node_count);
        /* The owner of licences may use them on any node. */
        nodeset_join(nodes, reservation->held_kinds ? reservation->nodes : pass->map->all);
    }
    return nodes;
}

/* An owner that is placed outside its reservation has no protection there. A victim that outranks
 * it by QOS would preempt it in turn, and so on for ever. */
static bool would_be_preempted_back(const struct pass *pass, const struct sched_job *job,
                                    const GArray *victims)
{
    for (unsigned i = 0; i < victims->len; i++) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);
        if (victim->yields & YIELD_TO_OWNER && sched_job_outranks(victim->job, job) &&
            !goes_first(pass, job, victim->job, &pass->placement))
            return true;
    }
    return false;
}

/* As choose_victims(), but within what the job owns if it would not be safe elsewhere. */
static GArray *choose_safe_victims(struct pass *pass, struct sched_job *job,
                                   const struct nodeset *among)
{
    g_autoptr(GArray) victims = choose_victims(pass, job, among);
    if (!victims || !would_be_preempted_back(pass, job, victims))
        return g_steal_pointer(&victims);
    g_autofree struct nodeset *owned = preempt_owned_nodes(pass, job);
    g_assert(owned);
    if (among)
        nodeset_keep(owned, among);
    g_autoptr(GArray) inside = choose_victims(pass, job, owned);
    return inside && !would_be_preempted_back(pass, job, inside) ? g_steal_pointer(&inside) : NULL;
}

bool preempt_is_possible(struct pass *pass, struct sched_job *job, const struct nodeset *among)
{
    g_autoptr(GArray) victims = choose_safe_victims(pass, job, among);
    return victims != NULL;
}

bool preempt_for(struct pass *pass, struct sched_job *job, const struct nodeset *among)
{
    struct failure_cache *failures = &job->shape->family->no_preemption;
    if (failure_cache_covers(failures, pass->map->epoch, sched_job_extent(job)))
        return false;
    g_autoptr(GArray) victims = choose_safe_victims(pass, job, among);
    if (!victims) {
        if (!among && !job->verdict.gave_up)
            failure_cache_add(pass->map->arena, failures, pass->map->epoch, sched_job_extent(job));
        return false;
    }
    for (unsigned i = 0; i < victims->len; i++) {
        const struct victim *victim = &g_array_index(victims, struct victim, i);
        struct preemption preemption = {job, victim->job};
        victim->job->preempted_in_pass = pass->job_table->pass_count;
        if (!victim->leaving)
            g_array_append_val(pass->preemptions, preemption);
    }
    /* A victim may give up more than is taken. */
    pass->map->epoch++;
    if (suspends(pass) || victims->len == 0) {
        decision_start(pass, job);
    } else {
        decision_hold_place(pass, job, ALLOCATION_PREEMPTING, preempt_span(pass, job));
        job->verdict.reason = REASON(PREEMPTING);
    }
    return true;
}
