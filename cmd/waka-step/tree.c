#include "cmd/waka-step/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cmd/waka-step/tasks.h"
#include "cmd/waka-step/top.h"
#include "cmd/waka-step/usage.h"
#include "cmd/waka-supervisor/step_orders.h"
#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"

enum {
    BRANCHES_MAX = 8,
    MEASURE_MS_MIN = 200,
    MEASURE_MS_MAX = 10000,
    MEASURE_SHARE_OF_AGE = 4,
    /* For nodes and tasks to answer a SIGKILL, and for nodes to hear that the step is over. */
    ANSWER_PATIENCE_MS = 10000,
    AGENT_PATIENCE_MS = 100,
    ABOVE_FD = STDERR_FILENO + 1,
    SERVER_FD,
};

/* A node that this one has launched, with all that are below it. */
struct branch {
    struct channel channel;          /* First. */
    const Waka__StepMessage *latest; /* That had its usage; or NULL. */
    bool is_done, has_input;
};

struct gathering {
    struct buffer bytes;
    size_t contributions;
};

enum vertex_phase {
    VERTEX_RUNNING,
    VERTEX_DONE, /* All here and below have ended, and the node above has been told. */
    VERTEX_OVER, /* The whole step has. */
};

/* The process has one step, and MPI's calls bring no pointer. */
static struct {
    struct step_layout layout;
    enum vertex_phase phase;
    struct channel above;
    struct branch branches[BRANCHES_MAX];
    size_t n_branches;
    struct tasks tasks;
    struct top top; /* Only on the job's first node. */
    int server_fd;
    bool has_input, has_mpi;
    bool is_ending; /* Its tasks have had SIGTERM, and SIGKILL will follow. */
    bool is_in_ending_run;
    struct gathering gatherings[MPI_CHANNEL_COUNT];
    int64_t started_ms, measure_at_ms, give_up_at_ms;
} vertex;

#define for_each_branch(item)                                                                      \
    for (struct branch * (item) = vertex.branches; (item) < vertex.branches + vertex.n_branches;   \
         (item)++)

static bool is_top(void)
{
    return vertex.above.peer == PEER_CLIENT;
}

static void send_down(const Waka__StepMessage *message)
{
    for_each_branch (branch)
        channel_put_step(&branch->channel, message);
}

static void signal_all(int signal_number)
{
    tasks_signal(&vertex.tasks, signal_number);
    send_down(step_message(signal, signal_number));
    vertex.is_ending |= signal_number == SIGTERM;
    if (signal_number == SIGKILL)
        vertex.give_up_at_ms = MIN(vertex.give_up_at_ms, turn_now_ms() + ANSWER_PATIENCE_MS);
}

/* News for the top */

static void report(const Waka__StepMessage *message)
{
    if (!is_top())
        channel_put_step(&vertex.above, message);
    else if (vertex.phase == VERTEX_RUNNING && message->body_case == STEP_BODY(TASK_END))
        top_hear_end(&vertex.top, message->task_end);
    else if (vertex.phase == VERTEX_RUNNING)
        top_hear_abort(&vertex.top, message->abort);
}

static void report_task_end(unsigned rank, int exit_status)
{
    Waka__TaskEnd end = WAKA__TASK_END__INIT;
    end.rank = rank;
    end.node = (char *)vertex.layout.node_name;
    end.exit_status = exit_status;
    report(step_message(task_end, &end));
}

static void abort_step(int exit_status, const char *reason)
{
    g_autofree char *text = g_utf8_make_valid(reason, -1);
    Waka__StepAbort abort = WAKA__STEP_ABORT__INIT;
    abort.reason = text;
    abort.exit_status = exit_status;
    report(step_message(abort, &abort));
}

static void abort_over_node(const char *node, const char *reason)
{
    g_autofree char *text = g_strdup_printf("node %s: %s", node, reason);
    abort_step(EXIT_FAILURE, text);
}

static Waka__StepUsage measure(void)
{
    Waka__StepUsage sum = tasks_usage(&vertex.tasks);
    for_each_branch (branch)
        usage_add(&sum, branch->latest ? branch->latest->usage : NULL); /* Or its final_usage. */
    return sum;
}

static void report_usage(void)
{
    Waka__StepUsage usage = measure();
    if (is_top())
        top_tell_usage(vertex.server_fd, &usage);
    else if (channel_has_room(&vertex.above))
        channel_put_step(&vertex.above, step_message(usage, &usage));
    int64_t pause_ms = MEASURE_MS_MIN + (turn_now_ms() - vertex.started_ms) / MEASURE_SHARE_OF_AGE;
    vertex.measure_at_ms = turn_now_ms() + MIN(pause_ms, MEASURE_MS_MAX);
}

