/* The agent's core, in a world that only writes down what it is asked to do. */
#include <inttypes.h>

#include "cmd/waka-agent/core/agent.h"
#include "proto/arena.h"
#include "proto/message.h"

enum {
    LEASE_MS = 2500,
    RENEW_MS = 1000,
};

struct world {
    struct agent_io io;
    struct agent *agent;
    Waka__Register claim;
    GString *deeds;
    int64_t now_ms;
    int64_t sync_ms; /* How long recording takes. */
    bool disk_full;
    uint64_t own_tag;  /* Of the node's last request. */
    uint64_t user_tag; /* Of the last that was forwarded. */
};

#define note(data, ...)                                                                            \
    (g_string_append_printf(((struct world *)(data))->deeds, __VA_ARGS__),                         \
     (void)g_string_append(((struct world *)(data))->deeds, "; "))

static int64_t now_ms(void *world)
{
    return ((struct world *)world)->now_ms;
}

static void log_line(void *world, const char *line)
{
}

static void give_up(void *world, const char *reason)
{
    note(world, "give up");
}

static void connect_replica(void *world, unsigned replica)
{
    note(world, "connect %u", replica);
}

static void disconnect_replica(void *world)
{
    note(world, "disconnect");
}

static void send_request(struct world *world, const Waka__Request *request)
{
    if (request->caller) {
        world->user_tag = request->tag;
        note(world, "forward as %s", request->caller->user);
        return;
    }
    const Waka__NodeRequest *node = request->node;
    world->own_tag = request->tag;
    if (node->verb_case == WAKA__NODE_REQUEST__VERB_ENROL)
        note(world, "enrol");
    else if (node->verb_case == WAKA__NODE_REQUEST__VERB_HEARTBEAT)
        note(world, "heartbeat");
    else
        for (size_t i = 0; i < node->report->n_runs; i++)
            note(world, "report %" PRIu64 " %d", node->report->runs[i]->job,
                 node->report->runs[i]->exit_status);
}

static void send_frame(void *world, const Waka__Frame *frame)
{
    if (frame->body_case == WAKA__FRAME__BODY_WATCH)
        note(world, "watch %" PRIu64, frame->watch->from_index);
    else if (frame->body_case == WAKA__FRAME__BODY_REQUEST)
        send_request(world, frame->request);
}

static void answer(void *world, void *client, const Waka__Reply *reply)
{
    const char *status =
        protobuf_c_enum_descriptor_get_value(&waka__status__descriptor, (int)reply->status)->name;
    note(world, "answer %s %" PRIu64 " %s", (const char *)client, reply->tag, status);
}

static bool record(void *data, const struct run_id *runs, size_t count, GError **error)
{
    struct world *world = data;
    world->now_ms += world->sync_ms;
    note(world, "record %zu", count);
    return !world->disk_full || fail(error, FAILED, "no space");
}

static bool start(void *world, const Waka__RunOrder *order, const char *cluster,
                  struct control lease, GError **error)
{
    note(world, "start %" PRIu64, order->job);
    return true;
}

static void control(void *world, struct run_id run, struct control sent)
{
    static const char *const verbs[] = {"stop", "suspend", "resume", "abandon"};
    if (sent.verb < G_N_ELEMENTS(verbs))
        note(world, "%s %" PRIu64 " %u", verbs[sent.verb], run.job, sent.grace_s);
}

static void forget(void *world, struct run_id run)
{
    note(world, "forget %" PRIu64, run.job);
}

/* Steps the agent, and checks all that it did since the last check. */
#define expect(world, wanted)                                                                      \
    do {                                                                                           \
        agent_step((world)->agent);                                                                \
        g_assert_cmpstr((world)->deeds->str, ==, wanted);                                          \
        g_string_truncate((world)->deeds, 0);                                                      \
    } while (0)

static void reply(const struct world *world, uint64_t tag, Waka__Status status)
{
    Waka__Lease lease = WAKA__LEASE__INIT;
    lease.valid_ms = LEASE_MS;
    lease.renew_ms = RENEW_MS;
    Waka__NodeReply node = WAKA__NODE_REPLY__INIT;
    oneof_set(&node, heartbeat, &lease);
    Waka__Reply message = WAKA__REPLY__INIT;
    message.tag = tag;
    message.status = status;
    message.index = 10;
    oneof_set(&message, node, &node);
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, reply, &message);
    agent_receive(world->agent, &frame);
}

static void grant(const struct world *world)
{
    reply(world, world->own_tag, WAKA__STATUS__STATUS_OK);
}

