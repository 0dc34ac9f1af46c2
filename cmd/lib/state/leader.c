#include "cmd/lib/state/leader.h"

#include "cmd/lib/state/change_limit.h"
#include "cmd/lib/state/connections.h"
#include "cmd/lib/state/fair_queue.h"
#include "cmd/lib/state/reply_cache.h"
#include "proto/base/idioms.h"
#include "proto/base/lease_periods.h"
#include "sched/config/config.h"
#include "sched/lifecycle/mail_queue.h"
#include "sched/lifecycle/node_power.h"
#include "sched/model/members.h"
#include "sched/model/run_samples.h"
#include "sched/pass/planner.h"
#include "sched/rules/clock/clock_log.h"
#include "sched/rules/clock/future_times.h"
#include "sched/rules/dispatch.h"
#include "sched/rules/node/auto_offline.h"
#include "sched/rules/node/lease_terms.h"
#include "sched/rules/node/loss.h"
#include "sched/rules/node/registration.h"
#include "sched/rules/timers.h"
#include "store/store.h"

/* A gap this long between two calls means that it was the leader that was silent. */
enum {
    PAUSE_MS = 3000
};

/* Bound the time for which one entry holds up the event loop, even if it writes nothing. */
enum {
    BATCH_MS_MAX = 50,
    BATCH_REQUESTS_MAX = 2048,
    BATCH_REPLY_BYTES_MAX = 2 << 20
};

struct leader {
    struct arena *arena; /* Has the leader and its parts. */
    struct replica_state *state;
    uint64_t epoch;
    const Waka__Cluster *first;
    struct leader_hooks hooks;

    struct liveness *liveness;
    struct liveness *recent; /* The same, but a node leaves it as soon as it is overdue. */
    struct lost_nodes *lost_nodes;
    struct connections *connections;
    struct run_samples *samples;
    int64_t proposed_ms;  /* When the latest entry was made. */
    int64_t confirmed_ms; /* The same for the latest that committed: then this replica still led. */
    int64_t last_call_ms;
    int64_t last_call_s;
    int64_t last_timers_s;
    int64_t no_timers_s; /* A second in which none was due. */
    int64_t noted_s;     /* The time that this leader last put in the clock log. */
    bool is_redating;
    struct future_times future_times;

    struct change_limit *change_limit;
    struct fair_queue *waiting;
    const Waka__Plan *plan;
    uint64_t unlisted_id;
    char *unlisted_address; /* NULL unless there is a member to enrol. */
    GArray *tried_letters;  /* Their numbers; or NULL. */

    bool in_flight;
    bool plan_in_flight;
    GQueue evaluated; /* The pending requests of the entry in flight. */
};

static void hear(struct leader *leader, const struct node *node, int64_t now_ms)
{
    liveness_hear(leader->liveness, node->name, now_ms);
    liveness_hear(leader->recent, node->name, now_ms);
}

struct leader *leader_new(struct replica_state *state, uint64_t epoch, const Waka__Cluster *first,
                          struct leader_hooks hooks, struct clock_reading now)
{
    struct arena *arena = arena_new();
    struct leader *leader =
        arena_struct(arena, struct leader, arena, state, epoch, first, hooks,
                     .liveness = liveness_new(arena), .recent = liveness_new(arena),
                     .change_limit = change_limit_new(arena), .waiting = fair_queue_new(arena),
                     .last_call_ms = now.steady_ms, .future_times = FUTURE_TIMES_BEGIN);
    leader->lost_nodes = lost_nodes_new(arena, leader->liveness);
    leader->connections = connections_new(arena, epoch);
    state->samples = leader->samples = run_samples_new(arena);
    for_each_pointer (const struct node, node, state->model->nodes) {
        if (node->record->lost)
            lost_nodes_add(leader->lost_nodes, node, now.steady_ms);
        else
            hear(leader, node, now.steady_ms);
    }
    return leader;
}

void leader_free(struct leader *leader)
{
    pending_refuse_all(&leader->evaluated, WAKA__STATUS__STATUS_INTERRUPTED,
                       "the leader lost its quorum while committing the request");
    for (struct pending_request *pending; (pending = fair_queue_next(leader->waiting));)
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE, "the leader stepped down");
    message_unref(leader->plan);
    g_free(leader->unlisted_address);
    leader->state->samples = NULL;
    leader_drop_letters(leader, NULL);
    arena_free(leader->arena);
}