/* MPI's messages */

static void abort_for_mpi(int exit_status, const char *reason)
{
    if (!vertex.is_ending)
        abort_step(exit_status, reason);
}

static Waka__StepData data_of(enum mpi_channel channel, const void *bytes, size_t size)
{
    Waka__StepData data = WAKA__STEP_DATA__INIT;
    data.channel = channel;
    data.data = (ProtobufCBinaryData){size, (uint8_t *)bytes};
    return data;
}

static gboolean deliver_to_mpi(void *pointer)
{
    scoped_message const Waka__StepMessage *message = pointer;
    const Waka__StepData *data = message->post; /* Or its `gathered`. */
    if (message->body_case == STEP_BODY(POST))
        mpi_received(data->from, data->channel, data->data.data, data->data.len);
    else
        mpi_gathered(data->channel, data->data.data, data->data.len);
    return G_SOURCE_REMOVE;
}

static void deliver_soon(const Waka__StepMessage *message)
{
    if (vertex.has_mpi && message->post->channel < MPI_CHANNEL_COUNT)
        g_idle_add_full(G_PRIORITY_DEFAULT, deliver_to_mpi, (void *)message_copy(message), NULL);
}

static void spread_gathered(const Waka__StepMessage *message)
{
    send_down(message);
    deliver_soon(message);
}

static void gather(enum mpi_channel channel, const void *bytes, size_t size)
{
    struct gathering *gathering = &vertex.gatherings[channel % MPI_CHANNEL_COUNT];
    buffer_append(&gathering->bytes, bytes, size);
    if (++gathering->contributions < vertex.n_branches + (vertex.layout.part != NULL))
        return;
    Waka__StepData all =
        data_of(channel, buffer_data(&gathering->bytes), buffer_size(&gathering->bytes));
    if (all.data.len > PACKET_STEP_BYTES_MAX - PACKET_BYTES_MAX)
        abort_step(EXIT_FAILURE, "the tasks have given MPI's launcher too much to exchange");
    else if (is_top())
        spread_gathered(step_message(gathered, &all));
    else
        channel_put_step(&vertex.above, step_message(contribution, &all));
    buffer_clear(&gathering->bytes);
    gathering->contributions = 0;
}

static void route(const Waka__StepMessage *message)
{
    uint32_t node = message->post->to;
    struct channel *next = is_top() ? NULL : &vertex.above;
    for_each_branch (branch)
        if (node >= branch->channel.launch.first && node < branch->channel.launch.end)
            next = &branch->channel;
    if (vertex.layout.part && node == vertex.layout.ranks.node)
        deliver_soon(message);
    else if (next)
        channel_put_step(next, message);
}

static void post(unsigned node, enum mpi_channel channel, const void *bytes, size_t size)
{
    Waka__StepData data = data_of(channel, bytes, size);
    data.from = vertex.layout.ranks.node;
    data.to = node;
    route(step_message(post, &data));
}

/* What the neighbours say */

static void hear_below(struct channel *channel, struct packet_view packet)
{
    struct branch *branch = (struct branch *)channel;
    scoped_message const Waka__StepMessage *message = packet_step(packet);
    Waka__StepMessage__BodyCase body = message ? message->body_case : STEP_BODY(_NOT_SET);
    if (packet.kind == PACKET_OUTPUT || packet.kind == PACKET_ERRORS) {
        channel_put(&vertex.above, packet.kind, packet.data, packet.size);
    } else if (body == STEP_BODY(TASK_END) || body == STEP_BODY(ABORT)) {
        report(message);
    } else if (body == STEP_BODY(USAGE) || body == STEP_BODY(FINAL_USAGE)) {
        message_unref(branch->latest);
        branch->latest = message_ref(message);
        branch->is_done = body == STEP_BODY(FINAL_USAGE);
    } else if (body == STEP_BODY(WANTS_INPUT)) {
        branch->has_input = false;
    } else if (body == STEP_BODY(CONTRIBUTION)) {
        const Waka__StepData *data = message->contribution;
        gather(data->channel, data->data.data, data->data.len);
    } else if (body == STEP_BODY(POST)) {
        route(message);
    }
}

static void lose_below(struct channel *channel, const char *reason)
{
    struct branch *branch = (struct branch *)channel;
    if (!branch->is_done)
        abort_over_node(vertex.layout.ranks.node_names[channel->launch.first], reason);
    branch->is_done = true;
}

