/* Turning a pass's verdicts into a plan. */
#include "proto/message.h"
#include "sched/pass/pass.h"

#define ACTION(kind) WAKA__ACTION__KIND__KIND_##kind

static Waka__Action *new_action(const struct sched_job *sched_job, Waka__Action__Kind kind,
                                struct arena *arena)
{
    Waka__Action *action = arena_message(arena, waka__action);
    action->kind = kind;
    action->job = sched_job->id;
    action->attempt = sched_job->status->attempt;
    return action;
}

Waka__Action *action_to_start(const struct resource_map *site, const struct allocation *allocation,
                              struct arena *arena)
{
    const struct sched_job *sched_job = allocation->sched_job;
    if (!sched_job_is_queued(sched_job))
        return new_action(sched_job, ACTION(RESUME), arena);
    Waka__Action *action = new_action(sched_job, ACTION(START), arena);
    action->n_shares =
        shares_of_parts(site, allocation->parts, allocation->part_count, arena, &action->shares);
    action->fingerprint =
        action_fingerprint(site->model, sched_job->claim.spec, action->shares, action->n_shares);
    action->latest_s =
        allocation->span.start_s + access_slack_s(site, sched_job->shape->access, allocation->span);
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
        Waka__Action__Victim *victim = arena_message(arena, waka__action__victim);
        victim->job = preemption->victim->id;
        victim->attempt = preemption->victim->status->attempt;
        arena_append(arena, action, victims, victim);
    }
    return action->n_victims > 0;
}

static bool is_share_of(const Waka__Share *share, const struct allocation_part *part,
                        const struct resource_map *site)
{
    struct amount amount;
    return g_str_equal(share->node, part->host->name) &&
           site_amount(site, share->resources, &amount) &&
           memcmp(&amount, &part->amount, site->kinds * sizeof *amount.of) == 0;
}

/* A booking can have thousands of shares and seldom changes, so they are compared before any is
 * built. Not for a job with tokens, whose pools all make one share. */
static bool has_same_nodes(const Waka__Booking *stored, const struct allocation *allocation,
                           const struct resource_map *site)
{
    if (stored->n_shares != allocation->part_count)
        return false;
    for (unsigned i = 0; i < allocation->part_count; i++)
        if (!is_share_of(stored->shares[i], &allocation->parts[i], site))
            return false;
    return true;
}

/* NULL if the stored booking is still right. */
static Waka__Action *action_to_book(const struct pass *pass, const struct sched_job *sched_job,
                                    struct arena *arena)
{
    const Waka__Booking *stored = sched_job->status->booking;
    bool preempting = sched_job->verdict.reason == REASON(PREEMPTING);
    if (preempting && !may_start_jobs(pass->site->model))
        return NULL;
    if (!preempting && sched_job->verdict.reason != REASON(BOOKED))
        return stored && sched_job->verdict.reason != REASON(NONE)
                   ? new_action(sched_job, ACTION(BOOK), arena)
                   : NULL;

    const struct allocation *allocation = sched_job->verdict.allocation;
    g_assert(allocation);
    bool has_tokens = sched_job->shape->token_count;
    bool same_nodes = stored && !has_tokens && has_same_nodes(stored, allocation, pass->site);
    if (same_nodes && !preempting && !stored->preempting &&
        stored->start_s == allocation->span.start_s)
        return NULL;

    Waka__Action *action = new_action(sched_job, ACTION(BOOK), arena);
    Waka__Booking *booking = action->booking = arena_message(arena, waka__booking);
    booking->preempting = preempting;
    booking->start_s =
        preempting && stored && stored->preempting ? stored->start_s : allocation->span.start_s;
    booking->n_shares = shares_of_parts(pass->site, allocation->parts, allocation->part_count,
                                        arena, &booking->shares);
    action->fingerprint = action_fingerprint(pass->site->model, sched_job->claim.spec, NULL, 0);
    bool same = stored && (same_nodes || has_tokens) && message_equal(stored, booking);
    return (preempting && add_victims(pass, action, arena)) || !same ? action : NULL;
}

/* `overtakers` has the number of jobs that start, by pool. */
static unsigned count_overtakers(GHashTable *overtakers, const struct pool *pool,
                                 const struct nodeset *up)
{
    unsigned count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, overtakers);
    for (void *other, *jobs; g_hash_table_iter_next(&iterator, &other, &jobs);)
        count += pools_meet(other, pool, up) ? GPOINTER_TO_UINT(jobs) : 0;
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
        const struct sched_job *sched_job = sched_job_at(pass->order, i);
        Waka__Reason reason = sched_job->verdict.reason;
        struct pool *pool = sched_job->shape->pool;
        if (reason == REASON(NONE)) {
            unsigned before = GPOINTER_TO_UINT(g_hash_table_lookup(overtakers, pool));
            g_hash_table_insert(overtakers, pool, GUINT_TO_POINTER(before + 1));
        }
        if (reason != REASON(BOOKED) && reason != REASON(RESOURCES))
            continue;
        unsigned count = count_overtakers(overtakers, pool, pass->site->up);
        if (count) {
            Waka__Action *action = new_action(sched_job, ACTION(BYPASS), arena);
            action->bypasses = count;
            arena_append(arena, plan, actions, action);
        }
    }
}

const Waka__Plan *pass_plan(const struct pass *pass)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Plan plan = WAKA__PLAN__INIT;
    plan.fingerprint = pass->job_table->fingerprint;
    for (unsigned i = 0; may_start_jobs(pass->site->model) && i < pass->started->len; i++) {
        const struct sched_job *sched_job = pass->started->pdata[i];
        Waka__Action *action = action_to_start(pass->site, sched_job->verdict.allocation, arena);
        add_victims(pass, action, arena);
        arena_append(arena, &plan, actions, action);
    }
    for (unsigned i = 0; i < pass->order->len; i++) {
        const struct sched_job *sched_job = sched_job_at(pass->order, i);
        Waka__Action *action = sched_job->verdict.allocation || sched_job->status->booking
                                   ? action_to_book(pass, sched_job, arena)
                                   : NULL;
        if (action)
            arena_append(arena, &plan, actions, action);
    }
    count_bypasses(pass, &plan, arena);
    return plan.n_actions ? message_copy(&plan) : NULL;
}
