#include "cmd/wakad/server.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cmd/lib/daemon/service.h"
#include "cmd/wakad/auth.h"
#include "cmd/wakad/cluster/backups.h"
#include "cmd/wakad/cluster/consistency.h"
#include "cmd/wakad/cluster/revoked.h"
#include "cmd/wakad/dispatch.h"
#include "cmd/wakad/fsm.h"
#include "cmd/wakad/http/metrics.h"
#include "cmd/wakad/http/web.h"
#include "cmd/wakad/mailer.h"
#include "cmd/wakad/sessions.h"
#include "proto/base/idioms.h"
#include "proto/base/version.h"
#include "raft/bootstrap.h"
#include "store/marker_files.h"
#include "store/store.h"

enum {
    STALL_LOGGED_FROM_MS = 500
};

/* The TLS connections on which Raft sends its messages to the other replicas */

static void on_opened(struct link *link, void *data)
{
    struct replica *replica = data;
    int descriptor = link_relay(link, NULL);
    if (descriptor < 0) {
        link_close(link);
        return;
    }
    replication_connected(g_hash_table_lookup(replica->raft_dials, link), descriptor);
    g_hash_table_insert(replica->raft_dials, link, NULL);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct replica *replica = data;
    struct replication_dial *dial = g_hash_table_lookup(replica->raft_dials, link);
    g_hash_table_remove(replica->raft_dials, link);
    if (dial)
        replication_connected(dial, -1);
}

/* libraft never gives up on an address, which may by now be another replica's. */
static void connect_to_member(void *data, struct replication_dial *dial, uint64_t replica_id,
                              const char *address)
{
    static const struct link_handler handler = {.opened = on_opened, .closed = on_closed};
    struct replica *replica = data;
    if (!replica->replication || replica_member_has_left(replica, replica_id)) {
        replication_connected(dial, -1);
        return;
    }
    struct link *link =
        link_connect(replica->loop, address, replica->credentials, replica_id, &handler, replica);
    Waka__Hello hello = WAKA__HELLO__INIT;
    hello.purpose = HELLO(RAFT);
    hello.address = (char *)(replica_member(replica, replica->id).address ?: "");
    link_send_body(link, hello, &hello);
    g_hash_table_insert(replica->raft_dials, link, dial);
}

static void close_link(void *link, void *dial, void *unused)
{
    link_close(link);
}

/* Running */

static void stop(struct replica *replica)
{
    g_message("stopping");
    uv_close((uv_handle_t *)&replica->terminate, NULL);
    uv_close((uv_handle_t *)&replica->interrupt, NULL);
    uv_close((uv_handle_t *)&replica->tick, NULL);

    fsm_stop(replica);
    uv_close((uv_handle_t *)&replica->before_poll, NULL);
    web_close(replica->web);
    cert_reload_close(&replica->cert_reload);
    dispatch_stop(replica);
    sessions_close(replica->sessions);
    replication_close(g_steal_pointer(&replica->replication), NULL);
    g_hash_table_foreach(replica->raft_dials, close_link, NULL);
}

static int64_t time_for_trust_s(void *replica)
{
    const struct cluster_clock *clock = &((const struct replica *)replica)->clock;
    return clock->trust == CLOCK_UNKNOWN ? 0 : cluster_clock_now_s(clock);
}

/* Jobs come and go too fast for a log. */
static void take_events(struct replica *replica, uint64_t index, const Waka__Entry *entry)
{
    for (size_t i = 0; i < entry->n_events; i++) {
        const Waka__Event *event = entry->events[i];
        if (replica->leader && event_is(event, EVENT_JOB_STARTED))
            failpoint("commit");
        if (replica->leader)
            mailer_hear(replica->mailer, replica->state->model,
                        state_moment(replica->state, 0).zone, event);
        metrics_count(replica->metrics, event);
        if (!event_is_about_job(event))
            g_message("%s %s%s%s: %s", event->kind, event->subject, *event->actor ? " by " : "",
                      event->actor, event->text);
    }
}

/* Tells agents and clients who the voters are, if this replica is one and is up to date. */
static void announce_voters(struct replica *replica)
{
    if (!replication_status(replica->replication).leader_id ||
        replica_member(replica, replica->id).role != REPLICATION_VOTER)
        return;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) members = replication_members(replica->replication);
    Waka__Addresses addresses = WAKA__ADDRESSES__INIT;
    for (unsigned i = 0; i < members->len; i++) {
        struct replication_member member = g_array_index(members, struct replication_member, i);
        if (member.role == REPLICATION_VOTER)
            arena_append(arena, &addresses, replicas, (char *)member.address);
    }
    sessions_announce(replica->sessions, &addresses);
}