static void be_over(void)
{
    vertex.phase = VERTEX_OVER;
    vertex.give_up_at_ms = turn_now_ms() + ANSWER_PATIENCE_MS;
    send_down(step_message(is_over, true));
}

static void hear_order_from_above(const Waka__StepMessage *message)
{
    if (message->body_case == STEP_BODY(SIGNAL) && is_top())
        top_hear_signal(&vertex.top, (int)message->signal);
    else if (message->body_case == STEP_BODY(SIGNAL))
        signal_all((int)message->signal);
    else if (message->body_case == STEP_BODY(GATHERED))
        spread_gathered(message);
    else if (message->body_case == STEP_BODY(POST))
        route(message);
    else if (message->body_case == STEP_BODY(IS_OVER) && !is_top())
        be_over();
}

static void hear_above(struct channel *channel, struct packet_view packet)
{
    scoped_message const Waka__StepMessage *message = packet_step(packet);
    if (message) {
        hear_order_from_above(message);
        return;
    }
    bool is_input = packet.kind == PACKET_INPUT;
    for_each_branch (branch) {
        if (!branch->is_done)
            channel_put(&branch->channel, packet.kind, packet.data, packet.size);
        branch->has_input |= is_input;
    }
    vertex.has_input |= is_input;
    if (is_input) {
        tasks_feed(&vertex.tasks, packet.data, packet.size);
    } else if (packet.kind == PACKET_WINDOW) {
        g_autofree char *size = packet_text(packet);
        tasks_resize_terminal(&vertex.tasks, size);
    }
}

/* In a run that is ending, the tasks keep their time to save their work. */
static void lose_above(struct channel *channel, const char *reason)
{
    if (vertex.phase != VERTEX_RUNNING || vertex.is_in_ending_run)
        return;
    if (is_top())
        top_hear_signal(&vertex.top, SIGKILL);
    else
        signal_all(SIGKILL);
}

/* The cluster's signals reach every node through its own supervisor. */
static void obey(struct step_order order, int stream_fd)
{
    if (order.verb == STEP_TAKE_STREAM && stream_fd >= 0) {
        channel_resume(&vertex.above, stream_fd, order.received_bytes);
    } else if (order.verb == STEP_SIGNAL && order.signal == SIGKILL && is_top()) {
        top_hear_signal(&vertex.top, SIGKILL);
    } else if (order.verb == STEP_SIGNAL) {
        tasks_signal(&vertex.tasks, (int)order.signal);
    } else if (order.verb == STEP_END) {
        vertex.is_ending = vertex.is_in_ending_run = true;
        vertex.above.is_final = true;
        for_each_branch (branch)
            branch->channel.is_final = true;
        if (order.signal && is_top())
            send_down(step_message(signal, order.signal));
    }
}

static void hear_server(void *unused)
{
    struct step_order order;
    for (int stream_fd; step_order_receive(vertex.server_fd, &order, &stream_fd);)
        obey(order, stream_fd);
    if (errno != EPIPE)
        return;
    vertex.server_fd = -1;
    abort_over_node(vertex.layout.node_name, "the job's step server was killed");
}

/* Its life */

/* It waits for the agent, which answers at once, so that all nodes start their tasks together. */
static void launch_branches(void)
{
    const Waka__StepLaunch *launch = vertex.layout.launch;
    size_t first = launch->first + (vertex.layout.part != NULL), count = launch->end - first;
    vertex.n_branches = MIN(count, BRANCHES_MAX);
    for (size_t i = 0; i < vertex.n_branches; i++) {
        struct channel *channel = &vertex.branches[i].channel;
        *channel =
            (struct channel){PEER_BELOW, hear_below, lose_below, vertex.layout.setup, *launch};
        channel->launch.first = first + count * i / vertex.n_branches;
        channel->launch.end = first + count * (i + 1) / vertex.n_branches;
        channel_dial(channel);
    }
    for_each_branch (branch)
        channel_await_agent(&branch->channel, vertex.started_ms + AGENT_PATIENCE_MS);
}

static void start_tasks(void)
{
    struct mpi_step *ranks = &vertex.layout.ranks;
    ranks->gather = gather;
    ranks->send = post;
    ranks->abort = abort_for_mpi;
    g_autoptr(GError) error = NULL;
    vertex.has_mpi = !vertex.layout.command->without_mpi && mpi_begin(ranks, &error);
    if (error || !tasks_start(&vertex.tasks, &error))
        abort_over_node(vertex.layout.node_name, error->message);
}

