/* The parts of a running replica, and the few calls that all of them need. Private to wakad. */
#pragma once

#include "cmd/lib/daemon/settings.h"
#include "cmd/lib/state/leader.h"
#include "cmd/wakad/cluster/cluster_clock.h"
#include "cmd/wakad/cluster/membership.h"
#include "proto/link/cert_reload.h"
#include "raft/replication.h"

struct replica {
    uv_loop_t *loop;
    uint64_t id;
    struct replica_settings *settings;
    struct credentials *credentials;
    Waka__Cluster first; /* What to found the cluster with, if this replica is its first leader. */
    int64_t started_us;  /* By the steady clock. */

    /* fsm.c's. The pointers that can be NULL are so once the replica is stopping. */
    struct arena *arena;             /* For the parts that last as long as the loop. */
    struct replication *replication; /* Or NULL. */
    struct replica_state *state;
    GQueue unapplied; /* Committed entries that wait for a configuration to be parsed. */
    bool is_parsing;
    bool trust_changed; /* Since the last revoked_update(). */
    struct agents *agents;
    /* Two threads, so that no question holds up a pass. Or NULL. */
    struct sched_thread *passes, *answers;
    struct history *history;
    struct consistency *consistency;
    struct cluster_clock clock;
    struct clock_poll *clock_poll;
    /* May be NULL. Gets each entry that takes effect. */
    void (*on_entry)(struct replica *replica, uint64_t index, const Waka__Entry *entry);
    uv_idle_t turn;
    uv_idle_cb take_turn;

    /* term.c's. */
    struct leader *leader; /* NULL unless this replica leads. */
    bool last_entry_took_effect;
    uint64_t leaderless_since_ms; /* 0 while a leader is known. */

    /* dispatch.c's. */
    struct router *router;
    struct serial_queue *questions, *config_changes; /* Or NULL. */
    struct submit_filter *submit_filter;             /* Likewise. */

    /* server.c's. */
    GHashTable *raft_dials; /* By link: Raft's dial, or NULL once that has been answered. */
    struct sessions *sessions;
    struct mailer *mailer;
    GQueue fencings;                       /* Private to fencing.c. */
    struct power_programs *power_programs; /* Likewise to power_programs.c. */
    struct membership membership;
    GPtrArray *backups; /* Private to backups.c. */
    struct cert_reload cert_reload;
    uv_prepare_t before_poll;
    uint64_t busy_ns; /* The loop's, in all, when its last turn ended. */
    uint64_t longest_turn_ms;
    struct metrics *metrics;
    struct web *web;
    uv_timer_t tick;
    uv_signal_t terminate;
    uv_signal_t interrupt;
};

/* Has the replica send what it owes and propose what is waiting, before the loop next sleeps. */
void replica_wake(struct replica *replica);

/* For a failure after which this replica could differ from the others. A restart recovers. */
G_GNUC_NORETURN void replica_die(const GError *error);

/* Lets a test kill the process at a point that it could not hit by chance: if WAKA_CRASH_AT is
 * `name`, or is `name:N` and this is the Nth time here. */
void failpoint(const char *name);

/* As this replica's Raft log has it; the role is REPLICATION_ABSENT if it is not there. */
struct replication_member replica_member(const struct replica *replica, uint64_t id);

/* Whether that member has been removed, and has left Raft. */
bool replica_member_has_left(const struct replica *replica, uint64_t id);
