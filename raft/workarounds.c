#include "raft/workarounds.h"

#include "raft/election.h"
#include "raft/fatal.h"

static struct workarounds *workarounds_of(const struct raft_io *io)
{
    return ((struct raft *)io->data)->data;
}

static void on_tick(struct raft_io *io)
{
    election_shorten_round(io->data);
    workarounds_of(io)->tick(io);
}

/* A follower notes a change of members under the index of the first entry that came with it. It
 * then never sees the change commit: it puts the old members in its snapshots, and as leader it
 * refuses every further change. So a change must come first; the leader sends the rest again. */
static void cut_before_change(struct raft_append_entries *append)
{
    for (unsigned i = 1; i < append->n_entries; i++)
        if (append->entries[i].type == RAFT_CHANGE)
            append->n_entries = i;
}

/* A follower keeps track of one uncommitted change. A leader makes no change before the last has
 * committed, so a heartbeat may say as much first. */
static void commit_last_change(struct raft_io *io, const struct raft_message *message)
{
    const struct raft_append_entries *append = &message->append_entries;
    raft_index last_change = ((struct raft *)io->data)->configuration_uncommitted_index;
    if (!append->n_entries || append->entries[0].type != RAFT_CHANGE || !last_change ||
        last_change > append->prev_log_index)
        return;
    struct raft_message heartbeat = *message;
    heartbeat.append_entries.entries = NULL;
    heartbeat.append_entries.n_entries = 0;
    heartbeat.append_entries.leader_commit = last_change;
    workarounds_of(io)->receive(io, &heartbeat);
}

static void correct_entries(struct raft_io *io, struct raft_message *message)
{
    struct raft_append_entries *append = &message->append_entries;
    cut_before_change(append);
    commit_last_change(io, message);
    /* libraft would move its commit index back to the end of these entries. */
    if (append->prev_log_index + append->n_entries < raft_commit_index(io->data))
        append->leader_commit = 0;
}

/* The answer to a pre-vote bears the term that was asked about. If the asker has found the leader
 * meanwhile, as a restarted replica does, libraft now and then takes that for a real term, and the
 * leader is deposed. */
static bool is_late_pre_vote(const struct raft *raft, const struct raft_message *message)
{
    return message->type == RAFT_REQUEST_VOTE_RESULT && message->request_vote_result.pre_vote &&
           raft->state != RAFT_CANDIDATE;
}

/* libraft crashes if a snapshot arrives while it writes its own, and leaks one that arrives while
 * it installs another. The leader sends it again. */
static void on_receive(struct raft_io *io, struct raft_message *message)
{
    const struct raft *raft = io->data;
    struct workarounds *workarounds = workarounds_of(io);
    bool busy = apply_is_writing(workarounds->apply) || raft->snapshot.installing;
    if (message->type == RAFT_INSTALL_SNAPSHOT && busy) {
        raft_configuration_close(&message->install_snapshot.conf);
        raft_free(message->install_snapshot.data.base);
        return;
    }
    if (is_late_pre_vote(raft, message))
        return;
    if (message->type == RAFT_APPEND_ENTRIES)
        correct_entries(io, message);
    if (message->type == RAFT_APPEND_ENTRIES_RESULT)
        workarounds->on_append_result(workarounds->data, message->server_id,
                                      &message->append_entries_result);
    workarounds->receive(io, message);
}

static int on_start(struct raft_io *io, unsigned tick_ms, raft_io_tick_cb tick,
                    raft_io_recv_cb receive)
{
    struct workarounds *workarounds = workarounds_of(io);
    workarounds->tick = tick;
    workarounds->receive = receive;
    return workarounds->io.start(io, ELECTION_TICK_MS, on_tick, on_receive);
}

/* libraft reads the snapshot afresh for every rejection, and a follower that wakes from a pause
 * rejects every heartbeat that was waiting for it. So libraft gets an empty one, which it sends
 * from within the callback, and the send queue reads the real one if that follower needs it. */
static int on_load(struct raft_io *io, struct raft_io_snapshot_get *request,
                   raft_io_snapshot_get_cb loaded)
{
    struct raft_snapshot *empty = allocated(raft_malloc(sizeof *empty));
    *empty = (struct raft_snapshot){
        .index = ULLONG_MAX, .bufs = allocated(raft_calloc(1, sizeof *empty->bufs)), .n_bufs = 1};
    loaded(request, empty, 0);
    return 0;
}

/* libraft refuses a pre-vote in the asker's own term, so the asker never learns of a later one. If
 * its log is the longer, neither of the two can ever win. */
static void tell_own_term(const struct raft *raft, struct raft_request_vote_result *result)
{
    if (result->pre_vote && !result->vote_granted)
        result->term = MAX(result->term, raft_current_term(raft));
}

static int on_send(struct raft_io *io, struct raft_io_send *request,
                   const struct raft_message *message, raft_io_send_cb sent)
{
    struct raft_message *amended = (struct raft_message *)message;
    if (message->type == RAFT_REQUEST_VOTE_RESULT)
        tell_own_term(io->data, &amended->request_vote_result);
    send_queue_send(workarounds_of(io)->send_queue, request, amended, sent);
    return 0; /* A failure is told through `sent`; here it would cut libraft's step short. */
}

void workarounds_install(struct workarounds *workarounds, struct raft *raft)
{
    workarounds->io = *raft->io;
    workarounds->send_queue = send_queue_new(raft->io, &workarounds->io);
    raft->data = workarounds;
    raft->io->start = on_start;
    raft->io->snapshot_get = on_load;
    raft->io->send = on_send;
}
