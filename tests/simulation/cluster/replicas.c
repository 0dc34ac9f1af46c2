#include "tests/simulation/cluster/replicas.h"

#include <lmdb.h>

#include "cmd/wakad/dispatch.h"
#include "cmd/wakad/fsm.h"
#include "sched/model/members.h"
#include "store/store.h"
#include "tests/simulation/checks/entry_checks.h"
#include "tests/simulation/checks/times.h"
#include "tests/simulation/world/loop.h"
#include "tests/simulation/world/network.h"
#include "tests/simulation/world/raft_io.h"
#include "tests/simulation/world/tally.h"

static struct server {
    struct replica replica;
    struct host *host;
    struct loop loop;
    struct replica_settings settings;
    unsigned lives;
    bool retired;
    uint64_t concluded_index;
} servers[REPLICA_ID_MAX + 1];

static struct replication_member founders[REPLICA_ID_MAX];
static unsigned founder_count, last_id;
static size_t log_bytes_max;

/* The store's file */

/* The linker sends the store's commits here. One that fails ends a real process too. */
int commit_really(MDB_txn *txn) __asm__("__real_mdb_txn_commit");
int commit_if_alive(MDB_txn *txn) __asm__("__wrap_mdb_txn_commit");
int commit_if_alive(MDB_txn *txn)
{
    struct host *host = world.here;
    if (host->up && in_force(host->disk_fails_until_ms) && one_in(4)) {
        tally("fault: a commit of the store failed");
        host_kill(host);
    }
    host_may(host, DEED_WRITE);
    return commit_really(txn);
}

static char *directory_of_life(const struct server *server, unsigned life)
{
    return g_strdup_printf("%s/%s.%u", world.directory, server->host->name, life);
}

