#include "cmd/waka-agent/core/agent.h"

#include "cmd/waka-agent/core/checks.h"
#include "cmd/waka-agent/core/forward.h"
#include "cmd/waka-agent/core/lease.h"
#include "cmd/waka-agent/core/runs.h"
#include "proto/base/idioms.h"
#include "proto/message.h"

enum {
    TAG_CONNECTION,
    TAG_ENROL,
    TAG_HEARTBEAT,
    TAG_REPORT,
    TAG_HEALTH,
    TAG_FINISHED,
};

/* The pause between replicas grows with the outage: an election is over in well under a second,
 * and a cluster that is down should not be hammered. */
enum {
    PAUSE_MS_MIN = 20,
    PAUSE_MS_MAX = 1000,
    PAUSE_SHARE_OF_OUTAGE = 8,
};

/* Replicas that are all silent may be busy with other agents, and starting again would waste what
 * they have done for this one. So each round of silences doubles the patience, this often. */
enum {
    PATIENCE_DOUBLINGS_MAX = 2
};

/* To spare the leader, only some heartbeats say what the runs use. */
enum {
    HEARTBEATS_PER_SAMPLES = 3
};

enum phase {
    PHASE_APART,
    PHASE_CONNECTING,
    PHASE_REGISTERING,
    PHASE_ATTACHED,
    /* The replica is of no use to the node, but until we move on it can serve stale reads. */
    PHASE_LEAVING,
};

struct agent {
    struct agent_setup setup;
    const struct agent_io *io;
    struct run_table *runs;
    struct forward *forward;
    struct lease *lease;

    unsigned replica;
    unsigned replica_count;
    enum phase phase;
    int64_t move_at_ms;      /* When apart or leaving. */
    int64_t quiet_since_ms;  /* The last frame, or when an answer became owed. */
    unsigned failures;       /* Replicas that were left since one last served us. */
    unsigned silences;       /* Those of them that did not answer. */
    int64_t outage_began_ms; /* When the first was left. */

    unsigned reports_unanswered;
    unsigned heartbeat_count;
    bool heartbeat_unanswered;
    int64_t heartbeat_sent_ms;
    int64_t heartbeat_due_ms;
    int64_t lease_ends_ms;      /* For starting runs. */
    const Waka__Lease *granted; /* One that waits for its RunList; or NULL. */
    int64_t granted_from_ms;
    bool has_run_list; /* On this connection. */
    uint64_t listed_returns;

    uint64_t registered_index;
    bool owes_inventory;
    uint64_t finished_cursor; /* How far this connection has been told of finished runs. */
    uint64_t connection;      /* As in Register. */
    struct checks checks;
    uint64_t seen_incarnation;
    uint64_t seen_index;
};

struct agent *agent_new(struct agent_setup setup, const struct agent_io *io)
{
    struct agent *agent = new_struct(struct agent, .setup = setup, .io = io, .runs = runs_open(io),
                                     .forward = forward_new(io), .replica = setup.first_replica,
                                     .replica_count = g_strv_length((char **)setup.replicas));
    g_assert(agent->replica_count);
    agent->lease = lease_new(io, agent->runs, setup.terms);
    agent->seen_incarnation = setup.claim ? setup.claim->incarnation : 0;
    return agent;
}

void agent_free(struct agent *agent)
{
    lease_free(agent->lease);
    message_unref(agent->granted);
    runs_close(agent->runs);
    forward_free(agent->forward);
    checks_clear(&agent->checks);
    g_free(agent);
}

/* Finding a replica */

void agent_set_replicas(struct agent *agent, const char *const *replicas, unsigned current)
{
    agent->setup.replicas = replicas;
    agent->replica_count = g_strv_length((char **)replicas);
    agent->replica = current;
}

static void log_about_replica(const struct agent *agent, const char *text)
{
    g_autofree char *line =
        g_strdup_printf("replica %s: %s", agent->setup.replicas[agent->replica], text);
    agent->io->log(agent->io->data, line);
}

static bool is_open(const struct agent *agent)
{
    return agent->phase >= PHASE_REGISTERING;
}

static bool is_moving(const struct agent *agent)
{
    return agent->phase == PHASE_APART || agent->phase == PHASE_LEAVING;
}

