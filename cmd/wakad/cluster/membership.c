#include "cmd/wakad/cluster/membership.h"

#include <inttypes.h>

#include "cmd/wakad/cluster/clock_poll.h"
#include "cmd/wakad/cluster/status.h"
#include "sched/model/members.h"
#include "store/store.h"

enum {
    /* Without a quorum nobody can take over, and the replica must stop all the same. */
    HAND_OVER_MS_MAX = 3000,
    /* Less than `waka cluster transfer` waits, so the lead does not move after it has given up. */
    TRANSFER_TARGET_MS_MAX = 8000,
    POLL_INTERVAL_MS = 1000,
};

#define member_at(members, i) (&g_array_index(members, struct replication_member, i))

static void on_finished(void *replica, enum replication_result result, uint64_t index)
{
    ((struct replica *)replica)->membership.busy = false;
}

/* Handing over */

/* 0 if there is none. */
static uint64_t best_successor(const struct replica *replica, bool needs_right_clock)
{
    g_autoptr(GArray) members = replication_members(replica->replication);
    struct replication_member best = {0};
    for (unsigned i = 0; i < members->len; i++) {
        const struct replication_member *member = member_at(members, i);
        if (member->id != replica->id && member->role == REPLICATION_VOTER &&
            !member_is_removed(replica->state->model, member->id) &&
            member->stored_index >= best.stored_index &&
            (!needs_right_clock || clock_poll_vouches_for(replica->clock_poll, member->id)))
            best = *member;
    }
    return best.id;
}

static void transfer_to(struct replica *replica, uint64_t id)
{
    g_message("handing the lead to replica %" PRIu64, id);
    replica->membership.busy = true;
    replication_transfer(replica->replication, id, on_finished, replica);
}

/* A transfer holds up every request until the successor has stored the whole log, and fails if that
 * takes a second. So it waits for one that is slow, as after a restart, and is tried again. */
static void follow_transfer_target(struct replica *replica)
{
    struct transfer_target *transfer_target = &replica->membership.transfer_target;
    if (!replica->leader || uv_now(replica->loop) >= transfer_target->until_ms ||
        transfer_target->term != replication_status(replica->replication).term)
        transfer_target->id = 0;
    if (transfer_target->id && !replica->membership.busy &&
        replica_member(replica, transfer_target->id).stored_index >= transfer_target->index)
        transfer_to(replica, transfer_target->id);
}

void membership_pass_lead(struct replica *replica, uint64_t id)
{
    if (!id || id == replica->id)
        return;
    replica->membership.transfer_target =
        (struct transfer_target){id, store_position(replica->state->store).applied_index,
                                 uv_now(replica->loop) + TRANSFER_TARGET_MS_MAX,
                                 replication_status(replica->replication).term};
    follow_transfer_target(replica);
}

static void on_barrier(void *data, enum replication_result result, uint64_t index)
{
    struct replica *replica = data;
    replica->membership.busy = false;
    uint64_t id = result == REPLICATION_OK && replica->leader ? best_successor(replica, false) : 0;
    if (id)
        transfer_to(replica, id);
}

/* In an idle cluster a dead follower looks as up to date as a live one, until a new entry shows
 * who is there. */
static void hand_over(struct replica *replica)
{
    if (replica->leader && !replica->membership.busy) {
        replica->membership.busy = true;
        replication_barrier(replica->replication, on_barrier, replica);
    }
}

bool membership_leave(struct replica *replica)
{
    if (replication_status(replica->replication).leader_id != replica->id ||
        !best_successor(replica, false))
        return true;
    if (!replica->membership.leave_by_ms)
        replica->membership.leave_by_ms = uv_now(replica->loop) + HAND_OVER_MS_MAX;
    hand_over(replica);
    return false;
}

/* The successor may need this replica's vote. */
static bool has_left(struct replica *replica)
{
    uint64_t leader_id = replication_status(replica->replication).leader_id;
    hand_over(replica);
    return (leader_id && leader_id != replica->id) ||
           uv_now(replica->loop) >= replica->membership.leave_by_ms;
}

/* Changing Raft's members */

/* Whether a majority of the voters would be keeping up, were `change` made. */
static bool keeps_quorum(const struct replica *replica, const struct replication_member *change)
{
    g_autoptr(GArray) members = replication_members(replica->replication);
    unsigned voters = 0, current = 0;
    for (unsigned i = 0; i < members->len; i++) {
        const struct replication_member *member = member_at(members, i);
        if ((member->id == change->id ? change : member)->role == REPLICATION_VOTER) {
            voters++;
            current += member->stored_index >= replica->membership.recent_index;
        }
    }
    return current > voters / 2;
}

static void assign(struct replica *replica, const struct replication_member *change)
{
    struct membership *membership = &replica->membership;
    bool lags =
        change->role == REPLICATION_VOTER && change->stored_index < membership->recent_index;
    if (membership->busy || !membership->recent_index || lags || !keeps_quorum(replica, change))
        return;
    membership->busy = true;
    replication_assign(replica->replication, change, on_finished, replica);
}

