/* The parts of a running replica. Private to the server. */
#pragma once

#include "cmd/lib/state/leader.h"
#include "cmd/wakad/auth.h"
#include "cmd/wakad/cluster/backups.h"
#include "cmd/wakad/cluster/clock_poll.h"
#include "cmd/wakad/cluster/cluster_clock.h"
#include "cmd/wakad/cluster/consistency.h"
#include "cmd/wakad/cluster/membership.h"
#include "cmd/wakad/cluster/raft_dial.h"
#include "cmd/wakad/cluster/revoked.h"
#include "cmd/wakad/history/history.h"
#include "cmd/wakad/http/metrics.h"
#include "cmd/wakad/http/web.h"
#include "cmd/wakad/loop_lag.h"
#include "cmd/wakad/mailer.h"
#include "cmd/wakad/questions.h"
#include "cmd/wakad/router.h"
#include "cmd/wakad/scheduler.h"
#include "cmd/wakad/sessions.h"
#include "proto/link/cert_reload.h"

struct replica {
    uv_loop_t *loop;
    uint64_t id;
    struct replica_settings *settings;
    struct credentials *credentials;
    Waka__Cluster first; /* What to found the cluster with, if this replica is its first leader. */

    struct cluster_clock clock;
    struct clock_poll *clock_poll;
    struct replica_state *state;
    struct replication *replication; /* NULL once the replica is stopping. */
    struct raft_dial *raft_dial;
    struct sessions *sessions;
    struct agents *agents;
    struct router *router;
    struct questions *questions;
    struct scheduler *scheduler; /* Both are NULL once the replica is stopping. */
    struct mailer *mailer;
    struct membership membership;
    struct consistency *consistency;
    struct backups *backups;
    struct cert_reload cert_reload;
    bool trust_changed; /* Since the last revoked_update(). */
    struct loop_lag loop_lag;
    struct metrics *metrics;
    struct web *web;
    struct history *history;

    struct leader *leader; /* NULL unless this replica leads. */
    bool last_entry_took_effect;
    uint64_t leaderless_since_ms; /* 0 while a leader is known. */

    uv_idle_t turn;
    uv_timer_t tick;
    uv_signal_t terminate;
    uv_signal_t interrupt;
};

/* fsm.c: what replication calls, and the leader's term. */
struct replication_machine machine_of(struct replica *replica);
void machine_observe(void *replica, struct key key, const void *record);
void machine_hear(void *replica, const Waka__Event *event);
void machine_conclude(void *replica, uint64_t index, const Waka__Entry *entry);
bool machine_lead(void *replica, struct pending_request *pending);
void machine_evaluate(struct replica *replica,
                      struct pending_request *pending); /* Only while it leads. */
void machine_follow(struct replica *replica);           /* Tells the router where the leader is. */
void machine_ask(void *replica,
                 struct pending_request *pending); /* Answers from this replica's model. */
void machine_take_plan(void *replica, const Waka__Plan *plan);
void machine_tick(struct replica *replica);
void machine_end_term(struct replica *replica);
G_GNUC_NORETURN void machine_die(const GError *error);

/* Has the replica send what it owes and propose what is waiting, before the loop next sleeps. */
void machine_wake(struct replica *replica);

/* dispatch.c: where each request goes. */
void requests_take(void *replica, struct pending_request *pending);
void requests_pass_question(void *replica, struct pending_request *pending);