static void leave(struct agent *agent, const char *reason)
{
    if (is_moving(agent))
        return;
    int64_t now_ms = io_now_ms(agent->io);
    if (!agent->failures)
        agent->outage_began_ms = now_ms;
    int64_t pause_ms = PAUSE_MS_MIN + (now_ms - agent->outage_began_ms) / PAUSE_SHARE_OF_OUTAGE;
    agent->move_at_ms = now_ms + (agent->failures ? MIN(pause_ms, PAUSE_MS_MAX) : 0);
    if (agent->failures++ < agent->replica_count) /* Once each in an outage. */
        log_about_replica(agent, reason);

    agent->phase = PHASE_LEAVING;
    agent->lease_ends_ms = 0;
    agent->has_run_list = false;
    g_clear_pointer(&agent->granted, message_unref);
    agent->heartbeat_unanswered = false;
    agent->reports_unanswered = 0;
    runs_disconnect(agent->runs);
}

void agent_link_closed(struct agent *agent, const char *reason)
{
    leave(agent, reason);
    agent->phase = PHASE_APART;
    forward_interrupt(agent->forward);
}

static void move_on(struct agent *agent)
{
    if (agent->phase != PHASE_APART)
        agent->io->disconnect(agent->io->data);
    forward_interrupt(agent->forward);
    agent->phase = PHASE_CONNECTING;
    agent->quiet_since_ms = io_now_ms(agent->io);
    agent->replica = (agent->replica + 1) % agent->replica_count;
    agent->io->connect(agent->io->data, agent->replica);

    Waka__Hello hello = WAKA__HELLO__INIT;
    hello.wants_addresses = hello.wants_revocations = true;
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, hello, &hello);
    agent->io->send(agent->io->data, &frame);
}

static bool is_owed_answer(const struct agent *agent)
{
    return agent->phase != PHASE_ATTACHED || agent->heartbeat_unanswered ||
           forward_is_waiting(agent->forward);
}

/* Call before sending: silence counts from the first question that is left unanswered. */
static void expect_answer(struct agent *agent)
{
    if (!is_owed_answer(agent))
        agent->quiet_since_ms = io_now_ms(agent->io);
}

/* The node's own requests */

static void ask(const struct agent *agent, uint64_t tag, Waka__NodeRequest *node)
{
    Waka__Request request = WAKA__REQUEST__INIT;
    request.tag = tag;
    oneof_set(&request, node, node);
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, request, &request);
    agent->io->send(agent->io->data, &frame);
}

static void send_claim(const struct agent *agent, char *replaced_spool_id)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Register claim = *agent->setup.claim;
    claim.incarnation = agent->seen_incarnation;
    claim.connection = agent->connection;
    checks_fill_claim(&agent->checks, &claim);
    claim.replaces_spool_id = replaced_spool_id;
    if (agent->owes_inventory)
        claim.inventory = agent->io->take_inventory(agent->io->data, arena);
    Waka__NodeRequest node = WAKA__NODE_REQUEST__INIT;
    oneof_set(&node, enrol, &claim);
    ask(agent, TAG_ENROL, &node);
}

static void send_finished(const struct agent *agent, Waka__FinishedRuns *runs)
{
    Waka__RecoveryRequest recovery = WAKA__RECOVERY_REQUEST__INIT;
    oneof_set(&recovery, finished, runs);
    Waka__Request request = WAKA__REQUEST__INIT;
    request.tag = TAG_FINISHED;
    oneof_set(&request, recovery, &recovery);
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, request, &request);
    agent->io->send(agent->io->data, &frame);
}

/* The claim comes last, since it is what a restored cluster waits for. A replica that does not want
 * finished runs gets it at once. */
static void send_more_finished(struct agent *agent, const Waka__Reply *reply)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__FinishedRuns *runs = NULL;
    if (reply->noun_case == WAKA__REPLY__NOUN_RECOVERY &&
        reply->recovery->verb_case == WAKA__RECOVERY_REPLY__VERB_FINISHED)
        runs = agent->io->recall(agent->io->data, arena, reply->recovery->finished,
                                 &agent->finished_cursor);
    if (runs && runs->n_runs)
        send_finished(agent, runs);
    else
        send_claim(agent, agent->setup.claim->spool_id);
}

