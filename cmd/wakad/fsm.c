#include "cmd/wakad/replica.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cmd/lib/state/reply_cache.h"
#include "cmd/wakad/cluster/status.h"
#include "cmd/wakad/failpoint.h"
#include "sched/rules/cluster/membership_ops.h"
#include "sched/rules/cluster/revocations.h"
#include "store/store.h"

static struct clock_reading read_clock(void *replica)
{
    const struct cluster_clock *clock = &((struct replica *)replica)->clock;
    return (struct clock_reading){cluster_clock_now_s(clock), g_get_monotonic_time() / 1000,
                                  cluster_clock_is_certain(clock)};
}

static GTimeZone *zone_of(struct replica *replica)
{
    return state_moment(replica->state, 0).zone;
}

/* Going on could make this replica differ from the others; a restart recovers from the log. */
void machine_die(const GError *error)
{
    g_warning("stopping: %s", error->message);
    _Exit(EXIT_FAILURE);
}

/* The leader's term */

void machine_ask(void *data, struct pending_request *pending)
{
    struct replica *replica = data;
    scheduler_ask(replica->scheduler, replica->state->model, pending);
    machine_wake(replica);
}

static void tell_plan_done(void *replica)
{
    scheduler_plan_done(((struct replica *)replica)->scheduler);
}

/* A replica that has just started may be elected before it has heard what time it is. */
static void begin_term_if_due(struct replica *replica)
{
    struct replication_status status = replication_status(replica->replication);
    if (replica->leader || !status.leading || replica->clock.trust == CLOCK_UNKNOWN)
        return;
    struct leader_hooks hooks = {machine_ask, tell_plan_done, replica, read_clock};
    replica->leader =
        leader_new(replica->state, status.term, &replica->first, hooks, read_clock(replica));
    scheduler_start(replica->scheduler, replica->state->model);
}

void machine_end_term(struct replica *replica)
{
    if (replica->leader) {
        g_clear_pointer(&replica->leader, leader_free);
        scheduler_stop(replica->scheduler);
        mailer_end_term(replica->mailer);
    }
}

void machine_evaluate(struct replica *replica, struct pending_request *pending)
{
    leader_take_pending(replica->leader, pending, read_clock(replica));
    machine_wake(replica);
}

bool machine_lead(void *data, struct pending_request *pending)
{
    struct replica *replica = data;
    if (!replica->leader)
        return false;
    if (step_of(pending->request) || revokes_a_replica(pending->request))
        status_for_step(replica, pending);
    else
        machine_evaluate(replica, pending);
    return true;
}

void machine_take_plan(void *data, const Waka__Plan *plan)
{
    struct replica *replica = data;
    leader_take_plan(replica->leader, plan);
    machine_wake(replica);
}

/* A failure means that the lead is lost, which `changed` is about to report. */
static void on_proposed(void *data, enum replication_result result, uint64_t index)
{
    struct replica *replica = data;
    if (result != REPLICATION_OK || !replica->leader)
        return;
    g_assert(replica->last_entry_took_effect);
    leader_entry_applied(replica->leader, index);
    machine_wake(replica);
}

static void take_turn(uv_idle_t *turn)
{
    struct replica *replica = turn->data;
    uv_idle_stop(turn);
    if (replica->trust_changed)
        revoked_update(replica);
    replica->trust_changed = false;
    agents_flush(replica->agents);
    if (!scheduler_flush(replica->scheduler, zone_of(replica)))
        machine_wake(replica);
    if (!replica->leader)
        return;
    replica->state->keeps_replies = cluster_clock_unbroken_s(&replica->clock) < REPLY_KEEP_S;
    leader_drop_letters(replica->leader, mailer_work(replica->mailer, replica->state->model));
    g_autoptr(GBytes) entry = leader_next_entry(replica->leader, read_clock(replica));
    if (entry)
        replication_propose(replica->replication, g_bytes_get_data(entry, NULL),
                            g_bytes_get_size(entry), on_proposed, replica);
}

/* Waiting for the end of the loop's turn lets all that has arrived share one entry. */
void machine_wake(struct replica *replica)
{
    if (!uv_is_closing((uv_handle_t *)&replica->turn))
        uv_idle_start(&replica->turn, take_turn);
}

