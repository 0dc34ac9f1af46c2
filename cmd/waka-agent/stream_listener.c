#include "cmd/waka-agent/stream_listener.h"

#include <string.h>
#include <unistd.h>

#include "proto/base/idioms.h"
#include "proto/link/stream_proxy.h"
#include "proto/message.h"

struct stream_listener {
    struct supervisors *supervisors;
    struct agent *agent;
    struct listener *listener;
    char *address;
    GHashTable *links;
};

static bool check_passage(const struct identity *peer, const Waka__Frame *frame, GError **error)
{
    if (frame->body_case != WAKA__FRAME__BODY_PASSAGE)
        return fail(error, INVALID, "a node's port takes only a Passage");
    return peer->role == ROLE_REPLICA || peer->vouches ||
           fail(error, DENIED, "the certificate of %s does not let it vouch for users", peer->name);
}

static void answer_as_witness(struct agent *agent, struct link *link,
                              const Waka__WitnessQuery *query)
{
    Waka__WitnessQuery answer = *query;
    answer.agrees = agent_testify(agent);
    link_send_body(link, witness_query, &answer);
    link_finish(link);
}

static void on_passage(struct link *link, const Waka__Frame *frame, void *data)
{
    const struct stream_listener *stream_listener = data;
    const struct identity *peer = link_peer(link);
    if (frame->body_case == WAKA__FRAME__BODY_WITNESS_QUERY && peer->role == ROLE_NODE) {
        answer_as_witness(stream_listener->agent, link, frame->witness_query);
        return;
    }
    g_autoptr(GError) error = NULL;
    int fd = link_check_frame(link, frame, &error) && check_passage(peer, frame, &error)
                 ? link_relay(link, &error)
                 : -1;
    if (fd < 0)
        link_refuse(link, error);
    else if (supervisors_pass_stream(stream_listener->supervisors, frame->passage,
                                     peer->role == ROLE_REPLICA, fd, &error))
        close(fd);
    else
        stream_put_off(fd, error->message);
}

static void on_closed(struct link *link, const GError *reason, void *stream_listener)
{
    g_hash_table_remove(((struct stream_listener *)stream_listener)->links, link);
}

static void on_hello(struct link *link, const Waka__Frame *frame, void *stream_listener)
{
    static const struct link_handler handler = {.frame = on_passage, .closed = on_closed};
    g_autoptr(GError) error = NULL;
    if (link_admit(link, frame, &error))
        link_set_handler(link, &handler, stream_listener);
    else
        link_refuse(link, error);
}

static void on_opened(struct link *link, void *stream_listener)
{
    g_hash_table_add(((struct stream_listener *)stream_listener)->links, link);
    if (link_peer(link)->role == ROLE_NONE)
        link_close(link);
}

struct stream_listener *stream_listener_listen(uv_loop_t *loop, const char *address,
                                               const struct credentials *credentials,
                                               struct supervisors *supervisors, struct agent *agent,
                                               GError **error)
{
    static const struct link_handler handler = {on_opened, on_hello, on_closed};
    struct stream_listener *stream_listener =
        new_struct(struct stream_listener, .supervisors = supervisors, .agent = agent,
                   .links = g_hash_table_new(NULL, NULL));
    stream_listener->listener =
        link_listen_tls(loop, address, credentials, &handler, stream_listener, error);
    if (!stream_listener->listener) {
        stream_listener_free(stream_listener);
        return NULL;
    }
    g_autofree char *host = *address == '*' ? g_strdup(credentials_identity(credentials)->name)
                                            : g_strndup(address, strrchr(address, ':') - address);
    stream_listener->address =
        g_strdup_printf("%s:%u", host, listener_port(stream_listener->listener));
    return stream_listener;
}

const char *stream_listener_address(const struct stream_listener *stream_listener)
{
    return stream_listener->address;
}

static void close_link(void *link, void *unused_value, void *unused_data)
{
    link_close(link);
}

void stream_listener_close(struct stream_listener *stream_listener)
{
    if (!stream_listener)
        return;
    g_clear_pointer(&stream_listener->listener, listener_close);
    g_hash_table_foreach(stream_listener->links, close_link, NULL);
}

void stream_listener_free(struct stream_listener *stream_listener)
{
    if (!stream_listener)
        return;
    g_hash_table_unref(stream_listener->links);
    g_free(stream_listener->address);
    g_free(stream_listener);
}
