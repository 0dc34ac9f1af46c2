#include "raft/consensus.h"

#include "proto/base/idioms.h"
#include "raft/election.h"
#include "raft/entry_codec.h"
#include "raft/fatal.h"
#include "raft/workarounds.h"

/* How long a leader waits before it sends a snapshot again. */
#define INSTALL_TIMEOUT_MS 10000
/* Every request waits while a learner takes the last entries before its promotion. */
#define CATCH_UP_MS_MAX 200
/* Fewer could be old answers that were overtaken. */
#define DENIALS_MAX 10

enum request_kind {
    COMMAND,
    BARRIER,
    TRANSFER,
    ASSIGNMENT
};

struct queued_request {
    struct consensus *consensus;
    enum request_kind kind;
    /* The term in which this replica was leading when it was asked; 0 if it was not. */
    raft_term term;
    /* Ours until libraft accepts it. */
    struct raft_buffer command;
    /* Whom a transfer or an assignment is about. */
    raft_id member_id;
    char *address;
    enum replication_role role;
    replication_done *done;
    void *data;

    union {
        struct raft_apply apply;
        struct raft_barrier barrier;
        struct raft_change change;
    };
    bool finished;
    enum replication_result result;
    raft_index index;
};

struct consensus {
    struct raft *raft;
    struct workarounds workarounds;
    struct replication_machine machine;
    void (*wake)(void *data);
    void *wake_data;

    GQueue waiting;
    struct queued_request *in_flight;
    /* libraft may hold this for longer than the request lasts. */
    struct raft_transfer transfer;
    /* The last term in which a barrier committed under this replica's lead. */
    raft_term settled_term;
    struct replication_status reported;
    /* Member id to the commit index that it was last told of. */
    GHashTable *told;
    /* The last follower to deny having entries that it had acknowledged, and how often in a row. */
    raft_id denier_id;
    unsigned denials;
};

static void ask_for_step(struct consensus *consensus)
{
    if (consensus->wake)
        consensus->wake(consensus->wake_data);
}

static raft_index stored_index(const struct consensus *consensus, raft_id id)
{
    raft_index index = 0;
    if (raft_state(consensus->raft) != RAFT_LEADER)
        return 0;
    if (id == consensus->raft->id)
        return consensus->raft->last_stored;
    return raft_match_index(consensus->raft, id, &index) == 0 ? index : 0;
}

/* libraft never sends again what a follower has acknowledged, so one whose disk has dropped its
 * last entries would stay behind for as long as the term lasts. */
static void check_for_lost_entries(void *data, raft_id id,
                                   const struct raft_append_entries_result *result)
{
    struct consensus *consensus = data;
    /* One that is installing a snapshot reports an empty log. */
    if (!result->last_log_index || result->last_log_index >= stored_index(consensus, id)) {
        if (id == consensus->denier_id)
            consensus->denials = 0;
        return;
    }
    consensus->denier_id = id;
    if (++consensus->denials < DENIALS_MAX)
        return;
    consensus->denials = 0;
    g_message("replica %llu has lost entries that it had acknowledged: check its disk. It will "
              "get them again in a new term",
              id);
    consensus_transfer(consensus, 0, NULL, NULL);
}

struct consensus *consensus_new(struct raft *raft, struct apply *apply,
                                const struct replication_machine *machine, void (*wake)(void *data),
                                void *wake_data)
{
    struct consensus *consensus =
        new_struct(struct consensus, .raft = raft, .machine = *machine, .wake = wake,
                   .wake_data = wake_data, .told = g_hash_table_new(NULL, NULL));
    consensus->workarounds = (struct workarounds){
        .apply = apply, .on_append_result = check_for_lost_entries, .data = consensus};
    workarounds_install(&consensus->workarounds, raft);
    apply_attach(apply, raft);
    election_configure(raft);
    raft_set_install_snapshot_timeout(raft, INSTALL_TIMEOUT_MS);
    raft_set_max_catch_up_round_duration(raft, CATCH_UP_MS_MAX);
    /* A replica with a full disk stops, rather than lead and refuse everything. */
    raft_set_capacity_threshold(raft, 0);
    return consensus;
}

static bool leads_in(const struct consensus *consensus, raft_term term)
{
    return raft_state(consensus->raft) == RAFT_LEADER && raft_current_term(consensus->raft) == term;
}

static struct queued_request *request_new(struct consensus *consensus, enum request_kind kind,
                                          replication_done *done, void *data)
{
    return new_struct(struct queued_request, .consensus = consensus, .kind = kind,
                      .term = consensus->reported.leading ? consensus->reported.term : 0,
                      .done = done, .data = data, .result = REPLICATION_REFUSED);
}

static void answer(struct queued_request *request)
{
    if (request->done)
        request->done(request->data, request->result, request->index);
    raft_free(request->command.base);
    g_free(request->address);
    g_free(request);
}

