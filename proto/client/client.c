/* The client library's calls. A call tries one server after another, and sends each the requests
 * that have no final reply yet. */

#include <poll.h>

#include "proto/client/servers.h"

enum {
    DEFAULT_TIMEOUT_MS = 10000,
    TIMEOUT_S_MAX = 86400,
    /* A replica without a leader says so within a second, so one that is silent for longer is
     * probably stopped. It may only be busy, so each silence doubles the next wait. */
    FIRST_PATIENCE_MS = 1500,
    /* Between rounds of all the servers. */
    FIRST_PAUSE_MS = 5,
    PAUSE_MS_MAX = 50,
    /* An attempt that the deadline cuts short leaves the outcome in doubt, so none is begun without
     * the time that a server has taken to say no, up to the first of these, plus the second. */
    REFUSAL_MS_MAX = 1000,
    REFUSAL_MARGIN_MS = 50,
    IN_FLIGHT_MAX = 1024,
    UNSENT_BYTES_MAX = 1 << 20,
};

struct waka_client {
    struct servers servers;
    int64_t timeout_ms;
    bool (*is_read)(const Waka__Request *request);
    char *name;
    int64_t clock_error_s;  /* How far this host's clock was found to be ahead of the cluster's. */
    uint64_t last_sequence; /* A request's tag is its sequence. */
};

struct progress {
    int64_t created_s; /* 0 until it is first sent. */
    bool in_flight;
    bool in_doubt; /* Some attempt may have taken effect. */
    bool is_redated;
};

struct batch {
    struct waka_client *client;
    const Waka__Request *const *requests;
    const Waka__Reply **replies;
    struct progress *progress;
    size_t count;
    size_t unanswered;
    uint64_t first_sequence;
    int64_t deadline_us;
    int64_t patience_ms;

    /* Of this attempt. */
    size_t next; /* Those before it have been sent or answered. */
    size_t in_flight;
    GError *setback; /* Why to go elsewhere, once those in flight are back. */
};

static int64_t ms_from_now(int64_t ms)
{
    return g_get_monotonic_time() + ms * 1000;
}

static bool read_timeout(int64_t *timeout_ms, GError **error)
{
    const char *text = g_getenv("WAKA_TIMEOUT");
    *timeout_ms = DEFAULT_TIMEOUT_MS;
    if (!text || !*text)
        return true;
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds <= TIMEOUT_S_MAX))
        return fail(error, INVALID, "WAKA_TIMEOUT: '%s' is not a number of seconds, 0.001 to %d",
                    text, TIMEOUT_S_MAX);
    *timeout_ms = seconds * 1000;
    return true;
}

struct waka_client *client_new(const struct waka_client_options *options,
                               const struct tcp_means *tcp, GError **error)
{
    static const struct waka_client_options none;
    options = options ? options : &none;
    g_autoptr(WakaClient) client = g_new0(struct waka_client, 1);
    client->timeout_ms = options->timeout_ms;
    client->is_read = options->is_read;
    client->name = g_uuid_string_random();
    bool ready = servers_init(&client->servers, options, error) &&
                 (client->timeout_ms > 0 || read_timeout(&client->timeout_ms, error));
    client->servers.tcp = tcp;
    return ready ? g_steal_pointer(&client) : NULL;
}

void waka_client_free(struct waka_client *client)
{
    if (!client)
        return;
    servers_clear(&client->servers);
    g_free(client->name);
    g_free(client);
}

static void answer(struct batch *batch, size_t i, const Waka__Reply *reply)
{
    batch->replies[i] = message_copy(reply);
    batch->unanswered--;
}

static void answer_failure(struct batch *batch, size_t i, Waka__Status status, const char *message)
{
    g_autofree char *text = g_utf8_make_valid(message, -1);
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.status = status;
    reply.message = text;
    answer(batch, i, &reply);
}

static int64_t host_time_s(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static void send_request(struct batch *batch, size_t i)
{
    struct progress *progress = &batch->progress[i];
    if (!progress->created_s)
        progress->created_s = host_time_s() - batch->client->clock_error_s;
    Waka__RequestId id = WAKA__REQUEST_ID__INIT;
    id.client = batch->client->name;
    id.sequence = batch->first_sequence + i;
    id.created_s = progress->created_s;
    Waka__Request request = *batch->requests[i];
    request.tag = id.sequence;
    request.id = request.id ? request.id : &id;
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, request, &request);

    size_t size = waka__frame__get_packed_size(&frame);
    if (size > FRAME_REQUEST_BYTES_MAX) {
        g_autofree char *message = g_strdup_printf("a request of %zu bytes is over the limit of %d",
                                                   size, FRAME_REQUEST_BYTES_MAX);
        answer_failure(batch, i, WAKA__STATUS__STATUS_INVALID, message);
        return;
    }
    buffered_socket_put_frame(&batch->client->servers.buffered, &frame);
    progress->in_flight = true;
    batch->in_flight++;
}

