#include "cmd/lib/commands/native/tasks/stream.h"

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "proto/base/idioms.h"

enum {
    RETRY_MS_FIRST = 2,
    RETRY_MS_MAX = 1000,
    /* A task outwaits an agent's restart; somebody who reads output wants to be told. */
    TASK_PATIENCE_MS = 60000,
    READ_PATIENCE_MS = 1000,
    BRIEF_PATIENCE_MS = 10000,
};

void stream_close(struct stream *stream)
{
    buffered_socket_clear(&stream->buffered);
    g_free(stream);
}

void stream_put(struct stream *stream, enum packet_kind kind, const void *data, size_t size)
{
    packet_put(&stream->buffered.output, kind, data, size);
}

void stream_printf(struct stream *stream, enum packet_kind kind, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    stream_put(stream, kind, text, strlen(text));
}

bool stream_put_command(struct stream *stream, const char *const *words, GError **error)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    for (; *words; words++)
        g_string_append_c(g_string_append(joined, *words), '\0');
    if (joined->len > PACKET_BYTES_MAX)
        return fail(error, INVALID, "a command has at most %d bytes", PACKET_BYTES_MAX);
    stream_put(stream, PACKET_COMMAND, joined->str, joined->len);
    return true;
}

void stream_put_window(struct stream *stream)
{
    struct winsize size = {0};
    ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
    stream_printf(stream, PACKET_WINDOW, "%u %u", size.ws_row, size.ws_col);
}

bool stream_take_status(struct stream *stream, struct packet_view packet, GError **error)
{
    g_autofree char *text = packet_text(packet);
    stream->ready |= packet.kind == PACKET_READY;
    stream->ended |= packet.kind == PACKET_EXIT;
    if (packet.kind == PACKET_EXIT)
        stream->exit_status = (int)g_ascii_strtoll(text, NULL, 10);
    if (packet.kind == PACKET_NOT_YET)
        return fail(error, UNAVAILABLE, "%s", text);
    return packet.kind != PACKET_FAILED || fail(error, FAILED, "%s", text);
}

static bool take_packet(struct cli *cli, struct stream *stream, struct packet_view packet,
                        GError **error)
{
    if (packet.kind != PACKET_OUTPUT && packet.kind != PACKET_ERRORS)
        return stream_take_status(stream, packet, error);
    FILE *file = packet.kind == PACKET_OUTPUT ? cli->out : cli->err;
    stream->output_bytes += packet.size;
    return (fwrite(packet.data, 1, packet.size, file) == packet.size && fflush(file) == 0) ||
           fail_errno(error, "cannot write the output");
}

static bool take_packets(struct cli *cli, struct stream *stream, GError **error)
{
    struct buffer *input = &stream->buffered.input;
    GError *cause = NULL;
    for (struct packet_view packet;
         packet_peek(input, &packet, &cause) && take_packet(cli, stream, packet, &cause);)
        packet_consume(input, packet);
    return !cause || fail_with(error, cause);
}

static struct pollfd interest_of(const struct stream *stream)
{
    return (struct pollfd){stream->buffered.fd,
                           buffer_size(&stream->buffered.output) ? POLLIN | POLLOUT : POLLIN};
}

static bool exchange(struct cli *cli, struct stream *stream, GError **error)
{
    bool open = buffered_socket_read(&stream->buffered, NULL);
    bool going = take_packets(cli, stream, error) &&
                 (stream->ended || (open && buffered_socket_write(&stream->buffered, NULL)) ||
                  fail(error, UNAVAILABLE, "the connection was lost"));
    if (!going)
        g_prefix_error(error, "%s%s: ", *stream->node ? "node " : "its first node", stream->node);
    if (stream->ended)
        buffered_socket_clear(&stream->buffered);
    return going;
}

static bool await_ready(struct cli *cli, struct stream *stream, GError **error)
{
    stream_put(stream, PACKET_BEGIN, "", 0);
    while (!stream->ready) {
        struct pollfd interest = interest_of(stream);
        poll(&interest, 1, -1);
        if (!exchange(cli, stream, error))
            return false;
    }
    return true;
}

static bool is_brief(const Waka__StepMessage *opening)
{
    return opening && (opening->body_case == STEP_BODY(WANTS_SURVEY) ||
                       opening->body_case == STEP_BODY(RELEASES_JOB));
}

/* A supervisor that knows no steps takes the stream for a task's, and sends an empty PACKET_READY.
 */
