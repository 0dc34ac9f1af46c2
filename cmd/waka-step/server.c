#include "cmd/waka-step/server.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/waka-step/binding.h"
#include "cmd/waka-step/environment.h"
#include "cmd/waka-step/hold.h"
#include "cmd/waka-step/ledger.h"
#include "cmd/waka-step/record.h"
#include "cmd/waka-step/rlimits.h"
#include "cmd/waka-step/tree.h"
#include "cmd/waka-step/turn.h"
#include "cmd/waka-supervisor/step_orders.h"
#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"
#include "proto/net/packet_buffer.h"

enum {
    WAITING_STEPS_MAX = 10000,
    OPENING_PATIENCE_MS = 60000, /* To say what it wants, and to take a refusal. */
};

enum caller_state {
    CALLER_OPENING,
    CALLER_WAITING, /* Its step is for the ledger to place. */
    CALLER_HOLDING,
    CALLER_ANSWERED, /* It is to close the stream. */
    CALLER_GONE,
};

/* A stream that has not been given to a step's process. */
struct caller {
    struct step_server *server;
    enum caller_state state;
    struct buffered_socket socket;
    int64_t patience_ends_ms;
    const Waka__StepMessage *opening;
    Waka__StepShape shape; /* As admitted. */
    GBytes *shape_key;
    bool is_relayed, was_told_to_wait;
};

/* A step that has a process here. */
struct served_step {
    struct step_server *server;
    uint32_t number;
    pid_t pid;
    int fd; /* -1 once the process has gone. */
    uint64_t token;
    /* The rest is only for the first node, until the step has ended. */
    struct arena *arena;
    Waka__StepShape shape;
    Waka__StepLaunch launch; /* Without its request. */
    const Waka__StepRecord *record;
};

struct step_server {
    const Waka__StepSetup *setup;
    struct ledger *ledger;
    struct job_hold hold;
    uint32_t next_number;
    bool is_ending;
    int orders_fd;
    GQueue callers;     /* In the order in which they came. */
    GHashTable *steps;  /* By number. */
    GHashTable *failed; /* The numbers of steps that ended here while they were cut off. */
    bool may_place;     /* A step has come or gone since the last try. */
};

static struct served_step *find_step(const struct step_server *server, uint32_t number)
{
    return g_hash_table_lookup(server->steps, GUINT_TO_POINTER(number));
}

/* Steps' processes */

static void end_step(struct served_step *step, Waka__StepRecord record)
{
    struct step_server *server = step->server;
    if (server->is_ending && record.exit_status > RUN_SIGNALLED)
        record.outcome = OUTCOME(CANCELLED);
    record_end(server->setup, record);
    ledger_release(server->ledger, &step->shape, &step->launch);
    g_clear_pointer(&step->record, message_unref);
    g_clear_pointer(&step->arena, arena_free);
    server->may_place = true;
}

/* The top of a tree tells only of the usage, the exit status and the outcome. */
static void take_news(struct served_step *step, const Waka__StepRecord *news)
{
    scoped_message const Waka__StepRecord *old = step->record;
    Waka__StepRecord record = *old;
    record.usage = news->usage ?: record.usage;
    record.exit_status = news->exit_status;
    record.outcome = news->outcome;
    step->record = message_copy(&record);
    if (record.outcome)
        end_step(step, record);
}