static void send_more(struct batch *batch)
{
    const struct buffer *output = &batch->client->servers.buffered.output;
    for (; batch->next < batch->count && !batch->setback && batch->in_flight < IN_FLIGHT_MAX &&
           buffer_size(output) < UNSENT_BYTES_MAX;
         batch->next++)
        if (!batch->replies[batch->next])
            send_request(batch, batch->next);
}

/* Forgets what is in flight, on leaving a server. */
static void recall(struct batch *batch, bool in_doubt)
{
    for (size_t i = 0; i < batch->next; i++) {
        batch->progress[i].in_doubt |= batch->progress[i].in_flight && in_doubt;
        batch->progress[i].in_flight = false;
    }
    batch->in_flight = 0;
    batch->next = 0;
}

/* A write that is refused for its date, and that nobody can have seen before, shows that this
 * host's clock is wrong. It is sent again with the cluster's time. */
static bool redate(struct batch *batch, size_t i, const Waka__Reply *reply)
{
    struct progress *progress = &batch->progress[i];
    if (reply->status != WAKA__STATUS__STATUS_OUTCOME_UNKNOWN || !reply->now_s ||
        progress->in_doubt || progress->is_redated || batch->requests[i]->id)
        return false;
    batch->client->clock_error_s = host_time_s() - reply->now_s;
    *progress = (struct progress){.is_redated = true};
    send_request(batch, i);
    return true;
}

static bool take_reply(struct batch *batch, const Waka__Reply *reply, GError **error)
{
    if (reply->tag == 0) {
        recall(batch, false);
        g_set_error_literal(error, WAKA_ERROR, reply->status, reply->message);
        return false;
    }
    uint64_t i = reply->tag - batch->first_sequence;
    if (i >= batch->count || !batch->progress[i].in_flight)
        return fail(error, FAILED, "it answered a request that was not made");
    batch->progress[i].in_flight = false;
    batch->in_flight--;

    bool interrupted = reply->status == WAKA__STATUS__STATUS_INTERRUPTED;
    if (interrupted || reply->status == WAKA__STATUS__STATUS_UNAVAILABLE) {
        batch->progress[i].in_doubt |= interrupted;
        if (!batch->setback)
            (void)fail(&batch->setback, UNAVAILABLE, "%s", reply->message);
    } else if (!redate(batch, i, reply)) {
        answer(batch, i, reply);
        batch->deadline_us = ms_from_now(batch->client->timeout_ms);
    }
    return true;
}

static bool receive(struct batch *batch, GError **error)
{
    struct buffered_socket *buffered = &batch->client->servers.buffered;
    g_autoptr(GError) end = NULL;
    buffered_socket_read(buffered, &end);
    while (batch->in_flight > 0) {
        g_autoptr(GError) garbage = NULL;
        scoped_message const Waka__Frame *frame =
            buffered_socket_take_frame(buffered, FRAME_REPLY_BYTES_MAX, &garbage);
        if (!frame && (garbage || end))
            return fail(error, FAILED, "%s", (garbage ? garbage : end)->message);
        if (!frame)
            break;
        servers_learn(&batch->client->servers, frame);
        if (frame->body_case == BODY(REPLY) && !take_reply(batch, frame->reply, error))
            return false;
    }
    return true;
}

static int64_t end_of_patience(const struct batch *batch)
{
    bool has_choice = batch->client->servers.names->len > 1;
    return has_choice ? MIN(batch->deadline_us, ms_from_now(batch->patience_ms))
                      : batch->deadline_us;
}

static bool exchange(struct batch *batch, GError **error)
{
    struct servers *servers = &batch->client->servers;
    /* If this fails so will reading, after any last words of the server's. */
    buffered_socket_write(&servers->buffered, NULL);
    short events = POLLIN | (buffer_size(&servers->buffered.output) ? POLLOUT : 0);
    if (servers_wait(servers, events, end_of_patience(batch), error))
        return receive(batch, error);
    batch->patience_ms *= 2;
    return false;
}

static bool attempt(struct batch *batch, GError **error)
{
    if (!servers_connect(&batch->client->servers, end_of_patience(batch), error))
        return false;
    for (send_more(batch); batch->in_flight > 0; send_more(batch))
        if (!exchange(batch, batch->setback ? NULL : error))
            break;
    if (batch->setback && !*error)
        g_propagate_error(error, g_steal_pointer(&batch->setback));
    g_clear_error(&batch->setback);
    return batch->unanswered == 0;
}

