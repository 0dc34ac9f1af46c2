/* Puts consensus on a libuv loop, with libraft's files for a log. */
#include "raft/replication.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/error.h"
#include "raft/consensus.h"
#include "raft/election.h"
#include "raft/fatal.h"
#include "raft/transport.h"

#define RECONNECT_MS 50
#define SEGMENT_BYTES (8 << 20) /* libraft's default. */
/* libraft repeats a failed write for ever. This is how long we let it. */
#define WRITE_TIMEOUT_MS 30000

struct replication {
    struct replication_options options;
    struct raft raft;
    struct raft_io io;
    struct apply *apply;
    struct consensus *consensus;
    struct transport *transport;

    uv_prepare_t before_sleep;
    /* While this is active the loop does not sleep. */
    uv_idle_t stay_awake;

    uv_work_t snapshot_work;
    void *capture;
    GBytes *image;

    /* How far the log was written when last watched, and for how long a write has been stuck. */
    raft_index stored_index;
    uint64_t watched_at_ms, stalled_ms;

    uint64_t connected_at_ms;

    bool closing;
    void (*closed)(void *data);
    /* What must end before this is freed: libraft, the two handles, and any snapshot work. */
    unsigned users;
};

static void release(struct replication *replication)
{
    if (--replication->users > 0)
        return;
    void (*closed)(void *) = replication->closed;
    void *data = replication->options.machine.data;
    consensus_free(replication->consensus);
    raft_uv_close(&replication->io);
    transport_free(replication->transport);
    apply_free(replication->apply);
    g_free(replication);
    if (closed)
        closed(data);
}

static void on_awake(uv_idle_t *idle)
{
    uv_idle_stop(idle);
}

static void wake(void *data)
{
    struct replication *replication = data;
    if (!uv_is_closing((uv_handle_t *)&replication->stay_awake))
        uv_idle_start(&replication->stay_awake, on_awake);
}

static void serialise(uv_work_t *work)
{
    struct replication *replication = work->data;
    replication->image = replication->options.machine.snapshot_finish(replication->capture);
}

static void on_serialised(uv_work_t *work, int status)
{
    struct replication *replication = work->data;
    apply_offer(replication->apply, g_steal_pointer(&replication->image));
    release(replication);
}

static void compact_if_due(struct replication *replication)
{
    void *capture = apply_capture(replication->apply);
    if (!capture)
        return;
    replication->capture = capture;
    replication->users++;
    uv_queue_work(replication->options.loop, &replication->snapshot_work, serialise, on_serialised);
}

/* A long gap between calls counts for little: the process was stopped, not the disk. */
static void watch_disk(struct replication *replication)
{
    struct raft *raft = &replication->raft;
    uint64_t now_ms = uv_now(replication->options.loop);
    if (raft->last_stored != replication->stored_index || raft->snapshot.installing ||
        raft->last_stored >= raft_last_index(raft))
        replication->stalled_ms = 0;
    else
        replication->stalled_ms += MIN(now_ms - replication->watched_at_ms, ELECTION_TIMEOUT_MS);
    replication->stored_index = raft->last_stored;
    replication->watched_at_ms = now_ms;
    if (replication->stalled_ms > WRITE_TIMEOUT_MS)
        fatal("the Raft log could not be written for %d s; is the disk full? %s",
              WRITE_TIMEOUT_MS / 1000, replication->io.errmsg);
}

static void on_handle_closed(uv_handle_t *handle)
{
    release(handle->data);
}

static void on_raft_closed(struct raft *raft)
{
    release((struct replication *)((char *)raft - offsetof(struct replication, raft)));
}

static void before_sleep(uv_prepare_t *prepare)
{
    struct replication *replication = prepare->data;
    if (replication->closing) {
        uv_close((uv_handle_t *)&replication->before_sleep, on_handle_closed);
        uv_close((uv_handle_t *)&replication->stay_awake, on_handle_closed);
        raft_close(&replication->raft, on_raft_closed);
        return;
    }
    consensus_step(replication->consensus);
    uint64_t now_ms = uv_now(replication->options.loop);
    if (now_ms - replication->connected_at_ms >= ELECTION_HEARTBEAT_MS) {
        replication->connected_at_ms = now_ms;
        consensus_connect_followers(replication->consensus);
    }
    transport_step(replication->transport);
    compact_if_due(replication);
    watch_disk(replication);
}

static void on_connect(void *data, struct replication_dial *dial, uint64_t id, const char *address)
{
    const struct replication_options *options = &((struct replication *)data)->options;
    options->connect(options->machine.data, dial, id, address);
}

static void on_peer_lost(void *data, uint64_t id)
{
    consensus_peer_lost(((struct replication *)data)->consensus, id);
}

static bool bootstrap(struct replication *replication, GError **error)
{
    const struct replication_options *options = &replication->options;
    struct raft_configuration configuration;
    raft_configuration_init(&configuration);
    int status = 0;
    for (size_t i = 0; i < options->member_count && status == 0; i++)
        status = raft_configuration_add(&configuration, options->members[i].id,
                                        options->members[i].address, RAFT_VOTER);
    if (status == 0)
        status = raft_bootstrap(&replication->raft, &configuration);
    raft_configuration_close(&configuration);
    if (status != 0 && status != RAFT_CANTBOOTSTRAP)
        return fail(error, FAILED, "cannot record the first members: %s", raft_strerror(status));
    return true;
}

