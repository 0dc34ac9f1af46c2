#include "tests/simulation/drivers/calls.h"

#include "proto/message.h"
#include "tests/simulation/checks/answers.h"
#include "tests/simulation/cluster/nodes.h"
#include "tests/simulation/cluster/replicas.h"
#include "tests/simulation/world/network.h"
#include "tests/simulation/world/tally.h"

#define USERS (&world.hosts[USERS_HOST])

enum {
    FIRST_PATIENCE_MS = 1500,
    PATIENCE_MS_MAX = 6000
};

struct user_call {
    const Waka__Request *request;
    uint64_t horizon;
    int64_t patience_ms;
    unsigned attempts;

    /* Of this attempt: one of the two ways, and when to give up on it. */
    struct link *link;
    struct host *relay;
    struct event *deadline;
};

static unsigned unanswered, agent_count;
static uint64_t last_sequence;
static int64_t clock_error_s;

unsigned calls_unanswered(void)
{
    return unanswered;
}

void calls_use_agents(unsigned count)
{
    agent_count = count;
}

void calls_forget_time(void)
{
    clock_error_s = 0;
}

static void attempt(void *data);

static void end_attempt(struct user_call *call)
{
    static const struct link_handler deaf = {0};
    event_cancel(&call->deadline);
    if (call->link)
        link_set_handler(call->link, &deaf, NULL);
    g_clear_pointer(&call->link, link_close);
    if (call->relay && agent_on(call->relay))
        agent_client_gone(agent_on(call->relay), call);
    call->relay = NULL;
}

static void try_again(struct user_call *call)
{
    end_attempt(call);
    tally("requests sent again");
    later(USERS, draw(5, 400), attempt, call);
}

/* As the client library does, when a first attempt is refused for its date. */
static bool redate(struct user_call *call, const Waka__Reply *reply)
{
    if (reply->status != WAKA__STATUS__STATUS_OUTCOME_UNKNOWN || call->attempts > 1)
        return false;
    clock_error_s = g_get_real_time() / G_USEC_PER_SEC - reply->now_s;
    Waka__RequestId id = *call->request->id;
    id.created_s = reply->now_s;
    Waka__Request dated = *call->request;
    dated.id = &id;
    const Waka__Request *copy = message_copy(&dated);
    message_unref(call->request);
    call->request = copy;
    return true;
}

void call_take_reply(void *client, const Waka__Reply *reply)
{
    struct user_call *call = client;
    call->relay = NULL;
    if (reply->status == WAKA__STATUS__STATUS_UNAVAILABLE ||
        reply->status == WAKA__STATUS__STATUS_INTERRUPTED || redate(call, reply)) {
        try_again(call);
        return;
    }
    end_attempt(call);
    trace("request %" PRIu64 ": %s", call->request->tag, *reply->message ? reply->message : "done");
    if (reply->noun_case == WAKA__REPLY__NOUN_QUEUE && reply->status == WAKA__STATUS__STATUS_OK)
        trace("  job %s: %s", job_label(reply->queue->explain->waiting->job).text,
              reply->queue->explain->waiting->text);
    world_digest(reply->index);
    answers_check(call->request, call->horizon, reply);
    message_unref(call->request);
    g_free(call);
    unanswered--;
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *call)
{
    call_take_reply(call, frame->reply);
}

static void on_closed(struct link *link, const GError *reason, void *call)
{
    ((struct user_call *)call)->link = NULL;
    try_again(call);
}

static void on_deadline(void *data)
{
    struct user_call *call = data;
    call->deadline = NULL;
    call->patience_ms = MIN(call->patience_ms * 2, PATIENCE_MS_MAX);
    try_again(call);
}

static void attempt(void *data)
{
    static const struct link_handler handler = {.frame = on_frame, .closed = on_closed};
    struct user_call *call = data;
    call->attempts++;
    call->deadline = later(USERS, call->patience_ms, on_deadline, call);
    struct host *node = &world.hosts[FIRST_NODE_HOST + draw(0, agent_count - 1)];
    if (one_in(4) && agent_on(node) && !in_force(node->paused_until_ms)) {
        call->relay = node;
        host_wake(node);
        agent_forward(agent_on(node), call, call->request->caller, call->request);
    } else {
        call->link = network_connect(USERS, replicas_choose(draw(0, 1000)), &handler, call);
        link_send_request(call->link, call->request);
    }
}

static const char *name_case(const ProtobufCMessage *message, unsigned number)
{
    return protobuf_c_message_descriptor_get_field(message->descriptor, number)->name;
}

void call_as(const char *user, const Waka__Request *request)
{
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = WAKA__CALLER__ORIGIN__ORIGIN_REPLICA_HOST;
    caller.user = (char *)user;
    caller.group = *user == 'a' ? "lab" : "staff";
    caller.groups = &caller.group;
    caller.n_groups = 1;
    Waka__RequestId id = WAKA__REQUEST_ID__INIT;
    id.client = "sim";
    id.sequence = ++last_sequence;
    id.created_s = g_get_real_time() / G_USEC_PER_SEC - clock_error_s;
    Waka__Request named = *request;
    named.tag = id.sequence;
    named.id = &id;
    named.caller = &caller;

    struct user_call *call = g_new(struct user_call, 1);
    *call = (struct user_call){message_copy(&named), answers_horizon(), FIRST_PATIENCE_MS};
    trace("request %" PRIu64 ", about a %s, from %s", id.sequence,
          name_case(&request->base, request->noun_case), user);
    unanswered++;
    attempt(call);
}