/* `runs` is a digit for each job, then `!` if it must stop or `z` if it is suspended. */
static void order(const struct world *world, uint64_t index, const char *runs)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__RunList *orders = arena_message(arena, waka__run_list);
    orders->index = index;
    orders->spool_id = "spool";
    for (; *runs; runs++) {
        if (!g_ascii_isdigit(*runs))
            continue;
        Waka__RunOrder *run = arena_message(arena, waka__run_order);
        run->job = g_ascii_digit_value(*runs);
        run->attempt = 1;
        run->spec = arena_message(arena, waka__job_spec);
        run->suspended = runs[1] == 'z';
        if (runs[1] == '!') {
            run->stop = arena_message(arena, waka__stop);
            run->stop->grace_s = 5;
        }
        arena_append(arena, orders, runs, run);
    }
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, orders, orders);
    agent_receive(world->agent, &frame);
}

static void end_run(const struct world *world, uint64_t job, int exit_status)
{
    Waka__RunReport report = WAKA__RUN_REPORT__INIT;
    report.job = job;
    report.attempt = 1;
    report.exit_status = exit_status;
    agent_run_ended(world->agent, &report);
}

static void ask_as_ann(const struct world *world, uint64_t tag)
{
    Waka__Caller ann = WAKA__CALLER__INIT;
    Waka__Caller claimed = WAKA__CALLER__INIT;
    ann.user = "ann";
    claimed.user = "root";
    Waka__Request request = WAKA__REQUEST__INIT;
    request.tag = tag;
    request.caller = &claimed;
    agent_forward(world->agent, "client", &ann, &request);
}

static void make_agent(struct world *world, const Waka__Register *claim)
{
    static const char *const replicas[] = {"a", "b", "c", NULL};
    world->agent = agent_new((struct agent_setup){replicas, 2, claim}, &world->io);
    expect(world, "connect 0; ");
}

static void set_up(struct world *world, const void *unused)
{
    *world =
        (struct world){.io = {world, now_ms, log_line, give_up, connect_replica, disconnect_replica,
                              send_frame, answer, record, start, control, forget},
                       .claim = WAKA__REGISTER__INIT,
                       .deeds = g_string_new(NULL),
                       .now_ms = 1000};
    world->claim.spool_id = "spool";
    make_agent(world, &world->claim);
}

static void tear_down(struct world *world, const void *unused)
{
    agent_free(world->agent);
    g_string_free(world->deeds, TRUE);
}

static void enrol(struct world *world)
{
    agent_link_opened(world->agent);
    expect(world, "enrol; ");
    grant(world);
}

static void attach(struct world *world)
{
    enrol(world);
    grant(world);
    expect(world, "watch 10; heartbeat; ");
}

static void a_batch_is_recorded_once_and_started_once(struct world *world, const void *unused)
{
    attach(world);
    order(world, 11, "1");
    order(world, 12, "12");
    expect(world, "record 2; start 1; start 2; ");
    order(world, 13, "12");
    expect(world, "");
}

static void nothing_starts_without_a_lease(struct world *world, const void *unused)
{
    enrol(world);
    order(world, 11, "1");
    expect(world, "watch 10; heartbeat; ");

    world->now_ms += LEASE_MS; /* It counts from when the heartbeat was sent. */
    grant(world);
    expect(world, "heartbeat; ");
    world->now_ms += LEASE_MS - 1;
    grant(world);
    expect(world, "heartbeat; record 1; start 1; ");
}

static void a_lease_that_ends_during_the_sync_starts_nothing(struct world *world, const void *data)
{
    attach(world);
    world->sync_ms = LEASE_MS;
    order(world, 11, "1");
    expect(world, "record 1; forget 1; ");
    world->sync_ms = 0;
    expect(world, "heartbeat; ");
    grant(world);
    expect(world, "record 1; start 1; ");
}

static void a_result_is_kept_until_it_is_no_longer_listed(struct world *world, const void *unused)
{
    attach(world);
    order(world, 11, "1");
    expect(world, "record 1; start 1; ");
    end_run(world, 1, 7);
    expect(world, "report 1 7; ");

    agent_link_closed(world->agent, "reset");
    expect(world, "connect 1; ");
    enrol(world);
    grant(world);
    order(world, 11, "1");
    expect(world, "watch 10; heartbeat; report 1 7; ");
    order(world, 12, "");
    expect(world, "forget 1; ");
}

static void orders_that_were_not_acted_on_die_with_the_link(struct world *world, const void *data)
{
    enrol(world);
    order(world, 11, "1");
    agent_link_closed(world->agent, "reset");
    expect(world, "watch 10; heartbeat; connect 1; ");
    attach(world);
}

static void old_orders_are_ignored(struct world *world, const void *unused)
{
    attach(world);
    order(world, 9, "1");
    expect(world, "disconnect; connect 1; ");
    attach(world);
    order(world, 20, "2");
    expect(world, "record 1; start 2; ");
    order(world, 19, "1");
    expect(world, "disconnect; connect 2; ");
}