static bool is_from_node(const struct pending_request *pending)
{
    return pending->caller->origin == ORIGIN(NODE);
}

void leader_take_request(struct leader *leader, struct pending_request *pending)
{
    fair_queue_add(leader->waiting, pending->caller->user, pending);
}

/* One from a node that is being declared lost must wait its turn, or it would get a lease from
 * state that is about to change. And a replica that has committed nothing for a while may no longer
 * lead. */
static bool needs_entry(const struct leader *leader, const struct node *node,
                        const Waka__Heartbeat *heartbeat, int64_t now_ms)
{
    if (!node || node->record->silent || !liveness_knows(leader->liveness, node->name) ||
        node_power_awaits_agent(node) ||
        node_lacks_boot_id(leader->state->model, node, heartbeat->boot_id))
        return true;
    const Waka__LeaseTerms *terms = lease_terms_of(node->record);
    bool is_in_doubt =
        terms && (!leader->confirmed_ms ||
                  now_ms - leader->confirmed_ms > lease_leader_doubt_ms(terms->lost_ms));
    return is_in_doubt || lease_terms_are_due(leader->state->model, node, heartbeat);
}

/* The rule returns the time in its Lease, and the agent in its next heartbeat. That was sent
 * between then and now, which dates its witness's quiet. */
static void exchange_times(struct leader *leader, struct pending_request *pending, int64_t now_ms)
{
    Waka__Heartbeat heartbeat = *pending->request->node->heartbeat;
    if (heartbeat.after && heartbeat.after->epoch == leader->epoch)
        liveness_note_quiet(leader->liveness, pending->caller->host,
                            now_ms - CLAMP(heartbeat.quiet_ms, 0, INT64_MAX / 2),
                            heartbeat.after->ms);
    Waka__LeaderTime received = WAKA__LEADER_TIME__INIT;
    received.epoch = leader->epoch;
    received.ms = now_ms;
    heartbeat.received = &received;
    heartbeat.samples = NULL;
    Waka__NodeRequest node = *pending->request->node;
    node.heartbeat = &heartbeat;
    Waka__Request request = *pending->request;
    request.node = &node;
    pending_replace_request(pending, &request);
}

void leader_take_heartbeat(struct leader *leader, struct pending_request *pending,
                           struct clock_reading now)
{
    const struct node *node =
        is_from_node(pending) ? model_node(leader->state->model, pending->caller->host) : NULL;
    const Waka__RunSamples *samples = pending->request->node->heartbeat->samples;
    if (node && samples)
        run_samples_put(leader->samples, node, samples, now.wall_s);
    if (node)
        exchange_times(leader, pending, now.steady_ms);
    if (needs_entry(leader, node, pending->request->node->heartbeat, now.steady_ms)) {
        leader_take_request(leader, pending);
        return;
    }
    hear(leader, node, now.steady_ms);
    connections_follow(leader->connections, pending);
    state_answer_locally(leader->state, pending, now.wall_s);
}

struct lost_nodes *leader_lost_nodes(const struct leader *leader)
{
    return leader->lost_nodes;
}

void leader_take_plan(struct leader *leader, const Waka__Plan *plan)
{
    g_assert(!leader->plan && !leader->plan_in_flight);
    leader->plan = plan;
}

void leader_enrol_member(struct leader *leader, uint64_t id, const char *address)
{
    g_free(leader->unlisted_address);
    leader->unlisted_id = id;
    leader->unlisted_address = g_strdup(address);
}

void leader_drop_letters(struct leader *leader, GArray *numbers)
{
    g_clear_pointer(&leader->tried_letters, g_array_unref);
    leader->tried_letters = numbers;
}

static void enrol_member(struct leader *leader, struct draft *draft)
{
    g_autofree char *address = g_steal_pointer(&leader->unlisted_address);
    if (address && !member_of(draft->model, leader->unlisted_id))
        member_put(draft, leader->unlisted_id, address, false);
}

static int64_t silent_since_ms(const struct leader *leader, struct clock_reading now)
{
    return now.steady_ms - leader->state->model->config->node_lost_s * 1000;
}