static void finish(struct queued_request *request, int status, raft_index index)
{
    request->finished = true;
    request->result = status == 0 ? REPLICATION_OK : REPLICATION_UNKNOWN;
    request->index = status == 0 ? index : 0;
    ask_for_step(request->consensus);
}

static void on_applied(struct raft_apply *apply, int status, void *result)
{
    finish(apply->data, status, apply->index);
}

static void on_barrier(struct raft_barrier *barrier, int status)
{
    finish(barrier->data, status, barrier->index);
}

static void on_changed(struct raft_change *change, int status)
{
    finish(change->data, status, 0);
}

static int submit_assignment(struct raft *raft, struct queued_request *request)
{
    struct raft_change *change = &request->change;
    change->data = request;
    if (request->role == REPLICATION_ABSENT)
        return raft_remove(raft, change, request->member_id, on_changed);
    if (request->role == REPLICATION_LISTED)
        return raft_add(raft, change, request->member_id, request->address, on_changed);
    int role = request->role == REPLICATION_VOTER ? RAFT_VOTER : RAFT_STANDBY;
    return raft_assign(raft, change, request->member_id, role, on_changed);
}

/* False if it was refused, and so has no effect. */
static bool submit(struct consensus *consensus, struct queued_request *request)
{
    struct raft *raft = consensus->raft;
    if (!leads_in(consensus, request->term))
        return false;
    if (request->kind == TRANSFER)
        return raft_transfer(raft, &consensus->transfer, request->member_id, NULL) == 0;
    if (request->kind == ASSIGNMENT)
        return submit_assignment(raft, request) == 0;

    int status;
    if (request->kind == COMMAND) {
        request->apply.data = request;
        status = raft_apply(raft, &request->apply, &request->command, 1, on_applied);
    } else {
        request->barrier.data = request;
        status = raft_barrier(raft, &request->barrier, on_barrier);
    }
    if (status != 0 && status != RAFT_NOTLEADER)
        fatal("cannot append to the Raft log: %s (%s)", raft_strerror(status), raft_errmsg(raft));
    if (status == 0)
        request->command.base = NULL;
    return status == 0;
}

static void launch(struct consensus *consensus, struct queued_request *request)
{
    if (submit(consensus, request))
        consensus->in_flight = request;
    else
        answer(request);
}

static void answer_finished(struct consensus *consensus)
{
    struct queued_request *request = consensus->in_flight;
    if (request && request->kind == TRANSFER) {
        /* libraft would report a transfer only once it has heard from the next leader. */
        if (!leads_in(consensus, request->term))
            request->result = REPLICATION_OK;
        request->finished =
            request->result == REPLICATION_OK || raft_transferee(consensus->raft) == 0;
    }
    if (!request || !request->finished)
        return;
    if (request->kind == BARRIER && request->result == REPLICATION_OK)
        consensus->settled_term = request->term;
    answer(g_steal_pointer(&consensus->in_flight));
}

/* A new leader's state is stale until an entry of its own has committed. */
static void settle_term(struct consensus *consensus)
{
    raft_term term = raft_current_term(consensus->raft);
    if (consensus->in_flight || !leads_in(consensus, term) || consensus->settled_term == term)
        return;
    struct queued_request *request = request_new(consensus, BARRIER, NULL, NULL);
    request->term = term;
    launch(consensus, request);
}

static void submit_next(struct consensus *consensus)
{
    /* Only those that wait now, since an answer may bring a new request, to be refused in turn. */
    for (unsigned left = consensus->waiting.length; left > 0 && !consensus->in_flight; left--)
        launch(consensus, g_queue_pop_head(&consensus->waiting));
}

static void report_status(struct consensus *consensus)
{
    /* The request in flight is about to fail, and its answer comes first. */
    if (consensus->in_flight && !leads_in(consensus, consensus->in_flight->term))
        return;
    raft_id leader_id = 0;
    const char *address = NULL;
    raft_leader(consensus->raft, &leader_id, &address);
    struct replication_status status = {raft_current_term(consensus->raft), leader_id,
                                        leads_in(consensus, consensus->settled_term)};
    /* libraft names no leader during a transfer, which may yet fail. */
    if (status.leading)
        status.leader_id = consensus->raft->id;
    struct replication_status *old = &consensus->reported;
    if (status.term == old->term && status.leader_id == old->leader_id &&
        status.leading == old->leading)
        return;
    *old = status;
    consensus->machine.changed(consensus->machine.data, status);
}

struct proposal {
    struct raft_io_send send;
    struct raft_message message;
};

static void on_sent(struct raft_io_send *send, int status)
{
    g_free(send->data);
}

static void send_message(struct raft *raft, const struct raft_server *server,
                         struct raft_message message)
{
    struct proposal *proposal = g_new0(struct proposal, 1);
    proposal->send.data = proposal;
    proposal->message = message;
    proposal->message.server_id = server->id;
    proposal->message.server_address = server->address;
    if (raft->io->send(raft->io, &proposal->send, &proposal->message, on_sent) != 0)
        g_free(proposal);
}