static void on_tick(uv_timer_t *timer)
{
    struct replica *replica = timer->data;
    fsm_tick(replica);
    consistency_tick(replica->consistency);
    backups_tick(replica);
    metrics_tick(replica->metrics);
    credentials_set_incarnation(replica->credentials, replica->state->model->cluster->incarnation);
    revoked_tick(replica);
    announce_voters(replica);
    if (!membership_tick(replica))
        stop(replica);
}

/* SIGINT is for stopping a whole cluster, where there is nobody to hand over to. */
static void on_signal(uv_signal_t *signal, int number)
{
    if (number == SIGINT || membership_leave(signal->data))
        stop(signal->data);
}

static void accept_member(void *data, uint64_t id, const char *address, int descriptor)
{
    struct replica *replica = data;
    if (replica_member_has_left(replica, id))
        close(descriptor);
    else
        replication_accept(replica->replication, id, address, descriptor);
}

static bool read_settings(struct replica *replica, const char *directory, GError **error)
{
    if (!(replica->settings = replica_settings_load(directory, error)) ||
        !(replica->credentials = credentials_load(directory, error)))
        return false;
    const struct identity *identity = credentials_identity(replica->credentials);
    if (identity->role != ROLE_REPLICA)
        return fail(error, INVALID, "%s/cert.pem is not a replica's certificate", directory);
    replica->id = identity->replica_id;

    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    waka__cluster__init(&replica->first);
    replica->first.name = replica->settings->cluster_name;
    replica->first.founder = replica->settings->founder;
    replica->first.time_zone = (char *)g_intern_string(g_time_zone_get_identifier(zone));
    return true;
}

static bool open_state(struct replica *replica, GError **error)
{
    if (!marker_check_not_diverged(replica->settings->data, error))
        return false;
    struct store *store =
        store_open(replica->settings->data, credentials_cluster_id(replica->credentials),
                   STORE_DURABLE, error);
    if (!store || !(replica->state = state_open(store, error)))
        return false;
    credentials_set_incarnation(replica->credentials, replica->state->model->cluster->incarnation);
    return true;
}

/* How long the event loop has gone without looking at its sockets. A stall near the election
 * timeout costs a leader its place, so each long one is logged. */
static void measure_turn(uv_prepare_t *handle)
{
    struct replica *replica = handle->data;
    uint64_t busy_ns = uv_hrtime() - uv_metrics_idle_time(handle->loop);
    uint64_t turn_ms = replica->busy_ns ? (busy_ns - replica->busy_ns) / 1000000 : 0;
    replica->busy_ns = busy_ns;
    replica->longest_turn_ms = MAX(replica->longest_turn_ms, turn_ms);
    if (turn_ms >= STALL_LOGGED_FROM_MS)
        g_warning("the event loop stalled for %" PRIu64 " ms", turn_ms);
}

static void start_parts(struct replica *replica)
{
    uv_loop_t *loop = replica->loop;
    replica->on_entry = take_events;
    fsm_start(replica);
    dispatch_start(replica);
    replica->mailer = mailer_new();
    replica->raft_dials = arena_table(replica->arena, NULL, NULL);
    backups_start(replica);
    cert_reload_start(&replica->cert_reload, loop, replica->credentials, NULL, NULL);
    uv_loop_configure(loop, UV_METRICS_IDLE_TIME);
    uv_prepare_init(loop, &replica->before_poll);
    uv_prepare_start(&replica->before_poll, measure_turn);
    replica->metrics = metrics_new(replica);
    replica->web = web_start(replica);

    replica->tick.data = replica->before_poll.data = replica;
    replica->terminate.data = replica->interrupt.data = replica;
    uv_timer_init(loop, &replica->tick);
    uv_timer_start(&replica->tick, on_tick, STORE_SYNC_INTERVAL_MS, STORE_SYNC_INTERVAL_MS);
    uv_signal_init(loop, &replica->terminate);
    uv_signal_start(&replica->terminate, on_signal, SIGTERM);
    uv_signal_init(loop, &replica->interrupt);
    uv_signal_start(&replica->interrupt, on_signal, SIGINT);
}