static int64_t overdue_since_ms(const struct leader *leader, struct clock_reading now)
{
    return now.steady_ms - heartbeat_overdue_ms(leader->state->model->nodes->len);
}

/* A timer that stays due must not fill the log, so timers get one entry a second to themselves.
 * Asking looks at every reservation, so it too is done once a second. */
static bool has_timers(struct leader *leader, int64_t now_s)
{
    if (now_s == leader->last_timers_s || now_s == leader->no_timers_s)
        return false;
    bool is_due = timers_due_s(leader->state->model, state_moment(leader->state, now_s)) <= now_s;
    leader->no_timers_s = is_due ? 0 : now_s;
    return is_due;
}

static bool is_clock_log_due(const struct leader *leader, int64_t now_s, int64_t interval_s)
{
    return model_has_format(leader->state->model, 2) &&
           (leader->is_redating || ABS(now_s - leader->noted_s) >= interval_s);
}

static void update_clock_log(struct leader *leader, struct draft *draft)
{
    if (!is_clock_log_due(leader, draft->moment.now_s, 1))
        return;
    leader->noted_s = draft->moment.now_s;
    leader->is_redating =
        clock_log_update(draft, store_position(leader->state->store).effective_index);
}

static bool has_work(struct leader *leader, struct clock_reading now)
{
    const struct model *model = leader->state->model;
    return fair_queue_count(leader->waiting, NULL) || leader->plan || leader->unlisted_address ||
           !model->cluster->incarnation || mail_queue_has_any(model, leader->tried_letters) ||
           liveness_has_silent(leader->liveness, silent_since_ms(leader, now)) ||
           liveness_has_silent(leader->recent, overdue_since_ms(leader, now)) ||
           lost_nodes_are_due(leader->lost_nodes, model, state_blob_reader(leader->state),
                              now.steady_ms, now.wall_s) ||
           is_clock_log_due(leader, now.wall_s, CLOCK_NOTE_INTERVAL_S) ||
           has_timers(leader, now.wall_s);
}

static void mark_silent_nodes(struct leader *leader, struct draft *draft, struct clock_reading now)
{
    int64_t since_ms = overdue_since_ms(leader, now);
    while (!draft_is_full(draft) && liveness_has_silent(leader->recent, since_ms)) {
        g_autofree char *name = liveness_take_silent(leader->recent, since_ms);
        const struct node *node = model_node(draft->model, name);
        if (node)
            node_note_silence(draft, node, true);
    }
}

static void lose_silent_nodes(struct leader *leader, struct draft *draft, struct clock_reading now)
{
    int64_t since_ms = silent_since_ms(leader, now);
    bool is_due = lost_nodes_are_due(leader->lost_nodes, draft->model, draft->blobs, now.steady_ms,
                                     now.wall_s);
    while (!draft_is_full(draft) && liveness_has_silent(leader->liveness, since_ms)) {
        g_autofree char *name = liveness_take_silent(leader->liveness, since_ms);
        node_lose(draft, name);
        const struct node *node = model_node(draft->model, name);
        if (node)
            lost_nodes_add(leader->lost_nodes, node, since_ms);
        is_due = true;
    }
    if (is_due)
        lost_nodes_give_up_runs(leader->lost_nodes, draft, now.steady_ms);
}

static bool is_change(const struct pending_request *pending)
{
    const struct rule *rule = rule_of(pending->request);
    return rule && rule->kind == RULE_WRITE;
}

static const Waka__Reply *evaluate_change(struct leader *leader, struct draft *draft,
                                          const struct pending_request *pending,
                                          struct clock_reading now)
{
    const char *user = pending->caller->user;
    g_autoptr(GError) error = NULL;
    if (!change_limit_admit(leader->change_limit, user, draft->model->config->user_changes_per_day,
                            now.steady_ms, &error))
        return reply_cache_refuse_unstored(draft, error);
    draft->prepared = pending->prepared;
    const Waka__Reply *reply = state_evaluate(draft, pending->caller, pending->request);
    draft->prepared = NULL;
    change_limit_charge(leader->change_limit, user, reply);
    return reply;
}