/* libraft frees a buffer twice if the file of an open segment ends within an entry. Filled up with
 * zeros, as it was when it was made, the segment is taken for one whose last write was torn. */
static bool pad_open_segments(const char *directory, GError **error)
{
    g_autoptr(GDir) files = g_dir_open(directory, 0, error);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        struct stat status;
        if (g_str_has_prefix(name, "open-") && stat(path, &status) == 0 &&
            status.st_size < SEGMENT_BYTES && truncate(path, SEGMENT_BYTES) != 0)
            return fail_errno(error, "cannot extend %s", name);
    }
    return files;
}

static bool start(struct replication *replication, GError **error)
{
    const struct replication_options *options = &replication->options;
    struct raft *raft = &replication->raft;
    if (g_mkdir_with_parents(options->directory, 0700) != 0)
        return fail_errno(error, "cannot create it");
    if (!pad_open_segments(options->directory, error))
        return false;
    if (raft_uv_init(&replication->io, options->loop, options->directory,
                     transport_interface(replication->transport)) != 0)
        return fail(error, FAILED, "%s", replication->io.errmsg);
    raft_uv_set_connect_retry_delay(&replication->io, RECONNECT_MS);
    /* Recovery sets damaged segments aside, and a voter would forget what it had acknowledged. */
    raft_uv_set_auto_recovery(&replication->io, false);
    if (raft_init(raft, &replication->io, apply_fsm(replication->apply), options->id,
                  options->address) != 0)
        return fail(error, FAILED, "%s", raft_errmsg(raft));
    replication->consensus =
        consensus_new(raft, replication->apply, &options->machine, wake, replication);
    if (!options->has_state && options->member_count > 0 && !bootstrap(replication, error))
        return false;
    if (raft_start(raft) != 0)
        return fail(error, FAILED,
                    "cannot load the Raft log: %s; if it is damaged, replace this replica",
                    raft_errmsg(raft));
    if (options->has_state && raft_last_index(raft) == 0)
        return fail(error, FAILED,
                    "the Raft log is missing, though this replica has run before; replace it");
    /* libraft takes any damage in its open segment for a torn last write, and cuts it off. */
    if (raft_last_index(raft) < options->logged_index)
        return fail(error, FAILED,
                    "the Raft log is damaged: it ends at entry %llu, but had reached %" PRIu64
                    "; replace this replica",
                    raft_last_index(raft), options->logged_index);
    election_hasten(raft);
    return true;
}

struct replication *replication_open(const struct replication_options *options, GError **error)
{
    signal(SIGPIPE, SIG_IGN);
    struct replication *replication = g_new0(struct replication, 1);
    replication->options = *options;
    replication->apply = apply_new(&options->machine, options->log_bytes_max);
    replication->transport = transport_new(
        options->loop, &(struct transport_hooks){replication, on_connect, on_peer_lost, wake});
    uv_prepare_init(options->loop, &replication->before_sleep);
    uv_idle_init(options->loop, &replication->stay_awake);
    replication->before_sleep.data = replication;
    replication->stay_awake.data = replication;
    replication->snapshot_work.data = replication;
    replication->users = 3;
    if (!start(replication, error)) {
        g_prefix_error(error, "%s: ", options->directory);
        return NULL;
    }
    uv_prepare_start(&replication->before_sleep, before_sleep);
    return replication;
}

void replication_close(struct replication *replication, void (*closed)(void *data))
{
    replication->closing = true;
    replication->closed = closed;
    wake(replication);
}

void replication_accept(struct replication *replication, uint64_t id, const char *address, int fd)
{
    const struct raft_configuration *configuration = &replication->raft.configuration;
    for (unsigned i = 0; i < configuration->n; i++)
        if (configuration->servers[i].id == id)
            address = configuration->servers[i].address;
    if (replication->closing || !*address)
        close(fd);
    else
        transport_accept(replication->transport, id, address, fd);
}

void replication_propose(struct replication *replication, const void *command, size_t size,
                         replication_done *done, void *data)
{
    consensus_propose(replication->consensus, command, size, done, data);
}

void replication_barrier(struct replication *replication, replication_done *done, void *data)
{
    consensus_barrier(replication->consensus, done, data);
}

void replication_transfer(struct replication *replication, uint64_t id, replication_done *done,
                          void *data)
{
    consensus_transfer(replication->consensus, id, done, data);
}

void replication_assign(struct replication *replication, const struct replication_member *member,
                        replication_done *done, void *data)
{
    consensus_assign(replication->consensus, member, done, data);
}

uint64_t replication_logged_index(const struct replication *replication)
{
    return MIN(replication->raft.last_stored, replication->raft.commit_index);
}

struct replication_status replication_status(const struct replication *replication)
{
    return consensus_status(replication->consensus);
}

GArray *replication_members(const struct replication *replication)
{
    return consensus_members(replication->consensus);
}