/* The first comes from the time, which sets it apart from those of earlier agents, and from the
 * spool, which does so for another machine. */
static uint64_t next_connection(const struct agent *agent)
{
    if (agent->connection)
        return agent->connection + 1;
    return ((uint64_t)g_str_hash(agent->setup.claim->spool_id) << 32) +
           (uint64_t)io_now_ms(agent->io) * 1000 + 1;
}

void agent_link_opened(struct agent *agent)
{
    if (agent->phase != PHASE_CONNECTING)
        return;
    agent->phase = agent->setup.claim ? PHASE_REGISTERING : PHASE_ATTACHED;
    agent->finished_cursor = 0;
    agent->connection = agent->setup.claim ? next_connection(agent) : 0;
    if (agent->owes_inventory && agent->io->recall)
        send_finished(agent, &(Waka__FinishedRuns)WAKA__FINISHED_RUNS__INIT);
    else if (agent->setup.claim)
        send_claim(agent, agent->setup.claim->spool_id);
}

static void send_heartbeat(struct agent *agent)
{
    expect_answer(agent);
    agent->heartbeat_unanswered = true;
    agent->heartbeat_sent_ms = io_now_ms(agent->io);
    Waka__Heartbeat heartbeat = lease_heartbeat(agent->lease);
    heartbeat.boot_id = agent->setup.claim->boot_id;
    heartbeat.connection = agent->connection;
    heartbeat.knows_hardware = agent->setup.claim->hardware != NULL;
    g_autoptr(Arena) arena = arena_new();
    if (agent->heartbeat_count++ % HEARTBEATS_PER_SAMPLES == 0)
        heartbeat.samples = runs_take_samples(agent->runs, arena);
    Waka__NodeRequest node = WAKA__NODE_REQUEST__INIT;
    oneof_set(&node, heartbeat, &heartbeat);
    ask(agent, TAG_HEARTBEAT, &node);
}

static void send_reports(struct agent *agent)
{
    g_autoptr(Arena) arena = arena_new();
    for (Waka__ReportRuns *reports; (reports = runs_take_reports(agent->runs, arena));) {
        Waka__NodeRequest node = WAKA__NODE_REQUEST__INIT;
        oneof_set(&node, report, reports);
        ask(agent, TAG_REPORT, &node);
        agent->reports_unanswered++;
    }
}

void agent_await_health(struct agent *agent)
{
    agent->checks.unchecked = true;
}

const char *agent_first_fault(const struct agent *agent)
{
    return agent->checks.unchecked ? agent->checks.fault : NULL;
}

void agent_set_health(struct agent *agent, const char *fault)
{
    checks_set_health(&agent->checks, fault);
}

void agent_reboot_failed(struct agent *agent, const char *fault)
{
    checks_set_reboot_fault(&agent->checks, fault);
}

static void send_health(struct agent *agent)
{
    for (Waka__Health health; checks_take_report(&agent->checks, &health);) {
        Waka__NodeRequest node = WAKA__NODE_REQUEST__INIT;
        oneof_set(&node, health, &health);
        ask(agent, TAG_HEALTH, &node);
    }
}

/* What replicas say */

static void registered(struct agent *agent, const Waka__Reply *reply)
{
    log_about_replica(agent, "registered");
    agent->phase = PHASE_ATTACHED;
    agent->registered_index = reply->index;
    agent->owes_inventory = false;
    checks_owe_all(&agent->checks);

    Waka__Watch watch = WAKA__WATCH__INIT;
    watch.from_index = reply->index;
    watch.connection = agent->connection;
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, watch, &watch);
    agent->io->send(agent->io->data, &frame);
    send_heartbeat(agent);
}

static void hear_of_claim(struct agent *agent, const Waka__Reply *reply)
{
    if (reply->noun_case == WAKA__REPLY__NOUN_NODE &&
        reply->node->verb_case == WAKA__NODE_REPLY__VERB_ENROL)
        send_claim(agent, reply->node->enrol->spool_id);
    else
        registered(agent, reply);
}