static bool set_aside(const char *log, GError **error)
{
    if (!g_file_test(log, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *aside = g_strconcat(log, ".old-XXXXXX", NULL);
    if (!g_mkdtemp(aside) || rename(log, aside) != 0)
        return fail_errno(error, "cannot set %s aside", log);
    g_message("the old log is no longer needed, and is kept as %s", aside);
    return true;
}

static bool seed(struct store *store, const struct replication_options *options, bool alone,
                 GError **error)
{
    struct store_snapshot *snapshot = store_snapshot_begin(store, error);
    if (!snapshot)
        return false;
    g_autoptr(GBytes) image = store_snapshot_pack(snapshot);
    struct replication_member self = {.id = options->id, .address = options->address};
    struct store_position position = store_position(store);
    return bootstrap_from_image(options->directory, alone ? &self : options->members,
                                alone ? 1 : options->member_count, position.applied_index,
                                position.epoch, image, error);
}

/* `waka restore` and `waka recover` leave a state without a log, and the seed mark. Any old log is
 * set aside. A crash half way is harmless, as the mark goes last. */
static bool seed_log_if_restored(const char *data, struct replica_state *state,
                                 const struct replication_options *options, GError **error)
{
    g_autofree char *mark = marker_read(data, MARKER_SEED);
    if (!mark)
        return true;
    uint64_t incarnation = state->model->cluster->incarnation;
    if (g_ascii_strtoull(mark, NULL, 10) != incarnation)
        return fail(error, WRONG_STATE,
                    "%s: a restore or recovery did not finish; run `waka recover` again, or empty "
                    "the directory and restore again",
                    data);
    g_message("beginning incarnation %" PRIu64 "; no job starts until `waka recovery release`",
              incarnation);
    return set_aside(options->directory, error) &&
           seed(state->store, options, g_str_has_suffix(mark, MARKER_SEED_ALONE), error) &&
           marker_remove(data, MARKER_SEED, error);
}

static bool join_members(struct replica *replica, GError **error)
{
    const struct replica_settings *settings = replica->settings;
    g_autofree struct replication_member *members =
        g_new0(struct replication_member, settings->member_count);
    g_autofree char *directory = g_build_filename(settings->data, "raft", NULL);
    struct replication_options options = {
        .loop = replica->loop,
        .directory = directory,
        .id = replica->id,
        .members = members,
        .member_count = settings->joins ? 0 : settings->member_count,
        .has_state = store_position(replica->state->store).applied_index > 0,
        .logged_index = store_logged_index(replica->state->store),
        .machine = fsm_callbacks(replica),
        .connect = connect_to_member,
    };
    for (size_t i = 0; i < settings->member_count; i++) {
        members[i].id = settings->members[i].id;
        members[i].address = settings->members[i].address;
        if (members[i].id == replica->id)
            options.address = members[i].address;
    }
    if (!options.address)
        return fail(error, INVALID,
                    "the certificate is for replica %" PRIu64 ", which wakad.conf does not list",
                    replica->id);
    if (!seed_log_if_restored(settings->data, replica->state, &options, error))
        return false;
    replica->replication = replication_open(&options, error);
    return replica->replication;
}

static bool free_parts(struct replica *replica, GError **error)
{
    g_autoptr(Store) store = replica->state->store;
    bool sound = marker_check_not_diverged(replica->settings->data, error);
    web_free(replica->web);
    fsm_free(replica);
    sessions_free(replica->sessions);
    mailer_free(replica->mailer);
    state_free(replica->state);
    credentials_free(replica->credentials);
    replica_settings_free(replica->settings);
    return sound && store_sync(store, error);
}

bool server_run(const char *directory, GError **error)
{
    /* Static, because after a failed start the loop still points into it until the process ends. */
    static struct replica replica;
    replica.loop = uv_default_loop();
    replica.started_us = g_get_monotonic_time();
    cluster_clock_init(&replica.clock);
    if (!read_settings(&replica, directory, error) || !membership_admit(&replica, error) ||
        !open_state(&replica, error))
        return false;
    credentials_set_clock(replica.credentials, time_for_trust_s, &replica);
    start_parts(&replica);
    struct session_hooks hooks = {dispatch_request, accept_member, auth_check, auth_job_owner,
                                  &replica};
    replica.sessions = sessions_listen(replica.loop, replica.settings, replica.credentials,
                                       replica.agents, hooks, error);
    if (!replica.sessions || !join_members(&replica, error))
        return false;
    revoked_update(&replica);

    g_message("replica %" PRIu64 " of %s, version %s, listens on %s and %s", replica.id,
              replica.settings->cluster_name, program_version, replica.settings->listen,
              replica.settings->socket);
    service_report_ready(replica.loop);
    uv_run(replica.loop, UV_RUN_DEFAULT);
    return free_parts(&replica, error);
}
