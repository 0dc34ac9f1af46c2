#include "sched/pass/plan.h"

#include "proto/message.h"
#include "sched/pass/class_lists.h"
#include "sched/pass/fingerprint.h"

#define ACTION(kind) WAKA__ACTION__KIND__KIND_##kind

static Waka__Action *new_action(const struct sched_job *job, Waka__Action__Kind kind,
                                struct arena *arena)
{
    Waka__Action *action = arena_message(arena, waka__action);
    action->kind = kind;
    action->job = job->id;
    action->attempt = job->status->attempt;
    if (job->is_other_class)
        action->queue = job->demand.spec->queue;
    return action;
}

Waka__Action *plan_start_action(const struct resource_map *map, const struct allocation *allocation,
                                struct arena *arena)
{
    const struct sched_job *job = allocation->job;
    g_assert(allocation->kind == ALLOCATION_RUNNING && allocation != job->run);
    if (!sched_job_is_queued(job))
        return new_action(job, ACTION(RESUME), arena);
    Waka__Action *action = new_action(job, ACTION(START), arena);
    action->n_shares = placement_to_shares(map, &allocation->placement, arena, &action->shares);
    action->fingerprint =
        fingerprint_of_action(map->model, job->demand.spec, action->shares, action->n_shares);
    action->latest_s =
        allocation->span.start_s + access_slack_s(map, job->shape->access, allocation->span);
    return action;
}

/* Whether it has anybody to preempt. */
static bool add_victims(const struct pass *pass, Waka__Action *action, struct arena *arena)
{
    for (unsigned i = 0; i < pass->preemptions->len; i++) {
        const struct preemption *preemption =
            &g_array_index(pass->preemptions, struct preemption, i);
        if (preemption->preemptor->id != action->job)
            continue;
        Waka__Action__Victim *victim = arena_add(arena, action, victims);
        victim->job = preemption->victim->id;
        victim->attempt = preemption->victim->status->attempt;
    }
    return action->n_victims > 0;
}

/* A booking can have thousands of shares and seldom changes, so they are compared before any is
 * built. Not for a job with tokens, whose pools all make one share. */
static bool has_same_nodes(const Waka__Booking *stored, const struct allocation *allocation,
                           const struct resource_map *map)
{
    if (stored->n_shares != allocation->placement.count)
        return false;
    g_autofree int32_t *amount = g_new(int32_t, map->kinds.count);
    Waka__Share *const *share = stored->shares;
    for_each_part (part, &allocation->placement) {
        if (!g_str_equal((*share)->node, part->host->name) ||
            !kinds_pack(&map->kinds, (*share++)->resources, amount) ||
            !amount_equal(amount, part->amount, map->kinds.count))
            return false;
    }
    return true;
}

/* NULL if the stored booking is still right. */
static Waka__Action *action_to_book(const struct pass *pass, const struct sched_job *job,
                                    struct arena *arena)
{
    const Waka__Booking *stored = job->status->booking;
    bool preempting = job->verdict.reason == REASON(PREEMPTING);
    if (preempting && !pass_may_start_jobs(pass->map->model))
        return NULL;
    if (!preempting && job->verdict.reason != REASON(BOOKED))
        return stored && job->verdict.reason != REASON(NONE) ? new_action(job, ACTION(BOOK), arena)
                                                             : NULL;

    const struct allocation *allocation = job->verdict.allocation;
    g_assert(allocation);
    bool has_tokens = job->shape->tokens.count;
    bool same_nodes = stored && !has_tokens && has_same_nodes(stored, allocation, pass->map);
    if (same_nodes && !preempting && !stored->preempting &&
        stored->start_s == allocation->span.start_s)
        return NULL;

    Waka__Action *action = new_action(job, ACTION(BOOK), arena);
    Waka__Booking *booking = action->booking = arena_message(arena, waka__booking);
    booking->preempting = preempting;
    booking->start_s =
        preempting && stored && stored->preempting ? stored->start_s : allocation->span.start_s;
    booking->n_shares =
        placement_to_shares(pass->map, &allocation->placement, arena, &booking->shares);
    action->fingerprint = fingerprint_of_action(pass->map->model, job->demand.spec, NULL, 0);
    bool same = stored && (same_nodes || has_tokens) && message_equal(stored, booking);
    return (preempting && add_victims(pass, action, arena)) || !same ? action : NULL;
}

/* `overtakers` has the number of jobs that start, by their candidates. */
static unsigned count_overtakers(GHashTable *overtakers, const struct candidate_set *candidates,
                                 const struct nodeset *up)
{
    unsigned count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, overtakers);
    for (void *other, *jobs; g_hash_table_iter_next(&iterator, &other, &jobs);)
        count += candidates_meet(other, candidates, up) ? GPOINTER_TO_UINT(jobs) : 0;
    return count;
}

/* Counting costs a write for each job that is overtaken, so it is done only where it matters. */
static void count_bypasses(const struct pass *pass, Waka__Plan *plan, struct arena *arena)
{
    if (!pass->config->priority.factors[FACTOR_BYPASS].weight &&
        pass->config->booking.threshold_kind != THRESHOLD_BYPASS)
        return;
    g_autoptr(GHashTable) overtakers = g_hash_table_new(NULL, NULL);
    for (unsigned i = pass->order->len; i-- > 0;) {
        const struct sched_job *job = pass_job_at(pass->order, i);
        if (class_lists_speaker(job) != job)
            continue;
        Waka__Reason reason = job->verdict.reason;
        struct candidate_set *candidates = job->shape->candidates;
        if (reason == REASON(NONE)) {
            unsigned before = GPOINTER_TO_UINT(g_hash_table_lookup(overtakers, candidates));
            g_hash_table_insert(overtakers, candidates, GUINT_TO_POINTER(before + 1));
        }
        if (reason != REASON(BOOKED) && reason != REASON(RESOURCES))
            continue;
        unsigned count = count_overtakers(overtakers, candidates, pass->map->up);
        if (count) {
            Waka__Action *action = new_action(job, ACTION(BYPASS), arena);
            action->bypasses = count;
            arena_append(arena, plan, actions, action);
        }
    }
}

const Waka__Plan *plan_of_pass(const struct pass *pass)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Plan plan = WAKA__PLAN__INIT;
    plan.fingerprint = pass->job_table->fingerprint;
    for (unsigned i = 0; pass_may_start_jobs(pass->map->model) && i < pass->started->len; i++) {
        const struct sched_job *job = pass->started->pdata[i];
        Waka__Action *action = plan_start_action(pass->map, job->verdict.allocation, arena);
        add_victims(pass, action, arena);
        arena_append(arena, &plan, actions, action);
    }
    for (unsigned i = 0; i < pass->order->len; i++) {
        const struct sched_job *job = pass_job_at(pass->order, i);
        bool may_change =
            (job->verdict.allocation || job->status->booking) && class_lists_speaker(job) == job;
        Waka__Action *action = may_change ? action_to_book(pass, job, arena) : NULL;
        if (action)
            arena_append(arena, &plan, actions, action);
    }
    count_bypasses(pass, &plan, arena);
    return plan.n_actions ? message_copy(&plan) : NULL;
}
