/* Carries out what has been decided about the members.
 *
 * On the leader, it brings Raft's members into line with the rows of sched/model/members.h, one
 * change at a time, so a new leader finishes what the last began. On every replica, it finds out
 * whether this one is still a member, and hands over the lead before it stops. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct replica;

/* Who should lead instead of this replica. */
struct transfer_target {
    uint64_t id;    /* 0 for nobody. */
    uint64_t index; /* That it must have stored first. */
    uint64_t until_ms;
    uint64_t term; /* It ends with that, or two replicas could pass the lead back and forth. */
};

struct membership {
    struct transfer_target transfer_target;
    bool busy; /* With a change of members or of leader. */
    /* The applied index at the last tick, if a change was due then; else 0. */
    uint64_t recent_index;
    bool has_run; /* Before this start, as another replica remembers. */
    bool is_polling;
    uint64_t polled_ms;
    uint64_t leave_by_ms; /* 0 unless the replica is to stop. */
};

/* Before the replica listens. Fails if it was removed, or has lost a log that it once had. */
bool membership_admit(struct replica *replica, GError **error);

/* False once the replica should stop. */
bool membership_tick(struct replica *replica);

/* Does nothing unless this replica leads and `id` is another. It may take some seconds. */
void membership_pass_lead(struct replica *replica, uint64_t id);

/* True if the replica can stop at once. A leader hands over first, and membership_tick() tells
 * when. */
bool membership_leave(struct replica *replica);
