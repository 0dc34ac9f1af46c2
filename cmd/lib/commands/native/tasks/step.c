#include "cmd/lib/commands/native/tasks/step.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "cmd/lib/commands/native/tasks/step_signals.h"
#include "cmd/lib/commands/native/tasks/stream.h"
#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"
#include "proto/base/step_path.h"
#include "proto/net/resumable.h"

enum {
    SHELL_SIGNALLED = 128
};

/* Tasks in a row, on one node, that have failed alike. */
struct failed_tasks {
    const Waka__StepMessage *first; /* NULL if there are none. */
    uint32_t last_rank;
};

struct step_client {
    struct cli *cli;
    const struct step_call *call;
    struct stream *stream;
    struct resumable resumable;
    int fds[3];
    uint32_t number;
    bool is_counted; /* The top has the stream, and no longer the server. */
    bool has_started, has_waited, may_send_input;
    unsigned interruptions;
    bool drops_output;
    struct failed_tasks failed;
    bool is_raw;
    struct termios cooked;
};

static const Waka__StepCommand *command_of(const struct step_client *client)
{
    return client->call->request->command;
}

/* A terminal that is raw needs the carriage return too. */
G_GNUC_PRINTF(2, 3) static void tell(const struct step_client *client, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    fprintf(client->cli->err, "%s: %s%s\n", client->cli->program, text, client->is_raw ? "\r" : "");
}

static void put(struct step_client *client, enum packet_kind kind, const void *data, size_t size)
{
    resumable_put(&client->resumable, &client->stream->buffered.output, kind, data, size);
}

/* Signals */

