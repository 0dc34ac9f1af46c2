#include "cmd/waka-step/task_output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = PACKET_BYTES_MAX / 2,
    LINE_BYTES_MAX = READ_BYTES, /* A longer one is passed on in pieces. */
};

static void deliver(struct task_output *output, const char *data, size_t size)
{
    for (ssize_t done; size; data += done, size -= done) {
        done = (ssize_t)MIN(size, PACKET_BYTES_MAX);
        if (output->file_fd < 0) {
            channel_put(output->channel, output->kind, data, done);
        } else if ((done = write(output->file_fd, data, size)) < 0) {
            g_autofree char *complaint = g_strdup_printf(
                "%swaka: cannot write the task's file, so the rest comes here: %m\n",
                output->label);
            channel_put(output->channel, PACKET_ERRORS, complaint, strlen(complaint));
            output->file_fd = -1;
            done = 0;
        }
    }
}

static void deliver_labelled(struct task_output *output, const char *data, size_t size)
{
    if (!*output->label) {
        deliver(output, data, size);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *end = data + size, *next; data < end; data = next) {
        const char *newline = memchr(data, '\n', end - data);
        next = newline ? newline + 1 : end;
        g_string_append_len(g_string_append(text, output->is_in_line ? "" : output->label), data,
                            next - data);
        output->is_in_line = !newline;
    }
    deliver(output, text->str, text->len);
}

static void deliver_held(struct task_output *output, size_t size)
{
    deliver_labelled(output, (const char *)buffer_data(&output->unfinished_line), size);
    buffer_consume(&output->unfinished_line, size);
}

bool task_output_pump(struct task_output *output)
{
    char piece[READ_BYTES];
    ssize_t size = read(output->fd, piece, sizeof piece);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            task_output_close(output);
        return false;
    }
    buffer_append(&output->unfinished_line, piece, size);
    size_t held = buffer_size(&output->unfinished_line);
    const char *newline = memrchr(piece, '\n', size);
    if (output->keeps_lines && newline)
        deliver_held(output, held - (piece + size - newline - 1));
    else if (!output->keeps_lines || held >= LINE_BYTES_MAX)
        deliver_held(output, held);
    return true;
}

void task_output_close(struct task_output *output)
{
    if (output->fd < 0)
        return;
    deliver_held(output, buffer_size(&output->unfinished_line));
    if (output->is_in_line)
        deliver(output, "\n", 1);
    close(output->fd);
    output->fd = -1;
}