/* The next process gets the file as it is at this instant, whatever the dying one goes on to do. */
static void bequeath_store(struct server *server)
{
    g_autofree char *directory = directory_of_life(server, ++server->lives);
    g_autofree char *from = g_build_filename(server->settings.data, "data.mdb", NULL);
    g_autofree char *to = g_build_filename(directory, "data.mdb", NULL);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (g_mkdir_with_parents(directory, 0700) != 0 ||
        !g_file_get_contents(from, &bytes, &size, NULL) ||
        !g_file_set_contents_full(to, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        breach("cannot copy %s", from);
}

/* Ending */

static void boot(void *data);

static void bury(void *data)
{
    struct server *server = data;
    if (!loop_has_ended(&server->loop) || network_has_links(server->host)) {
        later(server->host, 5, bury, server);
        return;
    }
    fsm_free(&server->replica);
    store_close(server->replica.state->store);
    state_free(server->replica.state);
    loop_clear(&server->loop);
    g_free(server->settings.data);
    server->host->turn = NULL;
    later(server->host, one_in(3) ? draw(2000, 12000) : draw(0, 800), boot, server);
}

static void close_parts(void *data)
{
    struct server *server = data;
    struct replica *replica = &server->replica;
    uv_close((uv_handle_t *)&replica->tick, NULL);
    fsm_stop(replica);
    dispatch_stop(replica);
    network_hang_up(server->host);
    replication_close(g_steal_pointer(&replica->replication), NULL);
    bury(server);
}

static void die(struct host *host)
{
    struct server *server = &servers[host->number];
    bequeath_store(server);
    raft_io_die(host);
    later(host, 0, close_parts, server);
}

void replica_terminate(struct host *host)
{
    struct replica *replica = replica_on(host);
    if (replica && membership_leave(replica))
        host_kill(host);
}

void replica_retire(struct host *host)
{
    servers[host->number].retired = true;
    host_kill(host);
}

bool replica_is_retired(const struct host *host)
{
    return servers[host->number].retired;
}

/* Running */

static void on_entry(struct replica *replica, uint64_t index, const Waka__Entry *entry)
{
    struct server *server = (struct server *)replica;
    server->concluded_index = index;
    if (server->host->up)
        entry_checks_see_entry(index, entry);
}

static void leave(struct server *server)
{
    g_autofree char *mark = g_build_filename(server->settings.data, REMOVED_FILE, NULL);
    if (g_file_test(mark, G_FILE_TEST_EXISTS)) {
        tally("replicas that learnt of their removal");
        server->retired = true;
    }
    host_kill(server->host);
}

static void on_tick(uv_timer_t *timer)
{
    struct server *server = timer->data;
    struct replica *replica = &server->replica;
    fsm_tick(replica);
    if (!server->host->up)
        return;
    uint64_t index = store_position(replica->state->store).effective_index;
    bool was_restored = index != server->concluded_index;
    if (was_restored || one_in(100))
        entry_checks_compare_state(replica->state);
    server->concluded_index = index;

    times_check_history(replica->state->store);
    if (!membership_tick(replica))
        leave(server);
}

static void take_turn(struct host *host)
{
    loop_turn(&servers[host->number].loop);
}

/* Starting */

static void open_state(struct server *server)
{
    g_autoptr(GError) error = NULL;
    struct store *store = store_open(server->settings.data, "sim", STORE_SCRATCH, &error);
    struct replica_state *state = store ? state_open(store, &error) : NULL;
    if (!state)
        breach("it cannot start: %s", error->message);
    server->replica.state = state;
    entry_checks_compare_state(state);
}

static void start_parts(struct replica *replica)
{
    replica->on_entry = on_entry;
    fsm_start(replica);
    dispatch_start(replica);
    replica->tick.data = replica;
    uv_timer_init(replica->loop, &replica->tick);
    uv_timer_start(&replica->tick, on_tick, STORE_SYNC_INTERVAL_MS, STORE_SYNC_INTERVAL_MS);
}

static void join_members(struct server *server)
{
    struct replica *replica = &server->replica;
    struct replication_options options = {
        .loop = replica->loop,
        .directory = server->settings.data,
        .id = replica->id,
        .address = server->host->name,
        .members = founders,
        .member_count = replica->id <= founder_count ? founder_count : 0,
        .has_state = store_position(replica->state->store).applied_index > 0,
        .logged_index = store_logged_index(replica->state->store),
        .log_bytes_max = log_bytes_max,
        .machine = fsm_callbacks(replica),
    };
    g_autoptr(GError) error = NULL;
    if (!(replica->replication = replication_open(&options, &error)))
        breach("it cannot start: %s", error->message);
}

static void boot(void *data)
{
    struct server *server = data;
    struct host *host = server->host;
    if (server->retired)
        return;
    if (in_force(host->disk_fails_until_ms)) {
        later(host, 500, boot, server);
        return;
    }
    trace("starts");
    loop_init(&server->loop, host);
    server->settings = (struct replica_settings){.cluster_name = "sim",
                                                 .data = directory_of_life(server, server->lives)};
    server->replica = (struct replica){.loop = &server->loop.uv,
                                       .id = host->number,
                                       .settings = &server->settings,
                                       .first = WAKA__CLUSTER__INIT,
                                       .started_us = g_get_monotonic_time()};
    cluster_clock_init(&server->replica.clock);
    server->replica.first.name = "sim";
    server->replica.first.time_zone = "UTC";
    host->up = true;
    host->turn = take_turn;
    host->accept = sessions_accept;
    host->die = die;
    open_state(server);
    start_parts(&server->replica);
    join_members(server);
}

struct host *replicas_start_newcomer(void)
{
    if (last_id == REPLICA_ID_MAX)
        return NULL;
    struct server *server = &servers[++last_id];
    server->host = &world.hosts[last_id];
    later(server->host, draw(0, 100), boot, server);
    return server->host;
}

void replicas_found(unsigned count)
{
    /* Small enough for a few dozen entries to call for a snapshot. */
    log_bytes_max = one_in(4) ? 0 : (size_t)draw(4, 40) << 10;
    founder_count = count;
    for (unsigned i = 0; i < count; i++) {
        const struct host *host = replicas_start_newcomer();
        founders[i] = (struct replication_member){host->number, host->name};
    }
}

/* Finding one */

struct replica *replica_on(const struct host *host)
{
    return host->up ? &servers[host->number].replica : NULL;
}

struct host *replicas_choose(unsigned number)
{
    struct host *known[REPLICA_ID_MAX];
    unsigned count = 0;
    for (unsigned id = 1; id <= last_id; id++) {
        const Waka__Member *member = member_of(entry_checks_model(), id);
        if (member ? !member->removed || servers[id].host->up : id <= founder_count)
            known[count++] = servers[id].host;
    }
    g_assert(count);
    return known[number % count];
}

struct host *replicas_leader(void)
{
    for (unsigned id = 1; id <= last_id; id++)
        if (servers[id].host->up && servers[id].replica.leader)
            return servers[id].host;
    return replicas_choose(draw(0, 1000));
}
