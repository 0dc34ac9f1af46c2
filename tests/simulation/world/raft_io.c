#include "tests/simulation/world/raft_io.h"

#include <raft/uv.h>

#include "raft/transport.h"
#include "tests/simulation/world/loop.h"
#include "tests/simulation/world/network.h"
#include "tests/simulation/world/raft_files.h"
#include "tests/simulation/world/tally.h"

/* A request to the disk, which serves them in order. What it points to is libraft's. */
struct operation {
    enum {
        OPERATION_APPEND,
        OPERATION_TRUNCATE,
        OPERATION_PUT,
        OPERATION_GET
    } kind;
    void *request;
    const struct raft_entry *entries;
    const struct raft_snapshot *snapshot;
    raft_index number; /* How many entries, where to truncate, or how many trail. */
};

struct transport {
    struct raft_uv_transport interface;
    struct transport_hooks hooks;
    struct host *host;
    struct raft_files *files;

    struct raft_io *io;
    raft_io_tick_cb tick;
    raft_io_recv_cb receive;
    raft_io_close_cb closed;
    uv_timer_t ticker;
    GQueue sent; /* Of struct raft_io_send, whose callbacks are owed. */
    GQueue operations;
    struct event *next_operation;
    uint64_t stream;
};

/* By replica id. */
static struct raft_files all_files[REPLICA_ID_MAX + 1];
static struct transport *listening[REPLICA_ID_MAX + 1];
static int64_t last_arrival_ms[REPLICA_ID_MAX + 1][REPLICA_ID_MAX + 1];

/* libraft leaves it to its backend to call back for finished requests, and exports nothing to do it
 * with. They are in a ring of (next, previous) pairs, and all kinds begin with the same fields. */
static void answer_requests(const struct transport *transport)
{
    void **ring = ((struct raft *)transport->io->data)->legacy.requests;
    for (void **place; (place = ring[0]) != ring;) {
        ring[0] = place[0];
        ((void **)place[0])[1] = ring;
        void *request = (char *)place - offsetof(struct raft_apply, queue);
        struct raft_apply *apply = request;
        if (apply->type == RAFT_COMMAND)
            apply->cb(apply, apply->status, apply->result);
        else if (apply->type == RAFT_BARRIER)
            ((struct raft_barrier *)request)->cb(request, apply->status);
        else
            ((struct raft_change *)request)->cb(request, apply->status);
    }
}

/* The disk */

static void write_operation(struct raft_files *files, const struct operation *operation)
{
    if (operation->kind == OPERATION_APPEND)
        raft_files_append(files, operation->entries, operation->number);
    else if (operation->kind == OPERATION_TRUNCATE)
        raft_files_truncate(files, operation->number);
    else if (operation->kind == OPERATION_PUT)
        raft_files_put_snapshot(files, operation->snapshot, operation->number);
}

static void answer_operation(const struct transport *transport, struct operation *operation,
                             int status)
{
    if (operation->kind == OPERATION_APPEND)
        ((struct raft_io_append *)operation->request)->cb(operation->request, status);
    else if (operation->kind == OPERATION_PUT)
        ((struct raft_io_snapshot_put *)operation->request)->cb(operation->request, status);
    else if (operation->kind == OPERATION_GET)
        ((struct raft_io_snapshot_get *)operation->request)
            ->cb(operation->request, status ? NULL : snapshot_copy(transport->files->snapshot),
                 status);
    g_free(operation);
}

static void do_operation(void *data);

/* libraft repeats a write that fails, so a full disk shows as one that takes long. */
static void await_disk(struct transport *transport)
{
    const struct operation *operation = g_queue_peek_head(&transport->operations);
    struct host *host = transport->host;
    if (!operation || transport->next_operation)
        return;
    int64_t takes_ms = draw(0, operation->snapshot ? 60 : 5);
    transport->next_operation = later(host, MAX(takes_ms, host->disk_fails_until_ms - world.now_ms),
                                      do_operation, transport);
}

static void do_operation(void *data)
{
    struct transport *transport = data;
    transport->next_operation = NULL;
    if (!transport->host->up)
        return;
    struct operation *operation = g_queue_pop_head(&transport->operations);
    if (operation->kind == OPERATION_PUT)
        tally(operation->number ? "snapshots taken" : "snapshots installed");
    write_operation(transport->files, operation);
    bool fails = operation->kind == OPERATION_GET && one_in(10);
    if (fails)
        tally("fault: a snapshot could not be read");
    answer_operation(transport, operation, fails ? RAFT_IOERR : 0);
    await_disk(transport);
}

static int add_operation(struct raft_io *io, struct operation operation)
{
    struct transport *transport = io->impl;
    g_queue_push_tail(&transport->operations, g_memdup2(&operation, sizeof operation));
    await_disk(transport);
    return 0;
}

