#include "raft/send_queue.h"

#include "proto/base/idioms.h"

enum {
    MESSAGES_MAX = 256,
    /* No more entries are queued behind this much. Heartbeats and votes are. */
    ENTRY_BYTES_MAX = 16 << 20,
    /* A follower goes on asking for the snapshot until it has installed it. It gets this long, and
     * more for a large one, before it is believed. */
    INSTALL_MS_MIN = 1000,
    INSTALL_BYTES_PER_MS = 32 << 10,
};

/* What waits for one member. */
struct backlog {
    unsigned messages;
    size_t entry_bytes;
    bool has_snapshot;
    raft_time installed_by_ms;
};

struct send_queue {
    struct raft_io *io;
    const struct raft_io *real;
    GHashTable *backlog_of_id;
};

struct sending {
    struct send_queue *send_queue;
    struct backlog *backlog;
    struct raft_io_send *request;
    struct raft_message *message;
    size_t entry_bytes;
    struct raft_io_snapshot_get read;
    struct raft_io_send write;
};

struct send_queue *send_queue_new(struct raft_io *io, const struct raft_io *real)
{
    return new_struct(struct send_queue, io, real, g_hash_table_new_full(NULL, NULL, NULL, g_free));
}

void send_queue_free(struct send_queue *send_queue)
{
    g_hash_table_unref(send_queue->backlog_of_id);
    g_free(send_queue);
}

static struct backlog *backlog_of(struct send_queue *send_queue, raft_id id)
{
    struct backlog *backlog = g_hash_table_lookup(send_queue->backlog_of_id, GSIZE_TO_POINTER(id));
    if (!backlog) {
        backlog = g_new0(struct backlog, 1);
        g_hash_table_insert(send_queue->backlog_of_id, GSIZE_TO_POINTER(id), backlog);
    }
    return backlog;
}

static size_t entry_bytes_of(const struct raft_message *message)
{
    size_t bytes = 0;
    if (message->type == RAFT_APPEND_ENTRIES)
        for (unsigned i = 0; i < message->append_entries.n_entries; i++)
            bytes += message->append_entries.entries[i].buf.len;
    return bytes;
}

static bool has_room(const struct backlog *backlog, const struct raft_message *message,
                     raft_time now_ms)
{
    if (message->type == RAFT_INSTALL_SNAPSHOT)
        return !backlog->has_snapshot && now_ms >= backlog->installed_by_ms;
    return backlog->messages < MESSAGES_MAX &&
           (backlog->entry_bytes < ENTRY_BYTES_MAX || !entry_bytes_of(message));
}

static void finish(struct sending *sending, int status)
{
    struct backlog *backlog = sending->backlog;
    struct raft_io *io = sending->send_queue->io;
    backlog->messages--;
    backlog->entry_bytes -= sending->entry_bytes;
    if (sending->message->type == RAFT_INSTALL_SNAPSHOT) {
        size_t size = sending->message->install_snapshot.data.len;
        backlog->has_snapshot = false;
        if (status == 0)
            backlog->installed_by_ms = io->time(io) + INSTALL_MS_MIN + size / INSTALL_BYTES_PER_MS;
    }
    sending->request->cb(sending->request, status);
    g_free(sending);
}

static void on_written(struct raft_io_send *write, int status)
{
    finish(write->data, status);
}

static void write_message(struct sending *sending)
{
    const struct send_queue *send_queue = sending->send_queue;
    int status =
        send_queue->real->send(send_queue->io, &sending->write, sending->message, on_written);
    if (status != 0)
        finish(sending, status);
}

/* The disk may give a newer snapshot than libraft meant to send, so its term goes with it. With
 * the older term, the follower's log would match no leader's, and it would crash at every start. */
static void on_read(struct raft_io_snapshot_get *read, struct raft_snapshot *snapshot, int status)
{
    struct sending *sending = read->data;
    if (status != 0) {
        if (status != RAFT_CANCELED)
            g_message("cannot read the snapshot for a follower: %s", raft_strerror(status));
        finish(sending, status);
        return;
    }
    struct raft_install_snapshot *install = &sending->message->install_snapshot;
    install->last_index = snapshot->index;
    install->last_term = snapshot->term;
    install->conf = snapshot->configuration;
    install->conf_index = snapshot->configuration_index;
    install->data = snapshot->bufs[0];
    raft_free(snapshot->bufs);
    raft_free(snapshot);
    write_message(sending);
}

static void read_snapshot(struct sending *sending)
{
    const struct send_queue *send_queue = sending->send_queue;
    sending->backlog->has_snapshot = true;
    int status = send_queue->real->snapshot_get(send_queue->io, &sending->read, on_read);
    if (status != 0)
        finish(sending, status);
}

void send_queue_send(struct send_queue *send_queue, struct raft_io_send *request,
                     struct raft_message *message, raft_io_send_cb sent)
{
    struct backlog *backlog = backlog_of(send_queue, message->server_id);
    request->cb = sent;
    if (!has_room(backlog, message, send_queue->io->time(send_queue->io))) {
        sent(request, RAFT_NOCONNECTION);
        return;
    }
    struct sending *sending = g_new(struct sending, 1);
    *sending = (struct sending){send_queue,
                                backlog,
                                request,
                                message,
                                entry_bytes_of(message),
                                .read.data = sending,
                                .write.data = sending};
    backlog->messages++;
    backlog->entry_bytes += sending->entry_bytes;
    if (message->type == RAFT_INSTALL_SNAPSHOT)
        read_snapshot(sending);
    else
        write_message(sending);
}