static void renew_lease(struct agent *agent, const Waka__Reply *reply)
{
    if (reply->noun_case != WAKA__REPLY__NOUN_NODE ||
        reply->node->verb_case != WAKA__NODE_REPLY__VERB_HEARTBEAT) {
        leave(agent, "it answered a heartbeat without a lease");
        return;
    }
    const Waka__Lease *lease = reply->node->heartbeat;
    agent->heartbeat_unanswered = false;
    message_unref(agent->granted);
    agent->granted = message_copy(lease);
    agent->granted_from_ms = agent->heartbeat_sent_ms;
    agent->heartbeat_due_ms =
        agent->heartbeat_sent_ms + (int64_t)CLAMP(lease->renew_ms, PAUSE_MS_MIN, INT32_MAX);
    agent->failures = agent->silences = 0;
}

/* A node that was lost may hold runs that have been given up. So a lease counts only once a RunList
 * from after the node's return has said which are still wanted. */
static void use_lease(struct agent *agent)
{
    if (!agent->granted || !agent->has_run_list || agent->granted->returns != agent->listed_returns)
        return;
    scoped_message const Waka__Lease *granted = g_steal_pointer(&agent->granted);
    agent->lease_ends_ms = agent->granted_from_ms + (int64_t)MIN(granted->valid_ms, INT32_MAX);
    lease_renew(agent->lease, granted, agent->granted_from_ms);
}

static void receive_own_reply(struct agent *agent, const Waka__Reply *reply)
{
    bool refused = reply->status == WAKA__STATUS__STATUS_INVALID ||
                   reply->status == WAKA__STATUS__STATUS_DENIED;
    if (reply->tag == TAG_ENROL && reply->status == WAKA__STATUS__STATUS_WRONG_STATE)
        agent->owes_inventory = true;
    if (reply->tag == TAG_ENROL && refused)
        agent->io->give_up(agent->io->data, reply->message);
    bool unanswered = reply->status == WAKA__STATUS__STATUS_UNAVAILABLE ||
                      reply->status == WAKA__STATUS__STATUS_INTERRUPTED;
    if (reply->tag == TAG_FINISHED && agent->phase == PHASE_REGISTERING && !unanswered)
        send_more_finished(agent, reply);
    else if (reply->status != WAKA__STATUS__STATUS_OK)
        leave(agent, reply->message);
    else if (reply->tag == TAG_ENROL && agent->phase == PHASE_REGISTERING)
        hear_of_claim(agent, reply);
    else if (reply->tag == TAG_HEARTBEAT && agent->heartbeat_unanswered)
        renew_lease(agent, reply);
    else if (reply->tag == TAG_REPORT && agent->reports_unanswered && !--agent->reports_unanswered)
        runs_reports_arrived(agent->runs);
}

/* A host that only submits has no heartbeats to tell it how its replica fares. */
static void receive_users_reply(struct agent *agent, const Waka__Reply *reply)
{
    forward_answer(agent->forward, reply);
    if (agent->setup.claim)
        return;
    if (reply->status == WAKA__STATUS__STATUS_UNAVAILABLE)
        leave(agent, reply->message);
    else
        agent->failures = agent->silences = 0;
}

static bool is_outdated(const struct agent *agent, const Waka__RunList *orders)
{
    if (orders->index < agent->registered_index)
        return true;
    /* Another incarnation has had to accept the claim, which names the one that was seen. */
    return orders->incarnation == agent->seen_incarnation && orders->index < agent->seen_index;
}

static void receive_orders(struct agent *agent, const Waka__RunList *orders)
{
    if (agent->phase != PHASE_ATTACHED || !agent->setup.claim)
        return;
    /* They may have held scripts that this connection will not send again. */
    if (is_outdated(agent, orders)) {
        leave(agent, "its orders are older than some that this node has seen");
        return;
    }
    if (!*orders->spool_id) { /* It joins again once it has a new certificate. */
        leave(agent, "this node has been removed");
        return;
    }
    if (orders->incarnation != MAX(agent->seen_incarnation, 1) && agent->io->keep_incarnation)
        agent->io->keep_incarnation(agent->io->data, orders->incarnation);
    agent->seen_incarnation = orders->incarnation;
    agent->seen_index = orders->index;
    if (g_str_equal(orders->spool_id, agent->setup.claim->spool_id)) {
        checks_obey(&agent->checks, agent->io, orders, agent->setup.claim->boot_id);
        runs_obey(agent->runs, orders);
        agent->has_run_list = true;
        agent->listed_returns = orders->returns;
    } else {
        runs_obey(agent->runs, &(Waka__RunList)WAKA__RUN_LIST__INIT);
        agent->io->give_up(agent->io->data, "another agent has registered under this node's name");
    }
}

