#include "cmd/lib/commands/native/tasks/stream.h"

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "proto/base/idioms.h"

enum {
    RETRY_MS_FIRST = 10,
    RETRY_MS_MAX = 1000,
    /* A task outwaits an agent's restart; somebody who reads output wants to be told. */
    TASK_PATIENCE_MS = 60000,
    READ_PATIENCE_MS = 1000,
};

void stream_close(struct stream *stream)
{
    buffered_socket_clear(&stream->buffered);
    g_free(stream);
}

void stream_put(struct stream *stream, enum packet_kind kind, const void *data, size_t size)
{
    struct packet_header header = packet_header(kind, size);
    struct buffer packet = {.bytes = g_byte_array_new()};
    g_byte_array_append(packet.bytes, (const guint8 *)&header, sizeof header);
    g_byte_array_append(packet.bytes, data, size);
    buffer_move(&stream->buffered.output, &packet);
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

static bool take_packet(struct cli *cli, struct stream *stream, enum packet_kind kind,
                        const char *data, size_t size, GError **error)
{
    if (kind == PACKET_OUTPUT || kind == PACKET_ERRORS) {
        FILE *file = kind == PACKET_OUTPUT ? cli->out : cli->err;
        stream->output_bytes += size;
        return (fwrite(data, 1, size, file) == size && fflush(file) == 0) ||
               fail_errno(error, "cannot write the output");
    }
    g_autofree char *text = g_utf8_make_valid(data, (gssize)size);
    stream->ready |= kind == PACKET_READY;
    stream->ended |= kind == PACKET_EXIT;
    if (kind == PACKET_EXIT)
        stream->exit_status = (int)g_ascii_strtoll(text, NULL, 10);
    if (kind == PACKET_NOT_YET)
        return fail(error, UNAVAILABLE, "%s", text);
    return kind != PACKET_FAILED || fail(error, FAILED, "%s", text);
}

static bool take_packets(struct cli *cli, struct stream *stream, GError **error)
{
    struct buffer *input = &stream->buffered.input;
    struct packet_header header;
    while (buffer_size(input) >= sizeof header) {
        const char *at = (const char *)buffer_data(input);
        memcpy(&header, at, sizeof header);
        size_t size = ntohl(header.size);
        if (size > PACKET_BYTES_MAX)
            return fail(error, FAILED, "it sent a packet that is too large");
        if (buffer_size(input) < sizeof header + size)
            break;
        if (!take_packet(cli, stream, ntohl(header.kind), at + sizeof header, size, error))
            return false;
        buffer_consume(input, sizeof header + size);
    }
    return true;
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

static struct stream *try_open(struct cli *cli, Waka__Reach *reach, GError **error)
{
    declare_request(request, node, reach, reach);
    g_autoptr(Stream) stream = g_new(struct stream, 1);
    *stream = (struct stream){.buffered = BUFFERED_SOCKET_INIT, .node = reach->node};
    if (!cli->connect(cli->data, &request, &stream->buffered, error))
        return NULL;
    stream_put(stream, PACKET_BEGIN, "", 0);
    while (!stream->ready) {
        struct pollfd interest = interest_of(stream);
        poll(&interest, 1, -1);
        if (!exchange(cli, stream, error))
            return NULL;
    }
    return g_steal_pointer(&stream);
}

struct stream *stream_open(struct cli *cli, uint64_t job_id, const char *node,
                           Waka__Reach__Purpose purpose, GError **error)
{
    if (!cli->connect)
        return fail_null(error, UNSUPPORTED, "jobs have no processes here");
    Waka__Reach reach = WAKA__REACH__INIT;
    reach.job = job_id;
    reach.node = (char *)node;
    reach.purpose = purpose;
    bool reads = purpose >= REACH(OUTPUT);
    int64_t deadline_us = g_get_monotonic_time() +
                          (reads ? READ_PATIENCE_MS : TASK_PATIENCE_MS) * G_TIME_SPAN_MILLISECOND;
    for (unsigned pause_ms = RETRY_MS_FIRST;; pause_ms = MIN(pause_ms * 2, RETRY_MS_MAX)) {
        g_autoptr(GError) cause = NULL;
        struct stream *stream = try_open(cli, &reach, &cause);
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