static void hear_step(void *data)
{
    struct served_step *step = data;
    char bytes[STEP_RECORD_BYTES_MAX];
    ssize_t size = recv(step->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    scoped_message const Waka__StepRecord *news =
        size > 0 ? message_unpack(&waka__step_record__descriptor, bytes, size) : NULL;
    if (news && step->record)
        take_news(step, news);
    if (size != 0)
        return;
    int status = 0;
    waitpid(step->pid, &status, 0);
    if (status && step->server->setup->node)
        g_hash_table_add(step->server->failed, GUINT_TO_POINTER(step->number));
    if (step->record)
        take_news(step, &(Waka__StepRecord){.exit_status = RUN_SIGNALLED + SIGKILL,
                                            .outcome = OUTCOME(FAILED)});
    close(step->fd);
    step->fd = -1;
}

static struct served_step *fork_step(struct caller *caller, const Waka__StepLaunch *launch,
                                     GError **error)
{
    struct step_server *server = caller->server;
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return fail_errno_null(error, "cannot start a process");
    binding_survey(server->setup);
    pid_t supervisor = getppid(), pid = fork();
    if (pid == 0)
        tree_run(server->setup, launch, caller->socket, caller->is_relayed, pair[1], supervisor);
    if (pid < 0)
        set_errno_error(error, "cannot start a process");
    close(pair[1]);
    if (pid < 0) {
        close(pair[0]);
        return NULL;
    }
    caller->state = CALLER_GONE;
    struct served_step *step = new_struct(struct served_step, server, launch->number, pid, pair[0],
                                          launch->request->token);
    g_hash_table_insert(server->steps, GUINT_TO_POINTER(step->number), step);
    return step;
}

/* Callers */

static void answer(struct caller *caller, enum packet_kind kind, const char *text)
{
    packet_put(&caller->socket.output, kind, text, strlen(text));
    caller->state = CALLER_ANSWERED;
    caller->patience_ends_ms = turn_now_ms() + OPENING_PATIENCE_MS;
}

/* Returns false if other steps are in the way. */
static bool place(struct caller *caller)
{
    struct step_server *server = caller->server;
    g_autoptr(Arena) arena = arena_new();
    Waka__StepLaunch launch = WAKA__STEP_LAUNCH__INIT;
    if (!ledger_take(server->ledger, &caller->shape, arena, &launch))
        return false;
    Waka__StepRequest request = *caller->opening->request;
    request.shape = &caller->shape;
    request.command = environment_for_any_node(arena, request.command);
    launch.request = &request;
    launch.number = server->next_number;
    launch.end = launch.n_parts;
    arc4random_buf(&launch.secret, sizeof launch.secret);
    g_autoptr(GError) error = NULL;
    struct served_step *step = fork_step(caller, &launch, &error);
    if (!step) {
        ledger_release(server->ledger, &caller->shape, &launch);
        answer(caller, PACKET_FAILED, error->message);
        return true;
    }
    server->next_number++;
    step->record = record_begin(server->setup, &launch);
    step->arena = g_steal_pointer(&arena);
    step->shape = caller->shape;
    step->launch = launch;
    step->launch.request = NULL;
    return true;
}

/* Any step that fits goes, the oldest first. Those of a task farm are alike, and are tried once. */
static void place_waiting(struct step_server *server)
{
    const GBytes *blocked = NULL;
    for (const GList *at = server->callers.head; at; at = at->next) {
        struct caller *caller = at->data;
        if (caller->state != CALLER_WAITING ||
            (!(blocked && g_bytes_equal(blocked, caller->shape_key)) && place(caller)))
            continue;
        blocked = caller->shape_key;
        if (!caller->was_told_to_wait)
            packet_put_step(&caller->socket.output, step_message(is_waiting, true));
        caller->was_told_to_wait = true;
    }
    server->may_place = false;
}

static bool resume(struct caller *caller, uint32_t number, uint64_t received_bytes, GError **error)
{
    const struct served_step *step = find_step(caller->server, number);
    if (!step)
        return fail(error, FAILED, "its processes there were killed");
    struct step_order order = {STEP_TAKE_STREAM, .received_bytes = received_bytes};
    step_order_send(step->fd, order, caller->socket.fd);
    caller->state = CALLER_GONE;
    return true;
}

static gboolean has_token(void *number, void *step, void *request)
{
    return ((struct served_step *)step)->token == ((Waka__StepRequest *)request)->token;
}

static bool check_request(const struct step_server *server, const Waka__StepRequest *request,
                          GError **error)
{
    const Waka__StepCommand *command = request->command;
    if (server->setup->node || !request->shape || !command || !command->n_words ||
        !command->input || !command->output || !command->errors)
        return fail(error, INVALID, "the request is malformed, or is not for this node");
    return server->callers.length <= WAITING_STEPS_MAX ||
           fail(error, REFUSED, "%d steps of the job are waiting already", WAITING_STEPS_MAX);
}

static bool take_request(struct caller *caller, const Waka__StepRequest *request, GError **error)
{
    if (!check_request(caller->server, request, error))
        return false;
    const struct served_step *started =
        g_hash_table_find(caller->server->steps, has_token, (void *)request);
    if (started)
        return resume(caller, started->number, 0, error);
    caller->shape = *request->shape;
    if (!ledger_admit(caller->server->ledger, &caller->shape, error))
        return false;
    caller->shape_key = message_pack(&caller->shape);
    caller->state = CALLER_WAITING;
    caller->patience_ends_ms =
        request->patience_ms > 0 ? turn_now_ms() + MIN(request->patience_ms, INT32_MAX) : NEVER_MS;
    caller->server->may_place = true;
    return true;
}

static bool take_launch(struct caller *caller, const Waka__StepLaunch *launch, GError **error)
{
    const struct step_server *server = caller->server;
    if (find_step(server, launch->number) ||
        g_hash_table_contains(server->failed, GUINT_TO_POINTER(launch->number)))
        return resume(caller, launch->number, 0, error);
    if (server->is_ending)
        return fail(error, WRONG_STATE, "the job is ending");
    if (!server->setup->node || !launch->request || launch->first >= launch->end ||
        launch->end > launch->n_parts || launch->parts[launch->first]->node != server->setup->node)
        return fail(error, INVALID, "the launch is malformed, or is not for this node");
    return fork_step(caller, launch, error);
}

static void send_survey(struct caller *caller)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__StepSurvey survey = WAKA__STEP_SURVEY__INIT;
    survey.environment = environment_of_job(arena);
    g_autoptr(GList) steps = g_hash_table_get_values(caller->server->steps);
    for (const GList *at = steps; at; at = at->next) {
        const struct served_step *step = at->data;
        if (step->record)
            arena_append(arena, &survey, steps, (Waka__StepRecord *)step->record);
    }
    record_sort(survey.steps, survey.n_steps);
    packet_put_step(&caller->socket.output, step_message(survey, &survey));
}