static bool await_answer(struct stream *stream, const Waka__StepMessage *opening, GError **error)
{
    packet_put_step(&stream->buffered.output, opening);
    struct packet_view packet;
    for (bool is_open = true; !packet_peek(&stream->buffered.input, &packet, NULL);) {
        if (!is_open)
            return fail(error, UNAVAILABLE, "the connection to the job's first node was lost");
        buffered_socket_write(&stream->buffered, NULL);
        struct pollfd interest = interest_of(stream);
        if (poll(&interest, 1, is_brief(opening) ? BRIEF_PATIENCE_MS : -1) == 0)
            return fail(error, FAILED, "the job's first node does not answer; is it suspended?");
        is_open = buffered_socket_read(&stream->buffered, NULL);
    }
    return packet.kind == PACKET_STEP || (packet.kind == PACKET_READY && packet.size) ||
           (stream_take_status(stream, packet, error) &&
            fail(error, UNSUPPORTED, "the job was started by a version that has no steps"));
}

static struct stream *try_open(struct cli *cli, Waka__Reach *reach,
                               const Waka__StepMessage *opening, GError **error)
{
    declare_request(request, node, reach, reach);
    g_autoptr(Stream) stream = g_new(struct stream, 1);
    *stream = (struct stream){.buffered = BUFFERED_SOCKET_INIT, .node = reach->node};
    bool is_open =
        cli->connect(cli->data, &request, &stream->buffered, error) &&
        (opening ? await_answer(stream, opening, error) : await_ready(cli, stream, error));
    return is_open ? g_steal_pointer(&stream) : NULL;
}

static struct stream *open_patiently(struct cli *cli, uint64_t job_id, const char *node,
                                     Waka__Reach__Purpose purpose, const Waka__StepMessage *opening,
                                     GError **error)
{
    if (!cli->connect)
        return fail_null(error, UNSUPPORTED, "jobs have no processes here");
    Waka__Reach reach = WAKA__REACH__INIT;
    reach.job = job_id;
    reach.node = (char *)node;
    reach.purpose = purpose;
    int64_t patience_ms = is_brief(opening) ? BRIEF_PATIENCE_MS : TASK_PATIENCE_MS;
    if (purpose == REACH(OUTPUT) || purpose == REACH(ERRORS))
        patience_ms = READ_PATIENCE_MS;
    int64_t deadline_us = g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND;
    for (unsigned pause_ms = RETRY_MS_FIRST;; pause_ms = MIN(pause_ms * 2, RETRY_MS_MAX)) {
        g_autoptr(GError) cause = NULL;
        reach.needs_leader = pause_ms == RETRY_MS_MAX && !reach.needs_leader;
        struct stream *stream = try_open(cli, &reach, opening, &cause);
        if (stream)
            return stream;
        /* The first task on another node finds that the run has not been spread. */
        if (error_status(cause) == WAKA__STATUS__STATUS_REFUSED) {
            Waka__JobId job = WAKA__JOB_ID__INIT;
            job.id = job_id;
            if (!cli_ask_verb(cli, node, spread, &job, error))
                return NULL;
        } else if (error_status(cause) != WAKA__STATUS__STATUS_UNAVAILABLE ||
                   g_get_monotonic_time() >= deadline_us) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        cli->sleep(cli->data, pause_ms);
    }
}

struct stream *stream_open(struct cli *cli, uint64_t job_id, const char *node,
                           Waka__Reach__Purpose purpose, GError **error)
{
    return open_patiently(cli, job_id, node, purpose, NULL, error);
}

struct stream *stream_open_steps(struct cli *cli, uint64_t job_id, const Waka__StepMessage *opening,
                                 GError **error)
{
    return open_patiently(cli, job_id, "", REACH(STEPS), opening, error);
}

static void pass_input(struct stream *stream, struct feed *feed)
{
    char piece[PACKET_BYTES_MAX / 2];
    ssize_t size = read(feed->input_fd, piece, sizeof piece);
    if (size < 0 && errno == EAGAIN)
        return;
    stream_put(stream, PACKET_INPUT, piece, MAX(size, 0));
    if (size <= 0)
        feed->input_fd = -1;
}

bool streams_follow(struct cli *cli, struct stream **streams, size_t count, struct feed feed,
                    GError **error)
{
    g_autofree struct pollfd *ready = g_new(struct pollfd, count + 2);
    for (size_t ended = 0; ended < count;) {
        for (size_t i = 0; i < count; i++)
            ready[i] = interest_of(streams[i]);
        ready[count] = (struct pollfd){ready[0].events & POLLOUT ? -1 : feed.input_fd, POLLIN};
        ready[count + 1] = (struct pollfd){feed.resize_fd, POLLIN};
        if (poll(ready, count + 2, -1) < 0 && errno != EINTR)
            return fail_errno(error, "cannot wait for the nodes");
        if (ready[count].revents)
            pass_input(streams[0], &feed);
        struct signalfd_siginfo caught;
        if (ready[count + 1].revents && read(feed.resize_fd, &caught, sizeof caught) > 0)
            stream_put_window(streams[0]);
        ended = 0;
        for (size_t i = 0; i < count; i++) {
            if (ready[i].revents && !exchange(cli, streams[i], error))
                return false;
            ended += streams[i]->ended;
        }
    }
    return true;
}