static int append(struct raft_io *io, struct raft_io_append *request,
                  const struct raft_entry entries[], unsigned count, raft_io_append_cb done)
{
    request->cb = done;
    return add_operation(io,
                         (struct operation){OPERATION_APPEND, request, entries, .number = count});
}

static int truncate_log(struct raft_io *io, raft_index index)
{
    return add_operation(io, (struct operation){OPERATION_TRUNCATE, .number = index});
}

static int put_snapshot(struct raft_io *io, unsigned trailing, struct raft_io_snapshot_put *request,
                        const struct raft_snapshot *snapshot, raft_io_snapshot_put_cb done)
{
    request->cb = done;
    return add_operation(io, (struct operation){OPERATION_PUT, request, NULL, snapshot, trailing});
}

/* Each read brings a whole copy into memory, and one for each follower is enough. */
static void check_reads(const struct transport *transport)
{
    unsigned count = 0;
    for (GList *each = transport->operations.head; each; each = each->next)
        count += ((struct operation *)each->data)->kind == OPERATION_GET;
    if (count >= REPLICA_ID_MAX)
        breach("memory: it asks for more copies of the snapshot than there are followers");
}

static int get_snapshot(struct raft_io *io, struct raft_io_snapshot_get *request,
                        raft_io_snapshot_get_cb done)
{
    check_reads(io->impl);
    request->cb = done;
    return add_operation(io, (struct operation){OPERATION_GET, request});
}

static int set_term(struct raft_io *io, raft_term term)
{
    struct transport *transport = io->impl;
    if (host_may(transport->host, DEED_WRITE)) {
        transport->files->term = term;
        transport->files->voted_for = 0;
    }
    return 0;
}

static int set_vote(struct raft_io *io, raft_id id)
{
    struct transport *transport = io->impl;
    if (host_may(transport->host, DEED_WRITE))
        transport->files->voted_for = id;
    return 0;
}

static int bootstrap(struct raft_io *io, const struct raft_configuration *configuration)
{
    struct raft_files *files = ((struct transport *)io->impl)->files;
    if (files->term)
        return RAFT_CANTBOOTSTRAP;
    struct raft_entry entry = {.term = 1, .type = RAFT_CHANGE};
    raft_configuration_encode(configuration, &entry.buf);
    raft_files_append(files, &entry, 1);
    raft_free(entry.buf.base);
    files->term = 1;
    return 0;
}

static int load(struct raft_io *io, raft_term *term, raft_id *voted_for,
                struct raft_snapshot **snapshot, raft_index *first_index,
                struct raft_entry *entries[], size_t *count)
{
    const struct raft_files *files = ((struct transport *)io->impl)->files;
    *term = files->term;
    *voted_for = files->voted_for;
    *snapshot = files->snapshot ? snapshot_copy(files->snapshot) : NULL;
    *first_index = files->first_index;
    *count = files->entries->len;
    *entries = entries_copy((const void *)files->entries->data, *count);
    return 0;
}

/* The network */

/* A message of type 0 is the end of the sender's connection. */
struct letter {
    struct raft_message message;
    struct host *to;
};

static void deliver(void *data)
{
    g_autofree struct letter *letter = data;
    struct raft_message *message = &letter->message;
    struct transport *transport = listening[letter->to->number];
    if (transport && !network_is_cut(&world.hosts[message->server_id], letter->to)) {
        if (message->type)
            transport->receive(transport->io, message);
        else
            transport->hooks.lost(transport->hooks.data, message->server_id);
    } else if (message->type == RAFT_APPEND_ENTRIES) {
        entries_free(message->append_entries.entries);
    } else if (message->type == RAFT_INSTALL_SNAPSHOT) {
        raft_configuration_close(&message->install_snapshot.conf);
        raft_free(message->install_snapshot.data.base);
    }
}

static void post(struct transport *transport, const struct raft_message *message)
{
    struct host *from = transport->host, *to = &world.hosts[message->server_id];
    if (network_is_cut(from, to) || !listening[to->number])
        return;
    struct letter *letter = g_new(struct letter, 1);
    *letter = (struct letter){*message, to};
    struct raft_message *copy = &letter->message;
    copy->server_id = from->number;
    copy->server_address = from->name;
    if (copy->type == RAFT_APPEND_ENTRIES) {
        copy->append_entries.entries =
            entries_copy(message->append_entries.entries, message->append_entries.n_entries);
    } else if (copy->type == RAFT_INSTALL_SNAPSHOT) {
        struct raft_buffer data = message->install_snapshot.data;
        copy->install_snapshot.data.base = memcpy(raft_malloc(data.len), data.base, data.len);
        configuration_copy(&message->install_snapshot.conf, &copy->install_snapshot.conf);
    }
    int64_t *last_ms = &last_arrival_ms[from->number][to->number];
    int64_t arrives_ms = world.now_ms + network_delay_ms(&transport->stream, from, to);
    *last_ms = MAX(*last_ms, arrives_ms);
    later(to, *last_ms - world.now_ms, deliver, letter);
}