static bool take_hold(struct caller *caller, GError **error)
{
    if (caller->server->is_ending)
        return fail(error, WRONG_STATE, "the job is ending");
    hold_begin(&caller->server->hold);
    send_survey(caller);
    caller->state = CALLER_HOLDING;
    caller->patience_ends_ms = NEVER_MS;
    if (caller->opening->body_case == STEP_BODY(KEEPS_JOB))
        answer(caller, PACKET_EXIT, "0");
    return true;
}

static bool take_release(struct caller *caller, GError **error)
{
    if (caller->server->is_ending)
        return fail(error, WRONG_STATE, "the job is ending");
    hold_release(&caller->server->hold, (int)caller->opening->releases_job);
    send_survey(caller);
    answer(caller, PACKET_EXIT, "0");
    return true;
}

static bool take_opening(struct caller *caller, GError **error)
{
    const Waka__StepMessage *opening = caller->opening;
    switch (opening ? opening->body_case : STEP_BODY(_NOT_SET)) {
    case STEP_BODY(REQUEST):
        return take_request(caller, opening->request, error);
    case STEP_BODY(LAUNCH):
        return take_launch(caller, opening->launch, error);
    case STEP_BODY(RESUME):
        return resume(caller, opening->resume->number, opening->resume->received_bytes, error);
    case STEP_BODY(WANTS_SURVEY):
        send_survey(caller);
        answer(caller, PACKET_EXIT, "0");
        return true;
    case STEP_BODY(HOLDS_JOB):
    case STEP_BODY(KEEPS_JOB):
        return take_hold(caller, error);
    case STEP_BODY(RELEASES_JOB):
        return take_release(caller, error);
    default:
        return fail(error, UNSUPPORTED, "the job's step server does not know that request");
    }
}

static void drop_caller(struct caller *caller, bool was_cut)
{
    if (caller->state == CALLER_HOLDING && was_cut)
        hold_lose(&caller->server->hold);
    else if (caller->state == CALLER_HOLDING)
        hold_release(&caller->server->hold, EXIT_FAILURE);
    caller->state = CALLER_GONE;
}

