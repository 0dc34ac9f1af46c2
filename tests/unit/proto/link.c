/* Both ends of a TLS link on one loop. Sockets' own buffers hold some megabytes, so the tests of
 * back-pressure offer far more than that. */
#include "proto/link/link.h"

#include <unistd.h>

#include "proto/auth/authority.h"
#include "tests/unit/scratch.h"

enum {
    MEGABYTE = 1 << 20,
    FLOOD_MEGABYTES = 48,
    QUIET_TURNS = 200,
};

struct end {
    struct credentials *credentials;
    struct link *link;
    void (*react)(struct end *end, const Waka__Frame *frame);
    unsigned requests;
    unsigned replies;
    int relay;
    bool closed;
    char *reason;
};

struct pair {
    uv_loop_t loop;
    struct authority *authority;
    char *address;
    struct listener *listener;
    struct end server, client;
};

#define run_until(pair, condition)                                                                 \
    for (int64_t limit_us = g_get_monotonic_time() + 60 * G_TIME_SPAN_SECOND; !(condition);        \
         uv_run(&(pair)->loop, UV_RUN_NOWAIT), g_usleep(50))                                       \
    g_assert_cmpint(g_get_monotonic_time(), <, limit_us)

static void on_opened(struct link *link, void *data)
{
    ((struct end *)data)->link = link;
}

static void on_frame(struct link *link, const Waka__Frame *frame, void *data)
{
    struct end *end = data;
    if (frame->body_case == WAKA__FRAME__BODY_REQUEST)
        g_assert_cmpuint(frame->request->tag, ==, ++end->requests);
    end->replies += frame->body_case == WAKA__FRAME__BODY_REPLY;
    if (end->react)
        end->react(end, frame);
}

static void on_closed(struct link *link, const GError *reason, void *data)
{
    struct end *end = data;
    g_assert_false(end->closed);
    end->closed = true;
    end->link = NULL;
    end->reason = reason ? g_strdup(reason->message) : NULL;
}

static const struct link_handler handler = {on_opened, on_frame, on_closed};

static struct credentials *certify(struct pair *pair, struct identity identity)
{
    const char *directory = scratch_directory();
    g_assert_true(authority_issue(pair->authority, &identity, directory, NULL));
    return credentials_load(directory, NULL);
}

static void listen_as(struct pair *pair, struct identity server)
{
    pair->server.credentials = certify(pair, server);
    for (int try = 0; !pair->listener; try++) {
        g_assert_cmpint(try, <, 100);
        g_free(pair->address);
        pair->address = g_strdup_printf("localhost:%d", g_random_int_range(10000, 15000));
        pair->listener = link_listen_tls(&pair->loop, pair->address, pair->server.credentials,
                                         &handler, &pair->server, NULL);
    }
}

static void connect_to(struct pair *pair, uint64_t replica_id)
{
    pair->client.link = link_connect(&pair->loop, pair->address, pair->client.credentials,
                                     replica_id, &handler, &pair->client);
    link_send_hello(pair->client.link, WAKA__HELLO__PURPOSE__PURPOSE_REQUESTS);
}

static void connect_to_replica(struct pair *pair)
{
    listen_as(pair, (struct identity){ROLE_REPLICA, 1, "head1"});
    connect_to(pair, 1);
}

static void set_up(struct pair *pair, const void *unused)
{
    uv_loop_init(&pair->loop);
    pair->authority = authority_create(scratch_directory(), "test", NULL);
    pair->client.credentials = certify(pair, (struct identity){ROLE_NODE, 0, "n1", true});
}

static void tear_down(struct pair *pair, const void *unused)
{
    struct end *ends[] = {&pair->server, &pair->client};
    listener_close(pair->listener);
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (ends[i]->link)
            link_close(ends[i]->link);
    uv_run(&pair->loop, UV_RUN_DEFAULT);
    g_assert_cmpint(uv_loop_close(&pair->loop), ==, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        credentials_free(ends[i]->credentials);
        g_free(ends[i]->reason);
    }
    authority_free(pair->authority);
    g_free(pair->address);
}

static void send_requests(struct link *link, unsigned count)
{
    Waka__Request request = WAKA__REQUEST__INIT;
    for (request.tag = 1; request.tag <= count; request.tag++)
        link_send_request(link, &request);
}

/* Runs the loop until `*count` has stopped growing. */
static void run_while_growing(struct pair *pair, const unsigned *count)
{
    for (unsigned quiet = 0; quiet < QUIET_TURNS;) {
        unsigned before = *count;
        uv_run(&pair->loop, UV_RUN_NOWAIT);
        quiet = *count == before ? quiet + 1 : 0;
    }
}

static void each_side_learns_who_the_other_is(struct pair *pair, const void *unused)
{
    connect_to_replica(pair);
    run_until(pair, pair->server.link);
    g_assert_cmpint(link_peer(pair->server.link)->role, ==, ROLE_NODE);
    g_assert_cmpstr(link_peer(pair->server.link)->name, ==, "n1");
    g_assert_true(link_peer(pair->server.link)->vouches);
    g_assert_cmpuint(link_peer(pair->client.link)->replica_id, ==, 1);
    g_assert_cmpstr(credentials_cluster_id(pair->server.credentials), ==,
                    credentials_cluster_id(pair->client.credentials));
}

static void another_replica_will_not_do(struct pair *pair, const void *unused)
{
    listen_as(pair, (struct identity){ROLE_REPLICA, 1, "head1"});
    connect_to(pair, 2);
    run_until(pair, pair->client.closed);
    g_assert_cmpstr(pair->client.reason, ==, "it is replica 1, not replica 2");
}

