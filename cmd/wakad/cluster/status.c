#include "cmd/wakad/cluster/status.h"

#include <sys/statvfs.h>

#include "cmd/wakad/auth.h"
#include "cmd/wakad/history/history.h"
#include "cmd/wakad/http/metrics.h"
#include "proto/base/envelope.h"
#include "proto/base/loops.h"
#include "proto/base/version.h"
#include "sched/model/members.h"
#include "sched/rules/cluster/revocations.h"
#include "store/store.h"

static uint64_t free_disk_mb(const char *directory)
{
    struct statvfs disk;
    return statvfs(directory, &disk) == 0 ? (disk.f_bavail * disk.f_frsize) >> 20 : 0;
}

static const char *own_role(const struct replica *replica, bool votes)
{
    if (replica->leader)
        return "leader";
    if (!votes)
        return "joining";
    return replication_status(replica->replication).leader_id ? "follower" : "candidate";
}

static void describe_self(const struct replica *replica, struct arena *arena, Waka__Replica *self)
{
    self->id = replica->id;
    self->votes = replica_member(replica, replica->id).role == REPLICATION_VOTER;
    self->role = (char *)own_role(replica, self->votes);
    self->applied_index = store_position(replica->state->store).applied_index;
    self->version = (char *)program_version;
    self->newest_format = newest_format;
    self->free_disk_mb = free_disk_mb(replica->settings->data);
    self->started_ms = cluster_clock_time_at_us(&replica->clock, replica->started_us) / 1000;
    self->certificate_expires_s = credentials_identity(replica->credentials)->expires_s;
    self->clock_skew_ms = cluster_clock_skew_us(&replica->clock) / 1000;
    self->lacks_history = history_missing_entries(replica->history) > 0;
    self->job_counts = metrics_job_counts(replica->metrics, arena);
    char *about_clock = cluster_clock_warning(&replica->clock, replica->id);
    /* The vote is from the last tick, and the clock may have been put right since. */
    self->clock_is_outvoted = replica->clock.is_outvoted && about_clock;
    if (about_clock)
        arena_append(arena, self, warnings, arena_keep(arena, about_clock, g_free));
    auth_describe(replica, arena, self);
    if (replica->leader && replica->state->model->cluster->recovery)
        arena_append(arena, self, warnings, "no job starts until `waka recovery release`");
}

Waka__Replica *status_add(struct arena *arena, Waka__ClusterStatus *status, uint64_t id,
                          const char *address)
{
    Waka__Replica *added = arena_add(arena, status, replicas);
    added->id = id;
    added->address = (char *)address;
    added->role = "unreachable";
    return added;
}

Waka__ClusterStatus *status_known(const struct replica *replica, struct arena *arena)
{
    Waka__ClusterStatus *status = arena_message(arena, waka__cluster_status);
    status->leader = replication_status(replica->replication).leader_id;
    status->term = replication_status(replica->replication).term;
    status->name = replica->settings->cluster_name;
    status->format = replica->state->model->cluster->format;
    status->migrated_format = replica->state->model->cluster->migrated_format;
    g_autoptr(GArray) members = replication_members(replica->replication);
    for_each_item (const struct replication_member, member, members) {
        Waka__Replica *described = status_add(arena, status, member->id, member->address);
        described->votes = member->role == REPLICATION_VOTER;
        if (member->id == replica->id)
            describe_self(replica, arena, described);
    }
    return status;
}

void status_poll(struct replica *replica, peer_poll_done *done, void *data)
{
    g_autoptr(Arena) arena = arena_new();
    peer_poll_take(replica->loop, replica->credentials, status_known(replica, arena), done, data);
}

static void answer_status(void *data, Waka__ClusterStatus *found)
{
    struct pending_request *pending = data;
    g_autoptr(Arena) arena = arena_new();
    auth_check_cluster(pending->replica, arena, found);
    bool shows_hosts = caller_is_authority(pending->caller);
    for (size_t i = 0; i < found->n_replicas; i++) {
        found->replicas[i]->n_members = 0;
        found->replicas[i]->n_hosts = shows_hosts ? found->replicas[i]->n_hosts : 0;
    }
    found->n_absent_nodes = shows_hosts ? found->n_absent_nodes : 0;
    declare_reply(reply, cluster, status, found);
    pending_answer(pending, &reply);
}

void status_answer_cluster(struct replica *replica, struct pending_request *pending)
{
    if (replica_member(replica, replica->id).role == REPLICATION_ABSENT)
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE,
                       "this replica is not a member: it waits for `waka cluster add`");
    else
        status_poll(replica, answer_status, pending);
}

/* A replica stops for good when it hears that it is removed, so that is said only once it has been
 * committed: until then the others may need its vote. */
void status_answer_self(struct replica *replica, struct pending_request *pending)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Replica self = WAKA__REPLICA__INIT;
    describe_self(replica, arena, &self);
    const Waka__Member *member;
    for_each_member_row (member, replica->state->model) {
        Waka__Member *told = arena_add(arena, &self, members);
        *told = *member;
        told->revocation_codes = (char *)revocations_codes_of(replica->state->model, member->id);
        told->removed = replica->leader && !replica->membership.busy &&
                        replica_member_has_left(replica, member->id);
    }
    declare_reply(reply, cluster, describe, &self);
    pending_answer(pending, &reply);
}
