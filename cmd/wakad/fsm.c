#include "cmd/wakad/fsm.h"

#include <inttypes.h>

#include "cmd/wakad/cluster/clock_poll.h"
#include "cmd/wakad/cluster/consistency.h"
#include "cmd/wakad/cluster/revoked.h"
#include "cmd/wakad/history/history.h"
#include "cmd/wakad/sched_thread.h"
#include "cmd/wakad/sessions.h"
#include "cmd/wakad/term.h"
#include "sched/config/config.h"
#include "store/store.h"

/* Longer than an election, so that an ordinary failover moves no agent. */
enum {
    LEADERLESS_MS_MAX = 2000
};

/* Passing on what an entry changes */

static void on_record(void *data, struct key key, const void *record)
{
    struct replica *replica = data;
    failpoint("apply");
    history_observe(replica->history, key, record);
    agents_observe(replica->agents, key, record);
    consistency_observe(replica->consistency, key);
    replica->trust_changed |= key.table == TABLE(REVOCATION);
    if (replica->passes) {
        sched_thread_update(replica->passes, key, record);
        sched_thread_update(replica->answers, key, record);
    }
}

static void on_entry(void *data, uint64_t index, const Waka__Entry *entry)
{
    struct replica *replica = data;
    if (replica->on_entry)
        replica->on_entry(replica, index, entry);
    history_record_entry(replica->history, index, entry);
}

static void take_turn(uv_idle_t *turn)
{
    struct replica *replica = turn->data;
    uv_idle_stop(turn);
    if (replica->trust_changed)
        revoked_update(replica);
    replica->trust_changed = false;
    if (!sessions_flush(replica->sessions))
        replica_wake(replica);
    if (!agents_flush(replica->agents))
        replica_wake(replica);
    GTimeZone *zone = state_moment(replica->state, 0).zone;
    bool passes_have_all = sched_thread_flush(replica->passes, zone);
    if (!sched_thread_flush(replica->answers, zone) || !passes_have_all)
        replica_wake(replica);
    term_propose(replica);
}

/* Applying entries */

struct committed_entry {
    uint64_t index;
    const Waka__Entry *entry;
};

struct parse_work {
    uv_work_t work;
    struct replica *replica;
    const Waka__ConfigVersion *version;
    struct config *config;
};

static void free_committed(void *data)
{
    message_unref(((struct committed_entry *)data)->entry);
    g_free(data);
}

static void apply_unapplied(struct replica *replica);

static void parse(uv_work_t *work)
{
    struct parse_work *parsing = work->data;
    parsing->config = config_of_version(parsing->version);
}

static void on_parsed(uv_work_t *work, int status)
{
    g_autofree struct parse_work *parsing = work->data;
    struct replica *replica = parsing->replica;
    model_expect_config(replica->state->model, parsing->version, parsing->config);
    message_unref(parsing->version);
    config_free(parsing->config);
    replica->is_parsing = false;
    apply_unapplied(replica);
    if (replica->replication)
        term_tick(replica);
}

static void apply_unapplied(struct replica *replica)
{
    for (struct committed_entry *next;
         !replica->is_parsing && (next = g_queue_peek_head(&replica->unapplied));) {
        const Waka__ConfigVersion *version =
            replica->leader ? NULL
                            : state_unparsed_config(replica->state, next->index, next->entry);
        if (version) {
            struct parse_work *parsing = g_new(struct parse_work, 1);
            *parsing = (struct parse_work){{.data = parsing}, replica, version};
            replica->is_parsing = true;
            uv_queue_work(replica->loop, &parsing->work, parse, on_parsed);
            return;
        }
        g_autoptr(GError) error = NULL;
        if (!state_apply_entry(replica->state, next->index, next->entry,
                               &replica->last_entry_took_effect, &error))
            replica_die(error);
        free_committed(g_queue_pop_head(&replica->unapplied));
        consistency_applied(replica->consistency);
        replica_wake(replica);
    }
}

static void apply(void *data, uint64_t index, const void *command, size_t size)
{
    struct replica *replica = data;
    g_autoptr(GError) error = NULL;
    struct committed_entry committed = {index, state_unpack_entry(index, command, size, &error)};
    if (!committed.entry)
        replica_die(error);
    g_queue_push_tail(&replica->unapplied, g_memdup2(&committed, sizeof committed));
    apply_unapplied(replica);
}

/* Snapshots */

/* Raft goes on to apply every entry after the image, so those that wait are not needed. */
static void restore(void *data, const void *image, size_t size)
{
    struct replica *replica = data;
    uint64_t old_index = store_position(replica->state->store).applied_index;
    failpoint("restore");
    term_end(replica);
    g_queue_clear_full(&replica->unapplied, free_committed);
    if (replica->answers)
        sched_thread_stop(replica->answers);
    g_autoptr(GError) error = NULL;
    if (!state_restore(replica->state, image, size, &error))
        replica_die(error);
    uint64_t index = store_position(replica->state->store).applied_index;
    if (index != old_index)
        g_message("restored a snapshot of index %" PRIu64, index);
    agents_resend_all(replica->agents);
    replica->trust_changed = true;
    replica_wake(replica);
}

static void *begin_snapshot(void *data)
{
    struct replica *replica = data;
    if (replica->is_parsing)
        return NULL;
    g_autoptr(GError) error = NULL;
    struct store_snapshot *snapshot = store_snapshot_begin(replica->state->store, &error);
    if (!snapshot)
        replica_die(error);
    return snapshot;
}

static GBytes *finish_snapshot(void *snapshot)
{
    failpoint("snapshot");
    return store_snapshot_pack(snapshot);
}

/* The whole */

struct replication_machine fsm_callbacks(struct replica *replica)
{
    return (struct replication_machine){replica,        apply,           restore,
                                        begin_snapshot, finish_snapshot, term_follow_raft};
}

void fsm_start(struct replica *replica)
{
    replica->state->on_record = on_record;
    replica->state->on_entry = on_entry;
    replica->state->observer = replica;
    replica->arena = arena_new();
    replica->agents = agents_new(replica->arena, replica->state);
    replica->passes =
        sched_thread_new(replica->loop, &replica->clock, "pass", term_take_plan, replica);
    replica->answers = sched_thread_new(replica->loop, &replica->clock, "questions", NULL, NULL);
    replica->clock_poll = clock_poll_new(replica);
    replica->consistency = consistency_new(replica);
    replica->history = history_new(replica);
    replica->take_turn = take_turn;
    replica->turn.data = replica;
    uv_idle_init(replica->loop, &replica->turn);
}

void fsm_tick(struct replica *replica)
{
    g_autoptr(GError) error = NULL;
    store_note_logged(replica->state->store, replication_logged_index(replica->replication));
    if (!store_sync(replica->state->store, &error))
        replica_die(error);
    if (replica->leaderless_since_ms &&
        uv_now(replica->loop) - replica->leaderless_since_ms > LEADERLESS_MS_MAX)
        agents_disconnect_all(replica->agents);
    history_tick(replica->history);
    clock_poll_tick(replica->clock_poll);
    term_tick(replica);
}

void fsm_stop(struct replica *replica)
{
    uv_close((uv_handle_t *)&replica->turn, NULL);
    term_end(replica);
    history_close(replica->history);
    clock_poll_close(replica->clock_poll);
    g_clear_pointer(&replica->passes, sched_thread_close);
    g_clear_pointer(&replica->answers, sched_thread_close);
    consistency_close(replica->consistency);
}

void fsm_free(struct replica *replica)
{
    history_free(replica->history);
    arena_free(replica->arena);
}
