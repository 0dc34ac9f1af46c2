/* The parts of a running replica. Private to the server. */
#pragma once

#include "cmd/wakad/history/history.h"
#include "cmd/wakad/http/monitor.h"
#include "cmd/wakad/http/web.h"
#include "cmd/wakad/leader.h"
#include "cmd/wakad/server/backups.h"
#include "cmd/wakad/server/clock_poll.h"
#include "cmd/wakad/server/cluster_clock.h"
#include "cmd/wakad/server/dialer.h"
#include "cmd/wakad/server/gate.h"
#include "cmd/wakad/server/mailer.h"
#include "cmd/wakad/server/questions.h"
#include "cmd/wakad/server/revoked.h"
#include "cmd/wakad/server/router.h"
#include "cmd/wakad/server/scheduler.h"
#include "cmd/wakad/server/sessions.h"
#include "cmd/wakad/server/stalls.h"
#include "cmd/wakad/server/steward.h"
#include "cmd/wakad/server/verifier.h"
#include "proto/link/renewal.h"

struct replica {
    uv_loop_t *loop;
    uint64_t id;
    struct replica_settings *settings;
    struct credentials *credentials;
    Waka__Cluster first; /* What to found the cluster with, if this replica is its first leader. */

    struct cluster_clock clock;
    struct clock_poll *clock_poll;
    struct ledger *ledger;
    struct replication *replication; /* NULL once the replica is stopping. */
    struct dialer *dialer;
    struct sessions *sessions;
    struct watchers *watchers;
    struct router *router;
    struct questions *questions;
    struct scheduler *scheduler; /* Both are NULL once the replica is stopping. */
    struct mailer *mailer;
    struct steward steward;
    struct verifier *verifier;
    struct backups *backups;
    struct renewal renewal;
    bool trust_changed; /* Since the last revoked_update(). */
    struct stalls stalls;
    struct monitor *monitor;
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

/* machine.c: what replication calls, and the leader's term. */
struct replication_machine machine_of(struct replica *replica);
void machine_observe(void *replica, struct key key, const void *record);
void machine_hear(void *replica, const Waka__Event *event);
void machine_conclude(void *replica, uint64_t index, const Waka__Entry *entry);
bool machine_lead(void *replica, struct ticket *ticket);
void machine_evaluate(struct replica *replica, struct ticket *ticket); /* Only while it leads. */
void machine_follow(struct replica *replica);           /* Tells the router where the leader is. */
void machine_ask(void *replica, struct ticket *ticket); /* Answers from this replica's model. */
void machine_take_plan(void *replica, const Waka__Plan *plan);
void machine_tick(struct replica *replica);
void machine_end_term(struct replica *replica);
G_GNUC_NORETURN void machine_die(const GError *error);

/* Has the replica send what it owes and propose what is waiting, before the loop next sleeps. */
void machine_wake(struct replica *replica);

/* requests.c: where each request goes. */
void requests_take(void *replica, struct ticket *ticket);
void requests_pass_question(void *replica, struct ticket *ticket);
