/* What a replica does for one term as leader. This is where requests are evaluated and answered.
 *
 * It makes one entry at a time. Into a draft go the time, the nodes that have fallen silent, the
 * scheduling thread's plan, the timers that are due, and then the waiting requests, each of which
 * sees the changes of those before it. The draft is packed and taken back, so the model holds only
 * committed state. When the entry has committed and been applied, its requests are answered:
 *
 *     ann's qsub, bob's qdel -> entry 41 -> Raft -> applied -> both are answered
 *                               cat's qsub arrives meanwhile, and waits for entry 42
 *
 * Events come in as calls and effects go out as results. Time is an argument. */
#pragma once

#include "cmd/lib/state/lost_nodes.h"
#include "cmd/lib/state/pending_request.h"
#include "cmd/lib/state/state.h"

/* A wall clock can jump, so silence is measured on a steady one. */
struct clock_reading {
    int64_t wall_s; /* The cluster's time. */
    int64_t steady_ms;
    bool is_certain; /* Enough so to call a stored time wrong. */
};

/* The leader's view of the scheduling thread, and of time as it passes. */
struct leader_hooks {
    /* Takes a pending request whose question may now be answered. */
    void (*ask)(void *data, struct pending_request *pending);
    /* The last plan has been dealt with, and what came of it has been applied. */
    void (*plan_done)(void *data);
    void *data;
    /* For cutting short an entry whose requests are slow to evaluate. May be NULL. */
    struct clock_reading (*read_clock)(void *data);
};

struct leader;

/* Call once the term's barrier has applied. `first` is the row that founds the cluster, used only
 * if that has not happened yet; it and the state must outlive the leader. */
struct leader *leader_new(struct replica_state *state, uint64_t epoch, const Waka__Cluster *first,
                          struct leader_hooks hooks, struct clock_reading now);

/* Tells everybody who is waiting whether their request may have taken effect. */
void leader_free(struct leader *leader);

/* It is evaluated into the next entry that has room, with users taking turns. */
void leader_take_request(struct leader *leader, struct pending_request *pending);

/* Heartbeats stay out of the log, so this mostly answers at once. */
void leader_take_heartbeat(struct leader *leader, struct pending_request *pending,
                           struct clock_reading now);

/* For the fence program. */
struct lost_nodes *leader_lost_nodes(const struct leader *leader);

/* Takes the reference. The next plan comes only after plan_done. */
void leader_take_plan(struct leader *leader, const Waka__Plan *plan);

/* Has the next entry record that a founding member has run. Only the latest call counts. */
void leader_enrol_member(struct leader *leader, uint64_t id, const char *address);

/* Has these letters deleted from the mail queue. Takes the array of uint64_t, which may be NULL. */
void leader_drop_letters(struct leader *leader, GArray *numbers);

/* The entry to propose now, or NULL. Call it after every event, and at least once a second. */
GBytes *leader_next_entry(struct leader *leader, struct clock_reading now);

/* That entry has been applied, and took effect. If it did not, the term is over. */
void leader_entry_applied(struct leader *leader, uint64_t index);