static void be_done(void)
{
    Waka__StepUsage usage = measure();
    vertex.phase = VERTEX_DONE;
    if (is_top()) {
        top_finish(&vertex.top, vertex.server_fd, &usage);
        be_over();
    } else {
        channel_put_step(&vertex.above, step_message(final_usage, &usage));
    }
}

static void ask_for_input_if_taken(void)
{
    for_each_branch (branch)
        if (branch->has_input && !branch->is_done)
            return;
    if (!vertex.has_input || !tasks_want_input(&vertex.tasks))
        return;
    vertex.has_input = false;
    channel_put_step(&vertex.above, step_message(wants_input, true));
}

/* While output waits for its reader, those below are not to blame. */
static void advance_running(struct turn *turn)
{
    if (is_top())
        top_prepare(&vertex.top, turn);
    tasks_prepare(&vertex.tasks, turn);
    ask_for_input_if_taken();
    if (turn_is_due(turn, vertex.measure_at_ms))
        report_usage();
    if (vertex.give_up_at_ms != NEVER_MS && !channel_has_room(&vertex.above))
        vertex.give_up_at_ms = turn_now_ms() + ANSWER_PATIENCE_MS;
    bool is_done = tasks_are_done(&vertex.tasks);
    for_each_branch (branch)
        is_done &= branch->is_done;
    if (!is_done && turn_is_due(turn, vertex.give_up_at_ms)) {
        abort_step(RUN_SIGNALLED + SIGKILL, "some tasks or nodes have not answered a SIGKILL");
        is_done = true;
    }
    if (is_done)
        be_done();
}

/* The lower end of a stream closes first, so that nothing that it was sent is lost. */
static bool may_exit(struct turn *turn)
{
    if (vertex.phase == VERTEX_DONE && channel_is_lost(&vertex.above))
        be_over();
    if (vertex.phase != VERTEX_OVER)
        return false;
    bool is_awaited = false;
    for_each_branch (branch) {
        branch->channel.is_final |= channel_is_open(&branch->channel);
        is_awaited |= !channel_is_lost(&branch->channel);
    }
    if (is_awaited && !turn_is_due(turn, vertex.give_up_at_ms))
        return false;
    return !is_top() || channel_is_lost(&vertex.above);
}

static void serve(void)
{
    for (;;) {
        struct turn turn = turn_begin();
        if (vertex.phase == VERTEX_RUNNING)
            advance_running(&turn);
        if (may_exit(&turn))
            return;
        for_each_branch (branch)
            channel_prepare(&branch->channel, &turn, channel_has_room(&vertex.above));
        channel_prepare(&vertex.above, &turn, true);
        turn_watch(&turn, vertex.server_fd, POLLIN, hear_server, NULL);
        turn_finish(&turn, g_main_context_default());
    }
}

/* All else that the server has open is other steps'. */
static void keep_only(int above_fd, int server_fd)
{
    above_fd = fcntl(above_fd, F_DUPFD, SERVER_FD + 1);
    dup3(server_fd, SERVER_FD, O_CLOEXEC);
    dup3(above_fd, ABOVE_FD, O_CLOEXEC);
    closefrom(SERVER_FD + 1);
}

void tree_run(const Waka__StepSetup *setup, const Waka__StepLaunch *launch,
              struct buffered_socket above, bool is_relayed, int server_fd, pid_t supervisor)
{
    keep_only(above.fd, server_fd);
    above.fd = ABOVE_FD;
    vertex.server_fd = SERVER_FD;
    vertex.layout = layout_of(arena_new(), setup, launch);
    vertex.above = (struct channel){setup->node ? PEER_ABOVE : PEER_CLIENT, hear_above, lose_above,
                                    .is_final = !is_relayed};
    vertex.tasks = (struct tasks){&vertex.layout, &vertex.above, report_task_end};
    vertex.top = (struct top){&vertex.layout, &vertex.above, signal_all};
    vertex.started_ms = turn_now_ms();
    vertex.measure_at_ms = vertex.started_ms + MEASURE_MS_MIN;
    vertex.give_up_at_ms = NEVER_MS;
    channel_accept(&vertex.above, above);
    if (is_top())
        top_begin(&vertex.top, supervisor);
    channel_flush(&vertex.above); /* Until it has heard, the sender may ask again. */
    launch_branches();
    if (vertex.layout.part && vertex.give_up_at_ms == NEVER_MS)
        start_tasks();
    serve();
    if (vertex.has_mpi)
        mpi_end();
    _exit(!is_top() && channel_is_lost(&vertex.above) ? EXIT_FAILURE : EXIT_SUCCESS);
}
