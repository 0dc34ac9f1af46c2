#include "cmd/wakad/server/server.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "cmd/wakad/server/rebirth.h"
#include "cmd/wakad/server/replica.h"
#include "cmd/wakad/server/survey.h"
#include "proto/version.h"
#include "store/marks.h"
#include "store/store.h"

/* Longer than an election, so that an ordinary failover moves no agent. */
enum {
    LEADERLESS_MS_MAX = 2000
};

static void stop(struct replica *replica)
{
    g_message("stopping");
    uv_close((uv_handle_t *)&replica->terminate, NULL);
    uv_close((uv_handle_t *)&replica->interrupt, NULL);
    uv_close((uv_handle_t *)&replica->tick, NULL);
    uv_close((uv_handle_t *)&replica->turn, NULL);

    machine_end_term(replica);
    history_close(replica->history);
    clock_poll_close(replica->clock_poll);
    stalls_close(&replica->stalls);
    web_close(replica->web);
    g_clear_pointer(&replica->questions, questions_close);
    g_clear_pointer(&replica->scheduler, scheduler_close);
    verifier_close(replica->verifier);
    renewal_close(&replica->renewal);
    router_close(replica->router);
    sessions_close(replica->sessions);
    replication_close(g_steal_pointer(&replica->replication), NULL);
    dialer_close(replica->dialer);
}

static int64_t time_for_trust_s(void *replica)
{
    const struct cluster_clock *clock = &((const struct replica *)replica)->clock;
    return clock->trust == CLOCK_UNKNOWN ? 0 : cluster_clock_now_s(clock);
}

static void on_tick(uv_timer_t *timer)
{
    struct replica *replica = timer->data;
    g_autoptr(GError) error = NULL;
    store_note_logged(replica->ledger->store, replication_logged_index(replica->replication));
    if (!store_sync(replica->ledger->store, &error))
        machine_die(error);
    if (replica->leaderless_since_ms &&
        uv_now(replica->loop) - replica->leaderless_since_ms > LEADERLESS_MS_MAX)
        watchers_dismiss(replica->watchers);
    history_tick(replica->history);
    verifier_tick(replica->verifier);
    backups_tick(replica->backups);
    credentials_set_incarnation(replica->credentials, replica->ledger->model->cluster->incarnation);
    revoked_tick(replica);
    machine_tick(replica);
    if (!steward_tick(replica))
        stop(replica);
}

/* SIGINT is for stopping a whole cluster, where there is nobody to hand over to. */
static void on_signal(uv_signal_t *signal, int number)
{
    if (number == SIGINT || steward_leave(signal->data))
        stop(signal->data);
}

/* libraft never gives up on an address, which may by now be another replica's. */
static void connect_to_member(void *data, struct replication_dial *dial, uint64_t id,
                              const char *address)
{
    struct replica *replica = data;
    if (!replica->replication || survey_has_left(replica, id))
        replication_connected(dial, -1);
    else
        dialer_connect(replica->dialer, dial, id, address,
                       survey_member(replica, replica->id).address ?: "");
}

static void accept_member(void *data, uint64_t id, const char *address, int descriptor)
{
    struct replica *replica = data;
    if (survey_has_left(replica, id))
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

static bool open_ledger(struct replica *replica, GError **error)
{
    if (!marks_check_sound(replica->settings->data, error))
        return false;
    struct store *store =
        store_open(replica->settings->data, credentials_cluster_id(replica->credentials),
                   STORE_DURABLE, error);
    if (!store || !(replica->ledger = ledger_open(store, error)))
        return false;
    replica->ledger->observe = machine_observe;
    replica->ledger->hear = machine_hear;
    replica->ledger->conclude = machine_conclude;
    replica->ledger->observer = replica;
    credentials_set_incarnation(replica->credentials, replica->ledger->model->cluster->incarnation);
    return true;
}

static void start_parts(struct replica *replica)
{
    uv_loop_t *loop = replica->loop;
    replica->watchers = watchers_new(replica->ledger);
    replica->mailer = mailer_new();
    replica->dialer = dialer_new(loop, replica->credentials);
    replica->router = router_new(loop, replica->credentials, machine_lead, replica);
    replica->questions = questions_new(loop, requests_pass_question, replica);
    replica->scheduler = scheduler_new(loop, &replica->clock, machine_take_plan, replica);
    replica->clock_poll = clock_poll_new(replica);
    replica->verifier = verifier_new(replica);
    replica->backups = backups_new(loop, replica->ledger);
    replica->history = history_new(replica);
    renewal_start(&replica->renewal, loop, replica->credentials, NULL, NULL);
    stalls_start(&replica->stalls, loop);
    replica->monitor = monitor_new(replica);
    replica->web = web_start(replica);

    replica->turn.data = replica->tick.data = replica;
    replica->terminate.data = replica->interrupt.data = replica;
    uv_idle_init(loop, &replica->turn);
    uv_timer_init(loop, &replica->tick);
    uv_timer_start(&replica->tick, on_tick, STORE_SYNC_INTERVAL_MS, STORE_SYNC_INTERVAL_MS);
    uv_signal_init(loop, &replica->terminate);
    uv_signal_start(&replica->terminate, on_signal, SIGTERM);
    uv_signal_init(loop, &replica->interrupt);
    uv_signal_start(&replica->interrupt, on_signal, SIGINT);
}

static bool listen_to_all(struct replica *replica, GError **error)
{
    struct session_hooks hooks = {requests_take, accept_member, gate_check, replica};
    replica->sessions = sessions_listen(replica->loop, replica->settings, replica->credentials,
                                        replica->watchers, hooks, error);
    return replica->sessions;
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
        .has_state = store_position(replica->ledger->store).applied_index > 0,
        .logged_index = store_logged_index(replica->ledger->store),
        .machine = machine_of(replica),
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
    if (!rebirth_seed_log(settings->data, replica->ledger, &options, error))
        return false;
    replica->replication = replication_open(&options, error);
    return replica->replication;
}

static bool free_parts(struct replica *replica, GError **error)
{
    g_autoptr(Store) store = replica->ledger->store;
    bool sound = marks_check_sound(replica->settings->data, error);
    web_free(replica->web);
    verifier_free(replica->verifier);
    backups_free(replica->backups);
    history_free(replica->history);
    monitor_free(replica->monitor);
    sessions_free(replica->sessions);
    mailer_free(replica->mailer);
    dialer_free(replica->dialer);
    watchers_free(replica->watchers);
    ledger_free(replica->ledger);
    credentials_free(replica->credentials);
    replica_settings_free(replica->settings);
    return sound && store_sync(store, error);
}

bool server_run(const char *directory, GError **error)
{
    /* Static, because after a failed start the loop still points into it until the process ends. */
    static struct replica replica;
    replica.loop = uv_default_loop();
    cluster_clock_init(&replica.clock);
    if (!read_settings(&replica, directory, error) || !steward_admit(&replica, error) ||
        !open_ledger(&replica, error))
        return false;
    credentials_set_clock(replica.credentials, time_for_trust_s, &replica);
    start_parts(&replica);
    if (!listen_to_all(&replica, error) || !join_members(&replica, error))
        return false;
    revoked_update(&replica);

    g_message("replica %" PRIu64 " of %s, version %s, listens on %s and %s", replica.id,
              replica.settings->cluster_name, program_version, replica.settings->listen,
              replica.settings->socket);
    sd_notify(true, "READY=1");
    uv_run(replica.loop, UV_RUN_DEFAULT);
    return free_parts(&replica, error);
}