/* A caller says one thing, and then nothing until its step has started. */
static void hear_caller(void *data)
{
    struct caller *caller = data;
    g_autoptr(GError) error = NULL;
    bool is_open = buffered_socket_read(&caller->socket, NULL);
    for (struct packet_view packet; !error && caller->state != CALLER_GONE &&
                                    packet_peek(&caller->socket.input, &packet, &error);) {
        bool opens = caller->state == CALLER_OPENING && packet.kind == PACKET_STEP && is_open;
        caller->opening = opens ? packet_step(packet) : caller->opening;
        packet_consume(&caller->socket.input, packet);
        caller->is_relayed |= packet.kind == PACKET_BEGIN;
        if (opens)
            take_opening(caller, &error);
        else if (packet.kind == PACKET_EXIT)
            drop_caller(caller, false);
    }
    if (!is_open || (error && caller->state != CALLER_OPENING))
        drop_caller(caller, caller->is_relayed);
    else if (error)
        answer(caller, PACKET_FAILED, error->message);
}

static void free_caller(struct caller *caller)
{
    buffered_socket_clear(&caller->socket);
    message_unref(caller->opening);
    g_bytes_unref(caller->shape_key);
    g_free(caller);
}

/* Returns false if it is to be freed. */
static bool prepare_caller(struct caller *caller, struct turn *turn)
{
    bool is_late = turn_is_due(turn, caller->patience_ends_ms);
    if (caller->state == CALLER_WAITING && (is_late || caller->server->is_ending))
        answer(caller, PACKET_FAILED,
               is_late ? "other steps hold what it needs" : "the job is ending");
    else if (is_late || caller->state == CALLER_GONE)
        return false;
    buffered_socket_write(&caller->socket, NULL);
    turn_watch(turn, caller->socket.fd,
               buffer_size(&caller->socket.output) ? POLLIN | POLLOUT : POLLIN, hear_caller,
               caller);
    return true;
}

/* The supervisor */

static void obey(struct step_server *server, struct step_order order, int stream_fd)
{
    if (stream_fd >= 0)
        g_queue_push_tail(&server->callers,
                          new_struct(struct caller, server, .socket.fd = stream_fd,
                                     .patience_ends_ms = turn_now_ms() + OPENING_PATIENCE_MS));
    if (order.verb == STEP_TAKE_STREAM)
        return;
    server->is_ending |= order.verb == STEP_END;
    g_autoptr(GList) steps = g_hash_table_get_values(server->steps);
    for (const GList *at = steps; at; at = at->next) {
        const struct served_step *step = at->data;
        if (order.verb == STEP_END || order.step == EVERY_STEP || order.step == step->number)
            step_order_send(step->fd, order, -1);
    }
}

static void hear_supervisor(void *data)
{
    struct step_server *server = data;
    struct step_order order;
    for (int stream_fd; step_order_receive(server->orders_fd, &order, &stream_fd);)
        obey(server, order, stream_fd);
    if (errno != EPIPE)
        return;
    server->orders_fd = -1;
    obey(server, (struct step_order){STEP_END}, -1);
}

static gboolean prepare_step(void *number, void *data, void *turn)
{
    struct served_step *step = data;
    turn_watch(turn, step->fd, POLLIN, hear_step, step);
    return step->fd < 0;
}

void server_run(const Waka__StepSetup *setup, uint32_t next_number)
{
    rlimits_raise_own();
    g_autoptr(Arena) arena = arena_new();
    struct step_server server = {setup,
                                 ledger_new(arena, setup),
                                 .next_number = next_number,
                                 .orders_fd = STEP_ORDERS_FD,
                                 .steps = arena_table_full(arena, NULL, NULL, NULL, g_free),
                                 .failed = arena_table(arena, NULL, NULL)};
    for (;;) {
        if (server.may_place && !server.is_ending)
            place_waiting(&server);
        struct turn turn = turn_begin();
        g_hash_table_foreach_remove(server.steps, prepare_step, &turn);
        for (GList *at = server.callers.head, *next; at; at = next) {
            next = at->next;
            if (prepare_caller(at->data, &turn))
                continue;
            free_caller(at->data);
            g_queue_delete_link(&server.callers, at);
        }
        if (server.is_ending && !g_hash_table_size(server.steps)) {
            turn_drop(&turn);
            g_queue_clear_full(&server.callers, (GDestroyNotify)free_caller);
            return;
        }
        hold_prepare(&server.hold, &turn, g_hash_table_size(server.steps));
        turn_watch(&turn, server.orders_fd, POLLIN, hear_supervisor, &server);
        turn_finish(&turn, NULL);
    }
}