static bool is_lasting(const GError *error)
{
    Waka__Status status = error_status(error);
    return status == WAKA__STATUS__STATUS_DENIED || status == WAKA__STATUS__STATUS_INVALID ||
           status == WAKA__STATUS__STATUS_UNSUPPORTED;
}

static void give_up(struct batch *batch, Waka__Status status, const char *cause)
{
    struct waka_client *client = batch->client;
    bool timed_out = status == WAKA__STATUS__STATUS_UNAVAILABLE;
    g_autofree char *plain = timed_out ? g_strdup_printf("the cluster did not answer in %g s (%s)",
                                                         client->timeout_ms / 1000.0, cause)
                                       : g_strdup(cause);
    g_autofree char *harmless = g_strconcat(plain, "; the request had no effect", NULL);
    g_autofree char *doubtful = g_strconcat(
        plain, "; the request may have taken effect, so check before repeating it", NULL);
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->replies[i])
            continue;
        bool is_read = client->is_read && client->is_read(batch->requests[i]);
        if (batch->progress[i].in_doubt && !is_read)
            answer_failure(batch, i, WAKA__STATUS__STATUS_OUTCOME_UNKNOWN, doubtful);
        else
            answer_failure(batch, i, status, timed_out && !is_read ? harmless : plain);
    }
}

static void run_batch(struct batch *batch)
{
    struct servers *servers = &batch->client->servers;
    g_autofree char *cause = NULL;
    bool cause_is_reply = false;
    int64_t pause_ms = FIRST_PAUSE_MS;
    int64_t attempt_ms = 0;
    unsigned refusals = 0;
    for (unsigned attempts = 1;; attempts++) {
        g_autoptr(GError) error = NULL;
        int64_t began_us = g_get_monotonic_time();
        if (attempt(batch, &error))
            return;
        /* What a live server said explains more than that another one is down. */
        bool is_reply = batch->next > 0 && batch->in_flight == 0;
        if (is_reply || is_lasting(error) || !cause_is_reply) {
            g_free(cause);
            cause = g_strdup_printf("%s: %s", servers_current(servers), error->message);
            cause_is_reply = is_reply || is_lasting(error);
        }
        int64_t took_ms = (g_get_monotonic_time() - began_us) / 1000;
        if (is_reply)
            attempt_ms = MAX(attempt_ms, MIN(took_ms, REFUSAL_MS_MAX) + REFUSAL_MARGIN_MS);
        recall(batch, true);
        servers_move_on(servers);

        refusals = is_lasting(error) ? refusals + 1 : 0;
        if (refusals == servers->names->len) {
            give_up(batch, error_status(error), cause);
            return;
        }
        if (attempts % servers->names->len == 0) {
            g_usleep(pause_ms * 1000);
            pause_ms = MIN(pause_ms * 2, PAUSE_MS_MAX);
        }
        if (ms_from_now(attempt_ms) >= batch->deadline_us) {
            give_up(batch, WAKA__STATUS__STATUS_UNAVAILABLE, cause);
            return;
        }
    }
}

void waka_call_many(struct waka_client *client, const Waka__Request *const *requests, size_t count,
                    const Waka__Reply **replies)
{
    g_autofree struct progress *progress = g_new0(struct progress, count);
    struct batch batch = {.client = client,
                          .requests = requests,
                          .replies = replies,
                          .progress = progress,
                          .count = count,
                          .unanswered = count,
                          .first_sequence = client->last_sequence + 1,
                          .deadline_us = ms_from_now(client->timeout_ms),
                          .patience_ms = FIRST_PATIENCE_MS};
    client->last_sequence += count;
    for (size_t i = 0; i < count; i++)
        replies[i] = NULL;
    if (count > 0)
        run_batch(&batch);
}

const Waka__Reply *waka_call(struct waka_client *client, const Waka__Request *request,
                             GError **error)
{
    const Waka__Reply *reply;
    waka_call_many(client, &request, 1, &reply);
    if (reply->status == WAKA__STATUS__STATUS_OK)
        return reply;
    g_set_error_literal(error, WAKA_ERROR, reply->status, reply->message);
    message_unref(reply);
    return NULL;
}

void client_take_socket(struct waka_client *client, struct buffered_socket *buffered)
{
    *buffered = client->servers.buffered;
    client->servers.buffered = BUFFERED_SOCKET_INIT;
}