static void put_signal(struct step_client *client, int number)
{
    g_autoptr(GBytes) packed = message_pack(step_message(signal, number));
    put(client, PACKET_STEP, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

static void put_window(struct step_client *client)
{
    struct winsize size = {0};
    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    g_autofree char *text = g_strdup_printf("%u %u", size.ws_row, size.ws_col);
    put(client, PACKET_WINDOW, text, strlen(text));
}

/* A second request to end is a SIGKILL, and a third does not wait for the nodes. Before the start
 * there is nobody to pass any on to. */
static void pass_signals(struct step_client *client)
{
    for (int number; (number = step_signals_take());) {
        bool ends = step_signal_is_ending(number);
        if (ends && (!client->has_started || client->interruptions > 1)) {
            client->stream->ended = true;
            client->stream->exit_status = SHELL_SIGNALLED + number;
        } else if (client->has_started && number == SIGWINCH) {
            put_window(client);
        } else if (client->has_started) {
            put_signal(client, ends && client->interruptions++ ? SIGKILL : number);
        }
    }
    buffered_socket_write(&client->stream->buffered, NULL);
}

/* Streams */

/* Those with the step's number in their names wait for it. Others fail before the tasks start. */
static bool open_file(struct step_client *client, int which, const char *pattern,
                      const Waka__StepStarted *started, GError **error)
{
    if (!pattern)
        return true;
    const Waka__StepCommand *command = command_of(client);
    struct step_path_place place = {started ? started->number : 0}, other = {place.step + 1};
    g_autofree char *path = step_path(command, pattern, place);
    g_autofree char *others_path = step_path(command, pattern, other);
    if (g_str_equal(path, others_path) == (started != NULL))
        return true;
    int flags = O_WRONLY | O_CREAT | O_APPEND | (command->appends ? 0 : O_TRUNC);
    client->fds[which] =
        open(path, (which == STDIN_FILENO ? O_RDONLY : flags) | O_NOCTTY | O_CLOEXEC, 0666);
    return client->fds[which] >= 0 || fail_errno(error, "cannot open %s", path);
}

static bool open_files(struct step_client *client, const Waka__StepStarted *started, GError **error)
{
    const struct step_call *call = client->call;
    return open_file(client, STDIN_FILENO, call->input_path, started, error) &&
           open_file(client, STDOUT_FILENO, call->output_path, started, error) &&
           open_file(client, STDERR_FILENO, call->error_path, started, error);
}

/* A reader that takes nothing holds up the tasks, but not the signals that would end them. */
static bool write_output(struct step_client *client, int fd, struct packet_view packet,
                         GError **error)
{
    while (packet.size && !client->drops_output) {
        ssize_t written = write(fd, packet.data, packet.size);
        if (written < 0 && errno == EAGAIN)
            step_signals_poll(&(struct pollfd){fd, POLLOUT}, 1);
        else if (written < 0 && errno != EINTR)
            return fail_errno(error, "cannot write the output");
        packet.data += MAX(written, 0);
        packet.size -= MAX(written, 0);
        if (packet.size)
            pass_signals(client);
        client->drops_output = packet.size && client->interruptions > 1;
    }
    return true;
}

static void pass_input(struct step_client *client)
{
    char piece[PACKET_BYTES_MAX / 2];
    ssize_t size = read(client->fds[STDIN_FILENO], piece, sizeof piece);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    put(client, PACKET_INPUT, piece, MAX(size, 0));
    client->may_send_input = false;
    if (size <= 0)
        client->fds[STDIN_FILENO] = -1;
}

/* What the top of the step's tree says */

static void tell_failed_tasks(struct step_client *client)
{
    scoped_message const Waka__StepMessage *first = g_steal_pointer(&client->failed.first);
    if (!first)
        return;
    const Waka__TaskEnd *end = first->task_end;
    g_autofree char *tasks =
        client->failed.last_rank == end->rank
            ? g_strdup_printf("task %u", end->rank)
            : g_strdup_printf("tasks %u-%u", end->rank, client->failed.last_rank);
    if (end->exit_status > RUN_SIGNALLED)
        tell(client, "error: %s: %s: %s", end->node, tasks,
             strsignal(end->exit_status - RUN_SIGNALLED));
    else
        tell(client, "error: %s: %s: Exited with exit code %d", end->node, tasks, end->exit_status);
}

static void note_failed_task(struct step_client *client, const Waka__StepMessage *message)
{
    const Waka__TaskEnd *end = message->task_end;
    const Waka__StepMessage *first = client->failed.first;
    if (!first || end->rank != client->failed.last_rank + 1 ||
        end->exit_status != first->task_end->exit_status ||
        !g_str_equal(end->node, first->task_end->node)) {
        tell_failed_tasks(client);
        client->failed.first = message_ref(message);
    }
    client->failed.last_rank = end->rank;
}

static bool hear_start(struct step_client *client, const Waka__StepStarted *started, GError **error)
{
    client->has_started = true;
    client->number = started->number;
    client->may_send_input = !command_of(client)->input->path.len;
    step_signals_ignore_from((pid_t)started->supervisor_pid);
    if (client->has_waited && !client->call->is_quiet)
        tell(client, "Step created for job %s", client->call->job_label);
    client->is_raw =
        command_of(client)->has_terminal && tcgetattr(STDIN_FILENO, &client->cooked) == 0;
    struct termios raw = client->cooked;
    cfmakeraw(&raw);
    if (client->is_raw)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    return open_files(client, started, error);
}

static bool hear_message(struct step_client *client, const Waka__StepMessage *message,
                         GError **error)
{
    client->may_send_input |= message->body_case == STEP_BODY(WANTS_INPUT);
    client->has_waited |= message->body_case == STEP_BODY(IS_WAITING);
    if (message->body_case == STEP_BODY(IS_WAITING) && !client->call->is_quiet)
        tell(client, "the step waits for others of job %s to end; --overlap would share with them",
             client->call->job_label);
    if (message->body_case == STEP_BODY(TASK_END))
        note_failed_task(client, message);
    else
        tell_failed_tasks(client);
    if (message->body_case == STEP_BODY(ABORT))
        tell(client, "error: %s", message->abort->reason);
    return message->body_case != STEP_BODY(STARTED) || hear_start(client, message->started, error);
}

static void hear_count(struct step_client *client, struct packet_view packet)
{
    g_autofree char *text = packet_text(packet);
    uint64_t count = g_ascii_strtoull(text, NULL, 10);
    client->is_counted = true;
    if (packet.kind == PACKET_READY)
        resumable_resend(&client->resumable, &client->stream->buffered.output, count);
    else
        resumable_forget(&client->resumable, count);
}

static bool hear_packet(struct step_client *client, struct packet_view packet, GError **error)
{
    if (packet.kind == PACKET_READY || packet.kind == PACKET_RECEIVED) {
        hear_count(client, packet);
        return true;
    }
    if (client->is_counted)
        resumable_count(&client->resumable, packet);
    if (packet.kind == PACKET_OUTPUT || packet.kind == PACKET_ERRORS)
        return write_output(
            client, client->fds[packet.kind == PACKET_OUTPUT ? STDOUT_FILENO : STDERR_FILENO],
            packet, error);
    scoped_message const Waka__StepMessage *message = packet_step(packet);
    return message ? hear_message(client, message, error)
                   : stream_take_status(client->stream, packet, error);
}

static bool hear_packets(struct step_client *client, GError **error)
{
    struct buffer *input = &client->stream->buffered.input;
    GError *cause = NULL;
    for (struct packet_view packet;
         packet_peek(input, &packet, &cause) && hear_packet(client, packet, &cause);)
        packet_consume(input, packet);
    tell_failed_tasks(client);
    resumable_acknowledge(&client->resumable, &client->stream->buffered.output);
    return !cause || fail_with(error, cause);
}

/* Also when a daemon on the way has restarted. While it waits, a request to end is for this process
 * itself. The tasks may be running before the answer is here, so other signals are kept for them.
 */
static bool connect_to_top(struct step_client *client, GError **error)
{
    step_signals_release_endings();
    step_signals_catch(false);
    Waka__StepResume resume = WAKA__STEP_RESUME__INIT;
    resume.number = client->number;
    resume.received_bytes = client->resumable.received_bytes;
    g_clear_pointer(&client->stream, stream_close);
    client->is_counted = false;
    client->stream =
        stream_open_steps(client->cli, client->call->job,
                          client->has_started ? step_message(resume, &resume)
                                              : step_message(request, client->call->request),
                          error);
    step_signals_catch(true);
    return client->stream != NULL;
}

static bool follow(struct step_client *client, GError **error)
{
    for (bool is_open = false;;) {
        if (!is_open && !connect_to_top(client, error))
            return false;
        struct buffered_socket *socket = &client->stream->buffered;
        is_open = buffered_socket_read(socket, NULL);
        if (!hear_packets(client, error))
            return false;
        pass_signals(client);
        if (client->stream->ended)
            return true;
        struct pollfd ready[] = {
            {socket->fd, buffer_size(&socket->output) ? POLLIN | POLLOUT : POLLIN},
            {client->may_send_input ? client->fds[STDIN_FILENO] : -1, POLLIN}};
        step_signals_poll(ready, G_N_ELEMENTS(ready));
        if (ready[1].revents)
            pass_input(client);
    }
}

bool step_run(struct cli *cli, const struct step_call *call, GError **error)
{
    struct step_client client = {cli, call, .fds = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}};
    arc4random_buf(&call->request->token, sizeof call->request->token);
    bool has_ended = open_files(&client, NULL, error) && follow(&client, error);
    g_autoptr(Stream) stream = client.stream;
    buffer_clear(&client.resumable.unacknowledged);
    step_signals_release_endings();
    if (client.is_raw)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &client.cooked);
    if (has_ended)
        cli->exit_status = stream->exit_status;
    else if (!client.has_started)
        g_prefix_error(error, "Unable to create step for job %s: ", call->job_label);
    else if (!stream)
        g_prefix_error(error, "the step was lost with its first node: ");
    return has_ended;
}

const Waka__StepSurvey *steps_read_survey(struct cli *cli, const struct stream *stream,
                                          GError **error)
{
    struct packet_view packet;
    if (!stream || !packet_peek(&stream->buffered.input, &packet, error))
        return NULL;
    const Waka__StepMessage *message = arena_hold(cli->arena, packet_step(packet));
    return message && message->body_case == STEP_BODY(SURVEY)
               ? message->survey
               : fail_null(error, FAILED, "the job's first node gave a malformed answer");
}

const Waka__StepSurvey *steps_survey(struct cli *cli, uint64_t job, GError **error)
{
    g_autoptr(Stream) stream = stream_open_steps(cli, job, step_message(wants_survey, true), error);
    return steps_read_survey(cli, stream, error);
}
