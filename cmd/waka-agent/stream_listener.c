#include "cmd/waka-agent/stream_listener.h"

#include <string.h>
#include <unistd.h>

#include "cmd/lib/daemon/settings.h"
#include "cmd/waka-agent/run_records.h"
#include "proto/base/idioms.h"
#include "proto/link/stream_proxy.h"
#include "proto/link/stream_tunnel.h"
#include "proto/message.h"

struct stream_listener {
    uv_loop_t *loop;
    const struct spool *spool;
    struct supervisors *supervisors;
    struct agent *agent;
    struct listener *listener;
    char *address;
    GHashTable *links;
};

/* A node that does not vouch for users may still start tasks in a job that it has a part of. */
static bool check_peer(const struct spool *spool, const struct identity *peer,
                       const Waka__Passage *passage, GError **error)
{
    if (peer->role == ROLE_REPLICA || peer->vouches)
        return true;
    scoped_message const Waka__HeldRun *run =
        inventory_read(spool, (struct run_id){passage->job, passage->attempt});
    bool is_task = (passage->purpose == REACH(TASK) || passage->purpose == REACH(STEPS)) &&
                   peer->role == ROLE_NODE;
    if (is_task && !run)
        return fail(error, UNAVAILABLE, "the job has not reached this node yet");
    for (size_t i = 0; is_task && i < run->n_shares; i++)
        if (g_str_equal(run->shares[i]->node, peer->name))
            return true;
    return fail(error, DENIED,
                "the certificate of %s does not let it vouch for users, so it can only start tasks "
                "in its own jobs",
                peer->name);
}

static bool check_passage(const Waka__Frame *frame, GError **error)
{
    return frame->body_case == BODY(PASSAGE) ||
           fail(error, INVALID, "a node's port takes only a Passage");
}

static void answer_as_witness(struct agent *agent, struct link *link,
                              const Waka__WitnessQuery *query)
{
    Waka__WitnessQuery answer = *query;
    answer.agrees = agent_testify(agent);
    link_send_body(link, witness_query, &answer);
    link_finish(link);
}

static void pass_stream(void *data, struct link *link, const Waka__Passage *passage, int fd)
{
    const struct stream_listener *port = data;
    const struct identity *peer = link_peer(link);
    Waka__Frame frame = WAKA__FRAME__INIT;
    oneof_set(&frame, passage, (Waka__Passage *)passage);
    g_autoptr(GError) error = NULL;
    if (link_check_frame(link, &frame, &error) && check_peer(port->spool, peer, passage, &error) &&
        supervisors_pass_stream(port->supervisors, passage, peer->role == ROLE_REPLICA, fd, &error))
        close(fd);
    else
        stream_turn_down(fd, error_status(error) != WAKA__STATUS__STATUS_DENIED, error->message);
}

static void on_passage(struct link *link, const Waka__Frame *frame, void *data)
{
    struct stream_listener *port = data;
    if (frame->body_case == BODY(WITNESS_QUERY) && link_peer(link)->role == ROLE_NODE) {
        answer_as_witness(port->agent, link, frame->witness_query);
        return;
    }
    g_autoptr(GError) error = NULL;
    bool is_passage = link_check_frame(link, frame, &error) && check_passage(frame, &error);
    if (is_passage && frame->passage->purpose == REACH(STEPS)) {
        g_hash_table_remove(port->links, link);
        stream_tunnel_accept(link, frame->passage, pass_stream, port);
        return;
    }
    int fd = is_passage ? link_relay(link, &error) : -1;
    if (fd < 0)
        link_refuse(link, error);
    else
        pass_stream(port, link, frame->passage, fd);
}

static void on_closed(struct link *link, const GError *reason, void *port)
{
    g_hash_table_remove(((struct stream_listener *)port)->links, link);
}

static void on_hello(struct link *link, const Waka__Frame *frame, void *port)
{
    static const struct link_handler handler = {.frame = on_passage, .closed = on_closed};
    g_autoptr(GError) error = NULL;
    if (link_admit(link, frame, &error))
        link_set_handler(link, &handler, port);
    else
        link_refuse(link, error);
}

static void on_opened(struct link *link, void *port)
{
    g_hash_table_add(((struct stream_listener *)port)->links, link);
    if (link_peer(link)->role == ROLE_NONE)
        link_close(link);
}

static const struct link_handler opening_handler = {on_opened, on_hello, on_closed};

/* Where any port will do, the last agent's is best: running jobs know the node by it. */
static struct listener *listen_as_before(struct stream_listener *port, const char *address,
                                         const struct credentials *credentials, GError **error)
{
    g_autofree char *path = g_build_filename(port->spool->path, "port", NULL), *last = NULL;
    struct listener *listener = NULL;
    if (g_str_has_suffix(address, ":0") && g_file_get_contents(path, &last, NULL, NULL)) {
        g_autofree char *same = g_strdup_printf("%.*s%s", (int)strlen(address) - 1, address, last);
        listener = link_listen_tls(port->loop, same, credentials, &opening_handler, port, NULL);
    }
    listener =
        listener
            ?: link_listen_tls(port->loop, address, credentials, &opening_handler, port, error);
    g_autofree char *number = listener ? g_strdup_printf("%u", listener_port(listener)) : NULL;
    if (number && g_str_has_suffix(address, ":0"))
        g_file_set_contents_full(path, number, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    return listener;
}

struct stream_listener *stream_listener_listen(uv_loop_t *loop, const char *address,
                                               const struct credentials *credentials,
                                               const struct spool *spool,
                                               struct supervisors *supervisors, struct agent *agent,
                                               GError **error)
{
    struct stream_listener *port =
        new_struct(struct stream_listener, .loop = loop, .spool = spool, .supervisors = supervisors,
                   .agent = agent, .links = g_hash_table_new(NULL, NULL));
    g_autoptr(GError) taken = NULL;
    if (!address)
        port->listener = link_listen_tls(loop, DEFAULT_AGENT_LISTEN, credentials, &opening_handler,
                                         port, &taken);
    if (taken)
        g_warning("%s; taking any free port instead", taken->message);
    address = address ?: "*:0";
    if (!port->listener)
        port->listener = listen_as_before(port, address, credentials, error);
    if (!port->listener) {
        stream_listener_free(port);
        return NULL;
    }
    g_autofree char *host = *address == '*' ? g_strdup(credentials_identity(credentials)->name)
                                            : g_strndup(address, strrchr(address, ':') - address);
    port->address = g_strdup_printf("%s:%u", host, listener_port(port->listener));
    return port;
}

const char *stream_listener_address(const struct stream_listener *port)
{
    return port->address;
}

static void close_link(void *link, void *unused_value, void *unused_data)
{
    link_close(link);
}

void stream_listener_close(struct stream_listener *port)
{
    if (!port)
        return;
    g_clear_pointer(&port->listener, listener_close);
    g_hash_table_foreach(port->links, close_link, NULL);
}

void stream_listener_free(struct stream_listener *port)
{
    if (!port)
        return;
    g_hash_table_unref(port->links);
    g_free(port->address);
    g_free(port);
}