void agent_receive(struct agent *agent, const Waka__Frame *frame)
{
    agent->quiet_since_ms = io_now_ms(agent->io);
    if (frame->body_case == BODY(ORDERS))
        receive_orders(agent, frame->orders);
    else if (frame->body_case == BODY(REPLY) && frame->reply->tag >= FORWARD_FIRST_TAG)
        receive_users_reply(agent, frame->reply);
    else if (frame->body_case == BODY(REPLY))
        receive_own_reply(agent, frame->reply);
}

/* Users and runs */

void agent_forward(struct agent *agent, void *client, const Waka__Caller *caller,
                   const Waka__Request *request)
{
    if (!is_open(agent) || (agent->phase == PHASE_LEAVING && !request->stale)) {
        forward_refuse(agent->forward, client, request->tag, WAKA__STATUS__STATUS_UNAVAILABLE,
                       "this host's agent cannot reach a replica that has a leader");
        return;
    }
    expect_answer(agent);
    forward_forward(agent->forward, client, caller, request);
}

void agent_client_gone(struct agent *agent, const void *client)
{
    forward_drop_client(agent->forward, client);
}

void agent_adopt(struct agent *agent, struct run_id run)
{
    runs_adopt(agent->runs, run);
}

void agent_run_ended(struct agent *agent, const Waka__RunReport *report)
{
    runs_ended(agent->runs, report);
}

void agent_run_prepared(struct agent *agent, struct run_id run)
{
    runs_prepared(agent->runs, run);
}

void agent_run_has_steps(struct agent *agent, struct run_id run)
{
    runs_have_steps(agent->runs, run);
}

void agent_run_measured(struct agent *agent, const Waka__RunSample *sample)
{
    runs_measured(agent->runs, sample);
}

void agent_witness_answered(struct agent *agent, const char *name, const Waka__WitnessQuery *answer)
{
    lease_hear_witness(agent->lease, name, answer);
}

bool agent_testify(struct agent *agent)
{
    return lease_testify(agent->lease);
}

/* Time */

static int64_t silence_ends_ms(const struct agent *agent)
{
    unsigned doublings = MIN(agent->silences / agent->replica_count, PATIENCE_DOUBLINGS_MAX);
    return is_owed_answer(agent) ? agent->quiet_since_ms + (AGENT_SILENCE_MS << doublings)
                                 : NEVER_MS;
}

static int64_t next_heartbeat_ms(const struct agent *agent)
{
    bool beating = agent->phase == PHASE_ATTACHED && agent->setup.claim;
    return beating && !agent->heartbeat_unanswered ? agent->heartbeat_due_ms : NEVER_MS;
}

static int64_t step_connection(struct agent *agent)
{
    use_lease(agent);
    int64_t now_ms = io_now_ms(agent->io);
    if (!is_moving(agent) && now_ms >= silence_ends_ms(agent)) {
        agent->silences++;
        leave(agent, "it does not answer");
    }
    if (is_moving(agent) && now_ms >= agent->move_at_ms)
        move_on(agent);
    if (is_moving(agent))
        return agent->move_at_ms;

    if (now_ms >= next_heartbeat_ms(agent))
        send_heartbeat(agent);
    if (agent->phase == PHASE_ATTACHED) {
        if (agent->has_run_list) /* Which names the hooks. */
            send_health(agent);  /* First, since it explains the starts that it makes fail. */
        if (checks_have_ended(&agent->checks))
            runs_start(agent->runs, agent->lease_ends_ms);
        send_reports(agent);
    }
    return MIN(silence_ends_ms(agent), next_heartbeat_ms(agent));
}

int64_t agent_step(struct agent *agent)
{
    int64_t connection_ms = step_connection(agent);
    int64_t lease_ms = lease_step(agent->lease);
    return MIN(connection_ms, lease_ms);
}
