/* Turning a pass's verdicts into a plan. */
#include "proto/message.h"
#include "sched/pass/pass.h"

#define ACTION(kind) WAKA__ACTION__KIND__KIND_##kind

static Waka__Action *new_action(const struct ticket *ticket, Waka__Action__Kind kind,
                                struct arena *arena)
{
    Waka__Action *action = arena_message(arena, waka__action);
    action->kind = kind;
    action->job = ticket->id;
    action->attempt = ticket->status->attempt;
    return action;
}

Waka__Action *action_to_start(const struct site *site, const struct visit *visit,
                              struct arena *arena)
{
    const struct ticket *ticket = visit->ticket;
    if (!ticket_is_queued(ticket))
        return new_action(ticket, ACTION(RESUME), arena);
    Waka__Action *action = new_action(ticket, ACTION(START), arena);
    action->n_shares =
        shares_of_parts(site, visit->parts, visit->part_count, arena, &action->shares);
    action->fingerprint =
        action_fingerprint(site->model, ticket->claim.spec, action->shares, action->n_shares);
    action->latest_s =
        visit->span.start_s + access_slack_s(site, ticket->shape->access, visit->span);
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

static bool is_share_of(const Waka__Share *share, const struct part *part, const struct site *site)
{
    struct amount amount;
    return g_str_equal(share->node, part->host->name) &&
           site_amount(site, share->resources, &amount) &&
           memcmp(&amount, &part->amount, site->kinds * sizeof *amount.of) == 0;
}

/* A booking can have thousands of shares and seldom changes, so they are compared before any is
 * built. Not for a job with tokens, whose pools all make one share. */
static bool has_same_nodes(const Waka__Booking *stored, const struct visit *visit,
                           const struct site *site)
{
    if (stored->n_shares != visit->part_count)
        return false;
    for (unsigned i = 0; i < visit->part_count; i++)
        if (!is_share_of(stored->shares[i], &visit->parts[i], site))
            return false;
    return true;
}

/* NULL if the stored booking is still right. */
static Waka__Action *action_to_book(const struct pass *pass, const struct ticket *ticket,
                                    struct arena *arena)
{
    const Waka__Booking *stored = ticket->status->booking;
    bool preempting = ticket->verdict.reason == REASON(PREEMPTING);
    if (preempting && !may_start_jobs(pass->site->model))
        return NULL;
    if (!preempting && ticket->verdict.reason != REASON(BOOKED))
        return stored && ticket->verdict.reason != REASON(NONE)
                   ? new_action(ticket, ACTION(BOOK), arena)
                   : NULL;

    const struct visit *visit = ticket->verdict.visit;
    g_assert(visit);
    bool has_tokens = ticket->shape->token_count;
    bool same_nodes = stored && !has_tokens && has_same_nodes(stored, visit, pass->site);
    if (same_nodes && !preempting && !stored->preempting && stored->start_s == visit->span.start_s)
        return NULL;

    Waka__Action *action = new_action(ticket, ACTION(BOOK), arena);
    Waka__Booking *booking = action->booking = arena_message(arena, waka__booking);
    booking->preempting = preempting;
    booking->start_s =
        preempting && stored && stored->preempting ? stored->start_s : visit->span.start_s;
    booking->n_shares =
        shares_of_parts(pass->site, visit->parts, visit->part_count, arena, &booking->shares);
    action->fingerprint = action_fingerprint(pass->site->model, ticket->claim.spec, NULL, 0);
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
        const struct ticket *ticket = ticket_at(pass->order, i);
        Waka__Reason reason = ticket->verdict.reason;
        struct pool *pool = ticket->shape->pool;
        if (reason == REASON(NONE)) {
            unsigned before = GPOINTER_TO_UINT(g_hash_table_lookup(overtakers, pool));
            g_hash_table_insert(overtakers, pool, GUINT_TO_POINTER(before + 1));
        }
        if (reason != REASON(BOOKED) && reason != REASON(RESOURCES))
            continue;
        unsigned count = count_overtakers(overtakers, pool, pass->site->up);
        if (count) {
            Waka__Action *action = new_action(ticket, ACTION(BYPASS), arena);
            action->bypasses = count;
            arena_append(arena, plan, actions, action);
        }
    }
}

const Waka__Plan *pass_plan(const struct pass *pass)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Plan plan = WAKA__PLAN__INIT;
    plan.fingerprint = pass->roster->fingerprint;
    for (unsigned i = 0; may_start_jobs(pass->site->model) && i < pass->started->len; i++) {
        const struct ticket *ticket = pass->started->pdata[i];
        Waka__Action *action = action_to_start(pass->site, ticket->verdict.visit, arena);
        add_victims(pass, action, arena);
        arena_append(arena, &plan, actions, action);
    }
    for (unsigned i = 0; i < pass->order->len; i++) {
        const struct ticket *ticket = ticket_at(pass->order, i);
        Waka__Action *action = ticket->verdict.visit || ticket->status->booking
                                   ? action_to_book(pass, ticket, arena)
                                   : NULL;
        if (action)
            arena_append(arena, &plan, actions, action);
    }
    count_bypasses(pass, &plan, arena);
    return plan.n_actions ? message_copy(&plan) : NULL;
}