/* What the state reports */

void machine_observe(void *data, struct key key, const void *record)
{
    struct replica *replica = data;
    failpoint("apply");
    history_observe(replica->history, key, record);
    agents_observe(replica->agents, key, record);
    consistency_observe(replica->consistency, key);
    replica->trust_changed |= key.table == WAKA__TABLE__TABLE_REVOCATION;
    if (replica->scheduler)
        scheduler_update(replica->scheduler, key, record);
}

/* Jobs come and go too fast for a log. */
void machine_hear(void *data, const Waka__Event *event)
{
    struct replica *replica = data;
    if (replica->leader && event_is(event, EVENT_JOB_STARTED))
        failpoint("commit");
    if (replica->leader)
        mailer_hear(replica->mailer, replica->state->model, zone_of(replica), event);
    metrics_count(replica->metrics, event);
    if (event_is_about_job(event))
        return;
    g_message("%s %s%s%s: %s", event->kind, event->subject, *event->actor ? " by " : "",
              event->actor, event->text);
}

void machine_conclude(void *replica, uint64_t index, const Waka__Entry *entry)
{
    history_conclude(((struct replica *)replica)->history, index, entry);
}

/* What replication calls */

static void apply(void *data, uint64_t index, const void *command, size_t size)
{
    struct replica *replica = data;
    g_autoptr(GError) error = NULL;
    if (!state_apply(replica->state, index, command, size, &replica->last_entry_took_effect,
                     &error))
        machine_die(error);
    consistency_applied(replica->consistency);
    machine_wake(replica);
}

static void restore(void *data, const void *image, size_t size)
{
    struct replica *replica = data;
    uint64_t old_index = store_position(replica->state->store).applied_index;
    failpoint("restore");
    machine_end_term(replica);
    if (replica->scheduler)
        scheduler_forget(replica->scheduler);
    g_autoptr(GError) error = NULL;
    if (!state_restore(replica->state, image, size, &error))
        machine_die(error);
    uint64_t index = store_position(replica->state->store).applied_index;
    if (index != old_index)
        g_message("restored a snapshot of index %" PRIu64, index);
    agents_resend_all(replica->agents);
    replica->trust_changed = true;
    machine_wake(replica);
}

static void *begin_snapshot(void *data)
{
    struct replica *replica = data;
    g_autoptr(GError) error = NULL;
    struct store_snapshot *snapshot = store_snapshot_begin(replica->state->store, &error);
    if (!snapshot)
        machine_die(error);
    return snapshot;
}

static GBytes *finish_snapshot(void *snapshot)
{
    failpoint("snapshot");
    return store_snapshot_pack(snapshot);
}

/* A replica that lags may hear from a leader before it has the entry that gives its address. */
void machine_follow(struct replica *replica)
{
    uint64_t id = replication_status(replica->replication).leader_id;
    const char *address = id == replica->id ? NULL : status_member(replica, id).address;
    router_follow(replica->router, address ? id : 0, address);
}

void machine_tick(struct replica *replica)
{
    clock_poll_tick(replica->clock_poll);
    begin_term_if_due(replica);
    machine_follow(replica);
    machine_wake(replica);
}

static void log_status(const struct replica *replica, struct replication_status status)
{
    if (status.leading)
        g_message("term %" PRIu64 ": this replica leads", status.term);
    else if (!status.leader_id)
        g_message("term %" PRIu64 ": no leader", status.term);
    else if (status.leader_id != replica->id)
        g_message("term %" PRIu64 ": replica %" PRIu64 " leads", status.term, status.leader_id);
}

static void changed(void *data, struct replication_status status)
{
    struct replica *replica = data;
    machine_end_term(replica);
    if (!replica->replication)
        return;
    log_status(replica, status);
    begin_term_if_due(replica);
    if (status.leader_id)
        replica->leaderless_since_ms = 0;
    else if (!replica->leaderless_since_ms)
        replica->leaderless_since_ms = uv_now(replica->loop);
    machine_follow(replica);
    machine_wake(replica);
}

struct replication_machine machine_of(struct replica *replica)
{
    return (struct replication_machine){replica,        apply,           restore,
                                        begin_snapshot, finish_snapshot, changed};
}