static int send_message(struct raft_io *io, struct raft_io_send *request,
                        const struct raft_message *message, raft_io_send_cb done)
{
    struct transport *transport = io->impl;
    request->cb = done;
    g_queue_push_tail(&transport->sent, request);
    if (host_may(transport->host, DEED_SEND))
        post(transport, message);
    return 0;
}

void transport_step(struct transport *transport)
{
    for (struct raft_io_send *request; (request = g_queue_pop_head(&transport->sent));)
        request->cb(request, 0);
    answer_requests(transport);
}

/* Beginning and ending */

static int init(struct raft_io *io, raft_id id, const char *address)
{
    return 0;
}

static raft_time read_time(struct raft_io *io)
{
    return world.now_ms;
}

static int draw_between(struct raft_io *io, int low, int high)
{
    return (int)draw(low, high);
}

static void on_tick(uv_timer_t *ticker)
{
    struct transport *transport = ticker->data;
    transport->tick(transport->io);
}

static int start(struct raft_io *io, unsigned tick_ms, raft_io_tick_cb tick,
                 raft_io_recv_cb receive)
{
    struct transport *transport = io->impl;
    transport->tick = tick;
    transport->receive = receive;
    listening[transport->host->number] = transport;
    return uv_timer_start(&transport->ticker, on_tick, tick_ms, tick_ms);
}

static void on_closed(uv_handle_t *ticker)
{
    struct transport *transport = ticker->data;
    for (struct operation *operation; (operation = g_queue_pop_head(&transport->operations));)
        answer_operation(transport, operation, RAFT_CANCELED);
    event_cancel(&transport->next_operation);
    transport_step(transport);
    transport->closed(transport->io);
}

static void close_io(struct raft_io *io, raft_io_close_cb closed)
{
    struct transport *transport = io->impl;
    transport->closed = closed;
    uv_close((uv_handle_t *)&transport->ticker, on_closed);
}

void raft_io_die(const struct host *host)
{
    struct transport *transport = g_steal_pointer(&listening[host->number]);
    for (GList *each = transport->operations.head; each; each = each->next) {
        struct operation operation = *(struct operation *)each->data;
        bool is_torn = one_in(2);
        if (is_torn && operation.kind == OPERATION_APPEND)
            raft_files_append(transport->files, operation.entries,
                              draw(0, (int64_t)operation.number - 1));
        if (is_torn) {
            tally("fault: a write to the log torn by a crash");
            break;
        }
        write_operation(transport->files, &operation);
    }
    for (raft_id id = 1; id <= REPLICA_ID_MAX; id++)
        post(transport, &(struct raft_message){.server_id = id});
}

void raft_io_end(void)
{
    for (unsigned id = 1; id <= REPLICA_ID_MAX; id++)
        raft_files_clear(&all_files[id]);
}

struct transport *transport_new(uv_loop_t *loop, const struct transport_hooks *hooks)
{
    struct transport *transport = g_new(struct transport, 1);
    struct host *host = loop_host(loop);
    *transport = (struct transport){.hooks = *hooks,
                                    .host = host,
                                    .files = &all_files[host->number],
                                    .ticker.data = transport,
                                    .stream = draw(0, INT64_MAX - 1)};
    if (!transport->files->entries)
        raft_files_init(transport->files);
    uv_timer_init(loop, &transport->ticker);
    return transport;
}

void transport_free(struct transport *transport)
{
    g_free(transport);
}

struct raft_uv_transport *transport_interface(struct transport *transport)
{
    return &transport->interface;
}

int raft_uv_init(struct raft_io *io, struct uv_loop_s *loop, const char *directory,
                 struct raft_uv_transport *interface)
{
    *io = (struct raft_io){.version = 2,
                           .capacity = USHRT_MAX,
                           .impl = interface,
                           .init = init,
                           .close = close_io,
                           .load = load,
                           .start = start,
                           .bootstrap = bootstrap,
                           .set_term = set_term,
                           .set_vote = set_vote,
                           .send = send_message,
                           .append = append,
                           .truncate = truncate_log,
                           .snapshot_put = put_snapshot,
                           .snapshot_get = get_snapshot,
                           .time = read_time,
                           .random = draw_between};
    ((struct transport *)interface)->io = io;
    return 0;
}
