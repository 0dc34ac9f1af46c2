#include "proto/net/buffered_socket.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    /* No less than a TLS record, so that OpenSSL keeps back no data that poll() cannot see. */
    READ_BYTES = 64 << 10,
    /* Lets other connections have their turn. */
    READ_BYTES_PER_CALL = 256 << 10,
};

size_t buffer_size(const struct buffer *buffer)
{
    return buffer->bytes ? buffer->bytes->len - buffer->start : 0;
}

void buffer_clear(struct buffer *buffer)
{
    g_clear_pointer(&buffer->bytes, g_byte_array_unref);
    buffer->start = 0;
}

const uint8_t *buffer_data(const struct buffer *buffer)
{
    return buffer->bytes ? buffer->bytes->data + buffer->start : NULL;
}

/* The array to append to. Closing the gap only once it is half keeps the copying linear. */
static GByteArray *buffer_tail(struct buffer *buffer)
{
    if (!buffer->bytes)
        buffer->bytes = g_byte_array_new();
    if (buffer->start > buffer_size(buffer)) {
        g_byte_array_remove_range(buffer->bytes, 0, buffer->start);
        buffer->start = 0;
    }
    return buffer->bytes;
}

void buffer_consume(struct buffer *buffer, size_t size)
{
    buffer->start += size;
    if (buffer_size(buffer) == 0)
        buffer_clear(buffer);
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        g_byte_array_append(buffer_tail(buffer), data, size);
}

void buffer_move(struct buffer *to, struct buffer *from)
{
    if (!to->bytes) {
        *to = *from;
        *from = (struct buffer){0};
        return;
    }
    g_byte_array_append(buffer_tail(to), buffer_data(from), buffer_size(from));
    buffer_clear(from);
}

void buffered_socket_clear(struct buffered_socket *buffered)
{
    if (buffered->tls)
        buffered->tls_ops->free(g_steal_pointer(&buffered->tls));
    if (buffered->fd >= 0)
        close(buffered->fd);
    buffered->fd = -1;
    buffer_clear(&buffered->input);
    buffer_clear(&buffered->output);
}

bool fail_closed(GError **error)
{
    return fail(error, UNAVAILABLE, "the other side closed the connection");
}

bool fail_broken(GError **error)
{
    return fail(error, UNAVAILABLE, "the connection broke: %s", g_strerror(errno));
}

static ssize_t read_some(struct buffered_socket *buffered, uint8_t *data, size_t size,
                         GError **error)
{
    if (buffered->tls)
        return buffered->tls_ops->read(buffered->tls, data, size, error);
    ssize_t count = recv(buffered->fd, data, size, 0);
    if (count > 0)
        return count;
    return (count == 0 ? fail_closed(error) : errno == EAGAIN || fail_broken(error)) - 1;
}

static ssize_t write_some(struct buffered_socket *buffered, const uint8_t *data, size_t size,
                          GError **error)
{
    if (buffered->tls)
        return buffered->tls_ops->write(buffered->tls, data, size, error);
    ssize_t count = send(buffered->fd, data, size, MSG_NOSIGNAL);
    return count >= 0 ? count : (errno == EAGAIN || fail_broken(error)) - 1;
}

bool buffered_socket_read(struct buffered_socket *buffered, GError **error)
{
    uint8_t data[READ_BYTES];
    for (size_t total = 0; total < READ_BYTES_PER_CALL;) {
        ssize_t count = read_some(buffered, data, sizeof data, error);
        if (count <= 0)
            return count == 0;
        g_byte_array_append(buffer_tail(&buffered->input), data, count);
        total += count;
    }
    return true;
}

bool buffered_socket_write(struct buffered_socket *buffered, GError **error)
{
    struct buffer *output = &buffered->output;
    while (buffer_size(output) > 0) {
        ssize_t count = write_some(buffered, buffer_data(output), buffer_size(output), error);
        if (count <= 0)
            return count == 0;
        buffer_consume(output, count);
    }
    return true;
}

void buffered_socket_put_frame(struct buffered_socket *buffered, const Waka__Frame *frame)
{
    frame_append(buffer_tail(&buffered->output), frame);
}

const Waka__Frame *buffered_socket_take_frame(struct buffered_socket *buffered, size_t bytes_max,
                                              GError **error)
{
    struct buffer *input = &buffered->input;
    size_t used;
    const Waka__Frame *frame =
        frame_parse(buffer_data(input), buffer_size(input), bytes_max, &used, error);
    if (frame)
        buffer_consume(input, used);
    return frame;
}