/* False if the member is as its row wants it. */
static bool advance(struct replica *replica, const Waka__Member *row)
{
    struct replication_member change = replica_member(replica, row->id);
    if (change.role == (row->removed ? REPLICATION_ABSENT : REPLICATION_VOTER))
        return false;
    change.address = row->address;
    change.role = row->removed ? REPLICATION_ABSENT : change.role + 1;
    if (row->id == replica->id)
        hand_over(replica);
    else
        assign(replica, &change);
    return true;
}

static void follow_rows(struct replica *replica)
{
    bool due = false;
    const Waka__Member *row;
    for_each_member_row (row, replica->state->model)
        due |= advance(replica, row);
    replica->membership.recent_index =
        due ? store_position(replica->state->store).applied_index : 0;
}

static void enrol_founders(struct replica *replica)
{
    g_autoptr(GArray) members = replication_members(replica->replication);
    for (unsigned i = 0; i < members->len; i++) {
        const struct replication_member *member = member_at(members, i);
        if (member->stored_index && !member_of(replica->state->model, member->id))
            leader_enrol_member(replica->leader, member->id, member->address);
    }
}

/* Whether this replica is a member */

/* What another replica's rows say of this one, a removal first; NULL if nothing. */
static const Waka__Member *own_row(const struct replica *replica, const Waka__ClusterStatus *found)
{
    const Waka__Member *own = NULL;
    for (size_t i = 0; i < found->n_replicas; i++)
        for (size_t j = 0; j < found->replicas[i]->n_members; j++) {
            const Waka__Member *row = found->replicas[i]->members[j];
            if (row->id == replica->id && (!own || row->removed))
                own = row;
        }
    return own;
}

static char *data_path(const struct replica *replica, const char *name)
{
    return g_build_filename(replica->settings->data, name, NULL);
}

static void on_own_row_polled(void *data, Waka__ClusterStatus *found)
{
    struct replica *replica = data;
    replica->membership.is_polling = false;
    const Waka__Member *row = own_row(replica, found);
    if (!row || !row->removed)
        return;
    g_message("this replica has been removed from the cluster");
    g_autofree char *path = data_path(replica, REMOVED_FILE);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents(path, "", 0, &error))
        g_warning("%s", error->message);
    replica->membership.leave_by_ms = uv_now(replica->loop);
}

/* Raft tells a member nothing of its removal: the leader just falls silent. */
static void poll_for_own_row(struct replica *replica)
{
    struct membership *membership = &replica->membership;
    if (membership->is_polling || uv_now(replica->loop) - membership->polled_ms < POLL_INTERVAL_MS)
        return;
    membership->is_polling = true;
    membership->polled_ms = uv_now(replica->loop);
    status_poll(replica, on_own_row_polled, replica);
}

static void on_peers_asked(void *data, Waka__ClusterStatus *found)
{
    ((struct replica *)data)->membership.has_run = own_row(data, found) != NULL;
}

static bool peers_remember(struct replica *replica)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__ClusterStatus peers = WAKA__CLUSTER_STATUS__INIT;
    for (size_t i = 0; i < replica->settings->member_count; i++) {
        const struct first_member *member = &replica->settings->members[i];
        if (member->id != replica->id)
            status_add(arena, &peers, member->id, member->address);
    }
    peer_poll_take(replica->loop, replica->credentials, &peers, on_peers_asked, replica);
    uv_run(replica->loop, UV_RUN_DEFAULT);
    return replica->membership.has_run;
}

bool membership_admit(struct replica *replica, GError **error)
{
    g_autofree char *removed = data_path(replica, REMOVED_FILE);
    g_autofree char *log = data_path(replica, "raft");
    if (g_file_test(removed, G_FILE_TEST_EXISTS))
        return fail(error, WRONG_STATE, "replica %" PRIu64 " has been removed from the cluster",
                    replica->id);
    if (!g_file_test(log, G_FILE_TEST_EXISTS) && peers_remember(replica))
        return fail(error, WRONG_STATE,
                    "replica %" PRIu64 " has run before, but %s is missing, so it has forgotten "
                    "its votes: remove it, and add it under a new id",
                    replica->id, log);
    return true;
}

bool membership_tick(struct replica *replica)
{
    if (replica->membership.leave_by_ms)
        return !has_left(replica);
    bool has_leader = replication_status(replica->replication).leader_id;
    follow_transfer_target(replica);
    /* It yields to a replica whose clock is right, although it uses the cluster's time. */
    if (replica->leader && replica->clock.is_outvoted && !replica->membership.transfer_target.id)
        membership_pass_lead(replica, best_successor(replica, true));
    if (replica->leader) {
        enrol_founders(replica);
        follow_rows(replica);
    } else if (!has_leader || member_is_removed(replica->state->model, replica->id)) {
        poll_for_own_row(replica);
    }
    return true;
}