static void a_node_cannot_pose_as_a_replica(struct pair *pair, const void *unused)
{
    listen_as(pair, (struct identity){ROLE_NODE, 0, "n2"});
    connect_to(pair, 0);
    run_until(pair, pair->client.closed);
    g_assert_nonnull(strstr(pair->client.reason, "certificate is not a replica's"));
    g_assert_null(pair->server.link);
}

static void closing_before_it_opens_still_tells(struct pair *pair, const void *unused)
{
    connect_to_replica(pair);
    link_close(pair->client.link);
    g_assert_false(pair->client.closed);
    run_until(pair, pair->client.closed);
    g_assert_null(pair->client.reason);
}

static void pause_at_two_and_close_at_four(struct end *end, const Waka__Frame *frame)
{
    if (end->requests == 2)
        link_pause(end->link);
    if (end->requests == 4)
        link_close(end->link);
}

static void pausing_and_closing_stop_frames_already_read(struct pair *pair, const void *unused)
{
    pair->server.react = pause_at_two_and_close_at_four;
    connect_to_replica(pair);
    send_requests(pair->client.link, 9);
    run_until(pair, pair->server.requests > 0);
    run_while_growing(pair, &pair->server.requests);
    g_assert_cmpuint(pair->server.requests, ==, 2);
    link_resume(pair->server.link);
    run_until(pair, pair->server.closed && pair->client.closed);
    g_assert_cmpuint(pair->server.requests, ==, 4);
    g_assert_null(pair->server.reason);
    g_assert_nonnull(pair->client.reason);
}

static void reply_with_a_megabyte(struct end *end, const Waka__Frame *frame)
{
    if (frame->body_case != WAKA__FRAME__BODY_REQUEST)
        return;
    g_autofree char *text = g_strnfill(MEGABYTE, 'x');
    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.message = text;
    link_send_reply(end->link, &reply);
    if (end->requests == FLOOD_MEGABYTES)
        link_finish(end->link);
}

static void a_client_that_does_not_read_is_not_heard(struct pair *pair, const void *unused)
{
    pair->server.react = reply_with_a_megabyte;
    connect_to_replica(pair);
    link_pause(pair->client.link);
    send_requests(pair->client.link, FLOOD_MEGABYTES);
    run_until(pair, pair->server.requests > 0);
    run_while_growing(pair, &pair->server.requests);
    g_assert_cmpuint(pair->server.requests, <, FLOOD_MEGABYTES);
    g_assert_cmpuint(link_unsent_bytes(pair->server.link), <, LINK_BACKLOG_BYTES + 2 * MEGABYTE);

    link_resume(pair->client.link);
    run_until(pair, pair->client.closed && pair->server.closed);
    g_assert_cmpuint(pair->client.replies, ==, FLOOD_MEGABYTES);
}

static void become_relay(struct end *end, const Waka__Frame *hello)
{
    end->relay = link_relay(end->link, NULL);
}

static uint8_t byte_at(unsigned offset)
{
    return offset % 251;
}

static void write_pattern(int fd, unsigned *offset)
{
    uint8_t block[16 << 10];
    for (unsigned i = 0; i < sizeof block; i++)
        block[i] = byte_at(*offset + i);
    ssize_t count = write(fd, block, sizeof block);
    *offset += MAX(count, 0);
}

/* False at the end of the stream. */
static bool read_pattern(int fd, unsigned *offset)
{
    static uint8_t block[MEGABYTE];
    ssize_t count = read(fd, block, sizeof block);
    for (ssize_t i = 0; i < count; i++)
        g_assert_true(block[i] == byte_at((*offset)++));
    return count != 0;
}

static void a_relay_holds_back_a_writer_and_loses_nothing(struct pair *pair, const void *unused)
{
    pair->server.react = become_relay;
    connect_to_replica(pair);
    run_until(pair, link_peer(pair->client.link)->role == ROLE_REPLICA);
    become_relay(&pair->client, NULL);

    unsigned written = 0, read = 0;
    for (unsigned quiet = 0; quiet < QUIET_TURNS || !pair->server.relay;) {
        unsigned before = written;
        write_pattern(pair->client.relay, &written);
        uv_run(&pair->loop, UV_RUN_NOWAIT);
        quiet = written == before ? quiet + 1 : 0;
        g_assert_cmpuint(written, <, FLOOD_MEGABYTES * MEGABYTE);
    }
    close(pair->client.relay);
    run_until(pair, !read_pattern(pair->server.relay, &read));
    g_assert_cmpuint(read, ==, written);
    close(pair->server.relay);
    run_until(pair, pair->client.closed && pair->server.closed);
}

static void a_live_socket_is_not_replaced(struct pair *pair, const void *unused)
{
    g_autofree char *path = g_strdup_printf("%s/%0200d/waka.sock", scratch_directory(), 0);
    g_autoptr(GError) error = NULL;
    pair->listener = link_listen_unix(&pair->loop, path, 0, "", &handler, &pair->server, NULL);
    g_assert_nonnull(pair->listener);
    g_assert_null(link_listen_unix(&pair->loop, path, 0, "", &handler, &pair->server, &error));
    g_assert_nonnull(strstr(error->message, "another process is using it"));
}

#define add(test) g_test_add("/link/" #test, struct pair, NULL, set_up, test, tear_down)

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add(each_side_learns_who_the_other_is);
    add(another_replica_will_not_do);
    add(a_node_cannot_pose_as_a_replica);
    add(closing_before_it_opens_still_tells);
    add(pausing_and_closing_stop_frames_already_read);
    add(a_client_that_does_not_read_is_not_heard);
    add(a_relay_holds_back_a_writer_and_loses_nothing);
    add(a_live_socket_is_not_replaced);
    return g_test_run();
}
