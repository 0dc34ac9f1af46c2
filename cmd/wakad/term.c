#include "cmd/wakad/term.h"

#include <inttypes.h>

#include "cmd/lib/state/reply_cache.h"
#include "cmd/wakad/fencing.h"
#include "cmd/wakad/mailer.h"
#include "cmd/wakad/power_programs.h"
#include "cmd/wakad/router.h"
#include "cmd/wakad/sched_thread.h"

static struct clock_reading read_clock(void *replica)
{
    const struct cluster_clock *clock = &((struct replica *)replica)->clock;
    return (struct clock_reading){cluster_clock_now_s(clock), g_get_monotonic_time() / 1000,
                                  cluster_clock_is_certain(clock)};
}

/* Within a term */

void term_evaluate(struct replica *replica, struct pending_request *pending)
{
    if (replica->leader)
        leader_take_request(replica->leader, pending);
    else
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE, "the leader stepped down");
    replica_wake(replica);
}

void term_take_heartbeat(struct replica *replica, struct pending_request *pending)
{
    leader_take_heartbeat(replica->leader, pending, read_clock(replica));
    replica_wake(replica);
}

void term_take_plan(void *data, const Waka__Plan *plan)
{
    struct replica *replica = data;
    leader_take_plan(replica->leader, plan);
    replica_wake(replica);
}

void term_ask(void *data, struct pending_request *pending)
{
    struct replica *replica = data;
    sched_thread_ask(replica->answers, replica->state->model, pending);
    replica_wake(replica);
}

static void tell_plan_done(void *replica)
{
    sched_thread_plan_done(((struct replica *)replica)->passes);
}

/* A failure means that the lead is lost, which Raft is about to report. */
static void on_committed(void *data, enum replication_result result, uint64_t index)
{
    struct replica *replica = data;
    if (result != REPLICATION_OK || !replica->leader)
        return;
    g_assert(replica->last_entry_took_effect);
    leader_entry_applied(replica->leader, index);
    replica_wake(replica);
}

void term_propose(struct replica *replica)
{
    if (!replica->leader)
        return;
    replica->state->keeps_replies = cluster_clock_unbroken_s(&replica->clock) < REPLY_KEEP_S;
    leader_drop_letters(replica->leader, mailer_work(replica->mailer, replica->state->model));
    g_autoptr(GBytes) entry = leader_next_entry(replica->leader, read_clock(replica));
    if (entry)
        replication_propose(replica->replication, g_bytes_get_data(entry, NULL),
                            g_bytes_get_size(entry), on_committed, replica);
}

/* From one term to the next */

/* A replica may be elected before it has heard what time it is, or has applied all its entries. */
static void begin_if_due(struct replica *replica)
{
    struct replication_status status = replication_status(replica->replication);
    if (replica->leader || !status.leading || replica->clock.trust == CLOCK_UNKNOWN ||
        replica->is_parsing)
        return;
    struct leader_hooks hooks = {term_ask, tell_plan_done, replica, read_clock};
    replica->leader =
        leader_new(replica->state, status.term, &replica->first, hooks, read_clock(replica));
    sched_thread_start(replica->passes, replica->state->model);
}

void term_end(struct replica *replica)
{
    if (replica->leader) {
        g_clear_pointer(&replica->leader, leader_free);
        sched_thread_stop(replica->passes);
        mailer_end_term(replica->mailer);
        fencing_stop(replica);
        power_programs_stop(replica);
    }
}

void term_tick(struct replica *replica)
{
    begin_if_due(replica);
    fencing_tick(replica);
    power_programs_tick(replica);
    /* A replica that lags may hear from a leader before it has the entry that gives its address. */
    uint64_t id = replication_status(replica->replication).leader_id;
    const char *address = id == replica->id ? NULL : replica_member(replica, id).address;
    router_follow(replica->router, address ? id : 0, address);
    replica_wake(replica);
}

void term_follow_raft(void *data, struct replication_status status)
{
    struct replica *replica = data;
    term_end(replica);
    if (!replica->replication)
        return;
    if (status.leading)
        g_message("term %" PRIu64 ": this replica leads", status.term);
    else if (!status.leader_id)
        g_message("term %" PRIu64 ": no leader", status.term);
    else if (status.leader_id != replica->id)
        g_message("term %" PRIu64 ": replica %" PRIu64 " leads", status.term, status.leader_id);
    if (status.leader_id)
        replica->leaderless_since_ms = 0;
    else if (!replica->leaderless_since_ms)
        replica->leaderless_since_ms = uv_now(replica->loop);
    term_tick(replica);
}