/* A claim that has not taken the node may be from another machine. */
static bool shows_agent_alive(const struct pending_request *pending)
{
    const Waka__Request *request = pending->request;
    if (!is_from_node(pending) || request->noun_case != NOUN(NODE))
        return is_from_node(pending);
    if (request->node->verb_case == VERB_CASE(NODE, ENROL))
        return pending->reply->noun_case && !pending->reply->node->verb_case;
    return request->node->verb_case != VERB_CASE(NODE, DISCONNECTION);
}

static void evaluate(struct leader *leader, struct draft *draft, struct pending_request *pending,
                     struct clock_reading now)
{
    if (pending->is_for_thread)
        return;
    if (is_from_node(pending))
        connections_follow(leader->connections, pending);
    pending->reply = is_change(pending) ? evaluate_change(leader, draft, pending, now)
                                        : state_evaluate(draft, pending->caller, pending->request);

    const struct node *node =
        shows_agent_alive(pending) ? model_node(draft->model, pending->caller->host) : NULL;
    if (node && !node->record->lost)
        hear(leader, node, now.steady_ms);
}

static bool is_overdue(const struct leader *leader, struct clock_reading began)
{
    return leader->hooks.read_clock &&
           leader->hooks.read_clock(leader->hooks.data).steady_ms - began.steady_ms >= BATCH_MS_MAX;
}

/* At least one is evaluated, however full the draft, so that nothing can starve requests. */
static void evaluate_waiting(struct leader *leader, struct draft *draft, struct clock_reading now)
{
    size_t reply_bytes = 0;
    for (struct pending_request *pending; (pending = fair_queue_next(leader->waiting));) {
        evaluate(leader, draft, pending, now);
        g_queue_push_tail(&leader->evaluated, pending);
        if (pending->reply)
            reply_bytes += waka__reply__get_packed_size(pending->reply);
        if (draft_is_full(draft) || reply_bytes >= BATCH_REPLY_BYTES_MAX ||
            leader->evaluated.length >= BATCH_REQUESTS_MAX || is_overdue(leader, now))
            return;
    }
}

static void note_time(struct leader *leader, struct clock_reading now)
{
    if (now.steady_ms - leader->last_call_ms > PAUSE_MS) {
        liveness_hear_all(leader->liveness, now.steady_ms);
        liveness_hear_all(leader->recent, now.steady_ms);
    }
    if (now.wall_s < leader->last_call_s)
        leader->future_times = FUTURE_TIMES_BEGIN;
    leader->last_call_ms = now.steady_ms;
    leader->last_call_s = now.wall_s;
}

GBytes *leader_next_entry(struct leader *leader, struct clock_reading now)
{
    note_time(leader, now);
    if (leader->in_flight)
        return NULL;
    bool repairs = now.is_certain &&
                   future_times_find(&leader->future_times, leader->state->model, now.wall_s);
    if (!repairs && !has_work(leader, now))
        return NULL;

    struct draft *draft = state_draft(leader->state, now.wall_s);
    state_found(draft, leader->first);
    update_clock_log(leader, draft);
    enrol_member(leader, draft);
    mail_queue_drop(draft, leader->tried_letters);
    if (repairs && !leader->is_redating)
        future_times_repair(&leader->future_times, draft);
    lose_silent_nodes(leader, draft, now);
    mark_silent_nodes(leader, draft, now);
    if (leader->plan) {
        plan_commit(draft, leader->plan);
        g_clear_pointer(&leader->plan, message_unref);
        leader->plan_in_flight = true;
    }
    timers_run(draft);
    leader->last_timers_s = now.wall_s;
    evaluate_waiting(leader, draft, now);

    leader->in_flight = true;
    leader->proposed_ms = now.steady_ms;
    return state_seal(leader->state, draft, leader->epoch);
}

void leader_entry_applied(struct leader *leader, uint64_t index)
{
    g_assert(leader->in_flight);
    leader->in_flight = false;
    leader->confirmed_ms = leader->proposed_ms;
    if (leader->plan_in_flight)
        leader->hooks.plan_done(leader->hooks.data);
    leader->plan_in_flight = false;

    for (struct pending_request *pending; (pending = g_queue_pop_head(&leader->evaluated));) {
        pending->index = index;
        if (pending->reply)
            pending_answer(pending, pending->reply);
        else
            leader->hooks.ask(leader->hooks.data, pending);
    }
}