static void adopted_runs_are_kept_or_killed(struct world *world, const void *unused)
{
    agent_adopt(world->agent, (struct run_id){1, 1});
    agent_adopt(world->agent, (struct run_id){2, 1});
    attach(world);
    order(world, 11, "1");
    expect(world, "resume 1 0; stop 2 0; ");
    end_run(world, 2, 265);
    expect(world, "forget 2; ");
}

static void stops_and_suspensions_are_passed_on_once(struct world *world, const void *unused)
{
    attach(world);
    order(world, 11, "1 2z 3!");
    expect(world, "record 1; start 1; report 3 -1; ");
    order(world, 12, "1z 2");
    order(world, 13, "1z 2");
    expect(world, "suspend 1 0; forget 3; record 1; start 2; ");
    order(world, 14, "1 2!");
    order(world, 15, "1 2!");
    expect(world, "resume 1 0; stop 2 5; ");
}

static void a_run_that_cannot_be_recorded_is_not_started(struct world *world, const void *unused)
{
    attach(world);
    world->disk_full = true;
    order(world, 11, "1");
    expect(world, "record 1; report 1 -3; ");
}

static void a_silent_or_leaderless_replica_is_left(struct world *world, const void *unused)
{
    attach(world);
    g_assert_cmpint(agent_step(world->agent), ==, world->now_ms + RENEW_MS);
    world->now_ms += RENEW_MS;
    expect(world, "heartbeat; ");
    world->now_ms += AGENT_SILENCE_MS - 1;
    expect(world, "");
    world->now_ms += 1;
    expect(world, "disconnect; connect 1; ");

    agent_link_opened(world->agent);
    reply(world, world->own_tag, WAKA__STATUS__STATUS_UNAVAILABLE);
    expect(world, "enrol; ");
    world->now_ms = agent_step(world->agent);
    expect(world, "disconnect; connect 2; ");
}

static void an_agent_whose_node_was_taken_over_gives_up(struct world *world, const void *unused)
{
    attach(world);
    order(world, 11, "1");
    expect(world, "record 1; start 1; ");
    world->claim.spool_id = "not the one in the orders";
    order(world, 12, "12");
    expect(world, "stop 1 0; give up; ");
}

static void an_agent_whose_node_was_removed_keeps_trying(struct world *world, const void *unused)
{
    attach(world);
    Waka__RunList orders = WAKA__RUN_LIST__INIT;
    orders.incarnation = 1;
    orders.index = 11;
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, orders, &orders);
    agent_receive(world->agent, &frame);
    expect(world, "disconnect; connect 1; ");
}

static void users_are_told_the_truth(struct world *world, const void *unused)
{
    ask_as_ann(world, 1);
    expect(world, "answer client 1 STATUS_UNAVAILABLE; ");
    attach(world);
    ask_as_ann(world, 2);
    reply(world, world->user_tag, WAKA__STATUS__STATUS_OK);
    expect(world, "forward as ann; answer client 2 STATUS_OK; ");
    ask_as_ann(world, 3);
    agent_link_closed(world->agent, "reset");
    expect(world, "forward as ann; answer client 3 STATUS_INTERRUPTED; connect 1; ");
}

static void a_login_host_only_forwards(struct world *world, const void *unused)
{
    agent_free(world->agent);
    make_agent(world, NULL);
    agent_link_opened(world->agent);
    g_assert_cmpint(agent_step(world->agent), ==, NEVER_MS);
    world->now_ms += 10 * AGENT_SILENCE_MS;
    ask_as_ann(world, 1);
    expect(world, "forward as ann; ");
    reply(world, world->user_tag, WAKA__STATUS__STATUS_UNAVAILABLE);
    expect(world, "answer client 1 STATUS_UNAVAILABLE; disconnect; connect 1; ");
}

#define add(test) g_test_add("/agent/" #test, struct world, NULL, set_up, test, tear_down)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add(a_batch_is_recorded_once_and_started_once);
    add(nothing_starts_without_a_lease);
    add(a_lease_that_ends_during_the_sync_starts_nothing);
    add(a_result_is_kept_until_it_is_no_longer_listed);
    add(orders_that_were_not_acted_on_die_with_the_link);
    add(old_orders_are_ignored);
    add(adopted_runs_are_kept_or_killed);
    add(stops_and_suspensions_are_passed_on_once);
    add(a_run_that_cannot_be_recorded_is_not_started);
    add(a_silent_or_leaderless_replica_is_left);
    add(an_agent_whose_node_was_taken_over_gives_up);
    add(an_agent_whose_node_was_removed_keeps_trying);
    add(users_are_told_the_truth);
    add(a_login_host_only_forwards);
    return g_test_run();
}