/* An ordinary heartbeat, for a follower known to hold the committed entry. That entry is of this
 * term, as the barrier has committed. */
static void send_commit_index(struct raft *raft, const struct raft_server *server)
{
    struct raft_append_entries heartbeat = {.term = raft_current_term(raft),
                                            .prev_log_index = raft_commit_index(raft),
                                            .prev_log_term = raft_current_term(raft),
                                            .leader_commit = raft_commit_index(raft)};
    send_message(raft, server,
                 (struct raft_message){.type = RAFT_APPEND_ENTRIES, .append_entries = heartbeat});
}

/* A vote refused in term 0 means nothing to anybody. */
void consensus_connect_followers(struct consensus *consensus)
{
    struct raft *raft = consensus->raft;
    raft_id leader_id = consensus->reported.leader_id;
    if (!leader_id || raft_state(raft) != RAFT_FOLLOWER)
        return;
    for (unsigned i = 0; i < raft->configuration.n; i++) {
        const struct raft_server *server = &raft->configuration.servers[i];
        if (server->id != raft->id && server->id != leader_id)
            send_message(raft, server, (struct raft_message){.type = RAFT_REQUEST_VOTE_RESULT});
    }
}

/* libraft tells followers of a commit only with the next entry or heartbeat, and jobs would wait
 * for that to be launched. */
static void announce_commit(struct consensus *consensus)
{
    struct raft *raft = consensus->raft;
    if (consensus->in_flight || !leads_in(consensus, consensus->settled_term))
        return;
    raft_index commit = raft_commit_index(raft);
    for (unsigned i = 0; i < raft->configuration.n; i++) {
        const struct raft_server *server = &raft->configuration.servers[i];
        void *key = GSIZE_TO_POINTER(server->id);
        if (server->id == raft->id || stored_index(consensus, server->id) < commit ||
            g_hash_table_lookup(consensus->told, key) == GSIZE_TO_POINTER(commit))
            continue;
        g_hash_table_insert(consensus->told, key, GSIZE_TO_POINTER(commit));
        send_commit_index(raft, server);
    }
}

void consensus_step(struct consensus *consensus)
{
    answer_finished(consensus);
    submit_next(consensus);
    settle_term(consensus);
    report_status(consensus);
    announce_commit(consensus);
}

void consensus_free(struct consensus *consensus)
{
    consensus->reported.leading = false;
    if (consensus->in_flight)
        answer(g_steal_pointer(&consensus->in_flight));
    while (consensus->waiting.length > 0)
        answer(g_queue_pop_head(&consensus->waiting));
    send_queue_free(consensus->workarounds.send_queue);
    g_hash_table_unref(consensus->told);
    g_free(consensus);
}

static struct queued_request *enqueue(struct consensus *consensus, enum request_kind kind,
                                      replication_done *done, void *data)
{
    struct queued_request *request = request_new(consensus, kind, done, data);
    g_queue_push_tail(&consensus->waiting, request);
    ask_for_step(consensus);
    return request;
}

void consensus_propose(struct consensus *consensus, const void *command, size_t size,
                       replication_done *done, void *data)
{
    enqueue(consensus, COMMAND, done, data)->command = entry_codec_seal(command, size);
}

void consensus_barrier(struct consensus *consensus, replication_done *done, void *data)
{
    enqueue(consensus, BARRIER, done, data);
}

void consensus_transfer(struct consensus *consensus, uint64_t id, replication_done *done,
                        void *data)
{
    enqueue(consensus, TRANSFER, done, data)->member_id = id;
}

void consensus_assign(struct consensus *consensus, const struct replication_member *member,
                      replication_done *done, void *data)
{
    struct queued_request *request = enqueue(consensus, ASSIGNMENT, done, data);
    request->member_id = member->id;
    request->address = g_strdup(member->address);
    request->role = member->role;
}

void consensus_peer_lost(struct consensus *consensus, uint64_t id)
{
    raft_id leader_id = 0;
    const char *address = NULL;
    raft_leader(consensus->raft, &leader_id, &address);
    if (id == leader_id)
        election_hasten(consensus->raft);
}

struct replication_status consensus_status(const struct consensus *consensus)
{
    return consensus->reported;
}

static enum replication_role role_of(const struct raft_server *server)
{
    if (server->role == RAFT_VOTER)
        return REPLICATION_VOTER;
    return server->role == RAFT_STANDBY ? REPLICATION_LEARNER : REPLICATION_LISTED;
}

GArray *consensus_members(const struct consensus *consensus)
{
    const struct raft_configuration *configuration = &consensus->raft->configuration;
    GArray *members = g_array_new(FALSE, FALSE, sizeof(struct replication_member));
    for (unsigned i = 0; i < configuration->n; i++) {
        const struct raft_server *server = &configuration->servers[i];
        struct replication_member member = {server->id, server->address,
                                            stored_index(consensus, server->id), role_of(server)};
        g_array_append_val(members, member);
    }
    return members;
}
